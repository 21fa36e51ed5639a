"""Choosing rows and points, and decisions, on the findings page in a real Chromium."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.stats import norm

from tests.reporting.stand_ins import PHONE, Project
from tests.reporting.test_findings_in_browser import find, line, listed, saved_list

pytestmark = pytest.mark.xdist_group("browser")

OPEN, SECOND, ERROR, OK, LOOK = 190, 30, 40, 50, 201  # rows
LONG_NAME = "bill_length_mm"


def birds():
    random = np.random.default_rng(4)
    length = random.normal(44, 3, 200)
    table = pd.DataFrame({LONG_NAME: length, "mass": 90 * length + random.normal(0, 120, 200)})
    table["parasites"] = 100 * np.exp(norm.ppf(np.arange(0.5, 200) / 200))
    table = table.round(1).set_axis(np.arange(200) + 2)
    table.loc[: LOOK - 1, "parasites"] = random.permutation(table["parasites"][:-1])
    table.loc[[OPEN, SECOND, ERROR, OK], LONG_NAME] = 120.5, 75.5, 12.5, 15.5
    table.loc[OPEN, "mass"] = 9000
    return table


@pytest.fixture(scope="module")
def report(made_once):
    def fill(home):
        birds().to_csv(home / "lab.csv", index=False)
        options = "lab.csv", "--only", "findings", "--out", "out", "--format"
        Project(home).run(*options, "xlsx")
        book = openpyxl.load_workbook(home / "out" / "marked.xlsx")
        first = [cell.value for cell in book.active[1]].index("decision") + 1
        for row, typed in {ERROR: ("error", "=a slip"), OK: ("ok", "a chick")}.items():
            for column, text in enumerate(typed, first):
                book.active.cell(row, column, text).data_type = "s"
        book.save(home / "out" / "marked.xlsx")
        Project(home).run(*options, "html,xlsx")

    return made_once("birds", fill) / "out"


def test_the_lookup_and_the_saved_list_follow_tiers_and_decisions(visit, report):
    page = visit(report)
    expect(find(page, f"{LOOK}")).to_contain_text(f"Row {LOOK} is worth a look. parasites is")
    expect(find(page, f"{ERROR}")).to_contain_text(
        re.compile("is settled: flagged, and marked error.*=a slip")
    )
    find(page, "worth a look")
    assert LOOK in listed(page) and OPEN not in listed(page)
    find(page, "")
    assert page.locator(".settled").count() == 2
    saved = {int(row["Row"]): (row["Decision"], row["Note"]) for row in saved_list(page)}
    assert [saved[row] for row in (ERROR, OK, LOOK)] == [("error", "'=a slip"), ("ok", "a chick"), ("", "")]


def test_the_keyboard_reaches_the_marked_points(visit, report):
    page = visit(report)
    figure = page.locator("figure:has(.points)").first
    figure.locator("figcaption a").first.focus()
    page.keyboard.press("Shift+Tab")
    expect(figure.get_by_role("tooltip")).to_have_text(f"row {OPEN}")
    page.keyboard.press("ArrowRight")
    expect(figure.get_by_role("tooltip")).to_have_text(f"row {SECOND}")
    page.keyboard.press("Enter")
    expect(figure.locator(".card")).to_contain_text(f"Row {SECOND} is flagged")
    expect(figure.locator(".card")).to_be_in_viewport(ratio=1)
    assert figure.locator("circle[tabindex='0']").count() == 1


@pytest.mark.parametrize("viewport", [PHONE, {"width": 800, "height": 700}])
def test_a_rows_values_have_the_tables_width_and_follow_it_in_a_sort(visit, report, viewport):
    page = visit(report, viewport=viewport)
    line(page, SECOND).click()
    assert page.locator(".card").bounding_box()["width"] > 0.9 * line(page, SECOND).bounding_box()["width"]
    heights = [
        page.locator(".card").get_by_text(name).last.bounding_box()["height"] for name in (LONG_NAME, "mass")
    ]
    assert heights[0] == heights[1]
    page.get_by_role("button", name="Row", exact=True).click()
    expect(line(page, SECOND).locator("xpath=following-sibling::tr[1]")).to_have_class("panel")


def test_no_range_contradicts_the_value_beside_it(visit, report):
    details = visit(report).evaluate("JSON.parse(document.querySelector('.rows script').textContent).details")
    cells = [cell[1:] for row in details.values() for cell in row["values"]]
    assert len(cells) == 600
    for value, ends, place in cells:
        value, low, high = (float(text.replace(",", "")) for text in (value, *ends.split(" to ")))
        assert (value < low, value > high) == (place < 0, place > 1), (value, ends)


def test_on_a_phone_the_leading_point_starts_in_view(visit, report):
    page = visit(report, viewport=PHONE)
    slide, point = page.locator(".slide").first, page.locator(".marked").first
    expect(point).to_have_text(f"row {OPEN}")
    assert 0 < point.bounding_box()["x"] < PHONE["width"] - 30 and slide.evaluate("it => it.scrollLeft") > 0


def test_the_sort_arrows_do_without_alternative_text(browser, report, tmp_path):
    """Safari before 17.4 drops a declaration such as `content: "x" / ""`."""
    text = (report / "index.html").read_text().replace('" / ""', '" unknown')
    (tmp_path / "index.html").write_text(text)
    with browser.new_page(bypass_csp=True) as page:
        page.goto((tmp_path / "index.html").as_uri())
        arrow = "button => getComputedStyle(button, '::after').content"
        heading = page.locator(".rows th button").first
        for expected in "↕↑↓":
            assert expected in heading.evaluate(arrow)
            heading.click()
