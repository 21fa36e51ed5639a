"""Outputs that are open in a spreadsheet, or were edited there."""

import os
from pathlib import Path

import pytest

from analysis.reporting import verdict_files
from tests.reporting.stand_ins import snapshot


def hold_open(monkeypatch, file):
    """As on Windows, where a file that Excel has open can be read, but not replaced, moved or removed."""

    def guarded(act):
        def refusing(*paths, **options):
            if file in map(Path, paths):
                raise PermissionError(13, "Access is denied")
            return act(*paths, **options)

        return refusing

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))


@pytest.mark.parametrize(
    ("name", "formats"), [("cells.csv", "csv,xlsx"), ("outliers.csv", "csv,xlsx"), ("marked.xlsx", "csv")]
)
def test_an_open_file_is_named_and_nothing_changes(desk, samples, monkeypatch, name, formats):
    desk.run(samples)
    if formats != "csv":
        desk.decide({10: "ok"})
    before = snapshot(desk.out)
    with monkeypatch.context() as windows:
        hold_open(windows, desk.out / name)
        printed = desk.run(samples[1:], formats=formats, status=1)
    assert f"{desk.out / name} is open in another program" in printed
    assert snapshot(desk.out) == before
    desk.run(formats=formats)
    assert len(desk.csv()) == 59


def test_an_edited_csv_stays_until_a_new_one_is_asked_for_and_is_then_kept(desk, samples):
    desk.run(samples)
    for number in (1, 2):
        edited = (desk.out / "outliers.csv").read_text() + f"my note {number}"
        (desk.out / "outliers.csv").write_text(edited)
        desk.run(samples[10 * number :], formats="xlsx")
        assert (desk.out / "outliers.csv").read_text() == edited
        assert f"outliers-kept-{number}.csv" in desk.run()
        assert (desk.out / f"outliers-kept-{number}.csv").read_text() == edited
        assert len(desk.csv()) == 60 - 10 * number


def test_decisions_saved_during_a_run_are_not_passed_over(desk, samples, monkeypatch):
    desk.run(samples)
    write = verdict_files.write_verdict_files

    def write_while_the_user_saves(*arguments):
        desk.decide({10: "ok"})
        return write(*arguments)

    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(verdict_files, "write_verdict_files", write_while_the_user_saves)
        assert "was saved during the run" in desk.run(samples[1:], status=1)
    desk.run()
    assert desk.decisions() == {"010": "ok"}
