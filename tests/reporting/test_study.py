"""The real study, rendered once."""

import hashlib
import json
import re

import pytest

from analysis import bundled_files
from analysis.parameters import PARAMETERS
from analysis.reporting.run.notebooks import all_chapters
from tests.reporting.stand_ins import ROOT, pdf_pages

pytestmark = pytest.mark.xdist_group("browser")  # those tests wait for the same rendering


def figures(value, path=""):
    """Flatten results to {path: figure}, less the measured times."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    parts = [figures(item, f"{path}/{key}") for key, item in items if key != "timings"]
    return {name: figure for part in parts for name, figure in part.items()}


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def test_the_committed_figures_are_not_stale(study):
    fresh, committed = (
        figures(
            {key: results_in(folder)[key] for key in ("format_version", "input", "parameters", "chapters")}
        )
        for folder in (study, ROOT / "reports" / "study")
    )
    expected = {
        path: pytest.approx(figure, rel=1e-5, abs=1e-8) if isinstance(figure, float) else figure
        for path, figure in fresh.items()
    }
    assert committed == expected, "Run `make report`, and commit reports/study"


def test_results_say_what_produced_them(study):
    results = results_in(study)
    assert results["input"]["sha256"] == hashlib.sha256(bundled_files.SOIL.read_bytes()).hexdigest()
    assert results["parameters"].keys() == PARAMETERS.keys()
    assert {"python", "numpy", "outlier-report"} <= results["versions"].keys()
    assert list(results["chapters"]) == [chapter.name for chapter in all_chapters()]
    assert all(recorded and "stopped" not in recorded for recorded in results["chapters"].values())


def test_every_chapter_is_there_alone_in_each_format(study):
    expected = {f"{chapter.name}.{kind}" for chapter in all_chapters() for kind in ("html", "pdf", "ipynb")}
    assert {path.name for path in (study / "chapters").iterdir()} == expected


def test_the_pdf_has_every_caption_that_the_page_has(study):
    on_page = re.findall(r"<figcaption><a [^>]*><b>(.*?)</b>", (study / "index.html").read_text())
    on_paper = re.findall(
        r"^(?:Figure|Table) \w+\.S?\d+\.", "\n".join(pdf_pages(study / "report.pdf")), re.MULTILINE
    )
    assert len(on_page) == len(set(on_page)) > 30
    assert set(on_page) == set(on_paper)


def test_no_path_of_this_machine_is_in_the_report(study):
    for file in [study / "index.html", study / "results.json", *study.glob("chapters/*.ipynb")]:
        assert not any(
            str(folder) in file.read_text() for folder in (ROOT / "data", ROOT / "analysis", study)
        )
