"""Any YOLOv8 detection export, run by ONNX Runtime, with Ultralytics' own geometry."""

import ast
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from controller.certificate import match_labels
from controller.common.errors import InputError
from controller.common.images import Pixels
from controller.common.onnx_session import open_session
from controller.signs.letterbox import Letterbox, Values
from controller.signs.thresholds import SHIPPED_THRESHOLD, THRESHOLD
from monitor.decide.sign import Label

SHIPPED_MODEL = Path(__file__).parent / "model" / "yolov8n-int8.onnx"
# Ultralytics' defaults.
OVERLAP = 0.7
MOST_DETECTIONS = 300

INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class Detection(NamedTuple):
    label: Label
    box: tuple[float, float, float, float]  # centre and size, as fractions of the frame
    score: float


class Detector:
    """One detector may serve several threads. With `threads=0` a frame gets all cores."""

    def __init__(
        self,
        model: Path | None = None,
        threshold: float | None = None,
        input_size: int | None = None,
        threads: int = 0,
    ) -> None:
        usual = THRESHOLD if model else SHIPPED_THRESHOLD
        self.threshold = usual if threshold is None else threshold
        self._model = model = model or SHIPPED_MODEL
        self._session = _open(model, threads)
        self._input = self._session.get_inputs()[0]
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("task", "detect") != "detect":
            raise InputError(f"{model}: a model for the task {metadata['task']}, not detect")
        if len(self._input.shape) != 4 or self._input.type not in INPUT_TYPES:
            raise InputError(f"{model}: not a YOLOv8 export: its input is {self._input}")
        self._labels = _match_classes(model, metadata.get("names"))

        batch, channels, rows, columns = self._input.shape
        self._batch = batch if isinstance(batch, int) else 1
        self._grey = channels == 1
        self._stride = None
        if not isinstance(rows, int) or not isinstance(columns, int):
            self._stride = int(metadata.get("stride", 32))
            exported = ast.literal_eval(metadata.get("imgsz", "640, 640"))
            rows, columns = (input_size, input_size) if input_size else exported
        elif input_size not in (None, max(rows, columns)):
            raise InputError(f"{model} was exported for {columns}x{rows} only, not {input_size}")
        self._size = columns, rows

    def detect(self, frame: Pixels) -> list[Detection]:
        """The signs in a BGR frame, the surest first."""
        letterbox = Letterbox.fit(frame, self._size, self._stride)
        planes = letterbox.planes(frame, self._grey).astype(
            INPUT_TYPES[self._input.type], copy=False
        )
        batch = np.broadcast_to(planes, (self._batch, *planes.shape))
        output = self._session.run(None, {self._input.name: batch})[0][0]
        corners, scores, classes = self._decode(output.astype(np.float32, copy=False))
        return [
            Detection(self._labels[index], (x, y, width, height), score)
            for index, (x, y, width, height), score in zip(
                classes.tolist(), letterbox.boxes(corners).tolist(), scores.tolist(), strict=True
            )
            # A box in the padding alone has no size left.
            if self._labels[index] and width and height
        ]

    def _decode(self, output: Values) -> tuple[Values, Values, NDArray[np.intp]]:
        if not np.isfinite(output).all():
            raise InputError(f"{self._model} gave numbers that are not finite")
        if output.ndim == 2 and output.shape[1] == 6:  # exported with its own suppression
            rows = output[output[:, 4] > self.threshold]
            return rows[:, :4], rows[:, 4], rows[:, 5].astype(np.intp)
        if output.ndim != 2 or len(output) != 4 + len(self._labels):
            raise InputError(
                f"{self._model}: an output of shape {output.shape} does not fit "
                f"a YOLOv8 detector of {len(self._labels)} classes"
            )
        rows = output[:, output[4:].max(axis=0) > self.threshold].T
        scores, classes = rows[:, 4:].max(axis=1), rows[:, 4:].argmax(axis=1)
        top_left, size = rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]
        survivors = cv2.dnn.NMSBoxesBatched(
            np.hstack([top_left, size]).tolist(), scores.tolist(), classes.tolist(), 0, OVERLAP
        )
        kept = list(survivors[:MOST_DETECTIONS])
        return np.hstack([top_left, top_left + size])[kept], scores[kept], classes[kept]


def _open(model: Path, threads: int) -> onnxruntime.InferenceSession:
    if model.suffix.lower() == ".pt":
        raise InputError(f"{model}: PyTorch weights; convert them with `railcert signs export`")
    try:
        return open_session(model, threads)
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise InputError(f"{model}: not an ONNX model that can be run: {error}") from None


def _match_classes(model: Path, names: str | None) -> list[Label | None]:
    try:
        by_index = ast.literal_eval(names or "")
        ordered = [str(by_index[index]) for index in range(len(by_index))]
    except (LookupError, SyntaxError, TypeError, ValueError):
        raise InputError(
            f"{model}: its metadata lacks the class `names` that Ultralytics' export writes"
        ) from None
    return match_labels(model, ordered)
