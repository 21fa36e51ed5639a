"""The self-checks of the chapter on small samples."""

from typing import Any

from analysis.chapters.small_samples import lessons
from analysis.methods.grubbs import deviate_limit
from analysis.methods.small_samples import dixon
from analysis.methods.small_samples.interlaboratory import interlaboratory
from analysis.methods.small_samples.outlier_tests import LEVEL
from analysis.notebook.checks import Feedback, check


def check_least_rejected(answer: Any) -> Feedback:
    low, *_, high, _ = lessons.READINGS

    def reading(critical: float) -> float:
        return (high - critical * low) / (1 - critical)

    critical = dixon.critical(5, LEVEL)
    mistakes = [
        (
            reading(dixon.critical(4, LEVEL)),
            "That critical value is for four values. The suspect makes five.",
        ),
        (reading(dixon.critical(5, 2 * LEVEL)), "That critical value is one-sided. Use the two-sided one."),
        (high + critical * (high - low), "The range grows with the suspect: it runs from the lowest to x."),
    ]
    return check(answer, reading(critical), mistakes=mistakes, rtol=5e-4)


def check_fewest_values(answer: Any) -> Feedback:
    expected = next(n for n in range(4, 99) if (n - 1) * (n - 2) / (2 * n) > deviate_limit(n, LEVEL / n) ** 2)
    mistakes = [
        (expected - 2, "Count the two wild values among the n."),
        (expected - 1, "With that many values G still falls just short of the critical value."),
    ]
    return check(answer, expected, mistakes=mistakes)


def check_rounded_share(answer: Any) -> Feedback:
    share = lessons.rejections(lessons.rounded_triplicates())["Grubbs"].mean()
    mistakes = [
        (100 * share, "Give it as a share between 0 and 1, not as a percentage."),
        (LEVEL, "That is what the test promises. Count how often it really rejects."),
        (1 - share, "That is the share in which nothing is rejected."),
    ]
    return check(answer, share, mistakes=mistakes, rtol=0.01)


def check_next_laboratory(answer: Any) -> Feedback:
    cells = interlaboratory(lessons.trial().query("Lab != 'L4'"), "Conc", "Lab", "Spc")
    by_lab = cells.groupby("lab")
    mistakes = [
        ("L4", "That is the one to leave out. Compute the statistics again without its rows."),
        (by_lab["h"].mean().idxmin(), "That one reads lowest. The question is about scatter, which is k."),
    ]
    return check(answer, by_lab["k"].mean().idxmax(), mistakes=mistakes)
