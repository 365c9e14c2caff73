"""A trait's answer, and how far to trust it, in sentences."""

from typing import Any

from gamete.qtl.posterior.summary import label
from gamete.qtl.report.view import TraitView
from gamete.report.document import Text
from gamete.report.numbers import with_interval

_FEWEST_REWEIGHTED = 100


def estimate(summary: dict[str, Any] | None) -> str | None:
    """The mean and its 95% interval."""
    if summary is None:
        return None
    return with_interval(summary["mean"], summary["q2.5"], summary["q97.5"])


def answer(view: TraitView) -> Text:
    summary = view.summary
    counts, h2 = summary["parameters"]["n_qtl"], summary["parameters"]["h2"]
    likeliest = max(summary["n_qtl"], key=summary["n_qtl"].get)
    sure = [label(locus) for locus in summary["loci"] if locus["probability"] >= 0.9]
    found = "No locus reaches probability 0.9."
    if sure:
        subject = "One locus has" if len(sure) == 1 else f"{len(sure)} loci have"
        found = f"{subject} probability 0.9 or more: {', '.join(sure)}."
    polygenic = summary["parameters"].get("h2_polygenic")
    return Text(
        f"{found} The likeliest number of QTL is {likeliest} (probability "
        f"{summary['n_qtl'][likeliest]:.2f}; 95% interval {counts['q2.5']:.0f} to "
        f"{counts['q97.5']:.0f}). All QTL together explain {h2['mean']:.0%} of the variance "
        f"({h2['q2.5']:.0%} to {h2['q97.5']:.0%})"
        + (f", and the polygenic term {polygenic['mean']:.0%}." if polygenic else "."),
        "lead",
    )


def sensitivity(view: TraitView) -> Text:
    half, given, double = view.summary["sensitivity"]
    moves = {name: double["loci"][name] - low for name, low in half["loci"].items()}
    text = (
        f"With the prior count of {given['expected_qtl']:.3g} halved or doubled, the mean number "
        f"of QTL goes from {given['mean_n_qtl']:.1f} to {half['mean_n_qtl']:.1f} or "
        f"{double['mean_n_qtl']:.1f}"
    )
    if moves and moves[most := max(moves, key=moves.__getitem__)] >= 0.01:
        text += f"; {most} moves most, to {half['loci'][most]:.2f} or {double['loci'][most]:.2f}"
    if min(half["effective_draws"], double["effective_draws"]) < _FEWEST_REWEIGHTED:
        text += ". Few draws bear on these figures: check them with --expected-qtl"
    return Text(f"{text}.")


def bic(view: TraitView) -> Text:
    found = view.summary["bic"]
    return Text(
        f"Subsets of up to {found['most_markers']} of {found['candidates']:,} markers were "
        f"{'enumerated' if found['enumerated'] else 'sampled'}, with delta {found['delta']:g}. "
        "Effects and shares of variance are averaged over all models, as zero in those without "
        "the locus."
    )


def warnings(view: TraitView) -> list[Text]:
    summary, settings = view.summary, view.result.provenance.settings
    found, most = [], settings["max_qtl"]
    if faults := summary["residuals"]["faults"]:
        remedy = {"none": "--transform log or rank", "log": "--transform rank"}
        ranked = summary["straightened"] or settings["transform"] not in remedy
        found.append(
            f"{view.scale} is far from normal: {' and '.join(faults)}. QTL can soak that up, so "
            "doubt the count and any locus where few individuals are typed."
            + ("" if ranked else f" Try {remedy[settings['transform']]}.")
        )
    if by_bic := summary.get("bic"):
        most = by_bic["most_markers"]
        if by_bic["selective_typing"]:
            found.append(
                "Individuals with extreme values were typed more than others, so regression on "
                "markers overstates evidence and effects where typing is incomplete. "
                "--method mcmc does not."
            )
    if summary["n_qtl"].get(str(most), 0) > 0.01 and not (by_bic and by_bic["candidates"] == most):
        way_out = "--max-qtl" if most == settings["max_qtl"] else "--delta"
        found.append(f"The number of QTL reaches its limit of {most}. Raise {way_out}.")
    return [Text(text, "warning") for text in found]
