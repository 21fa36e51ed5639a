"""The self-checks of the chapter on compositions and maps."""

from typing import Any

import numpy as np

from analysis.chapters.compositions.lessons import buckets
from analysis.methods.log_ratios import centred_log_ratios, closed, pivot_coordinates
from analysis.methods.mahalanobis import classical
from analysis.methods.places import EARTH_RADIUS
from analysis.notebook.checks import Feedback, check


def check_without_sand(answer: Any) -> Feedback:
    grams = buckets()
    mistakes = [
        (
            closed(grams)["silt"].corr(closed(grams)["clay"]),
            "Those shares still count the sand. Close the two alone.",
        ),
        (grams["silt"].corr(grams["clay"]), "That is the correlation in grams. Close the two parts first."),
    ]
    return check(answer, -1.0, mistakes=mistakes, rtol=1e-3)


def check_one_slip(answer: Any) -> Feedback:
    row = buckets().head(1)
    moves = (centred_log_ratios(row * [1, 1, 10]) - centred_log_ratios(row)).to_numpy()[0]
    mistakes = [
        ([0, 0, np.log(10)], "Those are the moves of the logarithms. The geometric mean moves too."),
        (moves / np.log(10), "Use natural logarithms, as the chapter's function does."),
    ]
    return check(answer, moves, mistakes=mistakes, rtol=1e-2)


def check_stand_in(answer: Any) -> Feedback:
    def distance(stand_in: float, transform: Any) -> float:
        shares = closed(buckets())
        shares.loc[0, "clay"] = stand_in
        return float(classical(transform(shares)).squared_distances.iloc[0])

    mistakes = [
        (distance(1e-6, pivot_coordinates) ** 0.5, "That is the distance. The question asks for its square."),
        (
            distance(1e-6, lambda shares: shares[["silt", "clay"]]),
            "That is by amounts. Take log-ratios first.",
        ),
    ]
    return check(answer, distance(1e-6, pivot_coordinates), mistakes=mistakes, rtol=1e-3)


def check_date_line(answer: Any) -> Feedback:
    degree = float(np.radians(EARTH_RADIUS))
    mistakes = [
        (degree, "That is a degree at the equator. At 60 degrees north the parallels are shorter."),
        (359 * degree / 2, "That is the long way round. Longitude wraps at 180 degrees."),
        (359 * degree, "Longitude wraps at 180 degrees, and shrinks with latitude."),
    ]
    return check(answer, degree / 2, mistakes=mistakes, rtol=1e-2)
