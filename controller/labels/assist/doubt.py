"""How much the monitor doubts the ensemble's track in each frame."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from controller import build_certificate
from controller.errors import InputError
from controller.images import read_image
from controller.labels.assist.assistant import Assistant
from controller.labels.dataset import Frame
from monitor import check


class Doubt(NamedTuple):
    """Sorts the hardest first: rejected, then by certified range, then by confidence."""

    accepted: bool
    range_m: int  # 0 without a camera in the policy
    confidence: float
    reasons: tuple[str, ...]

    def __str__(self) -> str:
        if not self.accepted:
            return f"rejected: {', '.join(self.reasons)}"
        return f"{self.range_m} m, " * bool(self.range_m) + f"confidence {self.confidence:.2f}"


def doubts(
    frames: Iterable[Frame], assistant: Assistant, on_damage: Callable[[InputError], None]
) -> Iterator[tuple[Frame, Doubt]]:
    """Of the frames that have a picture."""
    ensemble = assistant.ensemble
    for frame in frames:
        if not frame.image:
            continue
        try:
            image = read_image(frame.image)
        except InputError as error:
            on_damage(error)
            continue
        verdict = check(build_certificate(image, maps=ensemble.maps(image)), assistant.policy)
        range_m, confidence = (
            (verdict.track.range_m or 0, verdict.track.confidence) if verdict.track else (0, 0.0)
        )
        reasons = tuple(str(reason.code) for reason in verdict.reasons)
        yield frame, Doubt(verdict.accepted, range_m, confidence, reasons)
