"""Draw a `Plot` in the shared style. This is the one module that imports matplotlib."""

import base64
import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

from gamete.report.cells import printable
from gamete.report.document import Plot
from gamete.report.style import STYLE

_POINTS_PER_INCH = 72
_RASTER_DPI = 200
# A scatter of more points is smaller, and quicker to show, as a bitmap inside the SVG.
_MOST_VECTOR_POINTS = 3000
# Layout is measured in matplotlib's own DejaVu Sans; these are narrower, so labels still fit.
_BROWSER_FONTS = "text{font-family:'Helvetica Neue',Arial,'Liberation Sans',sans-serif!important}"


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    """The shared style over matplotlib's defaults, whatever the user's own settings are."""
    defaults: dict[Any, Any] = dict(matplotlib.rcParamsDefault)
    for session_setting in ("backend", "interactive"):
        defaults.pop(session_setting, None)
    with warnings.catch_warnings(), matplotlib.rc_context(defaults | STYLE):
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        yield


class StyledFigure(Figure):
    """A figure that keeps the style when drawn later, which is when tick labels are made."""

    def draw(self, renderer: Any) -> None:
        with _styled():
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Any:
        with _styled():
            return super().get_tightbbox(*args, **kwargs)

    def _repr_html_(self) -> str:
        return f'<img alt="Figure" style="max-width:100%" src="{image_uri(self)}">'


def draw_figure(plot: Plot) -> Figure:
    """The plot, drawn and laid out."""
    with _styled():
        figure = StyledFigure(figsize=plot.size, dpi=_POINTS_PER_INCH)
        FigureCanvasSVG(figure)
        # Set before drawing, since colour bars and outside legends ask which engine there is.
        engine = ConstrainedLayoutEngine()
        figure.set_layout_engine(engine)
        plot.draw(figure)
        _label_logarithms_plainly(figure)
        _rasterise_crowds(figure)
        # Left on the figure, the engine would have every save draw it twice.
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.set_dpi(matplotlib.rcParamsDefault["figure.dpi"])
    return figure


def image_uri(figure: Figure) -> str:
    """The figure as SVG for an <img>, where a browser runs no script and fetches nothing."""
    text = io.StringIO()
    with _styled():
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", dpi=_RASTER_DPI, metadata=no_metadata)
    svg = printable(text.getvalue()).replace("</style>", f"{_BROWSER_FONTS}</style>", 1)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _label_logarithms_plainly(figure: Figure) -> None:
    """The default labels of a log axis are mathtext, which the style turns off."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
                axis.set_minor_formatter(LogFormatter())


def _rasterise_crowds(figure: Figure) -> None:
    for axes in figure.axes:
        for artist in axes.collections:
            if _count_marks(artist) > _MOST_VECTOR_POINTS:
                artist.set_rasterized(True)


def _count_marks(collection: Collection) -> int:
    offsets: Any = collection.get_offsets()
    return max(len(offsets), len(collection.get_paths()))
