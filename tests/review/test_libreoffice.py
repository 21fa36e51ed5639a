"""The workbook opened, edited, sorted and saved by a real spreadsheet program."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from tests.review.texts import AWKWARD

SOFFICE = shutil.which("soffice")
pytestmark = pytest.mark.skipif(not SOFFICE, reason="LibreOffice (soffice) is not on PATH")

MACRO = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script"
  script:name="Module1" script:language="StarBasic">
Sub Review(path As String)
  On Error Resume Next  ' an error's dialogue would wait for ever
  Dim hidden(0) As New com.sun.star.beans.PropertyValue
  hidden(0).Name = "Hidden" : hidden(0).Value = True
  book = StarDesktop.loadComponentFromURL(ConvertToURL(path), "_blank", 0, hidden())
  sheet = book.Sheets(0)
  For line = 1 To 60
    sheet.getCellByPosition(7, line).String = "OK"
  Next
  sheet.getCellRangeByName("H22").String = "error"
  sheet.getCellRangeByName("I22").String = "=not a formula"
  Dim keys(0) As New com.sun.star.table.TableSortField
  keys(0).Field = 3 : keys(0).IsAscending = True
  Dim how(0) As New com.sun.star.beans.PropertyValue
  how(0).Name = "SortFields" : how(0).Value = keys()
  sheet.getCellRangeByName("A2:K61").sort(how())
  book.store()
  book.close(True)
End Sub
</script:module>
"""


def review_in_libreoffice(workbook, profile):
    office = [SOFFICE, f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
    subprocess.run([*office, "--terminate_after_init"], check=True, timeout=300)
    (profile / "user" / "basic" / "Standard" / "Module1.xba").write_text(MACRO)
    subprocess.run([*office, f'macro:///Standard.Module1.Review("{workbook}")'], check=True, timeout=300)


def test_every_decision_is_read_back(desk, samples, tmp_path):
    random = np.random.default_rng(1)
    samples = samples.astype({"lead": object}).assign(ratio=random.lognormal(size=60) / 3e5)
    samples["taken"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(10**8, size=60), "s")
    samples.loc[60 - len(AWKWARD) :, "sample id"] = AWKWARD
    samples.loc[:1, "lead"] = ["<45", "n/a"]
    desk.run(samples, "--id", "sample id")

    review_in_libreoffice(desk.workbook, tmp_path / "profile")
    assert desk.sheet()["charge"].is_monotonic_increasing
    assert "lapsed" not in desk.run(None, "--id", "sample id")
    assert desk.decisions("row") == dict.fromkeys(range(2, 62), "ok") | {22: "error"}
    assert desk.notes() == {"020": "=not a formula"}
    assert "Up to date" in desk.run(None, "--id", "sample id")


@pytest.mark.parametrize("extension", ["xlsx", "csv"])
def test_they_survive_the_source_being_saved_again(desk, samples, tmp_path, extension):
    sizes = 10.0 ** np.arange(-12, 18, 6)
    samples[[*"abcde"]] = np.random.default_rng(1).normal(size=(60, 5)) * sizes  # all 17 digits
    samples = samples.drop(columns="sample id").rename(columns={"lead": "Lead_x0020__x0028_mg_x0029_"})
    desk.run(samples)
    desk.decide(dict.fromkeys(range(60), "ok"))
    office = [SOFFICE, f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    for file, kind in ((desk.data, extension), (desk.workbook, "xlsx")):
        subprocess.run([*office, "--convert-to", kind, "--outdir", tmp_path / "saved", file], check=True)
    shutil.copy(tmp_path / "saved" / "marked.xlsx", desk.workbook)
    assert "kept" not in desk.run()  # its recipe came through
    assert "lapsed" not in desk.run(data=tmp_path / "saved" / f"lab.{extension}")
    assert len(desk.decisions("row")) == 60
