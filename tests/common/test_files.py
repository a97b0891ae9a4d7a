import os
import stat

import pytest

from controller.common.files import natural_order, replacing, write_whole


def test_the_file_is_synced_before_it_takes_the_name_and_the_folder_after(tmp_path, monkeypatch):
    path, synced = tmp_path / "new" / "file", []

    def record(descriptor):
        status = os.fstat(descriptor)
        synced.append((status.st_ino, path.exists()))

    monkeypatch.setattr(os, "fsync", record)
    write_whole(path, b"data")
    assert synced == [(path.stat().st_ino, False), (path.parent.stat().st_ino, True)]
    assert path.read_bytes() == b"data"


def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path, b"new"):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_an_error_names_the_users_file(tmp_path):
    path = tmp_path / "absent" / "file"
    with pytest.raises(FileNotFoundError, match="absent/file"), replacing(path, b"new"):
        pass


def test_a_link_stays_a_link_and_the_file_keeps_its_permissions(tmp_path):
    path, link = tmp_path / "file", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write_whole(link, b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(path, b"data")
        assert reader.read() == b"data"
    assert path.is_fifo()


def test_numbers_sort_by_value_and_case_only_breaks_ties():
    names = ["2", "10", "F9", "f9", "f010", "F11", "f11a", "g"]
    backwards = names[::-1]
    assert sorted(backwards, key=natural_order) == names
