"""Ultralytics, kept off the network: no analytics, no installing, no downloads.

Import Ultralytics through this module: it reads the environment once, when first imported.
"""

import logging
import os
import tempfile
from pathlib import Path

from controller.common.errors import InputError

# Settings of its own, so that the user's accounts and loggers are neither used nor changed.
_SETTINGS_FOLDER = tempfile.TemporaryDirectory(prefix="railcert-yolo-")
os.environ.update(
    YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=_SETTINGS_FOLDER.name
)

logging.disable(logging.INFO)  # it would announce those settings on standard output
from ultralytics.models import YOLO  # noqa: E402
from ultralytics.utils import SETTINGS, USER_CONFIG_DIR  # noqa: E402

logging.disable(logging.NOTSET)
__all__ = ["YOLO", "load_weights"]

for switch in [key for key, value in SETTINGS.items() if value is True]:
    SETTINGS[switch] = False
# It fetches this font for its plots even when offline, unless the file exists. We draw no plots.
(USER_CONFIG_DIR / "Arial.ttf").touch()


def load_weights(path: Path) -> YOLO:
    try:
        yolo = YOLO(path.resolve())
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"{path}: not YOLOv8 weights: {error}") from None
    if path.suffix != ".pt" or yolo.task != "detect":
        raise InputError(f"{path}: expected the .pt file of a detection model")
    return yolo
