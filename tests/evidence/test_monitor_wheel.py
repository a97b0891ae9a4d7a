import subprocess
import sys
import zipfile

from bench.data import ROOT
from evidence.monitor_wheel import build_wheel


def test_the_wheel_holds_the_whole_monitor_and_runs_alone(tmp_path):
    wheel = build_wheel(tmp_path)
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    sources = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("monitor/**/*.py")}
    assert names == sources | {"monitor/py.typed"}

    site = tmp_path / "site"
    install = ["pip", "install", "--no-index", "--no-deps", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    script = (
        "import monitor; print(monitor.__file__, monitor.check(b'', monitor.Policy()).accepted)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=site, text=True)
    assert output.split() == [str(site / "monitor" / "__init__.py"), "False"]
    assert (site / "bin" / "railcert-monitor").exists()
