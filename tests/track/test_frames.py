import numpy as np
import pytest

from controller.common.errors import InputError
from controller.common.images import write_image
from controller.datasets.track_frames import find_frames
from tests.track.scenes import write_annotated

TRACK = np.zeros((36, 64), np.uint8)
TRACK[16:, 24:40] = 1


def folder_with(path, mask, names=("a",)):
    for name in names:
        write_image(path / "images" / f"{name}.JPG", np.zeros((36, 64, 3), np.uint8))
        write_image(path / "masks" / f"{name}.png", mask)
    return path


@pytest.mark.parametrize(
    "mask",
    [
        TRACK,
        TRACK * 255,
        TRACK * np.uint16(65535),
        TRACK[..., None] * np.array([0, 0, 128], np.uint8),
        np.dstack([np.full((36, 64, 3), 255, np.uint8), TRACK * 200]),
        (TRACK * 255).repeat(2, 0).repeat(2, 1),
    ],
    ids=["0/1", "0/255", "16 bits", "red", "transparent layer", "larger"],
)
def test_masks_as_tools_save_them_are_read_alike(tmp_path, mask):
    (frame,) = find_frames(folder_with(tmp_path, mask), "train")
    assert np.array_equal(frame.read()[1], TRACK * 255)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (TRACK + 2 * np.roll(TRACK, 20, axis=1), "one colour on black"),
        (255 - TRACK * 255, "one colour on black"),
        (TRACK[:, :40], "proportions"),
    ],
    ids=["two classes", "inverted", "cropped"],
)
def test_a_mask_that_could_be_misread_is_refused(tmp_path, mask, message):
    (frame,) = find_frames(folder_with(tmp_path, mask), "train")
    with pytest.raises(InputError, match=message):
        frame.read()


@pytest.mark.parametrize(
    "index",
    [
        "name,split\na,train\nb,val\n",
        "\ufeffSplit; Name\r\nTrain; a.JPG\r\n;\r\n\r\nVAL; b.JPG\r\n",
        '"name"\t"split"\n"a"\t"train"\n"b"\t"val"',
    ],
)
def test_the_index_keeps_splits_apart(tmp_path, index):
    folder_with(tmp_path, TRACK, "abc")
    (tmp_path / "index.csv").write_text(index, "utf-8")
    found = {
        each: [f.name for f in find_frames(tmp_path, each)] for each in ("train", "val", "all")
    }
    assert found == {"train": ["a"], "val": ["b"], "all": ["a", "b", "c"]}


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("", "names the columns"),
        ("file,set\na,train", "names the columns"),
        ("name,split\na", "row 2"),
        ("name,split\na,train\na,test", "two splits"),
        ("name,split\na,training", r"split 'train'.*training"),
    ],
)
def test_a_bad_index_is_named(tmp_path, index, message):
    (folder_with(tmp_path, TRACK) / "index.csv").write_text(index)
    with pytest.raises(InputError, match=message):
        find_frames(tmp_path, "train")


def test_labels4rails_frames_carry_tags_and_proposals_are_no_truth(tmp_path):
    write_annotated(tmp_path, "labelled", ["rain"])
    write_annotated(tmp_path, "proposed", railcert={"version": 1, "model_labelled": ["tracks/0"]})
    (frame,) = find_frames(tmp_path, "train")
    assert (frame.name, frame.tags) == ("labelled", ("weather: rain",))
    assert frame.read()[1][280, 280] == 255
