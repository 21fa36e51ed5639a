"""How a `Screening` shows itself in a notebook."""

from html import escape
from typing import TYPE_CHECKING

from analysis.chapters.findings.answer import answer_of, rule
from analysis.chapters.findings.panels import pictured
from analysis.screening.result import Screening

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FINDINGS = 10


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

    from analysis.chapters.findings.curves import curves_of
    from analysis.chapters.findings.shifts import comparisons, run_charts
    from analysis.chapters.findings.views import labels_of, leaders_of, telling_views
    from analysis.plots.batch import batch_figure
    from analysis.plots.curves import curves_figure
    from analysis.plots.findings import views_figure
    from analysis.plots.run_chart import run_charts_figure

    screening = pictured(screening)[0]
    leaders = leaders_of(screening)
    labels = labels_of(screening, leaders, leaders)
    with matplotlib.rc_context():
        if (curves := curves_of(screening, leaders)) is not None:
            return curves_figure(curves)
        if batches := comparisons(screening):
            return batch_figure(batches, labels.axis)
        if charts := run_charts(screening, leaders):
            return run_charts_figure(charts, labels)
        return views_figure(telling_views(screening, leaders), labels)
