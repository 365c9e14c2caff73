"""The section on markers and windows, and their figure along the genome."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.mixed.report.words import number
from gamete.report.columns import filled_columns
from gamete.report.document import Block, Plot, Section, Table, Text
from gamete.report.genome import lay_out_genome
from gamete.report.style import BLUE, GREY, ORANGE
from gamete.report.words import counted, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gamete.mixed.result import MixedResult

_LISTED, _MOST_TRAITS, _MOST_POINTS = 5, 4, 10_000
_LIKELY = 0.9
_WINDOWS = {
    "trait": "Trait",
    "chr": "Chr",
    "first": "From",
    "last": "To",
    "markers": "Markers",
    "share": "Share",
    "inclusion": "Probability",
    "prior_inclusion": "Prior",
}
_MARKERS = {
    "trait": "Trait",
    "name": "Marker",
    "chr": "Chr",
    "bp": "bp",
    "counted": "Allele",
    "effect": "Effect",
    "sd": "SD",
    "inclusion": "Probability",
}


def along_genome(result: "MixedResult") -> list[Section]:
    if not (about := result.summary.get("markers")):
        return []
    markers, windows = result.markers, result.windows
    markers = markers.assign(size=markers["effect"] ** 2 * markers["variance"])
    sentence = (
        f"{counted(about['markers'], 'marker')} in {counted(about['windows'], 'window')}, on "
        f"{counted(about['individuals'], 'genotyped individual')}."
    )
    chances = {"Probability": ".3f", "Prior": ".3f"}
    caption = "The windows with the largest share of the genetic variance"
    if selects := "inclusion" in markers:
        sentence += (
            f" {counted(int((markers['inclusion'] > _LIKELY).sum()), 'marker')} passed a "
            f"probability of {_LIKELY} of having an effect, from a prior "
            f"{number(about['prior_inclusion'])}. Given the data, a share of about "
            f"{number(about['included_share']['mean'])} of the markers has one."
        )
        caption += ", and their probability of holding an effect"
    blocks: list[Block] = [
        Text(sentence),
        Table(_largest(windows, "share", _WINDOWS), f"{caption}.", chances | {"Share": ".1%"}),
        Table(
            _largest(markers, "size", _MARKERS),
            "The markers that explain most. An effect is per copy of the counted allele, and "
            "shrunk towards 0; linked markers share it.",
            chances,
        ),
    ]
    caption = "Marker effects, and each window's share of the genetic variance."
    caption += " Probabilities are blue for markers and orange for windows." * selects
    traits = list(result.summary["traits"])
    for trait in traits[:_MOST_TRAITS]:
        draw = partial(_draw, trait, _of_trait(markers, trait), _of_trait(windows, trait))
        name = f"markers[{trait}]" if len(traits) > 1 else "markers"
        blocks.append(Plot(name, caption, draw, (8, 3.6 + 1.5 * selects)))
    return [Section("Markers", blocks, brief=True)]


def _of_trait(table: pd.DataFrame, trait: str) -> pd.DataFrame:
    return table[table["trait"] == trait] if "trait" in table else table


def _largest(table: pd.DataFrame, by: str, names: dict[str, str]) -> pd.DataFrame:
    if "trait" in table:
        rows = pd.concat(own.nlargest(_LISTED, by) for _, own in table.groupby("trait", sort=False))
    else:
        rows = table.nlargest(_LISTED, by)
    return filled_columns(rows.mask(rows.isin([""])), names)


def _draw(trait: str, markers: pd.DataFrame, windows: pd.DataFrame, figure: "Figure") -> None:
    """In Mb if every marker has a position, and otherwise in the file's order."""
    chromosomes = markers["chr"].fillna("").astype(str)
    positions = markers["bp"].astype(float) / 1e6
    if not (positions > 0).all():
        positions = chromosomes.groupby(chromosomes).cumcount().astype(float)
    panels = figure.subplots(2 + ("inclusion" in markers), sharex=True)
    for axes in panels:
        offsets = lay_out_genome(axes, chromosomes, positions)
        axes.set_xlabel("")
    markers = markers.assign(x=positions + chromosomes.map(offsets))
    by_name = markers.drop_duplicates("name").set_index("name")["x"]
    windows = windows.assign(x=(windows["first"].map(by_name) + windows["last"].map(by_name)) / 2)
    some, most = markers.nlargest(_MOST_POINTS, "size"), windows.nlargest(_MOST_POINTS, "share")
    dots = {"s": 4 + 16 * np.sqrt(some["size"] / (some["size"].max() or 1)), "linewidth": 0}
    panels[0].axhline(0, color=GREY, linewidth=0.6)
    panels[0].scatter(some["x"], some["effect"], color=BLUE, **dots)
    panels[0].set_ylabel(f"Effect on {short(trait, 12)}")
    panels[1].vlines(most["x"], 0, 100 * most["share"], color=ORANGE, linewidth=1)
    panels[1].set(ylabel="Share (%)", ylim=(0, None))
    if "inclusion" in markers:
        panels[2].scatter(most["x"], most["inclusion"], color=ORANGE, marker="_", s=30)
        panels[2].scatter(some["x"], some["inclusion"], color=BLUE, **dots)
        panels[2].set(ylabel="Probability", ylim=(-0.03, 1.05))
    panels[-1].set_xlabel("Chromosome" if any(offsets) else "Markers, in order")
    figure.align_ylabels()
