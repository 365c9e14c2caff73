"""What a report says of one model's evidence, criteria and predictive checks."""

import math
from collections.abc import Container, Mapping
from typing import Any

import pandas as pd

from gamete.core.result import Result
from gamete.report.assessment_plots import observation_plots, predictive_plots
from gamete.report.columns import select_columns
from gamete.report.document import Block, Section, Table, Text

# By key in "criteria": the name shown, and the key of its effective number of parameters.
CRITERIA = {
    "elpd_loo": ("LOO elpd", "p_loo"),
    "elpd_waic": ("WAIC elpd", "p_waic"),
    "lpml": ("LPML", None),
    "dic_plug_in": ("DIC (plug-in)", "pd_plug_in"),
    "dic_variance": ("DIC (variance)", "pd_variance"),
    "bic": ("BIC", "parameter_count"),
}
_MEANINGS = {
    "elpd_loo": "LOO, WAIC and LPML (the sum of log CPO) score left-out data: higher is better.",
    "bic": "Lower BIC is better.",
    "dic_variance": "DIC is the mean deviance plus pD: lower is better.",
    "dic_plug_in": "Plug-in pD is the mean deviance less the deviance at the posterior mean.",
    "pd_variance": "Variance pD is half the variance of the deviance.",
}
_CHECK_COLUMNS = {
    "observed": "Observed",
    "mean": "Replicated",
    "q2.5": "2.5%",
    "q97.5": "97.5%",
    "p_value": "p",
}
_LOWEST_SHOWN = 10


def assessment_sections(result: Result) -> list[Section]:
    """The sections for whichever of "evidence", "criteria" and "predictive" the summary has."""
    summary, tables = result.summary, result.tables
    observations = tables.get("observations", pd.DataFrame())
    sections = []
    if evidence := summary.get("evidence"):
        sections.append(Section("Evidence", _evidence_blocks(evidence), brief=True))
    if CRITERIA.keys() & (summary.get("criteria") or {}).keys():
        blocks = _criteria_blocks(summary["criteria"], summary.get("unreliable") or {})
        sections.append(Section("Criteria", blocks, brief=True))
    if predictive := summary.get("predictive"):
        sections.append(Section("Predictive checks", _verdict_blocks(predictive), brief=True))
        plots = predictive_plots(predictive, tables.get("replicated_statistics"), observations)
        sections.append(Section("Replicated data", [*_check_tables(predictive), *plots]))
    if "elpd_loo" in observations:
        plots = observation_plots(observations, summary.get("criteria") or {})
        sections.append(Section("Each observation", [*plots, _hardest_table(observations)]))
    return sections


def explain_criteria(criteria: Container[str]) -> str:
    """What each of these criteria is, and which way is better."""
    return " ".join(meaning for key, meaning in _MEANINGS.items() if key in criteria)


def with_error(value: float, error: float | None) -> str:
    """A number on a log scale, to the digits that its standard error supports."""
    if not error:
        return f"{value:z,.3f}"
    decimals = min(max(1 - math.floor(math.log10(error)), 1), 4)
    return f"{value:z,.{decimals}f} \N{PLUS-MINUS SIGN} {max(error, 1e-4):,.{decimals}f}"


def _evidence_blocks(evidence: Mapping[str, Any]) -> list[Block]:
    value, error = evidence.get("log_marginal_likelihood"), evidence.get("se")
    blocks: list[Block] = []
    if value is None:
        blocks.append(Text("The marginal likelihood could not be estimated.", "warning"))
    else:
        method = evidence.get("method")
        how = f"{method}; an approximation of unknown error" if error is None else method
        blocks.append(Text(f"Log marginal likelihood: {with_error(value, error)} ({how})."))
    if len(estimates := evidence.get("estimates") or {}) > 1:
        rows = [(method, each["value"], each["se"]) for method, each in estimates.items()]
        frame = pd.DataFrame(rows, columns=["Estimator", "Estimate", "Standard error"])
        blocks.append(Table(frame, formats={"Estimate": "z,.4f", "Standard error": ".4f"}))
    blocks += [Text(sentence, "warning") for sentence in evidence.get("disagreements") or ()]
    for method, why in (evidence.get("skipped") or {}).items():
        blocks.append(Text(f"Skipped {method}: {why}", "note"))
    if value is not None and (flat := evidence.get("flat")):
        caveat = (
            f"The prior is flat on {', '.join(flat)}, so this holds only up to a constant. It can "
            "be compared only with models that have the same flat prior."
        )
        blocks.append(Text(caveat, "note"))
    return blocks


def _criteria_blocks(criteria: Mapping[str, Any], unreliable: Mapping[str, str]) -> list[Block]:
    rows = [
        (name, criteria[key], criteria.get(f"{key}_se"), criteria.get(size or ""))
        for key, (name, size) in CRITERIA.items()
        if key in criteria
    ]
    columns = ["Criterion", "Value", "Standard error", "Parameters (pD, p)"]
    frame = pd.DataFrame(rows, columns=columns).dropna(axis="columns", how="all")
    table = Table(frame, explain_criteria(criteria), dict.fromkeys(columns, "z,.1f"))
    return [table, *(Text(sentence, "warning") for sentence in unreliable.values())]


def _verdict_blocks(predictive: Mapping[str, Any]) -> list[Block]:
    checks, loss = predictive["checks"], predictive["loss"]
    extreme = [
        f"{name} (p = {check['p_value']:.3f})" for name, check in checks.items() if check["extreme"]
    ]
    among = f"{predictive['replicates']:,} replicated data sets"
    if extreme:
        verdict = Text(f"The data stand out from {among} in: {', '.join(extreme)}.", "warning")
    else:
        verdict = Text(f"The data resemble {among} in each statistic checked ({len(checks)}).")
    total, fit, penalty = (_rounded(loss[part]) for part in ("total", "fit", "penalty"))
    figures = (
        f"The 95% predictive intervals hold {predictive['coverage']:.0%} of the data. Predictive "
        f"loss: {total}, of which {fit} is squared error and {penalty} predictive variance."
    )
    return [verdict, Text(figures)]


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"


def _check_tables(predictive: Mapping[str, Any]) -> list[Block]:
    rows = [
        {"Statistic": name} | {shown: check[key] for key, shown in _CHECK_COLUMNS.items()}
        for name, check in predictive["checks"].items()
    ]
    caption = (
        "p is the share of replicates above the observed value, with ties counted as half. "
        "Near 0 or 1, the model does not reproduce that feature of the data."
    )
    return [Table(pd.DataFrame(rows), caption, {"p": ".3f"})] if rows else []


def _hardest_table(observations: pd.DataFrame) -> Table:
    names = {
        "observation": "Observation",
        "observed": "Observed",
        "predictive_mean": "Predicted",
        "log_cpo": "Log CPO",
        "elpd_loo": "LOO elpd",
        "pareto_k": "Pareto k",
    }
    lowest = select_columns(observations.nsmallest(_LOWEST_SHOWN, "elpd_loo"), names)
    caption = "The observations that the rest predict worst."
    return Table(lowest, caption, dict.fromkeys(["Log CPO", "LOO elpd", "Pareto k"], "z,.2f"))
