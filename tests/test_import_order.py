"""Imports point one way, and statistics never draw."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import analysis

ROOT = Path(analysis.__file__).parent
# A package may import only from those before it.
ORDER = [
    *("lazy", "errors", "phrases", "bundled_files", "limits", "parameters"),
    *("tables", "methods", "screening", "review", "plots", "notebook", "findings", "api", "chapters"),
    *("students", "reporting", "command"),
]


def imports():
    """Yield (importer, imported), without the leading "analysis."."""
    for path in ROOT.rglob("*.py"):
        importer = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        if importer in ("__init__", "__main__"):
            continue
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{importer} has a relative import"
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (start + alias.name for alias in node.names):
                    if name.startswith("analysis."):
                        yield importer, name.removeprefix("analysis.")


def rank(module):
    return ORDER.index(module.split(".")[0])


def test_a_package_imports_only_from_those_before_it():
    upwards = [(importer, imported) for importer, imported in imports() if rank(imported) > rank(importer)]
    assert upwards == []


LAYERS = [
    *("thresholds", "remarks", "table", "designs", "predictors", "inference", "rows", "rules"),
    *(
        "main_predictor",
        "suspects",
        "remoteness",
        "second_tier",
        "panel",
        "long_table",
        "laboratories",
        "decision",
        "examine",
    ),
]


def layer(module):
    name = module.removeprefix("screening.") + "."
    return next(place for place, each in enumerate(LAYERS) if name.startswith(each + "."))


def test_the_verdicts_layers_import_only_from_those_before_them():
    own = [(one, other) for one, other in imports() if rank(one) == rank(other) == rank("screening")]
    assert len(own) > 100 and [pair for pair in own if layer(pair[1]) > layer(pair[0])] == []


def test_no_chapters_import_one_another_in_a_circle():
    chapters = TopologicalSorter()
    for importer, imported in imports():
        if rank(importer) == rank(imported) == rank("chapters"):
            one, other = importer.split(".")[1], imported.split(".")[1]
            chapters.add(one, *{other} - {one})
    order = list(chapters.static_order())  # raises on a circle
    assert order.index("mahalanobis") < order.index("replication")


STATISTICS = [
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")
    for package in ("tables", "methods", "screening")
    for path in (ROOT / package).rglob("*.py")
]
DRAWING = {"matplotlib", "seaborn", "IPython"}


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (STATISTICS, DRAWING),
        (["analysis.api", "analysis.findings.of_source", "analysis.notebook.source"], DRAWING),
        (["analysis.command"], {"numpy", "pandas", "nbformat"}),
    ],
    ids=["statistics", "a run without pages", "the command's help"],
)
def test_what_is_not_needed_is_not_loaded(modules, unwanted):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert unwanted.isdisjoint(loaded.split())
