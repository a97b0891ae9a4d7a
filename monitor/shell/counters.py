"""Counts by name, and the latest times from certificate to directive (SRV-8)."""

import threading
from collections import Counter, deque
from typing import Any

from monitor.decide.causes import Cause
from monitor.verdict import Verdict

LATENCIES_KEPT = 10_000
PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}


class Counters:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[str, Counter[str]] = {
            name: Counter() for name in ("verdicts", "reasons", "faults")
        }
        self._latencies_us: deque[int] = deque(maxlen=LATENCIES_KEPT)

    def verdict(self, verdict: Verdict) -> None:
        with self._lock:
            self._counts["verdicts"]["accepted" if verdict.accepted else "rejected"] += 1
            self._counts["reasons"].update(reason.code for reason in verdict.reasons)

    def fault(self, cause: Cause) -> None:
        if cause != Cause.CLEAR:
            with self._lock:
                self._counts["faults"][cause] += 1

    def latency(self, microseconds: int) -> None:
        with self._lock:
            self._latencies_us.append(microseconds)

    def summary(self) -> dict[str, Any]:
        with self._lock:
            counts = {name: dict(count) for name, count in self._counts.items()}
            times = list(self._latencies_us)
        times.sort()
        ranks = PERCENTILES if times else {}
        latency = {name: times[(len(times) * rank - 1) // 100] for name, rank in ranks.items()}
        return {**counts, "latency_us": latency}
