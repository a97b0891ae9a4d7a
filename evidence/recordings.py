"""A user's recorded certificates, under their policy, on this machine.

A certificate below a folder named `true` or `false` is known to hold or not to hold.
"""

import hashlib
import time
from collections import Counter
from pathlib import Path

from bench.latency import percentiles
from bench.report import rate
from controller.common.progress import progress
from evidence.section import NotRunError, Section, Tables
from evidence.timing import distributions
from monitor import Policy, check

SLOWEST = 10


def run(folder: Path | None, policy: Policy) -> Section:
    if folder is None:
        raise NotRunError("no recorded certificates were given (DATA=DIR)")
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".msgpack")
    if not files:
        return Section("No certificates.", problems=[f"{folder} holds no .msgpack file"])
    accepted: dict[str, list[bool]] = {"false": [], "true": [], "unknown": []}
    reasons: Counter[str] = Counter()
    times, problems, digest = {}, [], hashlib.sha256()
    for path in progress(files, "certificates", unit="certificate"):
        name = path.relative_to(folder)
        with path.open("rb") as file:
            data = file.read(policy.limits.certificate_bytes + 1)
        start = time.perf_counter()
        verdict = check(data, policy)
        times[str(name)] = 1000 * (time.perf_counter() - start)
        digest.update(hashlib.sha256(data).digest())
        folders = {part.lower() for part in name.parent.parts}
        truth = next((each for each in ("false", "true") if each in folders), "unknown")
        accepted[truth].append(verdict.accepted)
        codes = {str(reason.code) for reason in verdict.reasons}
        reasons.update(codes)
        if truth == "false" and verdict.accepted:
            problems.append(f"{name}: a false certificate was accepted")
        if "internal_error" in codes:
            problems.append(f"{name}: {verdict.reasons[0]}")
    slowest = sorted(times, key=times.__getitem__, reverse=True)[:SLOWEST]
    tables: Tables = {
        "Accepted": [{"truth": k} | rate(sum(v), len(v)) for k, v in accepted.items() if v],
        "Reasons": [{"code": code, "certificates": n} for code, n in reasons.most_common()],
        "Latency in ms": [percentiles(list(times.values()))],
        "Slowest": [{"file": name, "ms": round(times[name], 3)} for name in slowest],
    }
    summary = (
        f"{len(files)} certificates; SHA-256 over their SHA-256s, by name: {digest.hexdigest()}."
    )
    return Section(
        summary, tables, problems, [distributions("Recorded", {"check": list(times.values())})]
    )
