"""The search, the zone and the sight against the reference: step by step, and whole verdicts."""

from fractions import Fraction as Q

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import to_builtins
from msgspec.structs import replace

from bench.drawn_line import Line
from bench.track_cases import NORDLAND
from controller import build_certificate
from controller.training.signs.render.drawing import draw_face
from controller.training.signs.render.scene import paste_face
from monitor import check
from monitor.decide import zone
from monitor.judge.zone import survey
from monitor.measure import pyramid, search
from monitor.policy.search import Zone
from spec.reference import search as reference
from spec.reference import sight as reference_sight
from spec.reference.zone import Geometry
from tests.check.valid import altered, codes

SEEDS = st.integers(0, 2**32)
SIZE = 384, 216
# Large signs in a narrow zone: in so small a picture, sight and zone then still have edges.
SMALL = replace(
    altered(NORDLAND, "channel", sign_size_m=1.5), zone=Zone(width_m=3, height_m=5, side="right")
)


def mottled(rng, size):
    return cv2.resize(rng.integers(0, 256, (size[1] // 2, size[0] // 2), np.uint8), size)


@pytest.mark.requirement("FND-2")
@settings(max_examples=20)
@given(SEEDS, st.integers(1, 30))
def test_points_are_the_references(seed, least):
    level = mottled(np.random.default_rng(seed), (90, 50))
    rows, columns = search.find_points(level, least)
    inner = {(x, y) for x, y in zip(columns, rows, strict=True) if 6 <= x < 84 and 6 <= y < 44}
    assert inner == set(reference.points(level.tolist(), least))


@pytest.mark.requirement("FND-3")
@settings(max_examples=10)
@given(SEEDS)
def test_fits_are_the_references(seed):
    rng = np.random.default_rng(seed)
    for faces, edge, poses in (
        (search.ROUGH, 1.5, reference.ROUGH),
        (search.FINE, 2, reference.FINE),
    ):
        face = cv2.resize(draw_face(rng, rng.uniform(0, 30))[..., 0], (faces.side, faces.side))
        patch = face // 2 + rng.integers(0, 128, face.shape, np.uint8)
        (likeness,), (pose,) = faces.fit(patch)
        wanted = reference.best_fit(patch.tolist(), edge, poses)
        assert likeness == pytest.approx(wanted.likeness, abs=1e-5)
        fitted = reference.best_fit(
            patch.tolist(), edge, [(*pose, b) for b in {p[3] for p in poses}]
        )
        assert fitted.likeness == pytest.approx(wanted.likeness, abs=1e-5)


@pytest.mark.requirement("FND-3")
@given(st.floats(0, 30), st.floats(0, 20), st.floats(10, 50))
def test_squares_repeat_the_border_as_the_references(x, y, side):
    pixels = mottled(np.random.default_rng(0), (30, 20))
    wanted = reference.square(pixels.tolist(), x, y, side)[0]
    assert search.square(pixels, x, y, side)[0].tolist() == wanted


@pytest.mark.requirement("FND-1")
@pytest.mark.parametrize("marks", [[], [(170, 200), (130, 190), (120, 180)]])
def test_levels_are_the_references_within_a_grey_level(marks):
    image = mottled(np.random.default_rng(0), (384, 224))
    octaves = pyramid.octaves(image[..., None])
    assert [each.tolist() for each in octaves] == reference.octaves(image.tolist())
    sheet = pyramid.lay_out(octaves, survey(SMALL, SMALL.camera, 384, marks))
    geometry = Geometry(to_builtins(SMALL), 384, marks)
    levels = reference.levels([each.tolist() for each in octaves], geometry)
    for start, frame, (level, *wanted) in zip(sheet.starts, sheet.frames, levels, strict=True):
        assert frame.tolist() == wanted
        shown = sheet.pixels[5 : 5 + len(level), start : start + len(level[0])]
        assert np.abs(shown - np.array(level)).max() <= 1


@pytest.mark.requirement("ZON-1", "ZON-2", "ZON-3", "ZON-4")
@settings(max_examples=150)
@given(SEEDS, st.sampled_from(["both", "left", "right"]), st.integers(0, 12))
def test_signs_are_placed_as_by_the_reference(seed, side, count):
    rng, policy = np.random.default_rng(seed), altered(NORDLAND, "zone", side=side)
    line = Line(rng.uniform(-0.005, 0.005))
    ends = [line.box(11 * 1.18**k, 0, 0) for k in range(count)]
    marks = [(int(end.y), int(end.x)) for end in ends]
    x, y, size = int(rng.integers(1920)), int(rng.integers(800)), int(10 * 30 ** rng.random())
    box = x, y, x + size, y + size
    known = survey(policy, policy.camera, 1920, marks)
    placed = zone.place(zone.Box(*(1000 * edge for edge in box)), 730 * size, known)
    geometry = Geometry(to_builtins(policy), 1920, marks)
    distance, offset, governs = geometry.place(box, Q(73, 100) * size)
    assert placed.distance_mm == int(1000 * distance)
    assert placed.offset_mm == pytest.approx(1000 * offset, abs=6)
    assert placed.governs == governs or min(abs(abs(offset) - edge) for edge in (0, 4)) < 0.006


def spoilt_scene(seed):
    """A small grey picture with three signs, of which the first is an Sh0."""
    rng, line = np.random.default_rng(seed), Line(1 / 900 * (seed % 3 - 1))
    image = line.picture(SIZE) + rng.integers(0, 12, (*SIZE[::-1], 1), np.uint8)
    for k, degrees in enumerate((0, 45 * (seed % 3), 90 * (seed % 2))):
        centre = 250 - 70 * k + rng.uniform(-8, 8), rng.uniform(50, 100)
        paste_face(rng, image, draw_face(rng, degrees), centre, int(rng.integers(22, 50)), ["blur"])
    luma = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    haze = np.clip(np.arange(SIZE[1]) - 110, 12, 100)[:, None] / 100
    return line, [
        luma,
        luma // 7,
        cv2.blur(luma, (1, 5)),
        (luma * haze + 200 * (1 - haze) + rng.integers(0, 2, luma.shape)).astype(np.uint8),
        np.where(np.arange(SIZE[0]) < 150, 90, luma).astype(np.uint8),
    ][seed % 5]


@pytest.mark.requirement("FND-4", "FND-5", "ZON-4", "SGT-2", "SGT-3", "SGT-4", "SGT-5")
@pytest.mark.parametrize("seed", range(10))
def test_the_verdict_is_the_references(seed):
    line, luma = spoilt_scene(seed)
    verdict = check(build_certificate(luma, [], line.maps()), SMALL)
    geometry = Geometry(to_builtins(SMALL), SIZE[0], verdict.centre_line)
    octaves = reference.octaves(luma.tolist())
    wanted_sight = reference_sight.sight(octaves, geometry, to_builtins(SMALL.sight))
    assert verdict.sight_m == pytest.approx(wanted_sight, abs=0.001)

    contrast = reference_sight.scene_contrast(octaves[0], geometry)
    wanted = sorted(reference.found(octaves, geometry, contrast), key=lambda place: place.x)
    governing = 0
    for sign, (_, x, y, radius) in zip(
        sorted(verdict.found, key=lambda s: s.box), wanted, strict=True
    ):
        box = [Q(centre + k * radius / 0.73) for k in (-1, 1) for centre in (x, y)]
        distance, offset, governs = geometry.place(box, Q(2 * radius))
        assert sign.box == pytest.approx(box, abs=1.5)
        assert sign.distance_m == pytest.approx(distance, rel=0.04)
        assert (sign.offset_m, sign.governs) == (pytest.approx(offset, abs=0.15), governs)
        governing += governs
    assert codes(verdict).count("sign_omitted") == governing
    assert wanted or seed % 5
