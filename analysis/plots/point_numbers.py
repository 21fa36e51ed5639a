"""Row numbers beside the points of a scatter plot, placed so that none covers another."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from analysis.plots.points import OUTERMOST_POINTS

MOST_NUMBERS = 10

# In printer's points. A number tries each place in turn: right, left, then the four corners.
_PLACES = ((5, 0), (-5, 0), (3, 7), (-3, 7), (3, -7), (-3, -7))
_LINE_HEIGHT, _POINT_WIDTH = 9, 4
_LOOK: dict[str, Any] = {
    "va": "center",
    "fontsize": 7,
    "bbox": {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4},
}


def number_points(
    ax: Axes, x: pd.Series, y: pd.Series, rows: pd.Index, flagged: pd.Index, tag: Callable[[Any], str] = str
) -> Axes:
    """Number the first few `rows`, most important first, once `x` and `y` are drawn.

    A number is left out if it has no place clear of the other numbers and of the `flagged` rows' points.
    `tag` gives a row's text, where that is not its number.
    """
    drawn = rows.append(flagged[:OUTERMOST_POINTS].difference(rows))
    points = np.column_stack([x[drawn], y[drawn]]).astype(float)
    points = np.clip(points, ax.dataLim.min, ax.dataLim.max)  # where off-scale points were drawn
    ax.autoscale_view()
    size = np.array(ax.bbox.size) * 72 / ax.figure.dpi  # only rough, since the layout is still to come
    spots = (ax.transData + ax.transAxes.inverted()).transform(points) * size
    taken = [Bbox([spot, spot]).padded(_POINT_WIDTH / 2) for spot in spots if not np.isnan(spot).any()]
    font = FontProperties(size=_LOOK["fontsize"])
    for row, point, spot in zip(rows[:MOST_NUMBERS], points, spots, strict=False):
        width = text_to_path.get_text_width_height_descent(tag(row), font, ismath=False)[0] + 2
        for across, up in _PLACES:
            left = spot[0] + across - (width if across < 0 else 0)
            box = Bbox.from_bounds(left, spot[1] + up - _LINE_HEIGHT / 2, width, _LINE_HEIGHT)
            if box.x0 > 0 and box.x1 < size[0] and box.y0 > -1 and not box.count_overlaps(taken):
                taken.append(box)
                side = "left" if across > 0 else "right"
                ax.annotate(tag(row), point, (across, up), textcoords="offset points", ha=side, **_LOOK)
                break
    return ax
