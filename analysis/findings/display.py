"""How a `Screening` shows itself in a notebook."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np

from analysis.errors import InputError
from analysis.findings.result import Screening
from analysis.findings.words.answer import answer_of, rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FINDINGS = 5


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""


def html(screening: Screening) -> str:
    """Return the answer, its caveats and the rule behind it."""
    answer = answer_of(screening, most=MOST_FINDINGS)
    parts = [f"<p><b>{escape(answer.headline)}</b></p>"]
    for place, tier in enumerate(answer.tiers):
        points = (f"<b>{escape(name)}</b>: " * bool(name) + escape(each.text) for name, each in tier.named)
        parts += [
            _paragraph(f"{tier.title}:" if place else ""),
            f"<ul>{''.join(f'<li>{point}</li>' for point in points)}</ul>",
            _paragraph(tier.rest),
        ]
    parts += map(_paragraph, [" ".join(answer.caveats), rule(screening)])
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # a $ in a name is not maths


def plot(screening: Screening) -> "Figure":
    """Return the page's plots of the leading rows, and leave the look of the user's own figures alone."""
    import matplotlib

    from analysis.findings.pictures.choice import pictures_of
    from analysis.plots.curves import curves_figure
    from analysis.plots.laboratories import trial_figure
    from analysis.plots.picture import picture_figure

    pictures = pictures_of(screening, np.zeros(len(screening.rows), dtype=bool))
    if not any(pictures.first) and pictures.curves is None and pictures.trial is None:
        raise InputError("The table has no measurements to plot.")
    with matplotlib.rc_context():
        if pictures.trial is not None:
            return trial_figure(pictures.trial)
        if pictures.curves is not None:
            return curves_figure(pictures.curves)
        return picture_figure(pictures.first, pictures.labels)
