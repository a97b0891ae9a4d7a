"""Writes the report as JSON, and as one page that needs no network and no script."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt

from evidence.section import ROOT


def assumptions() -> list[dict[str, Any]]:
    """The pages of spec/, as they stand."""
    return [
        {"name": f"spec/{path.name}", "text": path.read_text("utf-8")}
        for path in sorted((ROOT / "spec").glob("assumptions*.md"), reverse=True)
    ]


def write_report(report: dict[str, Any], folder: Path) -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    pages.filters["columns"] = lambda rows: list(dict.fromkeys(key for row in rows for key in row))
    pages.filters["markdown"] = MarkdownIt("js-default").render
    html = pages.get_template("page.html").render(report | {"assumptions": assumptions()})
    (folder / "index.html").write_text(html, encoding="utf-8", errors="backslashreplace")
    steps = {
        name: {k: v for k, v in step.items() if k != "plots"}
        for name, step in report["steps"].items()
    }
    (folder / "evidence.json").write_text(json.dumps(report | {"steps": steps}, indent=1))
