"""What the report of an Ising model says."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from gamete.ising.coding import BINARY
from gamete.ising.estimate import WEAK_SD
from gamete.report.document import Text
from gamete.report.words import counted, listing

FALSE_DISCOVERIES = 0.05
_NAMED_PAIRS, _NAMED_CAUSES, _NAMED_CELLS = 4, 5, 4
_METHODS = {
    "irls": "The method is exact: IRLS for the Poisson log-linear model, over all cells.",
    "gradient": "The method is exact: gradient ascent of the likelihood, over all cells.",
    "junction-tree": "The method is exact: the likelihood is summed on a junction tree.",
    "pseudo-likelihood": (
        "The fit is by pseudo-likelihood, with sandwich errors. It approximates maximum "
        "likelihood, and gives no partition function, deviance or BIC."
    ),
}


def answer(summary: Mapping[str, Any], found: pd.DataFrame) -> Text:
    pairs = counted(len(summary["couplings"]), "pair")
    if not summary["couplings"]:
        return Text("The graph has no edges, so the variables are fitted as independent.", "lead")
    rule = f"at a false discovery rate of {FALSE_DISCOVERIES:.0%}"
    if "search" in summary:
        rule = "with a posterior probability over 0.5"
    if found.empty and not summary["fit_converged"]:
        return Text("The fit has not converged, so it cannot say which pairs depend.", "lead")
    if found.empty:
        return Text(f"Of {pairs}, none shows a direct dependence, {rule}.", "lead")
    named = [
        f"{first} {'with' if estimate > 0 else 'against'} {second}"
        for first, second, estimate in found[["first", "second", "estimate"]][:_NAMED_PAIRS].values
    ]
    verb = "shows" if len(found) == 1 else "show"
    which = "" if len(found) <= _NAMED_PAIRS else ". The clearest"
    return Text(
        f"Of {pairs}, {len(found):,} {verb} a direct dependence, {rule}{which}: {listing(named)}.",
        "lead",
    )


def existence(summary: Mapping[str, Any], found: pd.DataFrame) -> Iterator[Text]:
    if summary["estimator"] != "weak-prior":
        return
    head = {
        False: "No maximum-likelihood estimate exists: some couplings would be infinite or unknown",
        None: "No finite maximum was found",
    }[summary["mle_exists"]]
    yield Text(
        f"{head}. The estimates here are under a weak prior instead, normal with sd {WEAK_SD} on "
        "each log odds ratio, and so are their errors.",
        "warning",
    )
    # Rare variables miss each other by chance, so the pairs of the answer come first.
    places = {pair: at for at, pair in enumerate(zip(found["first"], found["second"], strict=True))}
    causes = sorted(summary["causes"], key=lambda x: places.get(tuple(x["variables"]), len(places)))
    for cause in causes[:_NAMED_CAUSES]:
        cells = [f"({', '.join(cell)})" for cell in cause["unseen"][:_NAMED_CELLS]]
        unseen = f", never seen as {' or '.join(cells)}" if cells else ""
        yield Text(f"Responsible: {listing(cause['variables'])}{unseen}.")
    if len(causes) > _NAMED_CAUSES:
        rest = counted(len(causes) - _NAMED_CAUSES, "more set")
        yield Text(f"The JSON key causes has {rest}. In all: {listing(summary['responsible'])}.")


def meaning(summary: Mapping[str, Any]) -> str:
    share = "" if summary["coding"] == BINARY else "a quarter of "
    return (
        f"In {summary['coding']} coding, a coupling is {share}the log odds ratio of a pair when "
        "all other variables are held fixed."
    )


def trust(summary: Mapping[str, Any]) -> Iterator[Text]:
    if not summary["fit_converged"]:
        steps = counted(summary["iterations"], "step")
        yield Text(
            f"The fit has not converged in {steps}, so its figures are not those of a maximum. Try "
            "fewer variables or edges.",
            "warning",
        )
    exists = " The maximum-likelihood estimate exists." if summary["mle_exists"] else ""
    yield Text(_METHODS[summary["method"]] + exists)
    if summary["log_likelihood"] is not None:
        figures = [f"log likelihood {summary['log_likelihood']:,.2f}", f"BIC {summary['bic']:,.2f}"]
        if summary["deviance"] is not None:
            freedom = summary["degrees_of_freedom"]
            figures.append(
                f"deviance {summary['deviance']:,.2f}"
                + ("" if freedom is None else f" on {freedom:,} degrees of freedom")
            )
        yield Text(f"Log partition function {summary['log_partition']:,.4f}, {listing(figures)}.")
        if summary["deviance"] is not None and summary["rows"] < 5 * 2 ** len(summary["fields"]):
            yield Text("With so few rows to a cell, the deviance is no test of fit.", "note")
    if intercept := summary.get("poisson_intercept"):
        yield Text(f"The Poisson form's intercept is {intercept['estimate']:,.4f}.")
    if gaps := summary["incomplete_rows"]:
        yield Text(
            f"{gaps:,} of {summary['rows']:,} rows lack some values. They count for the values "
            "they have, which assumes that the others are missing at random."
        )
    yield from (Text(doubt, "warning") for doubt in summary["doubts"])
    yield from (Text(note, "note") for note in summary["notes"])
