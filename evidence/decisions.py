"""Finds the decisions in a module and their conditions, for MC/DC.

A decision joins conditions with `and`, `or`, `not`, a chained comparison, or an operator between
booleans: `&`, `|`, `^`, their forms with `=`, and comparisons such as `>`. The same operators join
arrays, sets, types and numbers, and only the values tell these apart. So each expression that may
be a decision is a candidate, all its parts are recorded, and `decisions` sorts them afterwards.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import pairwise, product
from typing import NamedTuple

BITWISE = ast.BitAnd | ast.BitOr | ast.BitXor


class Value(NamedTuple):
    truth: bool
    is_bool: bool


Run = Mapping[ast.expr, Value]  # one evaluation of a candidate: the parts that it reached


class InPlace(ast.BinOp):
    """The right side of `a = a | b`, where the source says `a |= b`."""


class _SpellOut(ast.NodeTransformer):
    """Gives each operand a node of its own. `b` in `a < b < c` is then evaluated twice."""

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, BITWISE):
            return node
        before = deepcopy(node.target)
        before.ctx = ast.Load()
        after = ast.copy_location(InPlace(before, node.op, node.value), node)
        return ast.copy_location(ast.Assign([node.target], after), node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        sides = pairwise([node.left, *node.comparators])
        links: list[ast.expr] = [
            ast.copy_location(ast.Compare(deepcopy(left), [operator], [right]), node)
            for operator, (left, right) in zip(node.ops, sides, strict=True)
        ]
        return ast.copy_location(ast.BoolOp(ast.And(), links), node) if links[1:] else node


def parse(source: str) -> ast.Module:
    tree = ast.parse(source)
    _SpellOut().visit(tree)
    return tree


def operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BoolOp(values=values):
            return values
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return [operand]
        case ast.BinOp(left=left, op=operator, right=right) if isinstance(operator, BITWISE):
            return [left, right]
        case ast.Compare(left=left, comparators=[right]):
            return [left, right]
    return []


def parts(node: ast.expr) -> list[ast.expr]:
    """The node first, then its operands at any depth."""
    return [node, *(part for operand in operands(node) for part in parts(operand))]


def candidates(tree: ast.AST) -> list[ast.expr]:
    """In an order that is the same for each parse."""
    nodes = list(ast.walk(tree))
    annotations = [getattr(node, key, None) for node in nodes for key in ("annotation", "returns")]
    skipped = {node for each in annotations if each for node in ast.walk(each)}
    skipped |= {operand for node in nodes for operand in operands(node)}
    return [n for n in nodes if isinstance(n, ast.expr) and operands(n) and n not in skipped]


def branched_on(tree: ast.AST) -> set[ast.expr]:
    """The expressions whose truth alone is used."""
    nodes = list(ast.walk(tree))
    tests = {node.test for node in nodes if hasattr(node, "test")}
    tests |= {node.guard for node in nodes if isinstance(node, ast.match_case) and node.guard}
    return tests | {test for node in nodes for test in getattr(node, "ifs", ())}


def _joins_conditions(node: ast.expr, runs: Sequence[Run], branches: bool) -> bool:
    """An operator that never ran counts, unless it is a comparison."""
    reached = [run for run in runs if node in run]
    match node:
        case ast.BoolOp():
            # `name or "nobody"` only picks a value.
            gave_bool = any(
                run[each].is_bool for run in reached for each in run.keys() & node.values
            )
            return branches or gave_bool or not reached
        case ast.BinOp() if not reached:
            return bool(operands(node))
        case ast.BinOp() | ast.Compare() if operands(node):
            return any(all(run[each].is_bool for each in operands(node)) for run in reached)
    return bool(operands(node))


def _conditions(node: ast.expr, runs: Sequence[Run], branches: bool) -> list[ast.expr]:
    if not _joins_conditions(node, runs, branches):
        return [node]
    return [leaf for each in operands(node) for leaf in _conditions(each, runs, branches=True)]


def decisions(
    candidate: ast.expr, runs: Sequence[Run], branches: bool
) -> Iterator[tuple[ast.expr, list[ast.expr]]]:
    """Each decision within the candidate, with its conditions."""
    conditions = _conditions(candidate, runs, branches)
    if len(conditions) > 1:
        yield candidate, [each for each in conditions if not isinstance(each, ast.Constant)]
    for condition in conditions:
        for operand in operands(condition):
            yield from decisions(operand, runs, branches=False)


def independent(
    decision: ast.expr, conditions: Sequence[ast.expr], runs: Iterable[Run]
) -> set[ast.expr]:
    """Those in which alone two runs of unlike outcome differ, of the conditions both reached."""
    by_outcome: dict[bool, set[frozenset[tuple[ast.expr, bool]]]] = {False: set(), True: set()}
    for run in runs:
        if decision in run:
            truths = frozenset((each, run[each].truth) for each in conditions if each in run)
            by_outcome[run[decision].truth].add(truths)
    differences = (
        [condition for condition, truth in one if (condition, not truth) in other]
        for one, other in product(*by_outcome.values())
    )
    return {differing[0] for differing in differences if len(differing) == 1}
