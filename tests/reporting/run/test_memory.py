"""Runs under a cap on memory."""

import math
import re
import resource

import pandas as pd
import psutil
import pytest

from analysis.reporting.run.memory import container_limit
from tests.reporting.stand_ins import Project, plain_table


def capped(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes * 10**6,) * 2)


@pytest.mark.parametrize(
    ("rows", "megabytes", "words"),
    [
        (10, 200, "at least 500 MB"),  # the libraries alone
        (300_000, 700, "300,000 rows by 10 columns"),  # it can be read, but not screened
        (3_000_000, 700, "3,000,000 rows by 10 columns"),  # it cannot even be read
    ],
)
def test_a_table_too_large_for_the_memory_is_refused_with_what_it_needs(tmp_path, rows, megabytes, words):
    column = pd.RangeIndex(rows).to_numpy() % 101 / 7
    pd.DataFrame({name: column + shift for shift, name in enumerate("abcdefghij")}).to_parquet(
        tmp_path / "t.pq"
    )
    output = Project(tmp_path).run("t.pq", "--format", "csv", status=2, preexec_fn=capped(megabytes))
    (message,) = (line for line in output.splitlines() if " s  reading " not in line)
    assert words in message and f"{megabytes} MB is at hand" in message
    assert re.search(r"needs (about|at least) [\d.]+ [MG]B", message)
    assert not (tmp_path / "reports").exists()


def test_a_small_table_gets_its_report_under_a_modest_cap(project):
    plain_table(500).to_csv(project.home / "lab.csv", index=False)
    project.run("lab.csv", preexec_fn=capped(1000))
    assert (project.home / "reports" / "lab" / "report.pdf").exists()


def test_a_run_needs_no_performance_counters(desk, samples, monkeypatch):
    def as_on_windows():
        raise RuntimeError("PdhAddEnglishCounterW failed. Performance counters may be disabled.")

    monkeypatch.setattr(psutil, "swap_memory", as_on_windows)
    assert "of 60 rows stand out" in desk.run(samples, formats="csv")


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "2000\n"}, 2000),
        ("4:memory:/docker/abc\n1:cpu:/", {"memory/memory.limit_in_bytes": "3000\n"}, 3000),
        ("0::/", {}, math.inf),
    ],
)
def test_a_containers_limit_is_read_from_either_version_of_control_groups(tmp_path, groups, files, limit):
    for name, text in (files | {"groups": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert container_limit(tmp_path / "groups", tmp_path) == limit
