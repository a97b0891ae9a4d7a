"""Scores the editor's proposals against L4R_NLB's own labels.

The rules' constants were chosen on spring and summer; fall and winter are held out.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from bench.data import DATA, nordland_index
from bench.labels_data import l4r_nlb
from bench.report import Row, Tables, main
from controller.common.images import read_image
from controller.datasets.labels4rails.annotation import Annotation, box_iou, view
from controller.datasets.labels4rails.dataset import Frame, find_datasets
from controller.datasets.labels4rails.documents import empty_document
from controller.datasets.labels4rails.raster import ego_mask
from controller.labelling.assist.assistant import Assistant
from controller.labelling.assist.rules import brightness_tags, layout_tags
from controller.labelling.assist.switches import derive_switches
from monitor import Policy

SIZE = (1920, 1080)
HELD_OUT = ("fall", "winter")
OVERLAPS = (0.1, 0.3, 0.5)


def score_switches(annotations: Sequence[Annotation], least_iou: float) -> dict[str, float]:
    """One derived switch matches one labelled switch at most. Those without marks are misses."""
    count: Counter[str] = Counter()
    for annotation in annotations:
        labelled = [(s, box) for s in annotation.switches.values() if (box := s.box(SIZE))]
        derived = [(s, box) for s in derive_switches(annotation, SIZE) if (box := s.box(SIZE))]
        count.update(labelled=len(annotation.switches), derived=len(derived))
        if not (labelled and derived):
            continue
        overlap = np.array([[box_iou(a, b) for _, b in derived] for _, a in labelled])
        overlap[overlap < least_iou] = 0
        for row, column in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
            if overlap[row, column]:
                truth, guess = labelled[row][0], derived[column][0]
                count.update(
                    matched=1,
                    kind=int(truth.kind == guess.kind),
                    directed=int(truth.direction != "unknown"),
                    direction=int(truth.direction == guess.direction != "unknown"),
                )
    return {
        "labelled": count["labelled"],
        "derived": count["derived"],
        "recall": count["matched"] / count["labelled"],
        "precision": count["matched"] / count["derived"],
        "kind right": count["kind"] / count["matched"],
        "direction right": count["direction"] / count["directed"],
    }


def score_layout(annotations: Sequence[Annotation]) -> dict[str, float]:
    """Over the frames that have a track. `always curve` is what guessing would score."""
    pairs = [
        (set(layout_tags(each)), set(each.tags["track_layout"]) & {"straight", "curve"})
        for each in annotations
        if each.tracks
    ]
    scores: dict[str, float] = {"frames": len(pairs)}
    for tag in ("straight", "curve"):
        hits = sum(tag in guess & truth for guess, truth in pairs)
        scores[f"{tag} recall"] = hits / sum(tag in truth for _, truth in pairs)
        scores[f"{tag} precision"] = hits / sum(tag in guess for guess, _ in pairs)
    return scores | {
        "both right": sum(guess == truth for guess, truth in pairs) / len(pairs),
        "always curve": sum(truth == {"curve"} for _, truth in pairs) / len(pairs),
    }


def score_pictures(frames: Mapping[str, Frame], quick: bool) -> Tables:
    """On the `test` split. Only the `paired` frames have tags that are their own."""
    assistant, overlaps, points, agreed = Assistant(Policy()), [], [], []
    for row in [row for row in nordland_index("test") if row["annotation"]][:: 5 if quick else 1]:
        image = read_image(DATA / "nordland" / "images" / f"{row['name']}.jpg")
        truth = read_image(DATA / "nordland" / "masks" / f"{row['name']}.png")[..., 0] > 0
        size, document = (image.shape[1], image.shape[0]), empty_document()
        assistant.propose(document, ["ego"], size, image)
        mask = ego_mask(view(document), size) > 0
        overlaps.append((mask & truth).sum() / (mask | truth).sum())
        if ego := view(document).ego:
            points += [len(ego.left.points), len(ego.right.points)]
        if row["label"] == "paired":
            tags = set(frames[row["annotation"]].read().tags["light"]) & {"dark", "bright"}
            agreed.append(set(brightness_tags(image)) == tags)
    ego_row: Row = {
        "frames": len(overlaps),
        "mean IoU": round(float(np.mean(overlaps)), 3),
        "least IoU": round(float(min(overlaps)), 3),
        "median points a rail": float(np.median(points)),
    }
    return {
        "Proposed ego track": [ego_row],
        "Dark, bright or neither": [{"frames": len(agreed), "right": sum(agreed)}],
    }


def measure(quick: bool) -> Tables:
    with l4r_nlb() as folder:
        frames = {f.name: f for dataset in find_datasets([folder]) for f in dataset.frames()}
        read = {name: frame.read() for name, frame in frames.items()}
        pictures = score_pictures(frames, quick)
    held_out = [each for name, each in read.items() if name.split("_")[1] in HELD_OUT]
    parts = {"held out": held_out} if quick else {"all": list(read.values()), "held out": held_out}
    return {
        "Derived switches (aim: a recall of 0.85)": [
            {"seasons": name, "least IoU": least} | _rounded(score_switches(annotations, least))
            for name, annotations in parts.items()
            for least in OVERLAPS
        ],
        "Straight and curve": [
            {"seasons": name} | _rounded(score_layout(each)) for name, each in parts.items()
        ],
    } | pictures


def _rounded(scores: Mapping[str, float]) -> Row:
    return {name: round(score, 3) for name, score in scores.items()}


if __name__ == "__main__":
    main(__doc__, measure)
