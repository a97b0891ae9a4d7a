"""Small data sets, made on the spot."""

import json

import cv2
import numpy as np
from click.testing import CliRunner

from bench.data import ROOT
from controller.cli import railcert
from controller.common.images import write_image
from controller.demo.world import landscape, track_shape

CAMERA_POLICY = ROOT / "examples" / "nordland.toml"
SIZE = (512, 288)


def track_command(*arguments):
    return CliRunner().invoke(railcert, ["track", *map(str, arguments)], catch_exceptions=False)


def scene(position_m):
    return [
        cv2.resize(each, SIZE, interpolation=cv2.INTER_AREA)
        for each in (landscape(position_m), track_shape(position_m).mask())
    ]


def write_masked(folder, count):
    for n in range(count):
        image, mask = scene(80 + 25 * n)
        write_image(folder / "images" / f"f{n}.png", image)
        write_image(folder / "masks" / f"f{n}.png", mask)
    return folder


def write_annotated(folder, name, tags=(), ego=True, position_m=80, **other_keys):
    image, mask = scene(position_m)
    rows = [287, 230, 190, 160, 145, 135, 130]
    rails = {
        key: {"points": [{"x": int(np.flatnonzero(mask[y] > 127)[end]), "y": y} for y in rows]}
        for key, end in (("left rail", 0), ("right rail", -1))
    }
    tracks = {"0": {"relative position": "ego", **rails}} if ego else {}
    document = {"tracks": tracks, "tag groups": {"weather": list(tags)}, **other_keys}
    write_image(folder / "images" / f"{name}.jpg", image)
    (folder / "annotations").mkdir(exist_ok=True)
    (folder / "annotations" / f"{name}.json").write_text(json.dumps(document))
    return folder
