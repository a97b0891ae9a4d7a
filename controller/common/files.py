"""Writing a file that is never found half written."""

from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """A full disk or a kill leaves the earlier file, if there was one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(data)
    draft.replace(path)
