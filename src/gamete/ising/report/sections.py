"""The report of an Ising model: the answer first, then how far to trust it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.ising.report import plots, words
from gamete.report.columns import select_columns
from gamete.report.document import TRUST, Block, Plot, Report, Section, Table, Text
from gamete.report.words import counted, listing

_FEWEST_LISTED, _MOST_LISTED, _MOST_EDGES = 10, 30, 400
_HEADERS = {
    "first": "Variable",
    "second": "With",
    "variable": "Variable",
    "low": "Low value",
    "high": "High value",
    "share_high": "Share high",
    "estimate": "Estimate",
    "se": "SE",
    "lo": "2.5%",
    "hi": "97.5%",
    "q": "FDR",
    "probability": "Probability",
    "missing": "Missing",
}
_FORMATS = dict.fromkeys(["Estimate", "SE", "2.5%", "97.5%", "FDR", "Probability"], "z.3f")


def build_report(result: Result) -> Report:
    summary, ranked = result.summary, _rank(result.tables["couplings"])
    if "search" in summary:
        found = ranked[ranked["probability"] > 0.5]
    else:
        found = ranked[ranked["q"] < words.FALSE_DISCOVERIES]
    answer: list[Block] = [words.answer(summary, found), *words.existence(summary, found)]
    if len(ranked):
        listed = ranked.head(min(max(len(found), _FEWEST_LISTED), _MOST_LISTED))
        which = f"The {len(listed)} clearest pairs. " if len(listed) < len(ranked) else ""
        answer += [_table(listed, which + words.meaning(summary))]
        answer += _figures(list(summary["fields"]), ranked, found, listed)
    fields = "A field sets a variable's own lean to its high value."
    sections = [
        Section("Direct dependences", answer, brief=True),
        *_conditional(result),
        Section(TRUST, list(words.trust(summary)), brief=True),
        *_graphs(result),
        Section("Fields", [_table(result.tables["fields"], fields)]),
    ]
    rows, variables = counted(summary["rows"], "row"), counted(len(summary["fields"]), "variable")
    return Report("Ising model", f"{rows}, {variables}", sections)


def _rank(couplings: pd.DataFrame) -> pd.DataFrame:
    """The clearest first. The size of z parts those whose p has rounded to 0."""
    keys = [-couplings["z"].abs(), couplings["p"]]
    if "probability" in couplings:
        keys.append(-couplings["probability"])
    return couplings.iloc[np.lexsort(keys)]


def _table(frame: pd.DataFrame, caption: str) -> Table:
    return Table(select_columns(frame, _HEADERS), caption, _FORMATS)


def _figures(
    names: list[str], ranked: pd.DataFrame, found: pd.DataFrame, listed: pd.DataFrame
) -> Iterator[Plot]:
    edges = found.head(_MOST_EDGES)
    nodes = names if len(names) <= 30 else _likeliest(names, edges, plots.MOST_NODES)
    edges = edges[edges["first"].isin(nodes) & edges["second"].isin(nodes)]
    if len(edges) < len(found):
        nodes = _likeliest(nodes, edges, plots.MOST_NODES)  # without those whose partner was cut
    if nodes:
        which = "The" if len(edges) == len(found) else f"{len(edges)} of the {len(found):,}"
        caption = f"{which} direct dependences. A line's width follows its coupling."
        size = (8, min(3 + len(nodes) / 12, 8))
        yield Plot("network", caption, partial(plots.draw_network, nodes, edges), size)
    mapped = (
        _likeliest(names, ranked, plots.MOST_MAPPED) if len(names) > plots.MOST_MAPPED else names
    )
    which = "" if len(mapped) == len(names) else f" among the {len(mapped)} most coupled variables"
    is_full = 2 * len(ranked) == len(names) * (len(names) - 1)
    caption = f"Every coupling{which}." + " Grey pairs are not in the graph." * (not is_full)
    size = (8, min(3.5 + len(mapped) / 8, 7))
    yield Plot("couplings", caption, partial(plots.draw_heat_map, mapped, ranked), size)
    caption, size = "The clearest couplings, with 95% intervals.", (8, 0.9 + 0.2 * len(listed))
    yield Plot("intervals", caption, partial(plots.draw_intervals, listed), size)


def _likeliest(names: list[str], ranked: pd.DataFrame, most: int) -> list[str]:
    """The variables of the first pairs, in the order of the columns."""
    chosen = set(pd.unique(ranked[["first", "second"]].to_numpy().ravel())[:most])
    return [name for name in names if name in chosen]


def _conditional(result: Result) -> Iterator[Section]:
    if "conditional" in result.tables:
        known = listing([f"{name} = {value}" for name, value in result.summary["given"].items()])
        error = result.tables["conditional"]["mcse"].max()
        how = f", by Gibbs sampling with errors up to {error:.2g}" if error > 0 else ""
        table = _table(result.tables["conditional"], f"The probability of each high value{how}.")
        yield Section(f"Given {known}", [table], brief=True)


def _graphs(result: Result) -> Iterator[Section]:
    if search := result.summary.get("search"):
        graphs = pd.DataFrame(
            {
                "Probability": [graph["probability"] for graph in search["graphs"]],
                "Edges": [len(graph["edges"]) for graph in search["graphs"]],
                "Pairs": [
                    listing(["\N{EN DASH}".join(pair) for pair in graph["edges"]] or ["none"])
                    for graph in search["graphs"]
                ],
            }
        )
        note = Text("The estimates above are those of the whole graph, with every pair in.", "note")
        yield Section("The likeliest graphs", [Table(graphs, "", _FORMATS), note])
