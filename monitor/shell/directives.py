"""Runs the supervisor in real time, and hands out its directives (SRV-3).

Nothing under the lock waits for a client, a reader or the disk, so none of them can delay the
watchdog.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator

from monitor.decide.causes import Cause
from monitor.decide.directive import Action, Directive, directive
from monitor.decide.rules import Rules
from monitor.decide.state import Event, Fault, State, Tick
from monitor.decide.supervisor import step
from monitor.records import Step, Stored
from monitor.shell.journal import Journal, utc
from monitor.shell.threads import spawn
from monitor.verdict import Verdict

BACKLOG = 64


class Directives:
    def __init__(
        self,
        state: State,
        rules: Rules,
        heartbeat_us: int,
        clock: Callable[[], int],
        journal: Journal | None,
    ) -> None:
        self._rules, self._heartbeat_us = rules, heartbeat_us
        self._clock, self._journal = clock, journal
        self.lock = threading.Condition()
        self.state = state
        self.stops: Counter[str] = Counter()
        self._published, self._count = (
            deque([(directive(state, clock(), rules), state)], BACKLOG),
            1,
        )
        self._closed = threading.Event()

    def start_watchdog(self) -> None:
        spawn(self._watch)

    def apply(
        self,
        event: Event,
        verdict: Verdict | None = None,
        certificate: Stored | None = None,
        note: dict[str, str] | None = None,
    ) -> Directive:
        """All but the event is only for the journal."""
        with self.lock:
            last = self._published[-1][0]
            if self._closed.is_set():
                return last
            state, told = step(self.state, event, self._clock(), self._rules)
            changed = _order(told) != _order(last)
            # A tick that changes no order is forgotten, so a replay needs no record of it.
            fired = state.deadline_us != self.state.deadline_us
            if changed or fired or not isinstance(event, Tick):
                self.state = state
                if self._journal:
                    name = type(event).__name__
                    self._journal.append(Step(utc(), name, event, told, verdict, certificate, note))
            if told.action == Action.STOP and last.action != Action.STOP:
                self.stops[told.cause] += 1
            if changed or told.issued_us >= last.issued_us + self._heartbeat_us:
                self._published.append((told, state))
                self._count += 1
                self.lock.notify_all()
            return told

    def follow(self) -> Iterator[tuple[Directive, State]]:
        """From the current directive to the last. A reader that lags loses the oldest."""
        with self.lock:
            seen = self._count - 1
        while True:
            with self.lock:
                while seen == self._count:
                    if self._closed.is_set():
                        return
                    self.lock.wait()
                seen = max(seen, self._count - BACKLOG) + 1
                published = self._published[seen - self._count - 1]
            yield published

    def close(self) -> None:
        with self.lock:
            self.apply(Fault(Cause.SHUTDOWN))
            self._closed.set()
            self.lock.notify_all()

    def _watch(self) -> None:
        # A deadline is always set further ahead than a heartbeat, so none is slept through.
        while not self._closed.wait(self._seconds_to_wait()):
            self.apply(Tick())

    def _seconds_to_wait(self) -> float:
        with self.lock:
            heartbeat_us = self._published[-1][0].issued_us + self._heartbeat_us
            wake_us = min(heartbeat_us, self.state.deadline_us or heartbeat_us)
            return (wake_us - self._clock()) / 1e6


def _order(told: Directive) -> tuple[object, ...]:
    """What the brake must hear of at once. A stop's expiry is not part of that."""
    return told.cause, told.ceiling_kmh, None if told.action == Action.STOP else told.expires_us
