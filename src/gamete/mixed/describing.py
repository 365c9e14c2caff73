"""The summary and the draws of a fit."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from gamete.core.result import Draws
from gamete.mixed.convergence import judge_samples
from gamete.mixed.estimates import Fit
from gamete.mixed.integrated.modes import LEAST_BELIEF
from gamete.mixed.parameters import Names, define_heritability, derive
from gamete.mixed.priors import describe_prior
from gamete.mixed.study import Study


def describe_fit(study: Study, fit: Fit, names: Names) -> tuple[dict[str, Any], Draws | None]:
    model, definition = study.model, define_heritability(study.model, names)
    summary: dict[str, Any] = {"converged": True, "convergence": None}
    if fit.samples is None:
        parameters, draws = _exact_parameters(study, fit, names), None
    else:
        judged = judge_samples(model, names, fit.samples, fit.marker_chains)
        parameters, summary = dict(judged.parameters), dict(judged.verdict.summary)
        variables: dict[str, Any] = {x: (("chain", "draw"), y) for x, y in judged.draws.items()}
        draws = Draws(variables)
        if names.coefficients:
            variables["b"] = (("chain", "draw", "coefficient"), fit.samples.fixed)
            draws.coords["coefficient"] = list(names.coefficients.values())
    counts = np.count_nonzero(~np.isnan(model.response), axis=0)
    return summary | {
        "run": fit.run,
        "method": fit.method,
        "errors_are_exact": fit.estimates.errors_are_exact,
        "parameters": parameters,
        "components": _components(study),
        "heritability": definition and {"definition": definition},
        "reml": fit.reml,
        "priors": describe_prior(model),
        "traits": {
            name: {"kind": kind, "records": count, "categories": study.categories.get(name)}
            for name, kind, count in zip(
                study.traits, model.trait_kinds, counts.tolist(), strict=True
            )
        },
        "records": len(model.response),
        "individuals": 0 if study.individuals is None else len(study.individuals),
        "relationship": study.relationship,
        "cohort": study.cohort,
        "notes": study.notes + _doubt_priors(study, fit),
    }, draws


def _components(study: Study) -> list[dict[str, Any]]:
    model = study.model
    kinds: list[tuple[str, int]] = [(term.kind, len(term.levels)) for term in model.terms]
    kinds += [("residual", count) for count in np.bincount(model.group).tolist()]
    return [
        {"name": x.name, "kind": kind, "levels": levels, "known": not np.isnan(x.known).any()}
        for x, (kind, levels) in zip(model.components, kinds, strict=True)
    ]


def _exact_parameters(study: Study, fit: Fit, names: Names) -> dict[str, Any]:
    known = derive(study.model, names, [component.known for component in study.model.components])
    parameters = {name: _normal(float(value), 0.0) for name, value in known.items()}
    means, sds = fit.estimates.mean.fixed, np.sqrt(fit.estimates.fixed_variances)
    return parameters | {
        f"b[{label}]": _normal(float(means[index]), float(sds[index]))
        for index, label in names.coefficients.items()
    }


def _normal(mean: float, sd: float) -> dict[str, float | None]:
    reach = float(ndtri(0.975)) * sd
    figures = {"mean": mean, "sd": sd, "q2.5": mean - reach, "q50": mean, "q97.5": mean + reach}
    return {**figures, "mcse": 0.0, "ess": None, "ess_tail": None, "rhat": None}


def _doubt_priors(study: Study, fit: Fit) -> list[str]:
    if fit.method != "gibbs":
        return []
    return [
        f"The prior of {component.name} peaks far below its estimate, where there may be a second "
        "mode that Gibbs chains do not reach. Scale V to the trait, or leave out --prior."
        for component, found in zip(study.model.components, fit.estimates.components, strict=True)
        if component.prior is not None
        and component.prior.belief - (len(found) - 1) >= LEAST_BELIEF
        and (20 * component.prior.centre.diagonal() < found.diagonal()).any()
    ]
