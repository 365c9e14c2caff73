"""Chooses how to fit a model, by the predicted cost of factorising its equations."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csc_array, diags_array

from gamete.core.errors import InputError
from gamete.inference.chains import RunSettings, count_jobs
from gamete.inference.sparse.iterative import solve_iteratively
from gamete.inference.sparse.plan import Plan, analyse
from gamete.mixed.baseline import Baseline, fit_baseline
from gamete.mixed.conditioning import Conditioning
from gamete.mixed.equations import Equations, classify, is_balanced
from gamete.mixed.estimates import Effects, Fit
from gamete.mixed.gibbs.sampling import pass_work, sample_gibbs, simulate_errors
from gamete.mixed.integrated.coordinates import Coordinates
from gamete.mixed.integrated.effects import Mixture
from gamete.mixed.integrated.interpolation import MOST_RATIOS, count_ratios
from gamete.mixed.integrated.likelihood import Likelihood
from gamete.mixed.integrated.modes import find_modes
from gamete.mixed.integrated.posterior import Laplace, Posterior, approximate
from gamete.mixed.integrated.reml import estimate_reml
from gamete.mixed.integrated.sampling import sample_integrated
from gamete.mixed.matrices import pad
from gamete.mixed.model import Model
from gamete.mixed.parameters import Names
from gamete.mixed.priors import build_prior
from gamete.mixed.spectral import decompose_terms
from gamete.mixed.unknowns import Unknowns

METHODS = ("auto", "integrated", "gibbs")

_MOST_DENSE_ENTRIES = 6e7
_TOLERANCE = 1e-12  # parent groups, with their nearly flat prior, need it
# Nanoseconds for the one factorisation of exact prediction errors, and for REML beside Gibbs.
_EXACT_WORK, _REML_WORK = 5e9, 2e10
_GIBBS_PASSES = 4e4  # to converge on one trait and one term


def fit_model(model: Model, settings: RunSettings, names: Names, method: str = "auto") -> Fit:
    conditioning, followed = Conditioning(model), np.array(list(names.coefficients), int)
    model, spectra = conditioning.model, decompose_terms(model)
    labels = {
        j: names.coefficients.get(j, str(j)) for j in np.union1d(followed, conditioning.changed)
    }
    unknowns, baseline = Unknowns(model, spectra), fit_baseline(model)
    fit = _fit(unknowns, baseline, names._replace(coefficients=labels), settings, method)
    return conditioning.restore(fit, followed)._replace(spectra=spectra)


def _fit(
    unknowns: Unknowns, baseline: Baseline, names: Names, settings: RunSettings, method: str
) -> Fit:
    model = unknowns.model
    if model.categories.any() or any(term.markers for term in model.terms):
        if method == "integrated":
            raise InputError("--method integrated takes only normal traits, and no marker model.")
        return sample_gibbs(unknowns, baseline, names, settings)
    if model.estimates_variances:
        return _fit_unknown(unknowns, baseline, names, settings, method)
    equations = _build_equations(unknowns, baseline)
    most_work = {"auto": _EXACT_WORK, "integrated": math.inf, "gibbs": 0}[method]
    if (plan := _plan(equations, most_work, method)) is None:
        solution = _solve(equations, None, baseline)
        del equations
        return Fit("iteration", simulate_errors(unknowns, baseline, solution, settings), None, None)
    likelihood = Likelihood(equations, plan, 1)
    mixture = Mixture(likelihood, _known(model), baseline.coefficients, settings.seed)
    return Fit("equations", mixture.summarise(np.empty(0, int))[0], None, None)


def solve_known(model: Model) -> Effects:
    """BLUP alone, for normal traits whose components are all known."""
    conditioning = Conditioning(model)
    model = conditioning.model
    unknowns, baseline = Unknowns(model, decompose_terms(model)), fit_baseline(model)
    equations = _build_equations(unknowns, baseline)
    plan = analyse(equations.pattern, 1e7 + 300 * equations.pattern.nnz)
    return conditioning.restore_effects(unknowns.effects(_solve(equations, plan, baseline)))


def _fit_unknown(
    unknowns: Unknowns, baseline: Baseline, names: Names, settings: RunSettings, method: str
) -> Fit:
    model = unknowns.model
    prior = build_prior(model, baseline.variances)
    coordinates = Coordinates(model, prior)
    ratios, size = count_ratios(coordinates), coordinates.size
    gibbs_work = _GIBBS_PASSES * math.sqrt(size / 2) * (pass_work(unknowns) + 2e4)
    # Factorisations that each method takes, roughly.
    for_reml = 150 + 25 * size
    for_posterior = 4000 * 1.08**size
    if ratios is not None and ratios <= MOST_RATIOS:
        for_posterior = 200 + 2 * 13**ratios
    most_work = {"auto": gibbs_work / for_posterior, "integrated": math.inf, "gibbs": 0}[method]
    plan = None
    if method == "integrated" or _dense_entries(unknowns) <= _MOST_DENSE_ENTRIES / 10:
        equations = _build_equations(unknowns, baseline)
        plan = _plan(equations, max(most_work, _REML_WORK / for_reml), method)
    fit, reml = None, dict[str, Any]()
    if plan is not None:
        likelihood = Likelihood(equations, plan, count_jobs(settings.jobs))
        posterior = Posterior(coordinates, prior, likelihood)
        modes = find_modes(posterior, likelihood)
        reml = estimate_reml(likelihood, *_reml_start(posterior, likelihood, modes[0]), names)
        # Gibbs chains would all stay in the mode that they start in, and agree.
        is_needed = method != "gibbs" and len(modes) > 1
        if plan.work <= most_work or is_needed:
            # The two samplers break even where 2,000 effective draws cost as much as Gibbs.
            least = 2000 * (plan.work + 5e4) / gibbs_work if method == "auto" else 0
            least, offset = 0 if is_needed else least, baseline.coefficients
            fit = sample_integrated(posterior, likelihood, modes, offset, names, settings, least)
    fit = fit or sample_gibbs(unknowns, baseline, names, settings)
    return fit._replace(reml=reml or None)


def _reml_start(
    posterior: Posterior, likelihood: Likelihood, laplace: Laplace
) -> tuple[Coordinates, Laplace]:
    """The default prior's mode. An inverse Wishart's may be far off, on level ground."""
    if not posterior.prior.beliefs.any():
        return posterior.coordinates, laplace
    model = likelihood.equations.unknowns.model
    prior = build_prior(model, posterior.prior.floors, by_default=True)
    coordinates = Coordinates(model, prior)
    return coordinates, approximate(Posterior(coordinates, prior, likelihood), likelihood)


def _dense_entries(unknowns: Unknowns) -> float:
    """Of the equations among factors, which missing traits or residual groups make dense."""
    model, classes, total = unknowns.model, classify(unknowns.model), 0.0
    for term, spectrum in zip(model.terms, unknowns.spectra, strict=True):
        for number, observed in enumerate(classes.observed if spectrum is not None else ()):
            assert spectrum is not None
            own = diags_array(np.sqrt(model.weights) * (classes.of == number)) @ term.designs[0]
            if len(term.designs) > 1 or not is_balanced(own, spectrum):
                total += (len(spectrum.values) * len(term.designs) * observed.sum()) ** 2 / 2
    return total


def _build_equations(unknowns: Unknowns, baseline: Baseline) -> Equations:
    if (entries := _dense_entries(unknowns)) > _MOST_DENSE_ENTRIES:
        raise InputError(
            f"With a dense relationship, the missing traits or residual groups give equations of "
            f"{entries:,.0f} entries, past the limit of {_MOST_DENSE_ENTRIES:,.0f}. Fit the traits "
            "one at a time, or use fewer animals."
        )
    return Equations(unknowns, baseline.residuals)


def _plan(equations: Equations, most_work: float, method: str) -> Plan | None:
    plan = analyse(equations.pattern, most_work) if most_work else None
    if plan is None and method == "integrated":
        raise InputError(
            f"The {equations.unknowns.size:,} equations fill in too much to factorise. Leave out "
            "--method."
        )
    return plan


def _known(model: Model) -> np.ndarray:
    return pad([component.known for component in model.components])[None]


def _solve(equations: Equations, plan: Plan | None, baseline: Baseline) -> np.ndarray:
    precisions, pattern = (
        equations.precisions(_known(equations.unknowns.model))[0][0],
        equations.pattern,
    )
    factor = None if plan is None else Likelihood(equations, plan, 1).factorise(precisions)
    right = equations.right @ precisions
    if factor is None:
        values = equations.matrix @ precisions
        lower = csc_array((values, pattern.indices, pattern.indptr), pattern.shape)
        solution = solve_iteratively(lower, right, _TOLERANCE, equations.unknowns.blocks())
    else:
        solution = factor.solve(right)
    solution[: len(baseline.coefficients)] += baseline.coefficients
    return solution
