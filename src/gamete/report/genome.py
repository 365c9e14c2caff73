"""An axis that runs along the genome."""

from typing import TYPE_CHECKING

import pandas as pd

from gamete.report.style import PALE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GAP = 0.008  # between chromosomes, as a share of the genome
_MOST_LABELS = 30


def lay_out_genome(axes: "Axes", chromosomes: pd.Series, positions: pd.Series) -> dict[str, float]:
    """Name and shade the chromosomes, and return what to add to a position on each."""
    spans = positions.groupby(chromosomes, sort=False).agg(["min", "max"])
    lengths = spans["max"] - spans["min"]
    gap = max(_GAP * lengths.sum(), 1.0)
    starts = (lengths + gap).cumsum() - lengths - gap / 2
    bands = list(zip(starts - gap / 2, lengths + gap, strict=True))
    axes.broken_barh(bands[1::2], (0, 1), transform=axes.get_xaxis_transform(), color=PALE, lw=0)
    every = -(-len(spans) // _MOST_LABELS)
    axes.set_xticks((starts + lengths / 2)[::every], spans.index[::every])
    axes.tick_params(axis="x", length=0)
    axes.set(xlim=(0, (lengths + gap).sum()), xlabel="Chromosome")
    return {str(name): offset for name, offset in (starts - spans["min"]).items()}
