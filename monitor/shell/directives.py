"""Runs the supervisor in real time, and hands out its directives (SRV-3).

Nothing under the lock waits for a client, a reader or the disk, so none of them can delay the
watchdog.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator

from monitor.decide import supervisor
from monitor.decide.causes import Cause
from monitor.decide.supervisor import Action, Directive, Event, Fault, Rules, State, Tick, step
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
        self.state, first = state, supervisor.directive(state, clock(), rules)
        self.stops: Counter[str] = Counter()
        self._published, self._count = deque([first], BACKLOG), 1
        self._closed = threading.Event()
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
            last, before = self._published[-1], self.state
            if self._closed.is_set():
                return last
            self.state, directive = step(before, event, self._clock(), self._rules)
            if self._journal and (self.state != before or not isinstance(event, Tick)):
                name = type(event).__name__
                self._journal.append(
                    Step(utc(), name, event, directive, verdict, certificate, note)
                )
            if directive.action == Action.STOP != last.action:
                self.stops[directive.cause] += 1
            # A later expiry is a change too, unless it is a stop that expires.
            changed = directive[:3] != last[:3] or (
                directive.action != Action.STOP and directive.expires_us != last.expires_us
            )
            if changed or directive.issued_us >= last.issued_us + self._heartbeat_us:
                self._published.append(directive)
                self._count += 1
                self.lock.notify_all()
            return directive

    def follow(self) -> Iterator[Directive]:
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
                directive = self._published[seen - self._count - 1]
            yield directive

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
            heartbeat_us = self._published[-1].issued_us + self._heartbeat_us
            wake_us = min(heartbeat_us, self.state.deadline_us or heartbeat_us)
            return (wake_us - self._clock()) / 1e6
