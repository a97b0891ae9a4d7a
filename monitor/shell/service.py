"""The safety channel, as the program that holds the brake embeds it (SRV-3 to SRV-8)."""

import logging
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from monitor.decide.causes import Cause
from monitor.decide.holds import Box, is_held
from monitor.decide.supervisor import Directive, Event, Fault, Region, Release, Tick, initial
from monitor.decode.certificate import Bytes, decode
from monitor.endpoints import Answer
from monitor.events import Pictures, fault_of, frame_of
from monitor.judge import check
from monitor.policy import Policy
from monitor.policy.channel import supervisor_rules
from monitor.policy.section import millionths
from monitor.shell.directives import Directives
from monitor.shell.errors import ChannelError
from monitor.shell.holdfile import HoldFile
from monitor.shell.journal import Journal
from monitor.shell.keys import read_key
from monitor.verdict import Verdict

LATENCIES_KEPT = 10_000
log = logging.getLogger("railcert")


def monotonic_us() -> int:
    """The clock of every directive: CLOCK_MONOTONIC."""
    return time.monotonic_ns() // 1000


def utc_us() -> int:
    return time.time_ns() // 1000


class Service:
    """Begins at stop, and ends with it. Every method may be called from any thread."""

    def __init__(
        self,
        policy: Policy,
        *,
        state: str | os.PathLike[str] | None = None,
        journal: str | os.PathLike[str] | None = None,
        clock: Callable[[], int] = monotonic_us,
        utc: Callable[[], int] = utc_us,
    ) -> None:
        self.policy, self.clock, self._utc = policy, clock, utc
        rules = supervisor_rules(policy.channel, policy.train, policy.camera is not None)
        if rules.needs_mm and state is None:
            raise ChannelError("a policy that lets the train move needs a state file, for holds")
        key_file = policy.channel.camera_key_file
        self.camera_key = None if key_file is None else read_key(key_file)
        self._pictures = Pictures(policy, self.camera_key, utc())
        self._counts: dict[str, Counter[str]] = {
            name: Counter() for name in ("verdicts", "reasons", "faults")
        }
        self._latencies_us: deque[int] = deque(maxlen=LATENCIES_KEPT)
        self.seat = threading.Lock()  # held by the one connection that feeds the supervisor
        self._feeding, self._saving = threading.Lock(), threading.Lock()
        self._warned: set[str] = set()
        self._hold_file: HoldFile | None = None
        self._journal: Journal | None = None
        with ExitStack() as undo:
            if state is not None:
                self._hold_file = HoldFile(state)
                undo.callback(self._close_hold_file, self._hold_file)
            held = self._hold_file is not None and self._hold_file.held
            if journal is not None:
                self._journal = Journal(Path(journal), policy, held)
                undo.callback(self._journal.close)
            self._undo = undo.pop_all()
        heartbeat_us = policy.channel.heartbeat_ms * 1000
        self._directives = Directives(initial(held), rules, heartbeat_us, clock, self._journal)
        if not rules.needs_mm:
            self._warn(
                "verdicts are served, but the directive stays stop: the policy needs [camera], "
                "and braking_m_s2, reaction_s and top_speed_kmh in [train]"
            )

    def directive(self) -> Directive:
        return self._directives.apply(Tick())

    def directives(self) -> Iterator[Directive]:
        """Blocks for each change and heartbeat, and ends after the stop that `close` gives."""
        return self._directives.follow()

    def release(self, who: str, why: str, seconds: float) -> Directive:
        """Ends every hold, and allows slow at most for that long (SRV-5)."""
        if not (who.strip() and why.strip()):
            raise ChannelError("a release must say who gives it, and why")
        if not (who + why).isprintable():
            raise ChannelError("who and why must each be one line of printable text")
        if not 1 <= seconds <= self.policy.channel.max_release_s:
            raise ChannelError(f"a release lasts 1 to {self.policy.channel.max_release_s} s")
        with self._directives.lock:
            if not is_held(self._directives.state.holds):
                raise ChannelError("there is no hold to release")
            note = {"who": who, "why": why}
            return self._directives.apply(Release(millionths(seconds)), note=note)

    def set_region(self, left: float, top: float, right: float, bottom: float) -> Directive:
        """The part of the picture, in fractions, whose signs govern this train (SRV-5)."""
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise ChannelError("a region needs 0 <= left < right <= 1 and 0 <= top < bottom <= 1")
        return self._directives.apply(Region(Box(*map(millionths, (left, top, right, bottom)))))

    def freeze(self) -> Path:
        """Keeps the ring's certificates for good, in the folder that it returns."""
        if self._journal is None:
            raise ChannelError("there is no journal to freeze")
        return self._journal.freeze()

    def status(self) -> dict[str, Any]:
        """SRV-8."""
        with self._directives.lock:
            directive, holds = self.directive(), self._directives.state.holds
            counts = self._counts | {"stops": self._directives.stops}
            counters = {name: dict(count) for name, count in counts.items()}
            latencies = list(self._latencies_us)
        latencies.sort()
        ranks = {"p50": 50, "p90": 90, "p99": 99, "max": 100} if latencies else {}
        journal = self._journal
        return {
            "directive": directive._asdict(),
            "held": is_held(holds),
            "region": [edge / millionths(1) for edge in holds.region],
            **counters,
            "latency_us": {k: latencies[(len(latencies) * p - 1) // 100] for k, p in ranks.items()},
            "journal": journal and {"head": journal.head, "failure": journal.failure},
        }

    def submit(
        self,
        data: Bytes,
        *,
        stamp_us: int | None = None,
        fault: Cause = Cause.CLEAR,
        sha256: bytes | None = None,
    ) -> Answer:
        """Judges a certificate and feeds the supervisor. The keywords are the protocol's."""
        began_us = self.clock()
        with self._feeding:
            verdict = self.judge(data)
            stored = self._journal.store(data, sha256) if self._journal else None
            if self._journal_failed():
                self.count(Cause.JOURNAL_FAILED)
                fault = Cause.JOURNAL_FAILED if self.policy.journal.stop_on_failure else fault
            event = self._event(data, verdict, fault, stamp_us or began_us)
            directive = self._directives.apply(event, verdict, stored)
        with self._directives.lock:
            self._latencies_us.append(self.clock() - began_us)
        self._save_hold()
        return Answer(verdict, directive)

    def judge(self, data: Bytes) -> Verdict:
        """A counted verdict that the supervisor does not hear of."""
        verdict = check(data, self.policy)
        with self._directives.lock:
            self._counts["verdicts"]["accepted" if verdict.accepted else "rejected"] += 1
            self._counts["reasons"].update(reason.code for reason in verdict.reasons)
        return verdict

    def count(self, cause: Cause) -> None:
        with self._directives.lock:
            self._counts["faults"].update([] if cause == Cause.CLEAR else [cause])

    def stop(self, cause: Cause) -> Directive:
        return self._directives.apply(Fault(cause))

    def close(self) -> None:
        self._directives.close()
        self._save_hold()
        self._undo.close()
        self._journal_failed()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _event(self, data: Bytes, verdict: Verdict, fault: Cause, stamp_us: int) -> Event:
        if unjudged := fault_of(verdict):
            self.count(unjudged.cause)
            return unjudged
        certificate, now_us = decode(data, self.policy.limits), self.clock()
        picture_fault, age_us = self._pictures.admit(certificate, self._utc())
        self.count(picture_fault)
        fault = picture_fault if fault == Cause.CLEAR else fault
        time_us = stamp_us if age_us is None else now_us - age_us
        return frame_of(verdict, certificate.image, fault, time_us, self.policy)

    def _journal_failed(self) -> bool:
        failure = self._journal and self._journal.failure
        if failure:
            self._warn(f"the journal has failed, and records no more: {failure}")
        return bool(failure)

    def _save_hold(self) -> None:
        """A release counts as a hold until it has run out: a restart would forget its limit."""
        with self._saving:
            state = self._directives.state
            held = is_held(state.holds) or state.released_until_us > 0
            try:
                if self._hold_file is not None and self._hold_file.held != held:
                    self._hold_file.store(held)
            except OSError as error:
                self._warn(f"the state file cannot be written; trying again each frame: {error}")

    def _close_hold_file(self, hold_file: HoldFile) -> None:
        with self._saving:
            self._hold_file = None
            hold_file.close()

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)
