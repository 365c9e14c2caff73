"""What every sampler's report says of its run and its parameters."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from gamete.report.columns import POSTERIOR, select_columns
from gamete.report.document import Table, Text
from gamete.report.words import counted

_WAY_OUT = {
    "draws": "Leave out --draws to run until converged.",
    "time": "Time ran out; give a larger --max-time.",
    "interrupted": "The run was interrupted.",
}
_COLUMNS = {"name": "Parameter", **POSTERIOR, "ess": "ESS", "rhat": "R-hat"}
_SAMPLER_COLUMNS = {
    "step": "Step",
    "parameters": "Parameters",
    "acceptance": "Accepted",
    "name": "Model",
    "beta": "Power of the likelihood",
    "swap_acceptance": "Swaps with the next accepted",
    "log_weight": "Log weight",
    "share": "Share of draws",
}


def describe_convergence(summary: Mapping[str, Any], subject: str = "The sampler") -> Text:
    """`summary` has the keys of `Run.describe` under "run", beside those of `judge`."""
    run, worst = summary["run"], summary["convergence"]
    length = f"{counted(run['chains'], 'chain')} of {run['draws']:,} draws"
    forms = {
        "max_rhat": "R-hat at most {:.3f}",
        "min_ess": "ESS at least {:,.0f}",
        "max_probability_mcse": "Monte Carlo error of probabilities at most {:.3f}",
    }
    known = [form.format(worst[key]) for key, form in forms.items() if _is_finite(worst[key])]
    figures = ", ".join(known) or "too few draws to judge"
    if summary["converged"]:
        return Text(f"Converged in {length}: {figures}." if known else f"Converged in {length}.")
    return Text(
        f"{subject} has not converged in {length}: {figures}. The slowest is "
        f"{worst['slowest']}. {_WAY_OUT[run['stop']]}",
        "warning",
    )


def parameter_table(parameters: pd.DataFrame, caption: str = "") -> Table:
    """From a frame with the column "name" and those of a summary."""
    frame = select_columns(parameters, _COLUMNS)
    if frame["R-hat"].isna().all():  # independent draws, or too few to judge
        frame = frame.drop(columns="R-hat")
    return Table(frame, caption, {"ESS": ",.0f", "R-hat": ".3f"})


def sampler_tables(sampler: Mapping[str, Any]) -> list[Table]:
    """For the key "sampler" of a general sampler's result: its steps, and any levels."""
    captions = {
        "steps": "The steps of a sweep, with the share of proposals accepted",
        "levels": "The models or temperatures that the chains move among",
    }
    formats = {_SAMPLER_COLUMNS["beta"]: ".3g"}
    return [
        Table(pd.DataFrame(sampler[key]).rename(columns=_SAMPLER_COLUMNS), caption, formats)
        for key, caption in captions.items()
        if key in sampler
    ]


def _is_finite(figure: float | None) -> bool:
    """An infinite figure is null once saved, and a loaded result must report the same."""
    return figure is not None and figure < float("inf")
