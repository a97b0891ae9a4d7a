"""How often the certified range is wrong, and how far it reaches, beside the paper's gate alone."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from bench.baselines import GAMMA, plain_gate
from bench.labels_data import l4r_nlb
from bench.report import Row, Tables, main, rate
from bench.track_cases import (
    CONDITIONS,
    NORDLAND,
    Frame,
    judge,
    labelled_frames,
    maps_of,
    network_frames,
    painted_rails,
)
from bench.track_faults import blind_pictures, mask_faults
from controller.common.images import Pixels
from controller.common.progress import progress
from controller.datasets.labels4rails.dataset import find_datasets
from controller.datasets.labels4rails.rails import columns_at, rail_lines
from controller.datasets.labels4rails.raster import ego_mask
from controller.training.track.centre_line import centre_line_error, centre_line_offsets
from monitor import Policy
from monitor.judge.gate import score_maps

SEED = 2027
OFF_M = 0.75
# The paper's gate certifies no distance, so it is held to this one.
PAPER_RANGE_M = 100
assert NORDLAND.camera
CAMERA = NORDLAND.camera


def is_off(frame: Frame, range_m: float, policy: Policy) -> bool:
    mask = score_maps(frame.maps, policy.gate).fusion.mask(frame.maps)
    return (centre_line_error(mask, frame.truth, CAMERA, range_m) or 0) > OFF_M


def paper_accepts(maps: Sequence[Pixels]) -> bool:
    # The paper's equations are 0/0 on an empty map.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return plain_gate(maps) >= GAMMA


def network_row(name: str, frames: Sequence[Frame], policy: Policy) -> Row:
    ranges = [judge(frame.image, frame.maps, policy).range_m or 0 for frame in frames]
    accepted = [(frame, metres) for frame, metres in zip(frames, ranges, strict=True) if metres]
    off = sum(is_off(frame, metres, policy) for frame, metres in accepted)
    to_30, median = float(np.mean(np.array(ranges) >= 30)), float(np.median(ranges))
    by_paper = [frame for frame in frames if paper_accepts(frame.maps)]
    row: Row = {
        "frames": name,
        "cases": len(frames),
        "accepted": len(accepted),
        "off": off,
        "upper_95": rate(off, len(accepted))["upper_95"],
        "30 m or more": f"{to_30:.1%}",
        "median m": median,
        "paper accepted": len(by_paper),
        "paper off": sum(is_off(frame, PAPER_RANGE_M, NORDLAND) for frame in by_paper),
    }
    if name == "clean":
        row |= {"target": "95% to 30 m, median 55 m", "met": to_30 >= 0.95 and median >= 55}
    if name == "all":
        row |= {"target": "0.5% off", "met": off <= 0.005 * len(accepted)}
    return row


def networks(policy: Policy) -> list[Row]:
    groups = {condition: list(network_frames(condition)) for condition in CONDITIONS}
    groups["all"] = list(chain(*groups.values()))
    for name in ("clean", "all"):
        groups[f"{name}, paired"] = [frame for frame in groups[name] if frame.label == "paired"]
    return [network_row(name, frames, policy) for name, frames in groups.items()]


def geometry(stride: int, policy: Policy) -> list[Row]:
    outcomes: Counter[tuple[bool, str]] = Counter()
    overstated = [0.0]
    with l4r_nlb() as folder:
        annotations = chain(*(dataset.annotations() for dataset in find_datasets([folder])))
        for _, annotation in progress(islice(annotations, 0, None, stride), "shapes"):
            if annotation.ego is None:
                continue
            rails = rail_lines(annotation.ego)
            # Labels stop a few pixels short of the edge that they mean.
            from_bottom = all(len(rail) and rail[:, 1].max() >= 1070 for rail in rails)
            mask = ego_mask(annotation, (1920, 1080))
            track = judge(painted_rails(mask), maps_of(mask), policy)
            outcomes[from_bottom, track.reasons[-1].code if track.reasons else "accepted"] += 1
            if track.range_m and track.range_row:
                left, right = (columns_at(rail, np.array([track.range_row]))[0] for rail in rails)
                labelled_m = CAMERA.focal_px * CAMERA.rail_spacing_m / abs(right - left)
                overstated.append(track.range_m / labelled_m)
    rows: list[Row] = []
    for from_bottom, name in ((True, "labelled from the bottom edge"), (False, "the others")):
        causes = {
            str(code): n for (group, code), n in outcomes.most_common() if group == from_bottom
        }
        total = sum(causes.values())
        accepted = causes.pop("accepted", 0)
        rows.append({"tracks": name, "cases": total, "accepted": accepted, "rejected as": causes})
        if from_bottom:
            worst = round(float(np.nanmax(overstated)), 3)
            rows[-1] |= {"range / labelled distance": worst, "target": "99%, 1.1"}
            rows[-1]["met"] = accepted >= 0.99 * total and worst <= 1.1
    return rows


def planted(frames: Sequence[Frame], rounds: int, policy: Policy) -> list[Row]:
    rng = np.random.default_rng(SEED)
    counts: dict[str, Counter[str]] = defaultdict(Counter)

    def count(name: str, image: Pixels, mask: Pixels, from_m: float) -> None:
        maps = maps_of(mask)
        past = (judge(image, maps, policy).range_m or 0) > from_m
        counts[name].update(cases=1, past=past, paper=paper_accepts(maps))

    for frame in progress(list(frames) * rounds, "faults"):
        for name, mask, from_m in mask_faults(rng, frame.truth):
            count(name, frame.image, mask, from_m)
            count(f"{name}, with rails painted to fit", painted_rails(mask), mask, from_m)
        for name, picture in blind_pictures(rng, frame.image.shape).items():
            count(name, picture, frame.truth, 0)
    return [
        {"fault": name, **rate(n["past"], n["cases"]), "paper accepted": n["paper"]}
        | {"target": 0, "met": n["past"] == 0}
        for name, n in counts.items()
    ]


def other_frames(frames: Sequence[Frame], policy: Policy) -> list[Row]:
    """Every frame's picture under every other frame's maps."""
    cases = past = by_paper = 0
    for source in progress(frames, "pairs"):
        claimed_m = judge(source.image, source.maps, policy).range_m or 0
        mask = score_maps(source.maps, policy.gate).fusion.mask(source.maps)
        paper = paper_accepts(source.maps)
        for frame in frames:
            distances, offsets = centre_line_offsets(mask, frame.truth, CAMERA)
            wrong = distances[(offsets > OFF_M) & (distances <= claimed_m)]
            if frame is not source and wrong.size:
                cases, by_paper = cases + 1, by_paper + paper
                past += (judge(frame.image, source.maps, policy).range_m or 0) >= wrong.min()
    row: Row = {"fault": "another frame's maps", **rate(int(past), cases)}
    return [row | {"paper accepted": by_paper, "target": "1%", "met": bool(past <= 0.01 * cases)}]


def measure(quick: bool, policy: Policy = NORDLAND) -> Tables:
    return {
        "Networks' maps; off is a centre line over 0.75 m away in the range": networks(policy),
        "Geometry alone, on the L4R_NLB ego tracks": geometry(20 if quick else 1, policy),
        "Ranges that reach past a common fault": [
            *planted(list(labelled_frames("test")), 1 if quick else 5, policy),
            *other_frames(list(network_frames("clean")), policy),
        ],
    }


if __name__ == "__main__":
    main(__doc__, measure)
