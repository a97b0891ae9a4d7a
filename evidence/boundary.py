"""Checks the trust boundary, and that the layers below the shell are pure."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from evidence.section import ROOT, Section, conclude, trusted_files

TRUSTED = {"monitor", "numpy", "cv2", "msgspec", *sys.stdlib_module_names} - {"importlib", "runpy"}
DECIDE = {"monitor.decide", "collections.abc", "enum", "typing"}
PURE = {
    *(f"monitor.{name}" for name in ("decide", "decode", "measure", "judge", "policy", "verdict")),
    *DECIDE,
    *("cv2", "functools.partial", "itertools", "math", "msgspec", "numpy", "operator", "sys"),
}
IMPORTS = {"decide": DECIDE, "decode": PURE, "measure": PURE, "judge": PURE}
DYNAMIC = {"__import__", "eval", "exec", "compile"}
IMPURE = {"open", "print", "input", "globals", "setattr"}
INEXACT = {"float", "complex", "round", "pow"}


def breaches(path: Path, layer: str) -> Iterator[tuple[int, str]]:
    allowed = IMPORTS.get(layer, TRUSTED)
    banned = DYNAMIC | (IMPURE if layer in IMPORTS else set())
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        match node:
            case ast.Import() | ast.ImportFrom():
                origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (origin + alias.name for alias in node.names):
                    if not any(f"{name}.".startswith(f"{prefix}.") for prefix in allowed):
                        yield node.lineno, f"imports {name}"
            case ast.Name(id=name) if name in banned or (layer == "decide" and name in INEXACT):
                yield node.lineno, f"uses {name}"
            case ast.Global() if layer in IMPORTS:
                yield node.lineno, "changes a global"
            case (
                ast.Constant(value=float() | complex())
                | ast.BinOp(op=ast.Div() | ast.Pow())
                | ast.AugAssign(op=ast.Div() | ast.Pow())
            ) if layer == "decide":
                yield node.lineno, "can make a float"
            case ast.While() if layer == "decide":
                yield node.lineno, "has a loop without a bound"


def run(root: Path = ROOT) -> Section:
    files = trusted_files(root)
    problems = [
        f"{path.relative_to(root)}:{line}: {what}"
        for path in files
        for line, what in breaches(path, path.relative_to(root).parts[1])
    ]
    return Section(
        f"{len(files)} files checked: only the standard library, numpy, OpenCV and msgspec; "
        "no I/O or clock in decode, measure and judge; integers alone in decide.",
        problems=problems,
    )


if __name__ == "__main__":
    conclude(run())
