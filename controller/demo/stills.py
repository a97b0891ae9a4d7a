"""True and false claims about one picture, with the monitor's verdict on each."""

import statistics
import time
from pathlib import Path

from controller.demo import lies
from controller.demo.world import POLICY, POLICY_FILE, SIGNAL, World
from controller.report.evidence import draw_evidence
from controller.run.link import start_monitor
from controller.run.perception import Perception
from controller.run.report import describe_verdict
from controller.training.signs.render.drawing import BAR_DEG
from monitor.decide.sign import Label
from monitor.decode.certificate import decode

REPEATS = 5


def show_stills(perception: Perception, folder: Path) -> list[str]:
    """Gives the names of the cases whose verdict is not the right one."""
    stop, go = (
        perception.claims(World(SIGNAL.along_m - 22, BAR_DEG[label]).picture())
        for label in (Label.SH0, Label.SH1)
    )
    cases = {
        "true-sh0": stop,
        "true-sh1": go,
        "false-sh0-called-sh1": lies.all_clear(stop),
        "false-sh0-left-out": lies.no_signs(stop),
        "false-sign-in-the-trees": lies.phantom_sign(go),
        "false-track-beside-the-rails": lies.track_aside(go),
        "false-one-map-sent-thrice": lies.one_map_thrice(go),
    }
    wrong = []
    with start_monitor(POLICY_FILE) as link:
        for name, claims in cases.items():
            certificate, seconds = claims.certificate(), []
            for _ in range(REPEATS):
                started = time.perf_counter()
                verdict = link.submit(certificate)[0]
                seconds.append(time.perf_counter() - started)
            latency = f"{1000 * statistics.median(seconds):4.1f} ms"
            print(f"  {name:29} {latency}  {'; '.join(describe_verdict(verdict))}")
            evidence = draw_evidence(name, decode(certificate, POLICY.limits), verdict, POLICY)
            evidence.savefig(folder / f"{name}.png")
            if verdict.accepted != name.startswith("true"):
                wrong.append(name)
    return wrong
