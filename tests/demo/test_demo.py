import re
import subprocess
import sys

from controller.common.video import VideoReader
from controller.demo.world import World
from monitor import Action, Cause, Directive


def test_the_demo_stops_the_train_for_each_fault_and_leaves_its_evidence(tmp_path):
    command = [sys.executable, "-m", "controller.demo", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    causes = set(re.findall(r"STOP \((\w+)\)", result.stdout))
    assert causes >= {Cause.HOLD, Cause.TRACK_REJECTED, Cause.SILENCE}
    assert "\nverified\n" in result.stdout
    assert "certificates gone: 0" in result.stdout
    assert VideoReader(tmp_path / "ride.mp4").count > 100
    assert len(list(tmp_path.glob("*.png"))) == 6


def test_the_train_moves_only_as_the_directive_allows():
    world = World()
    for directive, kmh in (
        (Directive(Action.PROCEED, Cause.CLEAR, 20, 0, 0), 20),
        (Directive(Action.SLOW, Cause.TRACK_REJECTED, 10, 0, 0), 10),
        (Directive(Action.STOP, Cause.HOLD, 0, 0, 0), 0),
    ):
        for _ in range(40):
            world.drive(directive, 0.25)
        assert round(3.6 * world.speed_m_s) == kmh
