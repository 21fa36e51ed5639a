"""A method chapter that fails on a user's table costs that chapter alone."""

import json

import pytest

from tests.reporting.stand_ins import pdf_pages, snapshot

SECOND_CHAPTER_AGAIN = ["lab.csv", "-p", "coverage=0.9"]
NOTICE = "This report is missing chapter 4 (Distances)"


def pages(out):
    return (out / "index.html").read_text(), " ".join(" ".join(pdf_pages(out / "report.pdf")).split())


def results(out):
    return json.loads((out / "results.json").read_text())["chapters"]


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        ("raise", "ZeroDivisionError"),
        ("die", "kernel died"),
        ("exhaust", "MemoryError"),
        ("refuse", "Too few rows for this."),
        ("misdraw", "Typst could not typeset it"),
    ],
)
def test_the_rest_is_published_and_the_chapter_is_named(reported, mishap, cause):
    printed = reported.run(*SECOND_CHAPTER_AGAIN, status=1, STAND_IN=mishap)
    assert "is missing chapter 04_mahalanobis" in printed and cause in printed
    assert "kernel failed" not in printed
    assert "30 rows" in printed and "index.html" in printed
    for text in pages(reported.out):
        assert NOTICE in text and "This chapter is missing" in text
        assert "Read 30 rows" in text and "Last words" not in text
    assert results(reported.out)["04_mahalanobis"]["failed"] is True
    assert "Last words" not in (reported.out / "chapters" / "04_mahalanobis.html").read_text()
    assert not (reported.out / "chapters" / "04_mahalanobis.ipynb").exists()


def test_each_later_run_tries_that_chapter_again(project):
    out = project.home / "reports" / "lab"
    project.run("lab.csv", status=1, STAND_IN="raise")
    assert (out / "marked.xlsx").exists() and (out / "outliers.csv").exists()
    project.run("lab.csv", "--format", "csv")
    assert NOTICE in (out / "index.html").read_text()
    project.run("lab.csv", status=1, STAND_IN="raise")

    printed = project.run("lab.csv")
    assert "00_findings: unchanged" in printed and "04_mahalanobis: done" in printed
    project.run("lab.csv", "--out", "at once")
    assert snapshot(out) == snapshot(project.home / "at once")


def test_without_the_findings_there_is_nothing_to_publish(reported):
    findings = reported.root / "notebooks" / "00_findings.ipynb"
    findings.write_text(findings.read_text().replace("canvas()", "1 / 0"))
    before = snapshot(reported.out)
    assert "chapter 00_findings" in reported.run("lab.csv", status=1).splitlines()[-1]
    assert snapshot(reported.out) == before


def test_the_study_is_published_whole_or_not_at_all(project):
    assert "chapter 04_mahalanobis" in project.run(status=1, STAND_IN="raise").splitlines()[-1]
    assert not list((project.home / "reports" / "study").glob("[!.]*"))
