"""Choosing frames: `snow and not (night or light:dark) and tracks >= 2`."""

import difflib
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from controller.common.errors import InputError
from controller.datasets.labels4rails.annotation import (
    POSITIONS,
    SIGN_LABELS,
    SWITCH_LABELS,
    Annotation,
)
from controller.datasets.labels4rails.dataset import Frame
from controller.datasets.labels4rails.tags import TAGS

MAX_WORDS = 200  # keeps the nesting inside Python's recursion limit
_TOKEN = re.compile(r"""[()]|(?:"[^"]*"|'[^']*'|[^\s()])+""")
_COUNT = re.compile(r"(tracks|switches|signs) ?([<>=!]=?) ?([0-9]{1,9})")
_KEYWORDS = ("and", "or", "not", "(", ")")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class Facts(NamedTuple):
    terms: set[str]
    counts: dict[str, int]


Test = Callable[[Facts], bool]


class Filter:
    """Refuses a term that means nothing, since `not snwo` would silently choose every frame."""

    def __init__(self, expression: str) -> None:
        self._expression = expression
        self._tokens = _TOKEN.findall(expression.casefold())[::-1]
        if len(self._tokens) > MAX_WORDS:
            raise InputError(f"a filter may have {MAX_WORDS} words and brackets")
        self._asked: set[str] = set()
        self._known = _terms(TAGS.items(), POSITIONS, SWITCH_LABELS, SIGN_LABELS, proposed=True)
        self._test: Test | None = self._any() if self._tokens else None
        if self._tokens:
            raise self._error(f"unexpected {self._tokens[-1]!r}")

    def choose(
        self, frames: Iterable[Frame], on_damage: Callable[[InputError], None]
    ) -> Iterator[tuple[Frame, Annotation]]:
        for frame in frames:
            try:
                annotation = frame.read()
            except InputError as error:
                on_damage(error)
                continue
            if not self._test or self._test(self._facts(annotation)):
                yield frame, annotation
        for term in sorted(self._asked - self._known):
            near = difflib.get_close_matches(term, self._known, 1)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise self._error(f"{term!r} is neither a known term nor a tag of any frame{hint}")

    def _facts(self, annotation: Annotation) -> Facts:
        tracks, switches, signs = annotation.tracks, annotation.switches, annotation.extras.signs
        terms = _terms(
            annotation.tags.items(),
            [track.position for track in tracks.values()],
            [switch.label for switch in switches.values()],
            [sign.label for sign in signs.values()],
            proposed=bool(annotation.extras.model_labelled),
        )
        self._known |= terms
        return Facts(terms, {"tracks": len(tracks), "switches": len(switches), "signs": len(signs)})

    def _any(self) -> Test:
        tests = [self._all()]
        while self._take("or"):
            tests.append(self._all())
        return lambda facts: any(test(facts) for test in tests)

    def _all(self) -> Test:
        tests = [self._one()]
        while self._take("and"):
            tests.append(self._one())
        return lambda facts: all(test(facts) for test in tests)

    def _one(self) -> Test:
        if self._take("not"):
            test = self._one()
            return lambda facts: not test(facts)
        if self._take("("):
            test = self._any()
            if not self._take(")"):
                raise self._error("a bracket is not closed")
            return test
        words = []
        while self._tokens and self._tokens[-1] not in _KEYWORDS:
            words.append(self._tokens.pop())
        return self._term(_plain(" ".join(words)))

    def _term(self, term: str) -> Test:
        if not term:
            raise self._error("a term is missing")
        if term == "unknown":
            raise self._error("several groups have `unknown`; name one, as in weather:unknown")
        if (count := _COUNT.fullmatch(term)) and count[2] in _COMPARE:
            return lambda facts: bool(_COMPARE[count[2]](facts.counts[count[1]], int(count[3])))
        self._asked.add(term)
        return lambda facts: term in facts.terms

    def _take(self, keyword: str) -> bool:
        return self._tokens[-1:] == [keyword] and bool(self._tokens.pop())

    def _error(self, cause: str) -> InputError:
        return InputError(f"filter {self._expression!r}: {cause}")


def _terms(
    tags: Iterable[tuple[str, Iterable[str]]],
    positions: Iterable[str],
    switches: Iterable[str],
    signs: Iterable[str],
    *,
    proposed: bool,
) -> set[str]:
    terms = [term for group, each in tags for tag in each for term in (tag, f"{group}:{tag}")]
    terms += [f"position:{position}" for position in positions]
    terms += [f"switch:{term}" for label in switches for term in (label, label.partition("-")[0])]
    terms += [f"sign:{label}" for label in signs]
    return set(map(_plain, terms + ["model-labelled"] * proposed))


@lru_cache(maxsize=1024)
def _plain(term: str) -> str:
    """Case, quotes, and a hyphen or an underscore for a space make no difference."""
    return " ".join(re.sub(r"""["']""", "", re.sub("[-_]", " ", term.casefold())).split())
