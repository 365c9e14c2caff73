"""The look of every figure. Importing this loads no matplotlib."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.colors import Colormap

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)

INK = "#1f2933"  # text
GREY = "#7b8794"  # priors, reference lines and axes
PALE = "#e9edf1"  # grid lines and shaded bands

STYLE: dict[Any, Any] = {
    # Names from users' files are text, whatever dollar signs they hold.
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9.5,
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    # A fixed height spares matplotlib measuring every axis to place the title.
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": PALE,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 8.5,
    # The browser sets the text, so names in any script show; the salt makes the bytes repeat.
    "svg.fonttype": "none",
    "svg.hashsalt": "gamete",
}


def signed_colours() -> "Colormap":
    """Red for negative values, and blue for positive."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("", [RED, "white", BLUE]).with_extremes(bad=PALE)
