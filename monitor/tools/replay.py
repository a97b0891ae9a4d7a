"""Verifies a journal, recomputes it, and tries another policy on it (JOU-5)."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from monitor.decide.causes import Cause
from monitor.decide.sign import Disc
from monitor.decide.supervisor import Directive, Event, Frame, initial, step
from monitor.decode.certificate import decode
from monitor.events import fault_of, frame_of
from monitor.judge import check
from monitor.policy import Policy
from monitor.policy.channel import supervisor_rules
from monitor.records import GENESIS, Line, Record, Start, Step, chain
from monitor.shell.errors import ChannelError
from monitor.shell.journal import RUN_FILES, software
from monitor.verdict import Verdict

LISTED = 100
_LINE = msgspec.json.Decoder(Line)
_RECORD: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)


class Findings(msgspec.Struct):
    count: int = 0
    first: list[str] = []

    def add(self, finding: str) -> None:
        self.count += 1
        if self.count <= LISTED:
            self.first.append(finding)


class Report(msgspec.Struct):
    head: str = GENESIS
    records: int = 0
    directives_recomputed: int = 0
    verdicts_recomputed: int = 0
    certificates_gone: int = 0
    problems: Findings = msgspec.field(default_factory=Findings)
    notes: Findings = msgspec.field(default_factory=Findings)
    changes: Findings = msgspec.field(default_factory=Findings)


class Rerun:
    """One run again, under one policy."""

    def __init__(self, policy: Policy, held: bool) -> None:
        self._policy, self._state = policy, initial(held)
        self._rules = supervisor_rules(policy.channel, policy.train, policy.camera is not None)

    def step(self, record: Step, data: bytes | None) -> tuple[Verdict | None, Event, Directive]:
        verdict, event = record.verdict, record.decoded_event()
        now_us = record.directive.issued_us
        if data is not None:
            verdict = check(data, self._policy)
            # What the link and the camera's key showed at the time is taken from the record.
            fault = event.fault if isinstance(event, Frame) else Cause.CLEAR
            time_us = event.time_us if isinstance(event, Frame) else now_us
            event = fault_of(verdict) or frame_of(
                verdict, decode(data, self._policy.limits).image, fault, time_us, self._policy
            )
        self._state, directive = step(self._state, event, now_us, self._rules)
        return verdict, event, directive


def replay(folder: Path, other_policy: Policy | None = None) -> Report:
    runs = sorted(folder.glob(RUN_FILES))
    if not runs:
        raise ChannelError(f"{folder} holds no journal")
    report, stored = Report(), {path.name: path for path in folder.glob("*/*.msgpack")}
    for run in runs:
        try:
            _replay_run(run, stored, other_policy, report)
        except (ValueError, KeyError, RecursionError) as error:
            report.problems.add(f"{run.name}, after record {report.records}: {error}")
            break
    return report


def _replay_run(run: Path, stored: dict[str, Path], other: Policy | None, report: Report) -> None:
    reruns: list[Rerun] = []
    last: Record | None = None
    for where, last in _verified(run, report):
        if isinstance(last, Start):
            policies = msgspec.convert(last.policy, Policy), other
            reruns = [Rerun(policy, last.held) for policy in policies if policy is not None]
            if last.software != software():
                report.notes.add(f"{where}: written by other software: {last.software}")
        elif isinstance(last, Step):
            _compare(where, last, _certificate(where, last, stored, report), reruns, report)
    if not (isinstance(last, Step) and last.fields == (Cause.SHUTDOWN,)):
        report.notes.add(f"{run.name}: no shutdown is recorded, so its end may be missing")


def _verified(run: Path, report: Report) -> Iterator[tuple[str, Record]]:
    with run.open("rb") as lines:
        # Half a line at the end is what a kill leaves (JOU-3).
        for number, text in enumerate((text for text in lines if text.endswith(b"\n")), 1):
            line = _LINE.decode(text)
            record = _RECORD.decode(line.body)
            if isinstance(record, Start) and not report.records and record.previous != GENESIS:
                report.head = record.previous
                report.notes.add(
                    f"{run.name}: earlier runs are absent; they ended in {report.head}"
                )
            begins_well = isinstance(record, Start) == (number == 1)
            if not begins_well or line.hash != chain(report.head, bytes(line.body)):
                raise ValueError(f"the chain breaks at line {number}")
            report.head, report.records = line.hash, report.records + 1
            yield f"{run.name}:{number} {record.utc}", record


def _certificate(where: str, record: Step, stored: dict[str, Path], report: Report) -> bytes | None:
    if record.certificate is None:
        return None
    try:
        data = stored[record.certificate.name].read_bytes()
    except (KeyError, FileNotFoundError):
        report.certificates_gone += 1
        return None
    if hashlib.sha256(data).hexdigest() != record.certificate.sha256:
        report.problems.add(f"{where}: {record.certificate.name} is not the recorded certificate")
        return None
    report.verdicts_recomputed += 1
    return data


def _compare(
    where: str, record: Step, data: bytes | None, reruns: list[Rerun], report: Report
) -> None:
    report.directives_recomputed += 1
    verdict, event, directive = reruns[0].step(record, data)
    for name, was, now in (
        ("verdict", record.verdict, _as_recorded(verdict, record.verdict)),
        ("event", record.decoded_event(), event),
        ("directive", record.directive, directive),
    ):
        if was != now:
            report.problems.add(f"{where}: the {name} was {was}, but recomputes as {now}")
    for rerun in reruns[1:]:
        verdict, _, directive = rerun.step(record, data)
        before, after = _outcome(record.verdict, record.directive), _outcome(verdict, directive)
        if before != after:
            report.changes.add(f"{where}: {before} -> {after}")


def _as_recorded(verdict: Verdict | None, recorded: Verdict | None) -> Verdict | None:
    """Without the figures of a disc that the recording software did not measure."""
    if verdict is None or recorded is None:
        return verdict
    unmeasured = Disc._field_defaults
    if any(s.disc and s.disc != s.disc._replace(**unmeasured) for s in recorded.signs):
        return verdict
    signs = (replace(s, disc=s.disc and s.disc._replace(**unmeasured)) for s in verdict.signs)
    return replace(verdict, signs=tuple(signs))


def _outcome(verdict: Verdict | None, directive: Directive) -> str:
    judged = "" if verdict is None else "accepted, " if verdict.accepted else "rejected, "
    return f"{judged}{directive.action} at {directive.ceiling_kmh} km/h ({directive.cause})"
