"""The tests of a trial among laboratories, in sentences that an auditor can quote."""

from collections.abc import Hashable, Iterable

import numpy as np

from analysis.methods.small_samples.cells import Cells
from analysis.methods.small_samples.consistency import (
    COCHRAN,
    GRUBBS,
    GRUBBS_PAIR,
    UNMASKED,
    LabTest,
    MarkedLab,
    farthest_lab,
    marked_labs,
)
from analysis.phrases import count, listing, number, told_apart, with_digits_to_differ

TEST_NAMES = {
    COCHRAN: "Cochran's test",
    GRUBBS: "Grubbs' test",
    GRUBBS_PAIR: "Grubbs' test for a pair",
    UNMASKED: "Grubbs' test against the majority",
}
_SYMBOLS = {COCHRAN: "C", GRUBBS: "G", GRUBBS_PAIR: "G", UNMASKED: "G"}
_MOST_NAMED = 3
_MOST_IN_A_PAPER = 6  # laboratories with their grades
_FEW_LABS = 4  # Grubbs' 5% value then takes a mean that is over 10 of the others' SDs away
_FINE_STEPS = 2  # of rounding in the repeatability SD; duplicates then tie in about one cell of seven
_GROSS_Z = 10  # robust SDs. ISO 13528 calls for action at 3, which a few means often pass by chance


def lab_name(lab: object) -> str:
    """A bare number or letter would not read as a name."""
    name = str(lab)
    return f"Lab {name}" if len(name) == 1 or name.isdecimal() else name


def material_name(material: object) -> str:
    name = str(material)
    return f"material {name}" if name.replace(".", "", 1).isdecimal() else name


def _against_critical(test: LabTest) -> str:
    statistic, critical_5, critical_1 = told_apart([test.statistic, test.critical_5, test.critical_1])
    side = "below" if test.test == GRUBBS_PAIR else "above"
    among = f"for {'the remaining ' * test.is_repeat}{test.compared} laboratories"
    if not test.is_balanced:
        among += " with unequal replicates"
    start = f"{_SYMBOLS[test.test]} = {statistic} is {side} the"
    if test.grade == "outlier":
        return f"{start} 1% critical value of {critical_1} {among}"
    return f"{start} 5% critical value of {critical_5} {among}, but not the 1% value of {critical_1}"


def _how_far(test: LabTest) -> str:
    observed, usual = with_digits_to_differ(test.observed, test.usual)
    if test.test == COCHRAN:
        return f"Its replicates have an SD of {observed}, against {usual} in the others."
    whose = "Their" if len(test.graded) > 1 else "Its"
    return f"{whose} mean is {observed}, against a median of {usual} for the others."


def _on(materials: Iterable[Hashable], tests: list[LabTest]) -> str:
    """A trial's only material needs no name."""
    if len({test.material for test in tests}) == 1:
        return ""
    return f" on {listing(sorted(map(material_name, materials)), _MOST_NAMED)}"


def _graded(marks: list[LabTest], tests: list[LabTest]) -> str:
    """an outlier on A and B, and a straggler on C"""
    outliers = {test.material for test in marks if test.grade == "outlier"}
    stragglers = {test.material for test in marks} - outliers
    grades = {"an outlier": outliers, "a straggler": stragglers}
    return ", and ".join(grade + _on(materials, tests) for grade, materials in grades.items() if materials)


def _aspect(test: LabTest) -> str:
    return "scatter" if test.test == COCHRAN else "mean"


def _by_aspect(marked: MarkedLab) -> list[list[LabTest]]:
    """The tests that grade a laboratory's means and those that grade its scatter, an outlier's first."""
    both = ([test for test in marked.tests if _aspect(test) == aspect] for aspect in ("mean", "scatter"))
    return sorted(filter(None, both), key=lambda marks: marks[0].grade != "outlier")


def on_lab(marked: MarkedLab, tests: list[LabTest]) -> str:
    """Quote the clearest test of a laboratory's means and of its scatter, among the trial's `tests`."""
    sentences: list[str] = []
    for marks in _by_aspect(marked):
        clearest = marks[0]
        partners = [lab_name(lab) for lab in clearest.graded if lab != marked.lab]
        name = TEST_NAMES[clearest.test] + (f", with {partners[0]}" if partners else "")
        grades = _graded(marks, tests)
        if len({test.material for test in marks}) > 1:  # the other materials' tests may be other ones
            sentences.append(f"The {_aspect(clearest)} of {lab_name(marked.lab)} is {grades}.")
            lead = f"On {material_name(clearest.material)}, by {name}"
        else:
            verb = "is also" if sentences else "is"
            lead = f"{lab_name(marked.lab)} {verb} {grades} by {name}"
        sentences.append(f"{lead}: {_against_critical(clearest)}.")
        sentences.append(_how_far(clearest))
    return " ".join(sentences)


def on_outlier(lab: Hashable, test: LabTest, tests: list[LabTest]) -> str:
    """The reason for a look at one of the laboratory's results."""
    return f"{lab_name(lab)} is {_graded([test], tests)} by {TEST_NAMES[test.test]}."


def _as_graded(labs: list[MarkedLab]) -> str:
    """L1 is an outlier; L2 and L3 are stragglers; or, if their grades differ, L1 and L2 stand out"""
    names = listing([lab_name(marked.lab) for marked in labs], _MOST_NAMED)
    grade = labs[0].grade
    if len(labs) == 1:
        return f"{names} is {'an' if grade == 'outlier' else 'a'} {grade}"
    return f"{names} are {grade}s" if all(marked.grade == grade for marked in labs) else f"{names} stand out"


def on_farthest(materials: list[Cells], tests: list[LabTest]) -> str:
    """Where no laboratory stands out, quote a mean that the tests may have been too weak to confirm."""
    graded = marked_labs(tests)
    if any(marked.stands_out for marked in graded):
        return ""
    far_means = {marked.lab for marked in graded if any(test.test != COCHRAN for test in marked.tests)}
    tested = {test.material for test in tests if test.test == GRUBBS}
    doubts = []
    for cells in materials:
        if cells.material in tested:
            farthest = farthest_lab(cells)
            if farthest.lab not in far_means and (len(cells) <= _FEW_LABS or farthest.robust_z > _GROSS_Z):
                doubts.append(farthest)
    if not doubts:
        return ""
    worst = max(doubts, key=lambda farthest: farthest.robust_z)
    nearest = worst.low if worst.mean < worst.low else worst.high
    digits = next((n for n in range(3, 12) if number(worst.mean, n) != number(nearest, n)), 3)
    others = " to ".join(dict.fromkeys(number(end, digits) for end in (worst.low, worst.high)))
    lies = "lies far from the others" if worst.robust_z > _GROSS_Z else "is the farthest"
    return (
        f"{lab_name(worst.lab)} {lies}{_on([worst.material], tests)}: its mean is "
        f"{number(worst.mean, digits)}, against {others}. The tests cannot confirm a bias, so judge "
        "it by what the method should achieve."
    )


def headline(materials: list[Cells], tests: list[LabTest]) -> str:
    """Clear the laboratories only if no test grades any."""
    labs = len({lab for cells in materials for lab in cells.labs})
    graded = marked_labs(tests)
    if not any(test.is_conclusive for test in tests):
        return "The laboratories cannot be tested, as their results are too few or too much alike."
    leading = [marked for marked in graded if marked.stands_out] or graded
    if not on_farthest(materials, tests):
        if not graded:
            return f"None of the {labs} laboratories stands out."
        return f"{_as_graded(leading)} among the {labs} laboratories."
    if not graded:
        return f"The tests single out none of the {labs} laboratories, but this is no all-clear."
    return f"{_as_graded(leading)} among the {labs} laboratories, and the tests may have missed another."


def for_a_paper(materials: list[Cells], tests: list[LabTest]) -> str:
    """Give each laboratory's grades, as a clause in the past tense."""
    if not any(test.is_conclusive for test in tests):
        return "the laboratories could not be tested, as their results were too few or too much alike"
    graded = marked_labs(tests)
    clauses = [
        f"the {_aspect(marks[0])} of {lab_name(marked.lab)} was {_graded(marks, tests)}"
        + " (as one of a pair)" * all(test.test == GRUBBS_PAIR for test in marks)
        for marked in graded[:_MOST_IN_A_PAPER]
        for marks in _by_aspect(marked)
    ]
    if others := len(graded[_MOST_IN_A_PAPER:]):
        clauses.append(f"the tests graded {count(others, 'more laboratory', 'more laboratories')}")
    doubt = ", though the tests may have been too weak to confirm a bias" * bool(
        on_farthest(materials, tests)
    )
    return ("; ".join(clauses) or "no laboratory was a straggler or an outlier") + doubt


def on_chance_marks(tests: list[LabTest]) -> str:
    """Give the stragglers that do not stand out, and say once which grades so many tests could explain."""
    graded = marked_labs(tests)
    stragglers = [marked for marked in graded if not marked.stands_out]
    sentences = [on_lab(marked, tests) for marked in stragglers[:1]]
    if len(stragglers) > 1:
        sentences.append(f"{_as_graded(stragglers[1:])} too.")
    # The allowance for many tests takes only the clearest grade, so it cannot excuse one that recurs.
    if doubtful := [
        marked for marked in graded if marked.graded_materials == 1 and not marked.is_beyond_chance
    ]:
        names = listing([lab_name(marked.lab) for marked in doubtful], _MOST_NAMED)
        sentences.append(f"Among {count(len(tests), 'test')}, chance could explain the grading of {names}.")
    return " ".join(sentences)


def on_untested(materials: list[Cells], tests: list[LabTest]) -> str:
    """Say where the tests were weak, or could not be made."""
    coarse = dict.fromkeys(
        f"{TEST_NAMES[test.test]}{_on([test.material], tests)}"
        for test in tests
        if not (test.is_conclusive or test.is_repeat or test.test == GRUBBS_PAIR)
    )
    tested = {test.material for test in tests}
    untested = [cells for cells in materials if cells.material not in tested]
    missed = [material_name(cells.material) for cells in untested if len(cells) > 1]
    lone = [cells for cells in untested if len(cells) == 1]
    sentences = []
    if any(test.test == UNMASKED for test in tests):
        sentences.append(
            "Far laboratories mask each other in the tests of ISO 5725-2. The test against the majority goes "
            "beyond that standard: it takes each of them without the others."
        )
    if tests and all(test.compared <= _FEW_LABS and not test.grade for test in tests):
        sentences.append("Among so few laboratories, the tests can miss even a gross difference.")
    if coarse:
        sentences.append(f"The results are rounded too coarsely for {listing(coarse, _MOST_NAMED)}.")
    if missed and tests:
        sentences.append(f"Too few laboratories differ on {listing(missed, _MOST_NAMED)} for any test.")
    for cells in lone[:_MOST_NAMED] if tests else ():
        sentences.append(
            f"Only {lab_name(cells.labs[0])} reported {material_name(cells.material)}, so those results were "
            "not compared with any other laboratory's."
        )
    return " ".join(sentences)


def on_identical_replicates(materials: list[Cells]) -> str:
    """The standard tests only for too much scatter. None at all suggests that one result was copied."""
    is_identical: dict[Hashable, list[bool]] = {}
    for cells in materials:
        replicated = cells.only(cells.sizes > 1)
        if len(replicated) and np.median(replicated.variances) > (_FINE_STEPS * cells.step) ** 2:
            for lab, variance in zip(replicated.labs, replicated.variances, strict=True):
                is_identical.setdefault(lab, []).append(variance < (cells.step / 10) ** 2)
    labs = [lab_name(lab) for lab, found in is_identical.items() if len(found) > 2 and all(found)]
    if not labs:
        return ""
    return (
        f"The replicates of {listing(labs, _MOST_NAMED)} are identical, unlike those of the others. That "
        "lowers the repeatability SD, so ask whether they were measured separately."
    )


def conclusion(materials: list[Cells], tests: list[LabTest]) -> list[str]:
    sentences = [
        headline(materials, tests),
        on_farthest(materials, tests),
        *(on_lab(marked, tests) for marked in marked_labs(tests) if marked.stands_out),
        on_chance_marks(tests),
        on_untested(materials, tests),
        on_identical_replicates(materials),
    ]
    return list(filter(None, sentences))
