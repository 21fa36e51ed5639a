import re
from pathlib import Path

import analysis
from analysis import bundled_files
from analysis.reporting.render.links import cited_in

# The last name before a year, as in "Hardin and Rocke (2005)", "(Cook 1977)" and "Huber's (1964)".
CITATION = re.compile(r"((?:[A-Z][a-z]+)+)(?:'s| and others| et al\.)?,? \(?((?:19|20)\d\d)[);]")


def test_every_work_that_is_cited_is_listed():
    entries = (bundled_files.NOTEBOOKS / "bibliography.md").read_text(encoding="utf-8").split("\n\n")
    files = [*bundled_files.NOTEBOOKS.glob("*.ipynb"), *Path(analysis.__file__).parent.rglob("*.py")]
    cited = {work for path in files for work in CITATION.findall(path.read_text(encoding="utf-8"))}
    assert ("Rocke", "2005") in cited
    unlisted = [
        (name, year)
        for name, year in sorted(cited)
        if not any(f"{name}, " in entry and f"({year})" in entry for entry in entries)
    ]
    assert unlisted == []


def test_a_report_lists_only_the_works_that_it_cites():
    head, cook, yohai = "# Works\n\n## Methods\n\n", "Cook, R. (1977). A.\n\n", "Yohai, V. J. (1987). B.\n"
    credits = "\n## The study's data\n\nReimann, C. (2003). C.\n"
    assert (
        cited_in(head + cook + yohai + credits, '<a href="part:bibliography#yohai-1987">')
        == head + yohai + credits
    )
    assert cited_in(head + cook + yohai, "Cook") == head + "This report cites none.\n"
