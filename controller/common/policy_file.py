"""Policies as TOML files."""

from pathlib import Path
from typing import Any

import msgspec

from controller.common.files import write_whole
from controller.common.toml_file import toml_text
from monitor import Policy


def policy_text(policy: Policy, comment: str = "") -> str:
    """Only what differs from the defaults, so that a reader sees what was chosen."""
    defaults = msgspec.to_builtins(Policy())
    tables: dict[str, dict[str, Any]] = {}
    for name, table in msgspec.to_builtins(policy).items():
        default = defaults[name] or {}
        changed = {key: value for key, value in (table or {}).items() if value != default.get(key)}
        if changed:
            tables[name] = changed
    return toml_text(tables, comment)


def write_policy(path: Path, policy: Policy, comment: str = "") -> None:
    write_whole(path, policy_text(policy, comment).encode())
