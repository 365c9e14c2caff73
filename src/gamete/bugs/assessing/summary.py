"""From a finished run to the summary and tables of its result."""

from pathlib import Path
from typing import Any

import pandas as pd

from gamete.bugs.assessing.deviance import MOST_SCORED, assess_deviance
from gamete.bugs.assessing.fit import Fit
from gamete.bugs.assessing.marginal import estimate_marginal, no_marginal
from gamete.bugs.assessing.observations import find_constraints, find_tricks, is_censored
from gamete.bugs.assessing.predictions import check_largest_variable
from gamete.bugs.assessing.samplers import describe_samplers, find_trouble
from gamete.bugs.judging import Judged
from gamete.bugs.monitors import Monitors
from gamete.bugs.nodes import roots_of
from gamete.bugs.sampling import Sampled
from gamete.core.errors import InputError
from gamete.core.result import plain
from gamete.report.words import counted, listing

Tables = dict[str, pd.DataFrame]


def describe_run(
    fit: Fit, monitors: Monitors, sampled: Sampled, judged: Judged, evidence: bool | None
) -> tuple[dict[str, Any], Tables]:
    samplers = describe_samplers(fit, sampled.figures)
    faults, warnings = find_trouble(fit, samplers)
    if sampled.moved:
        warnings.append(
            f"Warm-up moved {counted(sampled.moved, 'chain')} that fitted the data far worse than "
            "the others. If that was another mode, the draws miss it. Chains with --inits stay put."
        )
    if judged.not_finite:
        warnings.append(
            f"{listing(judged.not_finite)}: not a finite number at some draws, and so neither "
            "summarised nor judged. Look for a division by 0, an overflow or a very vague prior."
        )
    if fit.model.graph.known[monitors.slots].all():
        warnings.append(
            "Only constants are monitored, so the verdict says nothing about the chains."
        )
    unknown = dict.fromkeys(nodes.variable for nodes in fit.model.nodes if nodes.roots.size)
    summary: dict[str, Any] = {
        "name": Path(fit.model.name).stem if fit.model.sources else None,
        "parameters": judged.parameters,
        **judged.verdict.summary,
        "run": sampled.run,
        "faults": faults,
        "warnings": warnings,
        "unknowns": len(roots_of(fit.model.nodes)),
        "not_monitored": [name for name in unknown if name not in monitors.variables],
        "samplers": samplers,
        **dict.fromkeys(["dic", "data", "criteria", "unreliable", "predictive", "evidence"]),
        "deviance_notes": _deviance_notes(fit),
    }
    summary["convergence"] = summary["convergence"] | {"rule_met": summary["converged"]}
    summary["converged"] &= not faults
    tables = {"parameters": _tabulate(plain(judged.parameters))}
    if fit.observations and fit.states.size:
        _assess(fit, evidence, summary, tables)
    return summary, tables


def _tabulate(parameters: dict[str, dict[str, Any]]) -> pd.DataFrame:
    rows = [{"name": name} | own for name, own in parameters.items()]
    return pd.DataFrame(rows).astype(dict.fromkeys(list(rows[0])[1:], float))


def _assess(fit: Fit, evidence: bool | None, summary: dict[str, Any], tables: Tables) -> None:
    """Adds to `summary` and `tables`. Neither a fault nor Ctrl-C here may cost the draws."""
    is_scored = bool(evidence) and sum(len(x.slots) for x in fit.observations) <= MOST_SCORED
    parts = {
        "DIC": lambda: assess_deviance(fit, leave_out=is_scored),
        "predictive check": lambda: check_largest_variable(fit),
    }
    if evidence and not is_scored:
        summary["warnings"].append(f"LOO and WAIC take at most {MOST_SCORED:,} observations.")
    summary["evidence"] = no_marginal("The run was interrupted.")
    try:
        for name, part in parts.items():
            try:
                if found := part():
                    summary |= found.summary
                    tables |= found.tables
            except InputError as error:
                summary["warnings"].append(f"There is no {name}. {error}")
        if evidence is False:
            summary["evidence"] = no_marginal("It was not asked for.")
        elif summary["faults"]:
            summary["evidence"] = no_marginal("The draws may not be from the posterior.")
        elif summary["run"]["stop"] != "interrupted":
            summary["evidence"] = estimate_marginal(fit, is_asked=bool(evidence))
    except KeyboardInterrupt:
        summary["warnings"].append("The work on DIC and the other criteria was interrupted.")


def _deviance_notes(fit: Fit) -> list[str]:
    notes = []
    if tricks := find_tricks(fit.model.graph, fit.observations):
        notes.append(
            f"If {listing(tricks)} only carries terms, as in the zeros and ones tricks, they all "
            "count as likelihood, with any constant added to them and any prior written that way."
        )
    censored = [nodes for nodes in fit.observations if is_censored(nodes)]
    if count := sum(len(x.slots) for x in censored if x.distribution.log_cdf is not None):
        notes.append(
            f"For the {counted(count, 'censored value')}, the likelihood is the probability of the "
            "interval. JAGS leaves that out, so its deviance differs."
        )
    if constraints := find_constraints(fit.model.graph, fit.plan.data):
        notes.append(f"The constraint {listing(constraints)} adds nothing to the deviance.")
    imputed = (
        x.variable
        for x in fit.observations
        if (x.distribution.log_cdf is None if is_censored(x) else not x.observed.all())
    )
    if names := list(dict.fromkeys(imputed)):
        notes.append(f"The unobserved parts of {listing(names)} count at their drawn values.")
    return notes
