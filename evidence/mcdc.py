"""A pytest plugin that records how each condition of each decision in monitor/ came out.

A decision is an expression of `and`, `or`, `&` or `|` over conditions, or a table that goes to
`all_hold`. Load it with `-p evidence.mcdc`; it writes to the folder in RAILCERT_MCDC.
"""

import ast
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.machinery import SourceFileLoader
from itertools import product
from pathlib import Path
from threading import get_ident
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from evidence.section import ROOT

# `monitor` must not be imported before it can be instrumented.
if TYPE_CHECKING:
    from monitor.decide.conditions import Bands, Condition

Value = TypeVar("Value")
# The conditions that were evaluated, with their values, and the decision's outcome.
Vector = tuple[tuple[tuple[int, bool], ...], bool]

_pending: dict[tuple[int, str], dict[int, bool]] = defaultdict(dict)
_vectors: dict[str, set[Vector]] = defaultdict(set)
_failed_alone: set[str] = set()


def operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BoolOp(values=values):
            return values
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return [operand]
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr(), left=left, right=right):
            compared = any(
                isinstance(leaf, ast.Compare) for leaf in (*leaves(left), *leaves(right))
            )
            return [left, right] if compared else []
    return []


def leaves(node: ast.expr) -> list[ast.expr]:
    return [leaf for operand in operands(node) for leaf in leaves(operand)] or [node]


def decisions(tree: ast.AST, path: str) -> Iterator[tuple[str, ast.expr]]:
    """Outside decide, `a or b` that only picks a value is no decision."""
    tested = {getattr(node, "test", None) for node in ast.walk(tree)}
    tested |= {test for node in ast.walk(tree) for test in getattr(node, "ifs", ())}
    parts = {
        part for node in ast.walk(tree) if isinstance(node, ast.expr) for part in operands(node)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.expr) and node not in parts and len(leaves(node)) > 1:
            compares = any(isinstance(leaf, ast.Compare) for leaf in leaves(node))
            if node in tested or compares or "/decide/" in path:
                yield f"{path}:{node.lineno}:{node.col_offset}", node


def is_independent(vectors: Iterable[Vector], k: int) -> bool:
    """Whether two runs differ in outcome and in condition k, and in no other that both reached."""
    runs = [(dict(values), outcome) for values, outcome in vectors]
    return any(
        x != y and {i for i in a.keys() & b.keys() if a[i] != b[i]} == {k}
        for (a, x), (b, y) in product(runs, runs)
    )


def record(place: str, k: int | None, value: Value) -> Value:
    if k is None:
        _vectors[place].add((tuple(_pending.pop((get_ident(), place)).items()), bool(value)))
    else:
        _pending[get_ident(), place][k] = bool(value)
    return value


class Instrument(ast.NodeTransformer):
    def __init__(self, tree: ast.AST, path: str) -> None:
        self.labels: dict[ast.AST, tuple[str, int | None]] = {}
        for place, decision in decisions(tree, path):
            self.labels[decision] = place, None
            self.labels |= {leaf: (place, k) for k, leaf in enumerate(leaves(decision))}

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if node not in self.labels or not isinstance(node, ast.expr):
            return node
        arguments = [*map(ast.Constant, self.labels[node]), node]
        return ast.copy_location(ast.Call(ast.Name("_mcdc", ast.Load()), arguments, []), node)


def _watching(all_hold: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def watched(conditions: "Sequence[Condition]", bands: "Bands") -> bool:
        failed = {str(row[0]) for row in conditions if not all_hold([row], bands)}
        # `breaches` asks about single rows to word its reasons; that is no decision.
        if len(failed) == 1 and not sys._getframe(1).f_code.co_qualname.startswith("breaches.<"):
            _failed_alone.update(failed)
        return all_hold(conditions, bands)

    return watched


def _install() -> None:
    get_code = SourceFileLoader.get_code

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        code: CodeType | None
        if module.__name__.startswith("monitor."):
            tree = ast.parse(Path(loader.path).read_text("utf-8"))
            Instrument(tree, Path(loader.path).relative_to(ROOT).as_posix()).visit(tree)
            code = compile(ast.fix_missing_locations(tree), loader.path, "exec", dont_inherit=True)
            vars(module)["_mcdc"] = record
        else:
            code = get_code(loader, module.__name__)
        assert code
        exec(code, vars(module))
        if module.__name__ == "monitor.decide.conditions":
            vars(module)["all_hold"] = _watching(module.all_hold)

    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment]


def pytest_load_initial_conftests() -> None:
    _install()


def pytest_sessionfinish() -> None:
    found = {"vectors": {k: list(v) for k, v in _vectors.items()}, "alone": sorted(_failed_alone)}
    Path(os.environ["RAILCERT_MCDC"], f"{os.getpid()}.json").write_text(json.dumps(found))
