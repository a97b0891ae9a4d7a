"""What the editor's page can ask for. The page names a frame by its number, never by a path."""

import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from controller.certificate import build_certificate
from controller.common.errors import InputError
from controller.common.images import Pixels, read_image
from controller.datasets.labels4rails import storage
from controller.datasets.labels4rails.annotation import Document, Sign, Size, view
from controller.datasets.labels4rails.camera import RAIL_SPACING_MM, Camera
from controller.datasets.labels4rails.dataset import DataSet, Frame
from controller.datasets.labels4rails.documents import empty_document, tidied
from controller.datasets.labels4rails.tags import RULES, TAGS
from controller.labelling.assist.assistant import Assistant
from controller.labelling.assist.doubt import Doubt, doubts
from controller.labelling.check import check_annotation
from controller.labelling.selection import Filter
from monitor import check

STENCIL_NODES = 17  # a side, of the grid in which the page looks up the other rail
LOOK_BACK = 200  # frames


class Session:
    def __init__(
        self, datasets: Sequence[DataSet], assistant: Assistant, *, follow_links: bool = False
    ) -> None:
        self.frames = [frame for dataset in datasets for frame in dataset.frames()]
        if not self.frames:
            raise InputError(f"{datasets[0].root / 'images'}: no pictures to label")
        self._datasets, self._assistant, self._follow_links = datasets, assistant, follow_links
        _ = [dataset.camera for dataset in datasets]  # a damaged one stops the command here
        self._created: set[Frame] = set()
        self._doubts: dict[Frame, Doubt] = {}
        self._ranking: threading.Thread | None = None
        self._closed = False

    def overview(self) -> Document:
        states: dict[tuple[Path, str], str] = {}
        for root in (dataset.root for dataset in self._datasets):
            fresh = DataSet(root)
            states |= {(root, name): "labelled" for name in fresh.annotation_paths}
            for frame in (Frame(fresh, path.stem) for path in root.glob("railcert/*.json")):
                with suppress(InputError):
                    if frame.read().extras.model_labelled:
                        states[root, frame.name] = "proposed"
        return {
            "title": ", ".join(dataset.root.resolve().name for dataset in self._datasets),
            "names": [frame.name for frame in self.frames],
            "states": [states.get((f.dataset.root, f.name), "new") for f in self.frames],
            "tags": TAGS,
            "exclusive": [(rule.group, rule.tags) for rule in RULES if rule.exclusive],
        }

    def matching(self, expression: str) -> list[int]:
        chosen = {frame for frame, _ in Filter(expression).choose(self.frames, lambda _: None)}
        return [number for number, frame in enumerate(self.frames) if frame in chosen]

    def open(self, number: int) -> Document:
        frame = self._frame(number)
        size = frame.size()
        opened = {
            "size": size,
            "has_image": bool(frame.image),
            "stencil": _stencil(frame.geometry(size)),
            "previous": self._previous(number),
        }
        try:
            return opened | storage.load(frame)._asdict()
        except InputError as error:
            return opened | {"damage": str(error)}

    def picture(self, number: int) -> bytes:
        """The very pixels that the networks see, whatever the file's type and orientation."""
        image = self._image(self._frame(number))
        if image is None:
            raise InputError("this frame has no picture")
        return cv2.imencode(".jpg", image)[1].tobytes()

    def save(self, number: int, document: Document, revision: str) -> str:
        frame = self._frame(number)
        view(document)
        # Undoing everything must not leave a file, which would say that there is no track.
        if frame in self._created and tidied(document) == empty_document():
            return storage.discard(frame, revision)
        exact = _with_exact_numbers(document, storage.load(frame).document)
        saved = storage.save(frame, exact, revision)
        if revision == storage.NO_FILE:
            self._created.add(frame)
        return saved

    def review(self, number: int, document: Document) -> Document:
        frame, annotation = self._frame(number), view(document)
        size = frame.size()
        findings = check_annotation(annotation, size, frame.geometry(size))
        signs = annotation.extras.signs
        return {
            "findings": [finding._asdict() | {"level": finding.level} for finding in findings],
            "signs": {key: self._verdict(frame, sign, size) for key, sign in signs.items()},
        }

    def propose(self, number: int, document: Document, wanted: Collection[str]) -> Document:
        frame = self._frame(number)
        view(document)
        self._assistant.propose(document, wanted, frame.size(), self._image(frame))
        return document

    def doubt(self) -> Document:
        """The frames judged so far, hardest first. The first call starts the judging."""
        if self._ranking is None:
            self._assistant.load(ensemble=True)
            self._ranking = threading.Thread(target=self._rank, daemon=True)
            self._ranking.start()
        done, judged = not self._ranking.is_alive(), self._doubts.copy()
        order = sorted((judged[f], n) for n, f in enumerate(self.frames) if f in judged)
        return {"done": done, "order": [(number, str(doubt)) for doubt, number in order]}

    def close(self) -> None:
        self._closed = True
        if self._ranking:
            self._ranking.join()

    def _rank(self) -> None:
        inside = (frame for frame in self.frames if not self._outside(frame))
        for frame, doubt in doubts(inside, self._assistant, lambda _: None):
            self._doubts[frame] = doubt
            if self._closed:
                return

    def _frame(self, number: int) -> Frame:
        if number >= len(self.frames):
            raise InputError(f"there is no frame {number}")
        if path := self._outside(self.frames[number]):
            raise InputError(f"{path}: links out of the data set; start with --follow-links")
        return self.frames[number]

    def _outside(self, frame: Frame) -> Path | None:
        root = frame.dataset.root.resolve()
        paths = () if self._follow_links else (frame.image, frame.path, frame.spare_path)
        return next((p for p in paths if p and not p.resolve().is_relative_to(root)), None)

    def _image(self, frame: Frame) -> Pixels | None:
        return _decoded(frame.image, frame.image.stat().st_mtime_ns) if frame.image else None

    def _previous(self, number: int) -> Document | None:
        """The labels of the nearest earlier frame that has some."""
        for earlier in range(number - 1, max(number - LOOK_BACK, 0) - 1, -1):
            frame = self.frames[earlier]
            if frame.dataset is self.frames[number].dataset and frame.path.exists():
                with suppress(InputError):
                    document = storage.load(self._frame(earlier)).document
                    return {"name": frame.name, "size": frame.size(), "document": document}
        return None

    def _verdict(self, frame: Frame, sign: Sign, size: Size) -> Document:
        box, image = sign.box(size), self._image(frame)
        if box is None or image is None:
            return {"accepted": False, "reasons": ["there is no picture in this box"]}
        near, far = np.reshape(box, (2, 2)) / size
        claim = sign.label, [*(near + far) / 2, *(far - near)]
        verdict = check(build_certificate(image, [claim]), self._assistant.policy)
        return {"accepted": verdict.accepted, "reasons": list(map(str, verdict.reasons))}


@lru_cache(maxsize=4)
def _decoded(path: Path, _modified_ns: int) -> Pixels:
    return read_image(path)


def _stencil(camera: Camera | None) -> Document | None:
    """For a cursor on the left or on the right rail: the step to the other one."""
    if camera is None:
        return None
    axes = (np.linspace(0, side, STENCIL_NODES) for side in camera.size)
    nodes = np.stack(np.meshgrid(*axes), axis=-1)
    return {
        side: (camera.across(nodes.reshape(-1, 2), step).reshape(nodes.shape) - nodes)
        .round(2)
        .tolist()
        for side, step in (("left", RAIL_SPACING_MM), ("right", -RAIL_SPACING_MM))
    }


def _with_exact_numbers(new: Any, old: Any) -> Any:  # noqa: ANN401
    """JavaScript rounds long integers and turns 1.0 into 1; an unchanged number stays as it was."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: _with_exact_numbers(value, old.get(key)) for key, value in new.items()}
    if isinstance(new, list) and isinstance(old, list):
        return [*map(_with_exact_numbers, new, old), *new[len(old) :]]
    numbers = {type(new), type(old)} <= {int, float}
    return old if numbers and float(new) == float(old) else new
