import json
import os
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from bench.data import ROOT
from controller.common.errors import InputError
from controller.common.images import read_image, write_image
from controller.demo import world
from controller.run.frames import open_source
from controller.run.link import start_monitor
from controller.run.overlay import GREEN, RED, annotate
from controller.run.perception import Claims, Perception
from controller.signs.detector import Detection, Detector
from controller.training.signs.render.scene import paste_face, sign_face
from monitor import Action, Cause, Policy, Server, Service, check
from monitor.decide.sign import Label
from tests.signs.helpers import cli, frame_with_signs, scenery

# Tests must hold on a loaded machine, so time is made not to matter.
PATIENT = """
[train]
braking_m_s2 = 5
reaction_s = 0
top_speed_kmh = 5
overhang_m = 0
[channel]
watchdog_ms = 10000
idle_ms = 60000
max_delay_ms = 5000
stall_ms = 30000
"""


@pytest.fixture
def policy(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text((ROOT / "examples/nordland.toml").read_text() + PATIENT)
    return path


def run(*arguments):
    result = cli("run", *arguments, "--json")
    return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]


def accepted_signs(line):
    return sorted(sign["label"] for sign in line["verdict"]["signs"] if sign["accepted"])


def test_pictures_as_people_save_them_give_the_same_signs(tmp_path, policy):
    frame, _ = frame_with_signs(Label)
    forms = {
        "plain.png": frame,
        "GROSS.JPG": frame,
        "grå.png": cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY),
        "信号.png": cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA),
        "deep.tif": frame.astype(np.uint16) * 257,
        os.fsdecode(b"latin\xe5\n.png"): frame,
    }
    for name, pixels in forms.items():
        write_image(tmp_path / "Bø" / name, pixels)
    options = "--no-track", "--policy", policy, "--certificates", tmp_path / "out"
    result = cli("run", tmp_path / "Bø", *options, "--video", tmp_path / "ø.mp4")
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, len(forms))
    for name in forms:
        verdict = check((tmp_path / "out" / f"{name[:-4]}.msgpack").read_bytes(), Policy())
        assert verdict.accepted and {sign.label for sign in verdict.signs} == set(Label)
    assert len(list(open_source(tmp_path / "ø.mp4").frames)) == len(forms)


def test_an_unreadable_frame_is_named_and_never_clear(tmp_path, policy):
    policy.write_text(policy.read_text() + "require_track = false\nframes_to_proceed = 1")
    for number in range(3):
        write_image(tmp_path / "in" / f"{number}.jpg", scenery(number, (1920, 1080)))
    options = "--no-track", "--policy", policy, "--certificates", tmp_path / "out"
    status, lines = run(tmp_path / "in", *options)
    assert (status, [line["directive"]["action"] for line in lines]) == (0, ["proceed"] * 3)

    (tmp_path / "in/1.jpg").write_bytes((tmp_path / "in/1.jpg").read_bytes()[:9000])
    status, lines = run(tmp_path / "in", *options, "--video", tmp_path / "out.mp4")
    assert (status, [line["status"] for line in lines]) == (2, ["empty", "unreadable", "empty"])
    assert "1.jpg" in lines[1]["problem"] and lines[1]["directive"]["action"] == "stop"
    assert not check((tmp_path / "out/1.msgpack").read_bytes(), Policy()).signs_searched


def test_a_rejected_claim_gives_status_1_and_its_reason(tmp_path, policy):
    write_image(tmp_path / "a.png", frame_with_signs([Label.SH1])[0])
    policy.write_text(policy.read_text() + "[signs]\nmin_side_px = 100")
    result = cli("run", tmp_path / "a.png", "--no-track", "--policy", policy)
    assert result.exit_code == 1
    assert result.stdout.startswith("a: rejected; Sh1 rejected (sign") and "STOP" in result.stdout


def test_a_sign_too_far_to_read_is_reported_but_not_claimed(tmp_path, policy):
    for height_px in (15, 24):
        write_image(
            tmp_path / f"in/{height_px}.png",
            frame_with_signs([Label.SH0], (1280, 720), height_px)[0],
        )
    _, (far, near) = run(tmp_path / "in", "--no-track")
    assert (len(far["too_small"]), far["verdict"]["signs"]) == (1, [])
    assert (near["too_small"], accepted_signs(near)) == ([], ["Sh0"])

    policy.write_text(policy.read_text() + "readable_sign_px = 12")
    _, (far, _) = run(tmp_path / "in", "--no-track", "--policy", policy)
    assert (far["too_small"], len(far["verdict"]["signs"])) == ([], 1)


@pytest.mark.parametrize("label", [Label.SH1, Label.WN7])
def test_a_signal_that_leaves_the_picture_is_never_rejected(label):
    perception, cut_off = Perception(Detector(None, None, None), None, world.POLICY), 0
    for distance_m in np.arange(6.6, 5.3, -0.15):
        picture = world.World(world.SIGNAL_AT_M - distance_m, aspect=label).picture()
        claims = perception.claims(picture)
        assert all(sign.accepted for sign in check(claims.certificate(), world.POLICY).signs)
        cut_off += len(claims.cut_off)
    assert cut_off >= world.POLICY.channel.frames_to_hold


@pytest.mark.parametrize(
    ("shown", "said", "x", "claimed"),
    [
        (Label.SH1, Label.WN7, 0.5, True),
        (Label.SH1, Label.WN7, 0.05, False),
        (Label.SH1, Label.SH1, 0.05, True),
        (Label.SH1, Label.SH0, 0.05, True),
        (Label.SH0, Label.SH1, 0.05, True),
    ],
)
def test_only_what_is_unreadable_at_the_edge_and_no_sh0_goes_unclaimed(shown, said, x, claimed):
    rng, frame = np.random.default_rng(0), np.full((600, 600, 3), 90, np.uint8)
    paste_face(rng, frame, sign_face(rng, shown), (600 * x, 300), 60, ())
    found = Detection(label=said, box=(x, 0.5, 0.1, 0.1), score=0.9)
    claims = Perception(SimpleNamespace(detect=lambda _: [found]), None).claims(frame)
    assert (claims.detections, claims.cut_off) == (([found], []) if claimed else ([], [found]))


def test_a_running_monitor_can_be_used(tmp_path, policy):
    write_image(tmp_path / "a.png", frame_with_signs([Label.SH0])[0])
    with (
        Service(Policy.load(policy), state=tmp_path / "state") as service,
        Server(service, tmp_path / "s"),
    ):
        status, (line,) = run(tmp_path / "a.png", "--no-track", "--socket", tmp_path / "s")
        assert (status, accepted_signs(line)) == (0, ["Sh0"])
        assert service.directive().cause == line["directive"]["cause"] == Cause.HOLD


def test_all_four_networks_stop_at_sh0_and_go_on_at_sh1(tmp_path, policy, data):
    view = read_image(data / "nordland/images/fullhd_02.jpg")
    for number, label in enumerate([None] * 3 + [Label.SH0] * 2 + [Label.SH1] * 6):
        rng, frame = np.random.default_rng(0), view.copy()
        frame[0, 0] = number  # a living camera repeats no picture
        if label:
            paste_face(rng, frame, sign_face(rng, label), (1400, 480), 48, [])
        write_image(tmp_path / "in" / f"{number}.bmp", frame)
    options = "--policy", policy, "--journal", tmp_path / "journal", "--video", tmp_path / "a.mp4"
    status, lines = run(tmp_path / "in", *options)
    actions = [line["directive"]["action"] for line in lines]
    assert (status, actions[:7], actions[-1]) == (
        0,
        ["stop"] * 2 + ["proceed"] + ["stop"] * 4,
        "proceed",
    )
    assert accepted_signs(lines[3]) == ["Sh0"] and lines[3]["verdict"]["track"]["accepted"]
    assert any((tmp_path / "journal").iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--socket", "absent"], "absent"),
        (["--socket", "absent", "--journal", "j"], "its own journal"),
        (["--no-signs"], "nothing to claim"),
        (["--video", "a.png"], "overwrite the input"),
        (["--video", "a.gif"], "ends in"),
        (["--policy", "a.png"], "policy"),
        (["--journal", "a.png/j"], "did not start"),
    ],
)
def test_what_cannot_run_says_why(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    write_image(tmp_path / "a.png", scenery(0))
    result = cli("run", "a.png", "--no-track", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_folder_without_pictures_is_refused(tmp_path):
    with pytest.raises(InputError, match="no pictures"):
        open_source(tmp_path)


def test_the_link_follows_the_monitor_between_frames_and_ends_it():
    with start_monitor() as link:
        _, first = link.submit(Claims().certificate())
        deadline = time.monotonic() + 60
        while link.directive.issued_us <= first.issued_us and time.monotonic() < deadline:
            time.sleep(0.02)
        later = link.directive
    assert later.action is Action.STOP and later.issued_us > first.issued_us


def test_boxes_are_drawn_in_their_verdicts_colours():
    frame, truth = frame_with_signs([Label.SH0, Label.SH1], (1280, 720), 60)
    claims = Claims(frame, [Detection(Label.SH0, box, 1) for _, box in truth])
    before, verdict = frame.copy(), check(claims.certificate(), Policy())
    picture = annotate(claims, verdict, None)
    corners = [tuple(picture[sign.box[1] - 3, sign.box[0]]) for sign in verdict.signs]
    assert corners == [GREEN, RED]
    assert (frame == before).all()
