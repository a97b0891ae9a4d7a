"""Rides, from drawn pictures through `check` to the directive."""

import numpy as np
import pytest

from bench.channel_cases import SNOW
from controller import build_certificate
from tests.channel.helpers import KEY, SCENE, brief, drive, write_key

SH0, SH1, COVERED = ("Sh0", "Sh0", 0.1), ("Sh1", "Sh1", 0.1), (SNOW, "Sh1", 0.1)
NEIGHBOUR = ("Sh1", "Sh1", 0.18)
HOLD, PROCEED, CONFIRMING = "stop hold", "proceed clear", "stop confirming"


@pytest.fixture
def moving(service):
    assert drive(service, frames=3) == [CONFIRMING, CONFIRMING, PROCEED]
    return service


@pytest.mark.requirement("SUP-8", "SUP-9")
@pytest.mark.parametrize("label", ["Sh1", "Wn7"])
def test_sh0_turns_to_a_permissive_sign(moving, label):
    assert drive(moving, [SH0], 2) == [HOLD] * 2
    assert drive(moving, [(label, label, 0.11)], 3) == [HOLD, HOLD, PROCEED]


@pytest.mark.requirement("SUP-8", "SUP-12")
def test_an_sh0_that_is_claimed_as_sh1_holds(moving):
    assert drive(moving, [("Sh0", "Sh1", 0.1)]) + drive(moving, frames=5) == [HOLD] * 6


@pytest.mark.requirement("SUP-9")
def test_a_neighbours_sh1_does_not_end_the_hold(moving):
    assert drive(moving, [SH0, NEIGHBOUR], 5) + drive(moving, [NEIGHBOUR], 5) == [HOLD] * 10


@pytest.mark.requirement("SUP-8", "SUP-9")
def test_rejected_boxes_cannot_walk_the_hold_to_the_neighbour(moving):
    drive(moving, [SH0, NEIGHBOUR])
    for column in (0.12, 0.14, 0.16, 0.18):
        drive(moving, [(SNOW, "Sh1", column)])
    assert drive(moving, [NEIGHBOUR], 5) == [HOLD] * 5


@pytest.mark.requirement("SUP-5", "SUP-8", "SUP-10")
def test_a_sign_under_snow(moving):
    assert drive(moving, [COVERED], 4) == ["stop sign_rejected"] * 2 + [HOLD] * 2
    moving.release("dispatcher", "written order 12", 1)
    assert drive(moving, [COVERED], 4) == [CONFIRMING] * 2 + ["slow released"] * 2
    assert moving.directive().ceiling_kmh == 10
    assert drive(moving, frames=21) == ["slow released"] * 20 + [PROCEED]


@pytest.mark.requirement("SUP-9")
def test_an_sh0_that_the_detector_then_loses(moving):
    assert drive(moving, [SH0]) + drive(moving) + drive(moving, [SH1], 5) == [HOLD] * 7


@pytest.mark.requirement("SUP-11")
def test_a_yard_with_a_governing_region(moving):
    moving.set_region(0.5, 0, 1, 1)
    assert drive(moving, [SH0, (SNOW, "Wn7", 0.3)], 5) == [PROCEED] * 5
    assert drive(moving, [SH0, ("Sh0", "Sh0", 0.7)]) == [HOLD]
    assert drive(moving, [SH0, ("Sh1", "Sh1", 0.7)], 3) == [HOLD, HOLD, PROCEED]


@pytest.mark.requirement("SEA-3")
def test_a_frozen_camera(moving):
    same = SCENE.certificate()
    answers = [moving.submit(same) for _ in range(5)]
    assert [brief(answer.directive) for answer in answers] == [PROCEED] + ["stop frozen"] * 4
    assert all(answer.verdict.accepted for answer in answers)
    assert moving.status()["faults"] == {"frozen": 4}


@pytest.mark.requirement("SUP-3", "SUP-4")
def test_a_dead_detector(moving):
    for _ in range(4):
        without_signs = build_certificate(SCENE.picture(), maps=SCENE.maps)
        assert brief(moving.submit(without_signs).directive) == "stop claim_missing"
    drive(moving, frames=3)
    moving.clock.advance(500)
    assert brief(moving.directive()) == "stop silence"


@pytest.mark.requirement("SUP-6", "SUP-7")
def test_a_tunnel(moving):
    rng, told = np.random.default_rng(0), [moving.directive()]
    while told[-1].action != "stop":
        moving.clock.advance(100)
        dark = rng.integers(0, 4, (144, 256), dtype=np.uint8)
        told.append(moving.submit(build_certificate(dark, [], SCENE.maps)).directive)
    assert {brief(each) for each in told[1:-1]} == {"slow track_rejected"}
    ceilings = [each.ceiling_kmh for each in told]
    assert ceilings == sorted(ceilings, reverse=True)
    assert set(ceilings[1:]) == {10, 5, 0}
    assert drive(moving, frames=3) == [CONFIRMING, CONFIRMING, PROCEED]


@pytest.mark.requirement("SEA-1", "SEA-2", "SUP-12")
def test_with_a_camera_key_only_the_cameras_new_pictures_count(start, clock, tmp_path):
    service = start(channel={"camera_key_file": write_key(tmp_path / "camera")})
    assert drive(service, frames=3) == ["stop bad_seal"] * 3
    for counter in range(3):
        clock.advance(40)
        sealed = SCENE.sealed(KEY, SCENE.picture(), counter, clock.utc() - 10_000)
        told = service.submit(sealed).directive
    assert brief(told) == PROCEED
    assert brief(service.submit(sealed).directive) == "stop frozen"
    sealed = SCENE.sealed(KEY, SCENE.picture(), 9, clock.utc() + 1)
    clock.advance(501)
    assert brief(service.submit(sealed).directive) == "stop stale"
