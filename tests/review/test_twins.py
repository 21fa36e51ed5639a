"""Where it is in doubt which of several like rows was marked, the decision lapses."""

import pandas as pd
import pytest


def test_of_two_identical_rows_only_the_marked_one_is_meant(desk, samples):
    doubled = pd.concat([samples, samples[10:11]])
    desk.run(doubled)
    desk.decide({60: ("error", "entered twice")})
    desk.run()
    assert desk.decisions("row") == {62: "error"}
    for _ in ("the twin is deleted", "and the lapsed entry is read back"):
        desk.run(samples)
        assert desk.decisions() == {} and desk.notes(1) == {"010": "entered twice"}


@pytest.mark.parametrize("typed", [{10: "error", 60: "ok"}, {10: "error"}])
@pytest.mark.parametrize("has_ids", [True, False])
def test_the_survivor_inherits_nothing_then_or_later(desk, samples, typed, has_ids):
    samples = samples.assign(remark="none").drop(columns=[] if has_ids else "sample id")
    desk.run(pd.concat([samples, samples[10:11]]))
    desk.decide(typed)
    for table in (samples, samples.assign(remark="seen"), samples.assign(remark="seen", by="Ann")):
        desk.run(table)
        assert desk.decisions("row") == {}
        assert desk.sheet(1)["decision"].tolist() == list(typed.values())
    desk.decide({10: "ok"})
    desk.run()
    assert desk.decisions("row") == {12: "ok"}


def test_nor_does_one_that_comes_back_after_both_had_gone(desk, samples):
    desk.run(pd.concat([samples, samples[10:11]]))
    desk.decide({10: "error"})
    desk.run(samples.drop(index=10))
    desk.run(samples)
    assert desk.decisions() == {}


def test_nor_a_namesake_that_differed_only_in_a_remark(desk, samples):
    samples = samples.assign(remark="none")
    desk.run(pd.concat([samples, samples[10:11].assign(remark="again")]))
    desk.decide({60: "error"})
    desk.run(samples)
    assert desk.decisions() == {}


def test_nor_one_that_takes_over_its_twins_running_number(desk, samples):
    samples = samples.drop(columns="sample id")

    def numbered(table):
        return table.assign(row=range(1, len(table) + 1))

    desk.run(numbered(pd.concat([samples[:11], samples[10:]])))
    desk.decide({10: "error", 11: "ok", 21: "error"})
    desk.run(numbered(samples))
    assert desk.decisions("row") == {22: "error"}


def test_twins_that_were_marked_alike_leave_no_doubt(desk, samples):
    desk.run(pd.concat([samples, samples[10:11]]))
    desk.decide({10: "ok", 60: "ok"})
    desk.run(samples)
    assert desk.decisions() == {"010": "ok"}


@pytest.mark.parametrize(("is_appended", "holds"), [(True, {12: "error"}), (False, {})])
def test_a_new_twin_leaves_a_decision_only_on_a_row_that_has_not_moved(desk, samples, is_appended, holds):
    desk.run(samples)
    desk.decide({10: "error"})
    desk.run(pd.concat([samples, samples[10:11]] if is_appended else [samples[10:11], samples]))
    assert desk.decisions("row") == holds
