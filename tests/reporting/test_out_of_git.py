"""What git would commit after a run on a user's table."""

import shutil
import subprocess

import pytest

from tests.reporting.stand_ins import ROOT, snapshot


@pytest.fixture
def git(tmp_path):
    def run(*arguments):
        command = ["git", "-c", "core.excludesFile=", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()

    run("init", "--quiet")
    return run


@pytest.fixture
def visible(git):
    return lambda folder: set(git("ls-files", "--others", "--exclude-standard", folder))


@pytest.mark.parametrize("own_rules", [None, b"*.log", b"*.log\r\n!*.csv\r\n"])
def test_in_a_folder_that_exists_git_sees_the_users_files_and_none_of_ours(desk, samples, visible, own_rules):
    desk.out.mkdir()
    for name in ("notes.txt", "index.html", "mine.csv"):
        (desk.out / name).write_text("mine")
    if own_rules:
        (desk.out / ".gitignore").write_bytes(own_rules)
        (desk.out / "hidden.log").touch()
    before = visible("out")
    desk.run(samples)
    assert visible("out") == before >= {"out/notes.txt", "out/index.html", "out/mine.csv"}

    rules = (desk.out / ".gitignore").read_bytes()
    assert rules.startswith(own_rules or b"")
    desk.run(samples[1:])
    assert (desk.out / ".gitignore").read_bytes() == rules

    (desk.out / "outliers.csv").write_text("edited")
    assert "outliers-kept-1.csv" in desk.run(samples[2:])
    assert visible("out") == before


def test_pages_and_chapters_are_hidden_too(project, visible):
    (project.home / "out" / "chapters").mkdir(parents=True)
    (project.home / "out" / "chapters" / "mine.html").touch()
    project.run("lab.csv", "--out", "out", "--only", "0")
    assert visible("out") == {"out/chapters/mine.html"}


@pytest.mark.parametrize("typed", ["reports/study", "reports/../reports/Study/", "link"])
def test_the_studys_folder_takes_no_users_table(desk, samples, tmp_path, typed):
    study = shutil.copytree(ROOT / "reports" / "study", tmp_path / "reports" / "study")
    (tmp_path / "link").symlink_to(study)
    before, desk.out = snapshot(study), tmp_path / typed
    assert "is for the study" in desk.run(samples, formats=None, status=2)
    assert snapshot(study) == before


def test_a_tracked_file_is_replaced_only_at_the_users_word(desk, samples, git):
    desk.run(samples, formats="csv")
    git("add", "--force", "out/outliers.csv")
    before = snapshot(desk.out)
    assert "add the line !/outliers.csv" in desk.run(samples[1:], formats="csv", status=2)
    assert snapshot(desk.out) == before

    (desk.out / ".gitignore").write_text("*\n!/outliers.csv\n")
    desk.run(formats="csv")
    assert git("diff", "--name-only") == ["out/outliers.csv"]
    assert git("ls-files", "--others", "--exclude-standard", "out") == []


def test_a_gitignore_that_is_a_link_is_refused(desk, samples):
    desk.out.mkdir()
    (desk.out / ".gitignore").symlink_to("elsewhere")
    assert "is a link" in desk.run(samples, status=2)
