"""The tree and the sampler under each prior, against dense algebra on every subset."""

import itertools
import threading
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from gamete.inference.subsets import exact, tree
from gamete.inference.subsets.chain import Pilot, SubsetChain, run_pilot
from gamete.inference.subsets.collinearity import find_collinear
from gamete.inference.subsets.priors import InverseGamma, Normal
from gamete.inference.subsets.problem import spans
from tests.harness import LIMIT, assert_close, joint_distribution_scores, slow, z_scores
from tests.inference.subsets.dense import (
    Case,
    duplicated,
    grouped,
    linked,
    posterior_scores,
    run,
    subsets_of,
)
from tests.inference.subsets.marginals import Model


def noise(rows, count):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, count))
    return Case(x[:, 0] + rng.normal(size=rows), x)


def near_copies():
    """Far closer than BIC on markers allows, and their difference is the signal."""
    case = noise(40, 5)
    x = case.candidates
    return Case(case.y, np.column_stack([x[:, 1], x[:, 1] + 1e-3 * x[:, 0], x[:, 2:]]))


def factorial(strength):
    """A three-way interaction, its six margins and one more term."""
    a, b, c, other, error = np.random.default_rng(3).normal(size=(5, 60))
    x = np.column_stack([a, b, c, other, a * b, a * c, b * c, a * b * c])
    return Case(strength * (a * b + a * b * c) + error, x)


def twice():
    case = duplicated()
    return replace(case, candidates=case.candidates[:, :-1], widths=None)


MARGINS = {4: [0, 1], 5: [0, 2], 6: [1, 2], 7: [0, 1, 2, 4, 5, 6]}
INFORMED = {"slopes": Normal(0.4, 3), "intercept": Normal(4, 2), "variance": InverseGamma(3, 2)}
MODELS = {
    "g": Model(linked()),
    "g, uniform, groups": Model(grouped(), g=50, beta_binomial=False),
    "g, collinear": Model(twice()),
    "g, near copies": Model(near_copies()),
    "g, few rows": Model(noise(7, 8), g=3),
    "g, capped": Model(linked().given(cap=2)),
    "g, margins": Model(factorial(0.35), margins=MARGINS),
    "conjugate": Model(grouped(), "conjugate"),
    "conjugate, informed": Model(grouped(), "conjugate", **INFORMED),
    "conjugate, collinear": Model(twice(), "conjugate"),
    "conjugate, few rows": Model(noise(7, 8), "conjugate", g=3, variance=InverseGamma(2, 1)),
    "bic, groups": Model(grouped(), "bic"),
    "bic, margins": Model(factorial(0.3), "bic", beta_binomial=False, margins=MARGINS),
}


@cache
def average(name):
    return MODELS[name].average()


def enumerate_all(problem, models=1000, draws=10, jobs=1):
    planned = tree.plan_tree(problem)
    return exact.enumerate_posterior(planned, models, draws, np.random.default_rng(0), jobs)


@pytest.fixture(params=["one bough", "many boughs"])
def boughs(request, monkeypatch):
    if request.param == "many boughs":
        monkeypatch.setattr(tree, "_BOUGH_WORK", 100)


def moment_scores(coefficients, variance, expected):
    """Only where all is normal enough: a spike that is seldom left shows too small an error."""
    columns = np.flatnonzero((coefficients != 0).mean(axis=(0, 1)) > 0.02)
    draws, values = {"variance": variance}, {"variance": expected.variance}
    for k in columns:
        draws[k], values[k] = coefficients[..., k], expected.mean[k]
        draws[k, 2] = (coefficients[..., k] - expected.mean[k]) ** 2
        values[k, 2] = expected.covariance[k, k]
    return z_scores(draws, values)


@pytest.mark.parametrize("name", MODELS)
def test_the_tree_matches_dense_algebra(name, boughs):
    (problem, log_evidence), expected = MODELS[name].marginal(), average(name)
    found = enumerate_all(problem)
    weights = dict(zip(subsets_of(found.best.terms), found.best.log_weight, strict=True))
    assert weights == pytest.approx(expected.log_weights, abs=1e-6)
    assert found.log_total == pytest.approx(logsumexp(list(weights.values())))
    np.testing.assert_allclose(
        found.best.probability, sorted(expected.chances.values())[::-1], 1e-6
    )
    np.testing.assert_allclose(found.inclusion, expected.inclusion, atol=1e-7)
    np.testing.assert_allclose(found.mean, expected.mean, rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(found.covariance, expected.covariance, rtol=1e-5, atol=1e-8)
    assert found.mean_variance == pytest.approx(expected.variance)
    sizes, length = list(map(len, expected.chances)), len(found.sizes)
    assert found.counts.tolist() == np.bincount(sizes, minlength=length).tolist()
    assert found.sizes == pytest.approx(np.bincount(sizes, list(expected.chances.values()), length))
    if log_evidence is not None:
        assert log_evidence == pytest.approx(expected.log_likelihoods[()])
    np.testing.assert_array_equal(
        enumerate_all(problem, 3).best.log_weight, found.best.log_weight[:3]
    )


@pytest.mark.parametrize("name", ["g, margins", "conjugate, informed", "bic, groups"])
def test_exact_draws_have_the_exact_posterior(name, boughs):
    drawn = enumerate_all(MODELS[name].marginal().problem, draws=20_000).draws
    terms = np.where(drawn.included, np.arange(drawn.included.shape[1]), -1)
    assert_close(posterior_scores({"terms": terms[None]}, average(name).log_weights))
    assert_close(moment_scores(drawn.coefficients[None], drawn.variance[None], average(name)))


def test_what_is_possible_among_ill_conditioned_columns_ignores_their_order():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, (100, 1)) ** np.arange(1, 13)
    y = np.sin(6 * x[:, 0]) + 0.05 * rng.normal(size=100)
    rising, falling = (
        enumerate_all(Model(Case(y, x[:, ::step]), g=100).marginal().problem, draws=2000)
        for step in (1, -1)
    )
    unit = (x - x.mean(axis=0)) / (10 * x.std(axis=0))
    inflations = [
        (np.linalg.pinv(unit[:, subset]) ** 2).sum(axis=1).max()
        for subset in itertools.combinations(range(12), 6)
    ]
    assert 0 < rising.counts[6] == np.less(inflations, 1e10).sum() < len(inflations)
    np.testing.assert_allclose(rising.inclusion, falling.inclusion[::-1], atol=1e-4)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(tree, "_BOUGH_WORK", 100)
    problem = MODELS["g, margins"].marginal().problem
    np.testing.assert_equal(enumerate_all(problem, jobs=3), enumerate_all(problem))


def test_an_interrupt_stops_the_enumeration_at_once(monkeypatch):
    monkeypatch.setattr(tree, "_BOUGH_WORK", 100)
    begun, threads = [], threading.active_count()

    def interrupted(planned, number):
        begun.append(number)
        if number == 3:
            raise KeyboardInterrupt
        return tree.weigh_bough(planned, number)

    monkeypatch.setattr(exact, "weigh_bough", interrupted)
    with pytest.raises(KeyboardInterrupt):
        enumerate_all(Model(noise(50, 20)).marginal().problem, jobs=2)
    assert max(begun) <= 5
    assert threading.active_count() == threads


def dense_coefficients(problem, samples):
    effects = np.zeros((samples["n_terms"].size, problem.units.starts[-1]))
    drawn = samples["effects"].reshape(len(effects), -1)
    for row, values, subset in zip(effects, drawn, subsets_of(samples["terms"]), strict=True):
        columns = spans(problem.units.starts, np.array(subset, int))
        row[columns] = values[: len(columns)]
    return np.concatenate(
        [samples["coefficients"], effects.reshape(*samples["n_terms"].shape, -1)], 2
    )


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("draws", [3000, slow(60_000)])
def test_the_sampler_matches_dense_algebra(name, draws):
    problem, expected = MODELS[name].marginal().problem, average(name)
    samples = run(partial(SubsetChain, run_pilot(problem, from_both_ends=True)), draws)
    assert_close(posterior_scores(samples, expected.log_weights))
    last = [expected.log_weights[subset] for subset in subsets_of(samples["terms"][:, -100:])]
    np.testing.assert_allclose(samples["log_weight"][:, -100:].ravel(), last, atol=1e-5)
    if "few rows" not in name:  # whose tails are too heavy for the error of a variance
        coefficients = dense_coefficients(problem, samples)
        assert_close(moment_scores(coefficients, samples["variance"], expected))


@pytest.mark.parametrize("name", ["g, uniform, groups", "conjugate, informed"])
def test_uncached_columns_give_the_same_posterior(name):
    model = replace(MODELS[name], case=replace(MODELS[name].case, cached=5))
    with model.case.limited_cache():
        pilot = run_pilot(model.marginal().problem, from_both_ends=True)
    assert not pilot.problem.fully_cached
    assert_close(
        posterior_scores(run(partial(SubsetChain, pilot), 3000), average(name).log_weights)
    )


def test_a_pure_interaction_gets_in_with_its_idle_margins():
    case = factorial(0)
    model = Model(replace(case, y=case.y + 3 * case.candidates[:, 7]), g=1e6, margins=MARGINS)
    weights = model.average().log_weights
    assert weights[0, 1, 2, 4, 5, 6] < -30 < 0 < weights[0, 1, 2, 4, 5, 6, 7]
    terms = run(partial(SubsetChain, run_pilot(model.marginal().problem)), 50, warmup=50)["terms"]
    assert (terms == 7).any(axis=-1).all()


def test_chains_find_a_mode_of_many_terms_that_each_look_like_noise():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(200, 600))
    y = x[:, :22].sum(axis=1) + 0.3 * rng.normal(size=200)
    problem = Model(Case(y, x, options={"cap": 100}), g=1e6).marginal().problem
    sizes = {
        both: run(partial(SubsetChain, run_pilot(problem, from_both_ends=both)), 20, warmup=20)
        for both in (False, True)
    }
    assert sizes[False]["n_terms"].max() < 10
    assert (np.isin(sizes[True]["terms"], range(22)).sum(axis=-1) == 22).all()


def test_promising_terms_find_neighbours_that_lie_far_away():
    case = replace(noise(400, 900), cached=10)
    case.candidates[:, 850] += case.candidates[:, 0]
    with case.limited_cache():
        graph = run_pilot(Model(case).marginal().problem, from_both_ends=True).guide.graph
    assert graph.targets[graph.sources == 0].tolist() == [850]


def joint_scores(model, believed, iterations):
    """The data come from `model`, and the sampler takes them to be from `believed`.

    Improper priors are on a location and a scale, which the effects over the sd do not depend on.
    """
    rng, case = np.random.default_rng(11), model.case
    subsets = list(model.subsets())
    chances, state = softmax([model.log_prior(subset) for subset in subsets]), {}
    guide = run_pilot(model.marginal().problem).guide

    def prior_state():
        subset = subsets[rng.choice(len(subsets), p=chances)]
        variance = model.variance.rate / rng.gamma(model.variance.shape) if model.variance else 1
        mean, precision = model.effect_prior(subset)
        root = np.linalg.cholesky(precision / variance)
        effects = mean + np.linalg.solve(root.T, rng.normal(size=len(mean)))
        level = 0
        if model.intercept:
            level = rng.normal(model.intercept.mean, np.sqrt(variance / model.intercept.precision))
        return {"subset": subset, "effects": effects, "variance": variance, "level": level}

    def statistics(drawn):
        holds = {term: term in drawn["subset"] for term in range(len(case.widths))}
        size = {"size": len(drawn["subset"]), "empty": not drawn["subset"]}
        effects = {"sum": drawn["effects"].sum(), "length": np.linalg.norm(drawn["effects"])}
        return (
            holds | size | effects | {"level": drawn["level"], "scale": np.log(drawn["variance"])}
        )

    def draw_data():
        fitted = case.columns(state["subset"])[:, 1:] @ state["effects"]
        state["y"] = rng.normal(state["level"] + fitted - fitted.mean(), np.sqrt(state["variance"]))

    def update():
        problem = replace(believed, case=replace(case, y=state["y"])).marginal().problem
        drawn = SubsetChain(Pilot(problem, guide, (np.array(state["subset"], int),)), rng).sample(
            1, 1
        )
        (subset,), sd = subsets_of(drawn["terms"]), np.sqrt(drawn["variance"][0])
        effects = drawn["effects"][0, : len(subset)]
        state.update(subset=subset, effects=effects if model.variance else effects / sd)
        if model.variance:
            level = case.columns(subset).mean(axis=0) @ np.append(drawn["coefficients"], effects)
            state.update(variance=sd**2, level=level)

    state.update(prior_state())
    observe = partial(statistics, state)
    return joint_distribution_scores(
        lambda: statistics(prior_state()), update, draw_data, observe, iterations
    )


SMALL = Case(factorial(0).y[:12], factorial(0).candidates[:12, :5])
JOINT = {
    "g-prior": Model(SMALL, g=3, margins={4: [0, 1]}),
    "conjugate": Model(SMALL, "conjugate", **INFORMED | {"intercept": Normal(4, 10)}),
}


@pytest.mark.parametrize("name", JOINT)
@pytest.mark.parametrize("iterations", [2500, slow(40_000)])
def test_the_joint_distribution_is_kept(name, iterations):
    assert_close(joint_scores(JOINT[name], JOINT[name], iterations))


@pytest.mark.parametrize(
    ("name", "mistake"),
    [("g-prior", {"beta_binomial": False}), ("conjugate", {"slopes": Normal(0, 3)})],
)
def test_a_twin_with_another_prior_fails(name, mistake):
    scores = joint_scores(JOINT[name], replace(JOINT[name], **mistake), 1000)
    assert max(map(abs, scores.values())) > LIMIT


def test_collinear_sets_are_found():
    found = find_collinear(Model(twice(), "bic").marginal().problem, 10)
    assert found == [[0, 1], [0, 2], [4, 5, 6]]
    assert find_collinear(Model(near_copies(), "bic").marginal().problem, 10) == []


@pytest.mark.parametrize("cached", [5, 4096])
def test_copies_are_found_among_more_columns_than_rows(cached):
    case = replace(noise(20, 50), cached=cached)
    case.candidates[:, [7, 30]] = 3 - 2 * case.candidates[:, [41]]
    assert find_collinear(Model(case, "bic").marginal().problem, 10) == [[7, 30, 41]]
