import ast
from itertools import product

import numpy as np
import pytest

from evidence import mcdc, testing

T, F = True, False


def observe(body, *calls):
    """Whether each condition changed the outcome alone. The results must be the plain code's."""
    source, recorder, plain, watched = f"def f(a, b, c=False):\n    {body}", mcdc.Recorder(), {}, {}
    exec(source, plain)
    mcdc.execute(source, "example.py", watched, recorder)
    for arguments in calls:
        assert np.array_equal(watched["f"](*arguments), plain["f"](*arguments))
    found = mcdc.conditions(source, recorder.vectors.__getitem__)
    return {ast.unparse(condition): met for condition, met in found}


def test_a_condition_counts_only_if_it_alone_changed_the_outcome():
    found = observe("return a > 0 and not (b > 0 or c > 0)", (1, 0, 0), (0, 1, 1), (1, 1, 1))
    assert found == {"a > 0": T, "b > 0": T, "c > 0": F}


@pytest.mark.parametrize(
    "body",
    [
        *(f"return a {operator} b" for operator in ("and", "or", "&", "|", "^")),
        *(f"return a {operator} b" for operator in (">", "<=", "==", "!=", "is")),
        *(f"a {operator}= b; return a" for operator in "&|^"),
        "return (a & b) * 5 > 2",
        "return [0, 1][a | b]",
    ],
)
def test_both_operands_count_between_booleans(body):
    assert observe(body, *product((F, T), repeat=2)) == {"a": T, "b": T}
    assert observe(body, (F, F), (T, F))["b"] is False


def test_a_comparison_of_booleans_is_part_of_the_decision_around_it():
    found = observe("return (a > b) | c", (F, F, F), (T, F, F), (F, F, T))
    assert found == {"a": T, "b": F, "c": T}


def test_each_link_of_a_chained_comparison_counts():
    assert observe("return 0 < a <= b", (1, 2), (3, 2)) == {"0 < a": F, "a <= b": T}


def test_an_operator_that_never_ran_counts_as_missed():
    assert observe("return a & b") == {"a": F, "b": F}


@pytest.mark.parametrize(
    ("body", "arguments"),
    [
        ("return a & b", (np.ones(2, bool), np.ones(2, bool))),
        ("return a | b", ({1: 2}, {3: 4})),
        ("return a | b", (4, 1)),
        ("return a > b", (4, 1)),
        ("return a or b", ("", "nobody")),
        ("c: int | None = a; return c", (1, 2)),
        ("c = a; a |= b; return c is a", ({1}, {2})),
    ],
)
def test_what_joins_no_conditions_is_no_decision(body, arguments):
    assert observe(body, arguments) == {}


def test_a_mask_of_bits_is_one_condition():
    assert observe("return 1 if a & 4 and b else 0", (4, 1), (3, 1)) == {"a & 4": T, "b": F}


def test_a_failed_test_fails_the_conditions_and_a_broken_run_gives_none(tmp_path):
    (tmp_path / "test_a.py").write_text("def test_a(): assert False")
    suite = testing.run_suite([str(tmp_path)], branches=False, conditions=True)
    (problem,) = testing.assess_conditions(suite, []).problems
    assert problem.endswith("test_a: assert False")
    with pytest.raises(RuntimeError, match="pytest ended with 4"):
        testing.run_suite([str(tmp_path / "absent")], branches=False, conditions=True)
