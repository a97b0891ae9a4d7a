import subprocess
import sys

import pytest

from bench.contender import MONITOR, child
from bench.track_cases import NETWORKS, NORDLAND
from monitor import Client, check
from tests.certify.test_certify import CAMERA, run


@pytest.mark.requirement("CER-4", "COR-10")
def test_a_real_frame_goes_through_certify_the_socket_and_the_command(data, tmp_path):
    case, file, socket = data / "network-maps" / "fullhd_01-clean", tmp_path / "c", tmp_path / "s"
    maps = [case / f"{name}.png" for name in NETWORKS]
    assert run("certify", case / "frame.jpg", "--maps", *maps, "-o", file).exit_code == 0
    serve = [*MONITOR, "serve", "--socket", str(socket), "--policy", str(CAMERA)]
    with child(serve), Client(socket) as client:
        verdict = client.submit(file.read_bytes())
    assert verdict == check(file.read_bytes(), NORDLAND)
    assert (verdict.accepted, verdict.track.range_m >= 30) == (True, True)
    command = [sys.executable, "-m", "monitor", "check", "--policy", CAMERA, file]
    assert subprocess.run(command, capture_output=True).returncode == 0
