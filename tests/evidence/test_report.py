import hashlib
import json
import shutil

import pytest

from controller import build_certificate
from evidence.__main__ import main
from tests.check.valid import WHOLE, face

SLOW = "proofs,tests,conditions,mutants,rates,latency"
NAME = "<img src=x>.msgpack"


def make(folder, truth):
    (folder / "data" / truth).mkdir(parents=True)
    (folder / "data" / truth / NAME).write_bytes(build_certificate(face(), [("Sh0", WHOLE)]))
    (folder / "policy.toml").write_text("[gate]\ngamma = 0.7")
    options = {"--policy": folder / "policy.toml", "--data": folder / "data", "--output": folder}
    status = main(["--skip", SLOW, *(str(word) for pair in options.items() for word in pair)])
    return status, json.loads((folder / "evidence.json").read_text())


def test_skipped_steps_show_as_not_run_and_the_report_is_bound_to_its_policy(tmp_path):
    status, report = make(tmp_path, "True")
    assert (status, report["status"]) == (0, "incomplete")
    assert [
        name for name, step in report["steps"].items() if step["status"] == "not run"
    ] == SLOW.split(",")
    assert report["policy_sha256"] == hashlib.sha256(b"[gate]\ngamma = 0.7").hexdigest()
    assert report["policy"]["gate"]["gamma"] == 0.7
    components = json.loads((tmp_path / "sbom.cdx.json").read_text())["components"]
    assert {each["name"] for each in components} == {
        "CPython",
        "msgspec",
        "numpy",
        "opencv-python-headless",
    }


def test_a_false_accept_fails_the_run_and_is_named(tmp_path):
    status, report = make(tmp_path, "false")
    assert (status, report["status"]) == (1, "failed")
    assert report["steps"]["recordings"]["problems"] == [
        f"false/{NAME}: a false certificate was accepted"
    ]


def test_a_step_that_breaks_off_fails_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("evidence.boundary.run", lambda: 1 / 0)
    status, report = make(tmp_path, "true")
    assert (status, report["steps"]["boundary"]["status"]) == (1, "failed")


@pytest.mark.full
def test_the_page_opens_offline_and_names_stay_text(tmp_path):
    from playwright.sync_api import sync_playwright

    make(tmp_path, "false")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            offline=True
        )
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "index.html").as_uri())
        assert page.inner_text("h1") == "railcert evidence failed"
        assert NAME in page.inner_text("#recordings .problems")
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True]
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
