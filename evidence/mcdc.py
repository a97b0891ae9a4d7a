"""A pytest plugin that records how each condition of each decision in monitor/ came out.

A decision is an expression (see decisions.py), or a table that goes to one of TABLE_JUDGES.
Load the plugin with `-p evidence.mcdc`; it writes to the file that RAILCERT_MCDC names.
"""

import ast
import json
import operator
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from threading import get_ident
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from evidence import decisions
from evidence.decisions import Value
from evidence.section import ROOT, trusted_files

# `monitor` must not be imported before it can be instrumented.
if TYPE_CHECKING:
    from monitor.decide.conditions import Bands, Condition

Result = TypeVar("Result")
# A run as it is stored: for each part that it reached, its number and the fields of its `Value`.
Vector = tuple[tuple[int, bool, bool], ...]
RECORDER = "_mcdc"
TABLE_JUDGES = {"monitor.decide.conditions": "all_hold", "monitor.judge.reasons": "breaches"}
IN_PLACE = {ast.BitAnd: "iand", ast.BitOr: "ior", ast.BitXor: "ixor"}


class Recorder:
    """The runs of one module's candidates, by their numbers."""

    iand, ior, ixor = operator.iand, operator.ior, operator.ixor

    def __init__(self) -> None:
        self.vectors: dict[int, set[Vector]] = defaultdict(set)
        self._running: dict[tuple[int, int], list[tuple[int, bool, bool]]] = {}

    def begin(self, candidate: int) -> int:
        """Drops what a run that raised has left."""
        self._running[get_ident(), candidate] = []
        return candidate

    def record(self, candidate: int, part: int, value: Result) -> Result:
        truth = not isinstance(value, np.ndarray) and bool(value)
        run = self._running[get_ident(), candidate]
        run.append((part, truth, isinstance(value, bool | np.bool_)))
        if part == 0:  # the whole, which ends last
            self.vectors[candidate].add(tuple(run))
        return value


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(RECORDER, ast.Load()), method, ast.Load())
    return ast.Call(function, list(arguments), [])


class _Instrument(ast.NodeTransformer):
    def __init__(self, tree: ast.AST) -> None:
        self._numbers: dict[ast.AST, tuple[int, int]] = {
            part: (number, part_number)
            for number, candidate in enumerate(decisions.candidates(tree))
            for part_number, part in enumerate(decisions.parts(candidate))
        }

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if node not in self._numbers or not isinstance(node, ast.expr):
            return node
        number, part = self._numbers[node]
        candidate = ast.Constant(number) if part else _call("begin", ast.Constant(number))
        value = node
        if isinstance(node, decisions.InPlace):
            value = _call(IN_PLACE[type(node.op)], node.left, node.right)
        return ast.copy_location(_call("record", candidate, ast.Constant(part), value), node)


def execute(source: str, filename: str, scope: dict[str, Any], recorder: Recorder) -> None:
    tree = decisions.parse(source)
    _Instrument(tree).visit(tree)
    scope[RECORDER] = recorder
    exec(compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True), scope)


def conditions(
    source: str, vectors: Callable[[int], Iterable[Vector]]
) -> Iterator[tuple[ast.expr, bool]]:
    """Each condition in the source, and whether it changed an outcome alone."""
    tree = decisions.parse(source)
    tests = decisions.branched_on(tree)
    for number, candidate in enumerate(decisions.candidates(tree)):
        parts = decisions.parts(candidate)
        runs = [{parts[k]: Value(*value) for k, *value in each} for each in vectors(number)]
        for decision, leaves in decisions.decisions(candidate, runs, candidate in tests):
            shown = decisions.independent(decision, leaves, runs)
            yield from ((leaf, leaf in shown) for leaf in leaves)


_recorders = {path: Recorder() for path in trusted_files()}
_failed_alone: set[str] = set()


def _watching(judge: Callable[[Any, Any], Result], holds: Callable[[Any, Any], bool]) -> object:
    def watched(conditions: "Sequence[Condition]", bands: "Bands") -> Result:
        failed = {str(row[0]) for row in conditions if not holds([row], bands)}
        # `breaches` asks about each row of its table; a row alone is no decision.
        if len(failed) == 1 and "breaches.<" not in sys._getframe(1).f_code.co_qualname:
            _failed_alone.update(failed)
        return judge(conditions, bands)

    return watched


def pytest_load_initial_conftests() -> None:
    plain = SourceFileLoader.exec_module
    plain_judges: dict[str, Any] = {}

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        path = Path(loader.path)
        if path not in _recorders:
            return plain(loader, module)
        execute(path.read_text("utf-8"), loader.path, vars(module), _recorders[path])
        if name := TABLE_JUDGES.get(module.__name__):
            plain_judges[name] = vars(module)[name]
            vars(module)[name] = _watching(plain_judges[name], plain_judges["all_hold"])
        return None

    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment]


def pytest_sessionfinish() -> None:
    vectors = {
        f"{path.relative_to(ROOT).as_posix()}:{number}": list(runs)
        for path, recorder in _recorders.items()
        for number, runs in list(recorder.vectors.items())
    }
    found = {"vectors": vectors, "alone": sorted(_failed_alone)}
    Path(os.environ["RAILCERT_MCDC"]).write_text(json.dumps(found))
