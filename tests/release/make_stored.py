"""Wrote stored/ from generated data, with the code of release 0.1.0 (commit c98f2e8).

It imports that commit's modules, and needs the extras `dev` and `faults`:

    git worktree add ../release c98f2e8
    PYTHONPATH=../release python tests/release/make_stored.py NEW_FOLDER

Never write stored/ again to make a test pass: users have such files.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import msgspec
import numpy as np
import timm
import tomli_w
import torch
from controller.images import write_image
from controller.labels import documents, storage
from controller.labels.annotation import Sign, Switch, Track
from controller.labels.camera import Camera, write_camera
from controller.labels.dataset import DataSet, Frame
from controller.track.training.export import export
from controller.track.training.recipe import preset_recipe
from safetensors.torch import save_model

from bench.channel_cases import TRAIN_POLICY, Scene
from monitor import Policy, Service
from tests.channel.helpers import KEY, UTC_US, Clock, drive, make_policy
from tests.faults.pictures import class_folders, picture, save

SH0, SH1 = ("Sh0", "Sh0", 0.7), ("Sh1", "Sh1", 0.7)
RING_BYTES = 4 * 150_000  # four certificates


def write_certificate(folder):
    """Every field: a sealed colour picture, two signs and three maps."""
    scene, signs = Scene((256, 144), (256, 144), colour=True), [SH0, ("Wn7", "Wn7", 0.2)]
    certificate = scene.sealed(KEY, scene.picture(signs), 7, UTC_US, signs)
    (folder / "certificate.msgpack").write_bytes(certificate)


def off_default(value):
    if isinstance(value, tuple):
        return [off_default(each) for each in value]
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value - 1
    return round(value * 0.99, 6) if isinstance(value, float) else value


def write_policy(folder):
    """Every key, and all but `require_signs` off its default, so that an ignored key shows."""
    tables = {
        name: {key: off_default(value) for key, value in keys.items()}
        for name, keys in msgspec.to_builtins(Policy.load(TRAIN_POLICY)).items()
    }
    tables["camera"] = tomllib.loads(TRAIN_POLICY.read_text())["camera"]
    tables["gate"]["voting"] = "mcv"
    tables["channel"] |= {"require_signs": True, "camera_key_file": "/etc/railcert/camera.key"}
    (folder / "policy.toml").write_text(tomli_w.dumps(tables))


def write_journal_and_states(folder, scratch):
    policy, clock = make_policy(journal={"ring_bytes": RING_BYTES}), Clock()
    files = {"state": scratch / "state", "journal": scratch / "journal"}
    with Service(policy, **files, clock=clock, utc=clock.utc) as service:
        shutil.copyfile(files["state"], folder / "free.state")
        drive(service, frames=3)
        service.submit(b"no certificate")
        service.set_region(0.5, 0, 1, 1)
        drive(service, [SH0], 2)
        service.freeze()
    shutil.copyfile(files["state"], folder / "held.state")
    with Service(policy, **files, clock=clock, utc=clock.utc) as service:
        drive(service, [SH1])
        service.release("dispatcher", "written order 12", 60)
        drive(service, frames=3)
        clock.advance(1000)
        service.directive()
    shutil.make_archive(folder / "journal", "xztar", scratch, "journal", owner="root", group="root")


def write_annotations(folder):
    """Labels4Rails has saved `resaved` since, so its signs are in the side file alone."""
    dataset = DataSet(folder / "labels")
    matrix = np.array([[800, 0, 319.5], [0, 800, 179.5], [0, 0, 1]])
    camera = Camera(640, 360, matrix, np.zeros(5), 0.0, -2.827, 0.0, np.array([0, -3000.0, 0]))
    write_camera(dataset.camera_path, camera)
    left = documents.as_rail(np.array([[265, 360], [290, 260], [310, 180]]))
    right = documents.as_rail(np.array([[375, 360], [350, 260], [330, 180]]))
    switch = Switch("fork", "left", (0,), marks=documents.as_marks((280, 200, 360, 240)))
    sign = Sign("Sh1", marks=documents.as_marks((400, 100, 440, 140)))
    document = documents.empty_document() | {"another tool's key": [1, 2]}
    document["tag groups"] |= {"weather": ["cloudy", "snow"], "time_of_day": ["day"]}
    documents.add(document, Track("ego", left, right), by_model=False)
    documents.add(document, switch, by_model=False)
    documents.add(document, sign, by_model=True)
    (dataset.root / "images").mkdir()
    for name in ("whole", "resaved"):
        write_image(dataset.root / "images" / f"{name}.png", np.full((360, 640, 3), 128, np.uint8))
        storage.save(Frame(dataset, name), document, storage.NO_FILE)
    del document["railcert"]
    Frame(dataset, "resaved").path.write_text(json.dumps(document, indent=4))


def write_track_model(folder):
    """Its logit is 4 red - 2 blue - 1, in the right half of the frame."""
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 1, 1))
    network[0].weight.data = torch.tensor([4.0, 0, -2]).view(1, 3, 1, 1)
    network[0].bias.data = torch.tensor([-1.0])
    recipe = msgspec.structs.replace(preset_recipe("wcid", "small", 1), window=(0.5, 0, 1, 1))
    export(network, recipe, folder / "track.onnx")


def railcert(*arguments, cwd):
    command = [sys.executable, "-c", "from controller.entry import main; main()"]
    return subprocess.check_output([*command, *map(str, arguments)], cwd=cwd)


def write_fault_model(folder, scratch):
    """The default recipe on a tiny backbone, whose random weights are coarse so that they pack."""
    torch.manual_seed(0)
    backbone = timm.create_model("test_vit")
    for weights in backbone.parameters():
        weights.data = (weights.data * 16).round() / 16
    save_model(backbone, scratch / "model.safetensors")
    class_folders(scratch / "labelled", each=24)
    kept = scratch / "faults"
    for number in (500, 501):
        save(kept / "walk" / f"defective-{number}.png", picture(number, defective=True))
        save(kept / "walk" / f"sound-{number}.png", picture(number))
    tiny = ["--backbone", "test_vit", "--weights", scratch, "--size", 64, 48, "--folds", 2]
    railcert("faults", "train", "../labelled", *tiny, "-o", "model.safetensors", cwd=kept)
    options = ["--model", "model.safetensors", "-o", "../inspection", "--json"]
    (kept / "inspection.json").write_bytes(
        railcert("faults", "inspect", "walk", *options, cwd=kept)
    )
    shutil.make_archive(folder / "faults", "xztar", scratch, "faults", owner="root", group="root")


def main(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        write_certificate(folder)
        write_policy(folder)
        write_journal_and_states(folder, Path(scratch))
        write_annotations(folder)
        write_track_model(folder)
        write_fault_model(folder, Path(scratch))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
