from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

from gamete.inference.subsets.chain import SubsetChain, run_pilot
from gamete.inference.subsets.search import search_subsets
from tests.harness import assert_close, z_scores
from tests.inference.subsets.dense import Case, grouped, linked, run, squares


def few_rows():
    """So that a degree of freedom too many, or a normal for a t, shows."""
    case = grouped()
    x, odds = case.candidates[:15, :6], np.array([0, -np.inf, 5])
    return replace(
        case, y=case.y[:15], candidates=x, covariates=case.covariates[:15], widths=case.widths[:3]
    ).given(log_priors=odds)


@pytest.fixture(scope="module", params=["exact", "sampled"])
def samples(request):
    problem = few_rows().problem()
    sampled = partial(SubsetChain, run_pilot(problem))
    return run(search_subsets(problem).start if request.param == "exact" else sampled, 10_000)


def draws_given(samples, subset):
    """Coefficients in the order of `Case.columns`, and all else, from the draws of one subset."""
    chosen = (samples["terms"] == [*subset, *[-1] * (3 - len(subset))]).all(axis=-1)
    assert chosen.sum() > 2000
    draws = {name: values[chosen] for name, values in samples.items()}
    effects = draws["effects"][:, : few_rows().widths[list(subset)].sum()]
    assert np.count_nonzero(draws["effects"]) == effects.size
    return np.column_stack([draws["coefficients"], effects]), draws


@pytest.mark.parametrize("subset", [(2,), (0, 2)])
def test_coefficients_and_variance_have_their_exact_posterior(samples, subset):
    case = few_rows()
    x, (coefficients, draws) = case.columns(subset), draws_given(samples, subset)
    freedom, residual = len(x) - x.shape[1], squares(x, case.y)
    errors = coefficients - np.linalg.lstsq(x, case.y)[0]
    scale = np.linalg.inv(x.T @ x) * residual / freedom
    distance = ((errors @ np.linalg.inv(scale)) * errors).sum(axis=1) / x.shape[1]
    levels = {
        "variance": stats.chi2.cdf(residual / draws["variance"], freedom),
        "joint": stats.f.cdf(distance, x.shape[1], freedom),
        "given the variance": stats.chi2.cdf(
            ((errors @ x.T) ** 2).sum(axis=1) / draws["variance"], x.shape[1]
        ),
        **dict(enumerate(stats.t.cdf(errors / np.sqrt(np.diag(scale)), freedom).T)),
    }
    below = {(name, p): u < p for name, u in levels.items() for p in (0.02, 0.25, 0.5, 0.75, 0.98)}
    assert_close(z_scores(below, {key: key[1] for key in below}))


def test_explained_variance_is_that_of_the_terms_drawn(samples):
    coefficients, draws = draws_given(samples, (0, 2))
    fitted = coefficients[:, 3:] @ few_rows().columns((0, 2))[:, 3:].T
    np.testing.assert_allclose(draws["explained_variance"], fitted.var(axis=1))


def test_near_copies_do_not_blow_up_effects():
    """As genotype probabilities give for markers with no recombinant between them."""
    case = linked()
    x = case.candidates[:, [1, 1, 5]] + 1e-3 * np.random.default_rng(0).normal(size=(60, 3))
    effects = run(search_subsets(Case(case.y, x).problem()).start, 500)["effects"]
    assert 1 < np.abs(effects).max() < 3


def test_draws_follow_the_units_of_the_data():
    case = grouped()
    moved = replace(case, y=1000 * case.y + 7, candidates=case.candidates / 50)
    plain, scaled = (run(search_subsets(x.problem()).start, 50) for x in (case, moved))
    np.testing.assert_allclose(scaled["effects"], 50_000 * plain["effects"])
    np.testing.assert_allclose(scaled["coefficients"], 1000 * plain["coefficients"] + [7, 0, 0])
    np.testing.assert_allclose(scaled["variance"], 1e6 * plain["variance"])
