"""The posterior of a selection from the subset sampler."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gamete.inference.chains import RunSettings, Samples, run_chains
from gamete.inference.diagnostics import Summary, Verdict, judge, probability_error, summarise
from gamete.inference.subsets.chain import SubsetChain, run_pilot
from gamete.inference.subsets.models import best_sampled
from gamete.inference.subsets.problem import spans
from gamete.selection.basis import way_back
from gamete.selection.posterior import Posterior, label_draws
from gamete.selection.regression import Regression
from gamete.selection.scoring import Scored

_FEW_COLUMNS = 200  # so many are all summarised
_NOTABLE = 0.05  # of more columns, only those so probable are
_RARE = 0.01  # a probability below this has an error below it too


class _Described(NamedTuple):
    inclusion: np.ndarray
    errors: np.ndarray
    terms: np.ndarray  # those that are summarised, and their columns with the fixed ones
    columns: np.ndarray
    included: np.ndarray  # [chain, draw, of those terms]
    beta: np.ndarray  # [chain, draw, of those columns]
    coefficients: sparse.csr_array  # [draw, column], of all
    scalars: dict[str, np.ndarray]
    parameters: dict[str, Summary]
    verdict: Verdict


def sample_models(
    regression: Regression, scored: Scored, run: RunSettings, models: int
) -> Posterior:
    pilot = run_pilot(scored.problem, from_both_ends=True)
    checked: list[_Described] = []  # the latest only

    def shortfall(samples: Samples) -> float:
        checked[:] = [_describe(regression, scored, samples)]
        return checked[0].verdict.shortfall

    ran = run_chains(partial(SubsetChain, pilot), shortfall, run)
    found = checked[0] if ran.stop == "converged" else _describe(regression, scored, ran.samples)
    draws = label_draws(
        found.scalars,
        found.beta,
        found.included,
        {
            "coefficient": [regression.names[column] for column in found.columns],
            "term": [regression.terms[term] for term in found.terms],
        },
    )
    if len(found.columns) < len(regression.names):
        for name, values in _rest(found).items():
            shaped = values.reshape(*found.beta.shape[:2], -1)
            draws.variables[name] = (("chain", "draw", "slot"), shaped)
    count, mean = found.coefficients.shape[0], found.coefficients.mean(axis=0)
    # Where a coefficient is 0 it is not stored, and is its mean away from its mean.
    stored = found.coefficients.indices
    squares = np.bincount(stored, (found.coefficients.data - mean[stored]) ** 2, len(mean))
    squares += (count - np.bincount(stored, minlength=len(mean))) * mean**2
    try:
        best = best_sampled(pilot, ran.samples, models, climb=ran.stop in ("converged", "draws"))
    except KeyboardInterrupt:
        best = best_sampled(pilot, ran.samples, models, climb=False)
    return Posterior(
        inclusion=found.inclusion,
        errors=found.errors,
        sizes=np.bincount(ran.samples["n_terms"].ravel()) / count,
        best=best,
        mean=mean,
        sd=np.sqrt(squares / max(count - 1, 1)),
        parameters=found.parameters,
        draws=draws,
        summary=found.verdict.summary | {"method": "sampling", "run": ran.describe()},
        tables={},
    )


def _describe(regression: Regression, scored: Scored, samples: Samples) -> _Described:
    shape, starts = samples["n_terms"].shape, scored.problem.units.starts
    terms = samples["terms"].reshape(-1, scored.problem.cap)
    entries, ends = terms[terms >= 0], np.append(0, samples["n_terms"].cumsum())
    holds = sparse.csr_array(
        (np.ones(len(entries), bool), entries, ends), (len(terms), len(regression.terms))
    ).tocsc()
    inclusion = np.diff(holds.indptr) / len(terms)

    ends = np.append(0, regression.widths[entries].cumsum())[ends]
    effects = samples["effects"].reshape(len(terms), -1)
    effects = effects[np.arange(effects.shape[1]) < np.diff(ends)[:, None]]
    working = sparse.csr_array((effects, spans(starts, entries), ends), (len(terms), starts[-1]))
    fixed = sparse.csr_array(samples["coefficients"].reshape(len(terms), -1))
    values, *places = way_back(scored.blocks, regression.fixed, len(regression.names))
    back = sparse.csr_array((values, tuple(places)))
    coefficients = sparse.hstack([fixed, working], format="csr") @ back

    shown = _terms_to_summarise(inclusion, regression.widths)
    columns = np.append(np.arange(regression.fixed), regression.fixed + spans(starts, shown))
    beta = coefficients[:, columns].toarray(order="F").reshape(*shape, -1)
    scalars = {"sigma2": samples["variance"], "n_terms": samples["n_terms"]}
    parameters = {
        f"beta[{regression.names[column]}]": summarise(beta[..., place])
        for place, column in enumerate(columns)
    } | {name: summarise(drawn) for name, drawn in scalars.items()}
    errors, judged = np.full(len(inclusion), np.nan), {}
    for term in np.union1d(shown, np.flatnonzero(inclusion >= _RARE)):
        indicator = np.zeros(len(terms))
        indicator[holds.indices[holds.indptr[term] : holds.indptr[term + 1]]] = 1
        errors[term] = error = probability_error(indicator.reshape(shape))
        judged[f"the probability of {regression.terms[term]}"] = error
    return _Described(
        inclusion=inclusion,
        errors=errors,
        terms=shown,
        columns=columns,
        included=holds[:, shown].toarray().reshape(*shape, len(shown)),
        beta=beta,
        coefficients=coefficients,
        scalars=scalars | {"log_weight": samples["log_weight"]},
        parameters=parameters,
        verdict=judge(parameters, judged),
    )


def _terms_to_summarise(inclusion: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Of thousands, the probable ones, and as many of the next as there is room for."""
    if widths.sum() <= _FEW_COLUMNS:
        return np.arange(len(widths))
    order = np.argsort(-inclusion, kind="stable")
    has_room = (np.cumsum(widths[order]) <= _FEW_COLUMNS) & (inclusion[order] >= _NOTABLE)
    has_room[0] = True
    return np.sort(order[has_room | (inclusion[order] >= 0.5)])


def _rest(found: _Described) -> dict[str, np.ndarray]:
    """Each draw's other coefficients [draw, slot], which predictions need. Padding is 0 in both."""
    others = np.setdiff1d(np.arange(found.coefficients.shape[1]), found.columns)
    rest = found.coefficients[:, others]
    counts = np.diff(rest.indptr)
    filled = np.arange(max(counts.max(), 1)) < counts[:, None]
    columns, values = np.zeros(filled.shape, np.int32), np.zeros(filled.shape)
    columns[filled], values[filled] = others[rest.indices], rest.data
    return {"rest_row": columns, "rest_beta": values}
