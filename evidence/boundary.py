"""Checks the trust boundary, the layers, and that monitor/ is pure outside shell/ and tools/.

import-linter checks who imports what, by the contracts in pyproject.toml. `breaches` checks what
is no import, or only a part of a library. Both catch mistakes; neither is a sandbox.
"""

import ast
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from evidence.section import ROOT, Section, conclude, monitor_files

PACKAGES = ("monitor", "controller")
# import-linter has no word for the standard library.
TRUSTED = {"monitor", "numpy", "cv2", "msgspec", *sys.stdlib_module_names}
IMPURE_LAYERS = {"shell", "tools"}
# Each would hide an import from import-linter.
DYNAMIC = re.compile(
    r"(__import__|__builtins__|eval|exec|compile|builtins|importlib(?!\.metadata)|runpy)\b.*"
)
IMPURE = re.compile(
    r"""open | print | input | breakpoint | exit | quit | globals | setattr
    | pathlib\..* | os\.(?!PathLike$).* | sys\.(?!float_info\b).*
    | functools\.(lru_)?cache
    | numpy\.(load|save|fromfile|fromregex|genfromtxt|memmap|lib\.npyio|ctypeslib|random).*
    | numpy\.datetime.*
    | cv2\.(imread|imwrite|imshow|Video|FileStorage|dnn|getTick|getCPUTick|rand).*
    | .*\.(tofile|dump)""",
    re.VERBOSE,
)
NOT_IN_DECIDE = re.compile(
    r"float|complex|round|pow|collections\.(?!abc\b).*|itertools\.(count|cycle|repeat)"
)
# The file, the function, and the one name that it may use although the rules forbid it.
EXCEPTIONS = {
    ("monitor/policy/__init__.py", "load", "pathlib.Path"),
    ("monitor/__init__.py", "__getattr__", "importlib.import_module"),
}


def imported_names(tree: ast.AST) -> dict[str, str]:
    """The full name behind each name that an import binds."""
    names: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {each.asname: each.name for each in node.names if each.asname}
        elif isinstance(node, ast.ImportFrom):
            names |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    return names


def full_name(node: ast.expr, imported: dict[str, str]) -> str:
    match node:
        case ast.Name(id=name):
            return imported.get(name, name)
        case ast.Attribute(value=owner, attr=name):
            return f"{full_name(owner, imported)}.{name}"
    return "(a value)"


def walk(node: ast.AST, function: str = "") -> Iterator[tuple[ast.AST, str]]:
    """Each node with the function that it is in. `a.b.c` is one node."""
    yield node, function
    while isinstance(node, ast.Attribute) and isinstance(node.value, ast.Attribute | ast.Name):
        node = node.value
    for child in ast.iter_child_nodes(node):
        yield from walk(child, node.name if isinstance(node, ast.FunctionDef) else function)


def breaches(path: str, source: str) -> Iterator[tuple[int, str]]:
    layer, tree = path.split("/")[1], ast.parse(source)
    pure, exact, imported = layer not in IMPURE_LAYERS, layer == "decide", imported_names(tree)
    banned = [DYNAMIC] + [IMPURE] * pure + [NOT_IN_DECIDE] * exact
    for node, function in walk(tree):
        match node:
            case ast.Import(names=names):
                foreign = (each.name for each in names if each.name.split(".")[0] not in TRUSTED)
                yield from ((node.lineno, f"imports {name}") for name in foreign)
            case ast.ImportFrom(module=str(name)) if name.split(".")[0] not in TRUSTED:
                yield node.lineno, f"imports {name}"
            case ast.alias(name="*"):
                yield node.lineno, "imports names without naming them"
            case ast.Name() | ast.Attribute():
                name = full_name(node, imported)
                excepted = (path, function, name) in EXCEPTIONS
                if any(rule.fullmatch(name) for rule in banned) and not excepted:
                    yield node.lineno, f"uses {name}"
            case ast.Global() if pure:
                yield node.lineno, "changes a global"
            case (
                ast.Constant(value=float() | complex())
                | ast.BinOp(op=ast.Div() | ast.Pow())
                | ast.AugAssign(op=ast.Div() | ast.Pow())
            ) if exact:
                yield node.lineno, "can make a float"
            case ast.While() if exact:
                yield node.lineno, "has a loop without a bound"


def broken_contracts(root: Path) -> list[str]:
    command = [str(Path(sys.executable).with_name("lint-imports")), "--no-cache"]
    run = subprocess.run(command, cwd=root, capture_output=True, text=True)
    return [(run.stdout + run.stderr).split("Broken contracts")[-1]] if run.returncode else []


def unseen_folders(root: Path) -> list[str]:
    """Python imports from a folder without __init__.py, but import-linter skips it."""
    files = (path.relative_to(root) for name in PACKAGES for path in (root / name).rglob("*.py"))
    folders = {folder for file in files for folder in file.parents[:-1]}
    return [
        f"{folder.as_posix()}: has no __init__.py, so its imports are not checked"
        for folder in sorted(folders)
        if not (root / folder / "__init__.py").exists()
    ]


def run(root: Path = ROOT) -> Section:
    files = {path.relative_to(root).as_posix(): path for path in monitor_files(root)}
    problems = [
        f"{name}:{line}: {what}"
        for name, path in files.items()
        for line, what in breaches(name, path.read_text("utf-8"))
    ]
    return Section(
        f"{len(files)} files checked: imports go downward, and to the standard library, numpy, "
        "OpenCV and msgspec alone; outside shell and tools, no library for I/O or clocks and none "
        "of a list of such functions, except that Policy.load reads its file; no floats in decide.",
        problems=unseen_folders(root) + broken_contracts(root) + problems,
    )


if __name__ == "__main__":
    conclude(run())
