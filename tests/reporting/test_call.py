"""`analysis.report`, from a script and from a notebook."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from decimal import Decimal

import nbformat
import pandas as pd
import psutil
import pytest
from nbclient import NotebookClient

import analysis


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder for temporary files, here and in child processes."""
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def flagged(out):
    return pd.read_csv(out / "outliers.csv", dtype={"id": str}).query("flagged")


def test_a_dataframe_gets_the_files_answer_and_leaves_no_trace(desk, samples, temporary, capsys, tmp_path):
    desk.run(samples, "--id", "sample id", "-p", "level=0.01", formats="csv")
    variables, handlers = dict(os.environ), list(map(signal.getsignal, signal.valid_signals()))
    out = analysis.report(samples, out=tmp_path / "called", id="sample id", level=0.01, format="csv")

    assert out == tmp_path / "called"
    for name in ("outliers.csv", "cells.csv"):
        assert (out / name).read_text() == (desk.out / name).read_text()
    assert "2 of 60 rows stand out" in capsys.readouterr().out
    assert (dict(os.environ), list(map(signal.getsignal, signal.valid_signals()))) == (variables, handlers)
    assert list(temporary.iterdir()) == []


def test_a_path_and_a_config_are_the_commands(desk, samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.to_csv(desk.data, index=False)
    (tmp_path / "my.toml").write_text('formats = ["csv"]\n[parameters]\ncolumns = ["zinc", "charge"]')
    out = analysis.report(desk.data, config="my.toml", no_transform=True)
    assert out.resolve() == tmp_path / "reports" / "lab"
    assert flagged(out)["id"].tolist() == ["020"]


def test_decisions_are_read_back_for_a_dataframe(desk, samples):
    analysis.report(samples, desk.out, format=["csv", "xlsx"])
    desk.decide({10: "ok"})
    analysis.report(samples[::-1].reset_index(drop=True), desk.out, format=["csv", "xlsx"])
    assert desk.decisions() == {"010": "ok"}


def test_an_awkward_dataframe_and_a_reference(samples, tmp_path):
    frame = samples.drop(columns="sample id").set_axis([1, ("a", "b"), 1], axis="columns")
    frame.index = pd.Index([7.5 * number for number in range(60)], name="depth")
    frame["objects"] = [[1], {"a": 2}, None] * 20
    frame["decimals"] = [Decimal(number * 7 % 60) / 10 for number in range(60)]
    out = analysis.report(frame, tmp_path / "out", reference=frame.drop(index=[75, 150]), format="csv")
    assert flagged(out)[["id", "top_variable"]].to_numpy().tolist() == [["75", "1"], ["150", "a b"]]


def test_what_was_typed_reaches_the_report_of_a_table_that_we_read(desk, samples):
    samples = samples.astype({"zinc": object})
    samples.loc[:1, "zinc"] = ["<4", "n/a"]
    samples.to_csv(desk.data, index=False)
    analysis.report(analysis.read_table(desk.data), desk.out, format="xlsx")
    assert desk.sheet()["zinc"][:3].tolist() == ["<4", None, samples["zinc"][2]]


@pytest.mark.parametrize(
    ("options", "message"), [({"colums": "lead"}, "Did you mean 'columns'"), ({"group": "led"}, "'lead'")]
)
def test_a_wrong_option_is_an_input_error(samples, temporary, tmp_path, options, message):
    with pytest.raises(analysis.InputError, match=message):
        analysis.report(samples, tmp_path / "out", format="csv", **options)
    assert not (tmp_path / "out").exists() and list(temporary.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interruption_leaves_no_process_and_no_copy(samples, temporary, tmp_path, monkeypatch, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    # As on Windows, where a process cannot catch what another sends it.
    monkeypatch.setattr(subprocess.Popen, "send_signal", lambda child, _: os.kill(child.pid, signal.SIGKILL))

    def interrupt_once_the_run_is_under_way():
        deadline = time.monotonic() + 120
        while not (tmp_path / "out").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    children = psutil.Process().children(recursive=True)
    threading.Thread(target=interrupt_once_the_run_is_under_way).start()
    with pytest.raises(KeyboardInterrupt):
        analysis.report(samples, tmp_path / "out")
    assert psutil.Process().children(recursive=True) == children
    assert list(temporary.iterdir()) == [] == list((tmp_path / "out").glob("[!.]*"))


def test_it_works_inside_a_kernel(samples, tmp_path, monkeypatch):
    kernel = tmp_path / "kernels" / "ours"
    kernel.mkdir(parents=True)
    start = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": start, "display_name": "", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    samples.to_pickle(tmp_path / "samples")
    code = "import analysis, pandas\nanalysis.report(pandas.read_pickle('samples'), only=0, format='html');"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    NotebookClient(notebook, kernel_name="ours", resources={"metadata": {"path": tmp_path}}).execute()

    assert "2 of 60 rows stand out" in "".join(output.text for output in notebook.cells[0].outputs)
    out = tmp_path / "reports" / "table"
    assert "512.5" in (out / "index.html").read_text("utf-8")
    assert not list(out.glob("settings*"))  # no file holds the table, so no config could repeat the run
