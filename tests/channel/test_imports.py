import subprocess
import sys
import tomllib

import pytest

import monitor
from bench.data import ROOT
from monitor.tools.cli import main


@pytest.mark.requirement("CER-5")
def test_checking_loads_no_socket_server_or_mmap():
    program = "from monitor import Policy, check; import sys; check(b'', Policy()); "
    program += "print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    loaded = set(output.split())
    assert "monitor.judge" in loaded
    assert not loaded & {"socket", "mmap", "monitor.shell", "monitor.tools"}


@pytest.mark.requirement("CER-5")
def test_every_public_name_resolves_and_no_other():
    assert [getattr(monitor, name).__name__ for name in monitor.__all__] == monitor.__all__
    with pytest.raises(AttributeError, match="has no attribute 'Sever'"):
        _ = monitor.Sever


@pytest.mark.requirement("SRV-10")
def test_the_command_gives_its_version(capsys):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with pytest.raises(SystemExit) as ending:
        main(["--version"])
    assert (ending.value.code, capsys.readouterr().out) == (0, f"railcert-monitor {version}\n")
