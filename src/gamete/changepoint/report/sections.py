"""The report of a change-point fit: the answer first, then how far to trust it."""

from functools import partial

import pandas as pd

from gamete.changepoint.report import plots, words
from gamete.core.result import Result
from gamete.report.columns import filled_columns
from gamete.report.document import MODEL, TRUST, Block, Plot, Report, Section, Table
from gamete.report.sampling import parameter_table
from gamete.report.traces import CHAINS

_LISTED = 0.005  # the least probability of a k in the table
_COUNTS = {
    "k": "Changes",
    "posterior": "Probability",
    "prior": "Prior",
    "two_ln_bf": "2 ln BF",
    "log_marginal_likelihood": "Log marginal likelihood",
}
_FORMATS = {"Probability": ".3f", "Prior": ".3f", "2 ln BF": ",.1f"}


def build_report(result: Result) -> Report:
    summary, counts = result.summary, result.tables["k"]
    band = "The rate averaged over all step functions, beside that observed in bins."
    answer: list[Block] = [
        words.answer(result),
        *_change_table(result),
        Plot("intensity", band, partial(plots.draw_intensity, result), (8, 3.4)),
    ]
    beside = "The number of changes, beside its prior."
    number: list[Block] = [
        _count_table(counts),
        Plot("k", beside, partial(plots.draw_counts, result), (8, 2.4)),
    ]
    likely = counts[(counts["k"] > 0) & (counts["posterior"] > 0.05)]
    given = sorted(likely.nlargest(plots.MOST_GIVEN, "posterior")["k"])
    where = "The probability of a change in each bin. Given k, each change has its own colour."
    sampled = f"{plots.STEP_FUNCTIONS} step functions drawn from the posterior."
    positions: list[Block] = [
        Plot(
            "positions",
            where,
            partial(plots.draw_positions, result, given),
            (8, 2 + 1.3 * len(given)),
        ),
        Plot("steps", sampled, partial(plots.draw_steps, result)),
    ]
    checks: list[Block] = [*words.trust(result)]
    if "run" in summary:
        checks.append(Plot("traces", CHAINS, partial(plots.draw_chains, result), (8, 3.6)))
    meaning = "The rates are those at the window's ends."
    if "alpha" in summary["parameters"]:
        meaning += " alpha and beta are the shape and the rate of their prior."
    sections = [
        Section("Changes", answer, brief=True),
        Section("How many", number, brief=True),
        Section(TRUST, checks, brief=True),
        Section("Where", positions),
        Section(MODEL, words.model(result), brief=True),
        Section("Parameters", [parameter_table(result.tables["parameters"], meaning)]),
    ]
    title = "Changes in the rate of events" + f" along {summary['column']}" * bool(
        summary["column"]
    )
    return Report(title, words.subtitle(result), sections)


def _change_table(result: Result) -> list[Table]:
    rows = []
    for change in result.summary["changes"]:
        spell = partial(words.spell_position, result, change)
        rows.append(
            {
                "Position": spell(change["position"]["q50"]),
                "95% interval": f"{spell(change['lo'])} to {spell(change['hi'])}",
                "Probability": change["probability"],
                "Rate before": change["rate_before"],
                "Rate after": change["rate_after"],
            }
        )
    caption = f"Medians, given that the change is there. Rates are {words.rate_unit(result)}."
    if not words.shows_a_change(result):
        caption += " These are only candidates, which owe much of their probability to the prior."
    formats = {"Probability": ".2f"}
    return [Table(pd.DataFrame(rows), caption, formats)] if rows else []


def _count_table(counts: pd.DataFrame) -> Table:
    shown = counts[(counts["posterior"] >= _LISTED) | (counts["k"] == 0)]
    frame = filled_columns(shown, _COUNTS)
    caption = "2 ln BF is against no change." * ("2 ln BF" in frame)
    return Table(frame, caption, _FORMATS | {"Log marginal likelihood": ",.2f"})
