import json

import cv2
import numpy as np
import pytest
import raillabel

from controller.common.video import VideoWriter
from controller.datasets.labels4rails.camera import RAIL_SPACING_MM
from controller.datasets.labels4rails.dataset import DataSet
from controller.datasets.labels4rails.rails import columns_at, distances, rail_lines
from tests.labels.helpers import document, frame, make_dataset, report, run, sign, stored, switch


def test_osdar23_imports_with_its_rails_where_they_were(data, tmp_path):
    source = data / "formats" / "osdar23-openlabel.json"
    run("import", "openlabel", source, "-o", tmp_path)
    counts = report("stats", tmp_path)
    assert (counts["frames"], counts["tracks"]["total"], counts["switches"]["total"]) == (
        90,
        130,
        20,
    )

    dataset = DataSet(tmp_path / "rgb_center")
    annotation = dataset.frames()[0].read()
    assert sorted(t.position for t in annotation.tracks.values()) == ["ego", "left", "left"]
    left, right = rail_lines(annotation.ego)
    (original,) = (
        np.array([[point.x, point.y] for point in shape.points])
        for shape in raillabel.load(source).frames[12].annotations.values()
        if shape.sensor_id == "rgb_center"
        and shape.attributes.get("trackID") == "0"
        and shape.attributes["railSide"] == "leftRail"
    )
    assert max(distances(left, original).max(), distances(original, left).max()) < 2
    x, y = dataset.camera.across(left[:1], RAIL_SPACING_MM)[0]
    assert x - left[0, 0] == pytest.approx(
        columns_at(right, [min(y, 1599)])[0] - left[0, 0], rel=0.05
    )

    assert "written over" in run("import", "openlabel", source, "-o", tmp_path, status=2).output
    assert (
        "rgb_left"
        in run("import", "openlabel", source, "-o", tmp_path, "--sensor=x", status=2).output
    )


@pytest.fixture
def scene(tmp_path):
    root = make_dataset(tmp_path / "line", {"a": document()}, images="a")
    run("export", root, "-o", tmp_path / "scene", "-f", "openlabel", "--images", "copy")
    return tmp_path / "scene" / "openlabel.json"


def test_pictures_come_along_but_only_from_the_scenes_folder(scene, tmp_path):
    run("import", "openlabel", scene, "-o", tmp_path / "with")
    assert frame(tmp_path / "with").image
    scene.write_text(scene.read_text().replace("images/a.png", "../line/images/a.png"))
    run("import", "openlabel", scene, "-o", tmp_path / "without")
    assert frame(tmp_path / "without").read().ego
    assert not frame(tmp_path / "without").image


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"openlabel"', '"other"', "raillabel can read"),
        ("{", "", "raillabel can read"),
        ("leftRail", "middleRail", "railSide"),
        ("358.0", "1e30", "far outside"),
    ],
)
def test_a_bad_scene_is_explained_and_nothing_is_written(scene, tmp_path, old, new, cause):
    scene.write_text(scene.read_text().replace(old, new))
    assert cause in run("import", "openlabel", scene, "-o", tmp_path / "new", status=2).output
    assert not (tmp_path / "new").exists()


def make_video(path, brighter=0):
    path.parent.mkdir(exist_ok=True)
    with VideoWriter(path, 10) as video:
        for number in range(25):
            video.write(np.full((36, 64, 3), 8 * number + brighter, np.uint8))
    return path


def test_frames_of_a_video_start_a_data_set(tmp_path):
    video, root = make_video(tmp_path / "ride.mp4"), tmp_path / "line"
    run("frames", video, "-o", root)
    run("frames", video, "-o", root, "--every", "0.5", "--start", "1", "--end", "1.6")
    images = DataSet(root).images
    assert list(images) == [f"ride_{number:06}" for number in (0, 10, 15, 20)]
    assert cv2.imread(str(images["ride_000015"])).mean() == pytest.approx(120, abs=3)

    run("camera", root, "--focal-px", 80, "--height-m", 3, "--pitch", -2)
    assert DataSet(root).camera.size == (64, 36)
    assert (
        "exists"
        in run("camera", root, "--focal-px=9", "--height-m=3", "--pitch=0", status=2).output
    )


def test_another_video_of_the_same_name_replaces_no_picture(tmp_path):
    run("frames", make_video(tmp_path / "monday/ride.mp4"), "-o", tmp_path / "line")
    other = make_video(tmp_path / "tuesday/ride.mp4", brighter=40)
    assert "another picture" in run("frames", other, "-o", tmp_path / "line", status=2).output
    (tmp_path / "notes.mp4").write_text(json.dumps(document()))
    assert (
        "notes.mp4"
        in run("frames", tmp_path / "notes.mp4", "-o", tmp_path / "line", status=2).output
    )


def test_yolo_boxes_come_back_once_and_leave_the_rest_alone(tmp_path):
    boxed = document(switches=[switch("merge", "unknown")], signs=[sign()])
    run("export", make_dataset(tmp_path / "from", {"a": boxed}), "-o", tmp_path / "y", "-f", "yolo")
    root = make_dataset(tmp_path / "to", {"a": document() | {"note": 1}}, images="a")
    assert "2 added" in run("import", "yolo", tmp_path / "y", root).output
    assert "0 added, 2 there already" in run("import", "yolo", tmp_path / "y", root).output
    assert frame(root).read() == frame(tmp_path / "from").read()
    assert stored(root)["note"] == 1


def test_yolo_boxes_from_other_tools(tmp_path):
    root, labels = make_dataset(tmp_path / "line", images="ab"), tmp_path / "boxes"
    labels.mkdir()
    (labels / "a.txt").write_text("0 .5 .5 .1 .1\r\n\r\n1 .2 .2 .1 .1 0.93\r\n2 .7 .7 .1 .1\r\n")
    assert "has no name" in run("import", "yolo", labels, root, status=2).output
    (labels / "classes.txt").write_text("Fork_Left\r\nsh0\r\nperson\r\n", "utf-8-sig")
    (labels / "b.txt").write_text("0 .5 .5 .1 .1\n0 320 180 64 36\n")
    (labels / "c.txt").write_text("0 .5 .5 .1 .1\n")
    output = run("import", "yolo", labels, root, status=2).output
    assert "2 added, 1 of class 'person' left out" in output
    assert "b.txt, line 2" in output
    assert "c.txt" in output
    annotation = frame(root).read()
    assert annotation.switches["0"].label == "fork-left"
    assert annotation.switches["0"].box((640, 360)) == (288, 162, 352, 198)
    assert annotation.extras.model_labelled == ("signs/0",), "it has a confidence"
    assert list(DataSet(root).annotation_paths) == ["a"]
