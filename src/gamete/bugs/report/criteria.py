"""What the report says of DIC, the marginal likelihood, LOO and the predictive check."""

from dataclasses import replace
from typing import Any

import pandas as pd

from gamete.core.result import Result
from gamete.report.assessment import assessment_sections
from gamete.report.document import Block, Section, Table, Text

_PRIORS_MATTER = (
    "It depends on the priors even when the posterior does not. With vague ones, such as "
    "dnorm(0, 1.0E-6) on a parameter that only one model has, a Bayes factor means little."
)


def criteria_sections(result: Result) -> list[Section]:
    if not result.summary["dic"]:
        return []
    return [_dic(result.summary), *_left_out(result), *_evidence(result)]


def _shared(result: Result, keys: list[str], **tables: pd.DataFrame) -> list[Section]:
    """The sections that every analysis has, for these keys of the summary alone."""
    summary = {key: result.summary[key] for key in keys}
    return assessment_sections(Result(summary, tables, result.provenance))


def _dic(summary: dict[str, Any]) -> Section:
    dic, doubts = summary["dic"], summary["unreliable"]
    notes = [Text(note, "note") for note in summary["deviance_notes"]]
    if dic["dic"] is None:
        mean, error = dic["mean_deviance"], _with_error(dic["mean_deviance_mcse"])
        words = [f"The mean deviance is {mean:z,.1f}{error}."]
        if dic["why_not_plug_in"]:
            words.append(f"There is no plug-in pD, since {dic['why_not_plug_in']}.")
        words.append(doubts.get(f"dic_{dic['method'].replace('-', '_')}", ""))
        return Section("Deviance", [Text(" ".join(words)), *notes], brief=True)
    how = "the mean deviance less the deviance at the posterior mean of the stochastic parents"
    if dic["why_not_plug_in"]:
        how = f"half the variance of the deviance, since {dic['why_not_plug_in']}"
    answer = (
        f"DIC {dic['dic']:z,.1f} = mean deviance {dic['mean_deviance']:z,.1f} + pD "
        f"{dic['pd']:z,.1f}{_with_error(dic.get('mcse'))}. Lower is better. pD is {how}."
    )
    return Section("Deviance", [Text(answer), *notes], brief=True)


def _with_error(error: float | None) -> str:
    return f", with a Monte Carlo error of {error:,.1f}" if error else ""


def _left_out(result: Result) -> list[Section]:
    if (observations := result.tables.get("observations")) is None:
        return []
    criteria, each = _shared(result, ["criteria", "unreliable"], observations=observations)
    *plots, hardest = each.blocks
    assert isinstance(hardest, Table)
    named = hardest.frame.copy()
    named.insert(1, "Node", observations["name"])
    return [criteria, replace(each, blocks=[*plots, replace(hardest, frame=named)])]


def _evidence(result: Result) -> list[Section]:
    """It reaches the terminal only if it was asked for."""
    evidence, is_asked = (
        result.summary["evidence"],
        bool(result.provenance.settings.get("evidence")),
    )
    blocks: list[Block]
    if evidence["log_marginal_likelihood"] is None:
        words = " ".join(["There is no marginal likelihood.", *evidence["skipped"].values()])
        blocks = [Text(words, "warning" if is_asked else "note")]
    else:
        blocks = [*_shared(result, ["evidence"])[0].blocks, Text(_PRIORS_MATTER, "note")]
    return [Section("Marginal likelihood", blocks, brief=is_asked)]


def predictive_sections(result: Result) -> list[Section]:
    """Its verdict reaches the terminal only if the data stand out."""
    if not (predictive := result.summary["predictive"]):
        return []
    verdict, details = _shared(
        result,
        ["predictive"],
        observations=result.tables["predictions"],
        replicated_statistics=result.tables["replicated_statistics"],
    )
    blocks = list(verdict.blocks)
    if (checked := predictive["checked"]) < predictive["values"]:
        words = f"This is of {checked:,} evenly spaced values of the {predictive['values']:,}."
        blocks.append(Text(words, "note"))
    stands_out = any(check["extreme"] for check in predictive["checks"].values())
    return [Section(f"Predictive check of {predictive['variable']}", blocks, stands_out), details]
