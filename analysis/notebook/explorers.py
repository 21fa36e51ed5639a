"""Figures with sliders. In a rendered report, where no kernel can answer a slider, each is a still figure."""

import base64
import html
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from IPython.display import HTML, display
from matplotlib.figure import Figure

from analysis.notebook.page import is_for_report, show_figure
from analysis.plots.style import canvas

if TYPE_CHECKING:
    from ipywidgets import ValueWidget

_WIDTH = 780  # pixels
_RUN_AGAIN = "Run this cell to get the sliders."
# JupyterLab writes "model not found" where a widget's kernel has gone, and offers no fallback of its own.
_LOST_WIDGET = ".jp-OutputArea:has(.explorer-caption) .jp-OutputArea-output.jupyter-widgets:not(:has(*))"
_WITHOUT_KERNEL = f"""<style>
{_LOST_WIDGET} {{ font-size: 0; }}
{_LOST_WIDGET}::after {{ content: "{_RUN_AGAIN}"; font-size: var(--jp-content-font-size1); }}
.jp-OutputArea:not(:has(.widget-html img)) .explorer-still {{ display: block !important; }}
.explorer-caption {{ max-width: {_WIDTH}px; }}
</style>"""


@dataclass(frozen=True)
class Slider:
    """One control. It moves in whole numbers if its `step` is one."""

    description: str
    value: float
    min: float
    max: float
    step: float


@dataclass(frozen=True)
class Explorer:
    """A figure that `draw` makes from the values of `sliders`, in their order."""

    draw: Callable[..., Figure]
    sliders: tuple[Slider, ...]
    caption: str
    alt: str

    def show(self) -> None:
        if is_for_report():
            figure = self.draw(*(slider.value for slider in self.sliders))
            moving = " and ".join(slider.description for slider in self.sliders)
            show_figure(figure, f"{self.caption} In the notebook you can change {moving}.", self.alt)
        else:
            self._show_with_sliders()

    def _png(self, controls: list["ValueWidget"]) -> str:
        image = io.BytesIO()
        self.draw(*(control.value for control in controls)).savefig(image, format="png", dpi=130)
        return base64.b64encode(image.getvalue()).decode()

    def _img(self, png: str) -> str:
        return f'<img width="{_WIDTH}" alt="{html.escape(self.alt)}" src="data:image/png;base64,{png}">'

    def _show_with_sliders(self) -> None:
        """Only a widget stays live in a reopened notebook. When it dies with its kernel, a still shows."""
        import ipywidgets as widgets

        controls = [
            (widgets.IntSlider if isinstance(slider.step, int) else widgets.FloatSlider)(
                **vars(slider), style={"description_width": "initial"}
            )
            for slider in self.sliders
        ]
        picture = widgets.HTML(self._img(still := self._png(controls)))
        for control in controls:
            control.observe(lambda _: setattr(picture, "value", self._img(self._png(controls))), "value")
        live = widgets.VBox([widgets.HBox(controls), picture])._repr_mimebundle_()
        display(live | {"text/plain": _RUN_AGAIN, "image/png": still}, raw=True)
        hidden = f'<div class="explorer-still" style="display: none">{self._img(still)}</div>'
        display(HTML(f'{_WITHOUT_KERNEL}{hidden}<p class="explorer-caption">{html.escape(self.caption)}</p>'))


def fixed_panels(height: float, *boxes: tuple[float, float, float, float]) -> tuple[Figure, Any]:
    """Return a figure with an axes in each box: (left, bottom, width, height), as shares of the figure.

    With fixed margins, the picture holds still while a slider moves, and is quick to draw.
    """
    figure, axes = canvas(1, len(boxes), height)
    figure.set_layout_engine(None)
    for ax, box in zip(axes, boxes, strict=True):
        ax.set_position(box)
    return figure, axes
