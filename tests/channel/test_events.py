import re

import numpy as np
import pytest

from bench.data import ROOT
from controller import build_certificate
from monitor import Cause, Policy, Reason, SignVerdict, TrackVerdict, Verdict, seal_picture
from monitor.decide.codes import Code
from monitor.decide.holds import Aspect, Box
from monitor.decide.sign import Label
from monitor.decide.supervisor import Fault, Frame
from monitor.decode.certificate import Image, decode
from monitor.events import Pictures, fault_of, frame_of, sight_mm
from tests.channel.helpers import KEY, make_policy

pytestmark = pytest.mark.requirement("SUP-12")
POLICY = make_policy(channel={"sign_size_m": 0.6, "pictures_remembered": 2})
PIXELS = np.array([[1, 2], [3, 4]], np.uint8)
NOW = 10_000_000


def image(width=1920, height=1080):
    return Image(width, height, 1, memoryview(b""))


def certificate(pixels=PIXELS, maps=None, **stamp):
    return decode(build_certificate(pixels, maps=maps, **stamp), POLICY.limits)


def sealed(pixels=PIXELS, counter=1, time_us=NOW):
    seal = seal_picture(KEY, pixels, counter, time_us)
    return {"pixels": pixels, "counter": counter, "time_us": time_us, "seal": seal}


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (Code.MALFORMED, Cause.MALFORMED),
        (Code.OVER_LIMIT, Cause.MALFORMED),
        (Code.NO_CLAIM, Cause.CLAIM_MISSING),
        (Code.INTERNAL_ERROR, Cause.INTERNAL_ERROR),
    ],
)
def test_a_certificate_in_which_nothing_was_judged_is_a_fault(code, cause):
    assert fault_of(Verdict(False, (Reason(code),))) == Fault(cause)
    assert fault_of(Verdict(False, (Reason(code),), signs_searched=True)) is None
    assert fault_of(Verdict(False, (Reason(code),), track=TrackVerdict(False, ()))) is None


@pytest.mark.parametrize(
    ("label", "accepted", "looks_like_stop", "aspect"),
    [
        (Label.SH0, True, False, Aspect.STOP),
        (Label.SH1, False, True, Aspect.STOP),
        (Label.SH1, True, True, Aspect.STOP),
        (Label.SH0, False, False, Aspect.REJECTED),
        (Label.SH1, False, False, Aspect.REJECTED),
        (Label.SH1, True, False, Aspect.PERMISSIVE),
        (Label.WN7, True, False, Aspect.PERMISSIVE),
    ],
)
def test_aspects(label, accepted, looks_like_stop, aspect):
    sign = SignVerdict(label, (192, 216, 640, 1080), accepted, (), looks_like_stop)
    frame = frame_of(Verdict(accepted, (), (sign,), None, True), image(), Cause.DELAY, 7, POLICY)
    box = Box(100_000, 200_000, 333_333, 1_000_000)
    assert frame == Frame(Cause.DELAY, 7, True, False, False, 50_000, ((box, aspect),))


@pytest.mark.parametrize(
    ("accepted", "range_m", "reach_mm"),
    [(True, 49, 49_000), (True, 51, 50_000), (True, None, 0), (False, 0, 50_000)],
)
def test_reach(accepted, range_m, reach_mm):
    verdict = Verdict(accepted, (), track=TrackVerdict(accepted, (), range_m=range_m))
    frame = frame_of(verdict, None, Cause.CLEAR, 7, POLICY)
    assert frame == Frame(Cause.CLEAR, 7, False, True, not accepted, reach_mm, ())


def test_sight_shrinks_with_the_picture_and_never_grows():
    assert sight_mm(image(3840, 2160), POLICY) == 50_000
    assert sight_mm(image(640, 1080), POLICY) == sight_mm(image(1920, 360), POLICY) == 16_666
    coarse = make_policy(channel={"sign_size_m": 0.6}, signs={"min_side_px": 36})
    assert sight_mm(None, coarse) == 33_333
    assert sight_mm(image(), Policy()) == 0
    assert frame_of(Verdict(True, ()), image(960), Cause.CLEAR, 7, POLICY).reach_mm == 25_000


@pytest.mark.requirement("SEA-1")
def test_the_documented_seal():
    (documented,) = re.findall(r"^    (\w{64})$", (ROOT / "docs/protocol.md").read_text(), re.M)
    assert seal_picture(KEY, PIXELS, 7, 1_700_000_000_000_000).hex() == documented


@pytest.mark.requirement("SEA-1")
@pytest.mark.parametrize("shape", [(4, 6), (4, 6, 1), (4, 6, 3)])
def test_a_sealed_picture_passes_with_its_age(shape):
    pixels = np.arange(np.prod(shape), dtype=np.uint8).reshape(shape)[:, ::2]
    pictures = Pictures(POLICY, KEY, 0)
    assert pictures.admit(certificate(**sealed(pixels)), NOW + 9) == (Cause.CLEAR, 9)


@pytest.mark.requirement("SEA-1")
@pytest.mark.parametrize("pixels", [PIXELS / 1, PIXELS[0], np.zeros((2, 2, 4), np.uint8)])
def test_only_pictures_can_be_sealed(pixels):
    with pytest.raises(ValueError, match="must be uint8, grey or BGR"):
        seal_picture(KEY, pixels, 1, 1)


@pytest.mark.requirement("SEA-1")
@pytest.mark.parametrize(
    "change",
    [
        {"pixels": PIXELS + 1},
        {"pixels": PIXELS.reshape(1, 4)},
        {"counter": 2},
        {"counter": 2**63 - 1},
        {"time_us": NOW + 1},
        {"seal": b""},
        {"seal": seal_picture(bytes(32), PIXELS, 1, NOW)},
        {"counter": None},
        {"time_us": None},
        {"seal": None},
        dict.fromkeys(sealed()) | {"maps": [PIXELS] * 3},
    ],
)
def test_nothing_under_the_seal_can_change(change):
    pictures = Pictures(POLICY, KEY, 0)
    assert pictures.admit(certificate(**sealed() | change), NOW) == (Cause.BAD_SEAL, None)
    assert pictures.admit(certificate(**sealed()), NOW) == (Cause.CLEAR, 0)


@pytest.mark.requirement("SEA-2")
@pytest.mark.parametrize("key", [None, KEY])
@pytest.mark.parametrize(
    ("age", "cause"),
    [(500_000, "clear"), (500_001, "stale"), (-20_000, "clear"), (-20_001, "stale")],
)
def test_a_time_is_checked_with_or_without_a_key(key, age, cause):
    vouched = age if key and cause == "clear" else None
    assert Pictures(POLICY, key, 0).admit(certificate(**sealed()), NOW + age) == (cause, vouched)


@pytest.mark.requirement("SEA-2")
def test_a_sealed_picture_cannot_be_replayed_even_after_a_restart():
    pictures = Pictures(make_policy(channel={"pictures_remembered": 1}), KEY, 0)
    first, second = certificate(**sealed(counter=0)), certificate(**sealed(PIXELS + 1, 1, NOW + 1))
    causes = [pictures.admit(each, NOW)[0] for each in (first, second, first)]
    assert causes == ["clear", "clear", "frozen"]
    assert Pictures(POLICY, KEY, NOW).admit(first, NOW)[0] == "frozen"


@pytest.mark.requirement("SEA-3")
@pytest.mark.parametrize("as_maps", [False, True])
@pytest.mark.parametrize("place", [0, 4071, 4072, 9999])
def test_recent_pixels_are_frozen_and_one_changed_pixel_is_not(as_maps, place):
    pictures, causes = Pictures(POLICY, None, 0), []
    for value in [0, 0, 1, 0, 2, 3, 0]:
        pixels = np.zeros((100, 100), np.uint8)
        pixels.flat[place] = value
        each = (
            certificate(None, [pixels * 0, pixels * 0, pixels]) if as_maps else certificate(pixels)
        )
        causes.append(pictures.admit(each, NOW)[0])
    assert causes == ["clear", "frozen", "clear", "frozen", "clear", "clear", "clear"]


@pytest.mark.requirement("SEA-3")
@pytest.mark.parametrize(("shift", "cause"), [(8, "clear"), (8 * 509, "frozen")])
def test_pictures_are_compared_by_509_sums(shift, cause):
    pictures, pixels = Pictures(POLICY, None, 0), np.full((100, 100), 255, np.uint8)
    pixels[0, 0] = 254
    pictures.admit(certificate(pixels), NOW)
    assert pictures.admit(certificate(np.roll(pixels, shift)), NOW)[0] == cause


@pytest.mark.requirement("SEA-3")
def test_certificates_without_pixels_are_all_alike():
    pictures = Pictures(POLICY, None, 0)
    assert [pictures.admit(certificate(None), NOW)[0] for _ in range(2)] == ["clear", "frozen"]
