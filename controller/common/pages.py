"""HTML pages that need no other file."""

import base64
import io
from pathlib import Path

import cv2
import jinja2
from matplotlib.figure import Figure

from controller.common.images import Pixels


def render(template: Path, **values: object) -> str:
    """Values are escaped, so users' text stays text."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template(template.name).render(values)


def jpeg_url(bgr: Pixels) -> str:
    return _data_url("jpeg", cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes())


def figure_url(figure: Figure) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=90)
    return _data_url("png", png.getvalue())


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
