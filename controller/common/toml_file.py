"""Writing TOML."""

from pathlib import Path

import msgspec

from controller.common.files import write_whole


def toml_text(content: object, comment: str = "") -> str:
    """Of a dict or a struct, under a heading of comment lines."""
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    return heading + msgspec.toml.encode(content).decode()


def write_toml(path: Path, content: object, comment: str = "") -> None:
    write_whole(path, toml_text(content, comment).encode())
