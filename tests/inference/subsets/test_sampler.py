import itertools
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.special import expit, softmax

from gamete.inference import chains, teams
from gamete.inference.subsets import moves
from gamete.inference.subsets.chain import Pilot, SubsetChain, run_pilot
from gamete.inference.subsets.enumeration import enumerate_subsets
from gamete.inference.subsets.models import best_sampled
from gamete.inference.subsets.proposals import lottery
from gamete.inference.subsets.scores import Score
from gamete.inference.subsets.search import search_subsets
from tests.harness import LIMIT, assert_close, slow, z_scores
from tests.inference.subsets.dense import (
    CASES,
    Case,
    linked,
    markers,
    posterior_scores,
    run,
    subsets_of,
)

MOVE_PAIRS = {
    "add": [moves.ADD, moves.DROP],
    "pair": [moves.ADD_PAIR, moves.DROP_PAIR],
    "beside": [moves.ADD_BESIDE, moves.DROP_BESIDE],
    "split": [moves.SPLIT, moves.MERGE],
    "relocate": [moves.RELOCATE],
}


def pilot_of(case):
    with case.limited_cache():
        return run_pilot(case.problem())


def sampler(case):
    return partial(SubsetChain, pilot_of(case))


def only(guide, kept):
    return guide._replace(schedule=moves.schedule(1.0 * np.isin(range(len(moves.RATES)), kept)))


def uneven(guide):
    """Proposals that owe nothing to the posterior, so that only the ratios can make up for them."""
    rng = np.random.default_rng(0)
    terms, pairs = (lottery(rng.random(len(x.chances)) ** 2) for x in (guide.terms, guide.pairs))
    return guide._replace(terms=terms, pairs=pairs, pace=2.5)


def stack(parts):
    return {name: np.stack([part[name] for part in parts]) for name in parts[0]}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("draws", [5000, slow(100_000)])
def test_the_sampler_matches_the_exact_posterior(name, draws):
    samples, expected = run(sampler(CASES[name]), draws), CASES[name].log_weights()
    assert_close(posterior_scores(samples, expected))
    last = [expected[subset] for subset in subsets_of(samples["terms"][:, -100:])]
    np.testing.assert_allclose(samples["log_weight"][:, -100:].ravel(), last, atol=1e-5)


@pytest.mark.parametrize("name", ["groups", "duplicates", "cap of three"])
def test_independent_draws_match_the_exact_posterior(name):
    search = search_subsets(CASES[name].problem())
    assert search.exact
    assert_close(posterior_scores(run(search.start, 5000), CASES[name].log_weights()))


@pytest.mark.parametrize(
    "name", ["groups", "duplicates", "nearly redundant", "cap of three", "log priors"]
)
@pytest.mark.parametrize("pair", MOVE_PAIRS)
def test_each_move_with_its_reverse_keeps_the_posterior(name, pair):
    """Alone, most cannot reach every subset. They must be right among those that they do."""
    case = CASES[name]
    chain = SubsetChain(pilot_of(case), np.random.default_rng(5))
    while chain.sample(1, 1)["n_terms"] != 3:
        pass
    chain.guide = only(uneven(chain.guide), MOVE_PAIRS[pair])
    samples = stack([chain.sample(5000, 4) for _ in range(4)])
    reached = set(subsets_of(samples["terms"]))
    assert len(reached) >= 4
    assert_close(posterior_scores(samples, {x: case.log_weight(x) for x in sorted(reached)}))


def prior_scores(kept, spoil=lambda guide: guide):
    """With no likelihood or penalty, terms are in or out independently."""
    odds = np.linspace(-2, 1, 8)
    problem, guide, _ = pilot_of(linked().given(log_priors=odds))
    problem = replace(problem, design=problem.design._replace(score=Score(0.0, 0.0)))
    pilot = Pilot(problem, spoil(only(uneven(guide), kept)))
    rngs = np.random.default_rng(6).spawn(4)
    terms = stack([SubsetChain(pilot, rng).sample(3000, 3) for rng in rngs])["terms"][:, 100:]
    holds = {term: (terms == term).any(axis=-1) for term in range(8)}
    expected = dict(enumerate(expit(odds)))
    for a, b in itertools.combinations(range(8), 2):
        holds[a, b], expected[a, b] = holds[a] & holds[b], expected[a] * expected[b]
    return z_scores(holds, expected)


def test_the_prior_is_recovered():
    assert_close(prior_scores(range(len(moves.RATES))))


@pytest.mark.parametrize("missing", range(moves.RELOCATE))
def test_a_twin_that_lacks_one_reverse_move_fails(missing):
    scores = prior_scores([move for move in range(len(moves.RATES)) if move != missing])
    assert max(map(abs, scores.values())) > LIMIT


@pytest.mark.parametrize("name", ["terms", "pairs"])
def test_a_twin_that_takes_its_proposals_for_even_fails(name):
    def spoil(guide):
        real = getattr(guide, name)
        even = np.full_like(real.chances, real.chances.mean())
        return guide._replace(**{name: real._replace(chances=even)})

    assert max(map(abs, prior_scores(range(len(moves.RATES)), spoil).values())) > LIMIT


def test_the_hidden_pairs_are_hidden_and_in_doubt():
    weights = CASES["hidden pairs"].log_weights()
    assert max(weights[(term,)] for term in range(8)) < -5
    chances = softmax(list(weights.values()))
    assert 0.05 < sum(p for s, p in zip(weights, chances, strict=True) if {0, 1} <= set(s)) < 0.95


def test_more_columns_than_are_cached():
    """Log priors leave ten of them possible: a hidden pair, far copies and their neighbours."""
    rng = np.random.default_rng(7)
    x = markers(rng, 150, 4500, 0.04)
    x[:, 4400] = x[:, 100]
    y = 0.7 * x[:, 100] + 1.2 * (x[:, 3000] - x[:, 3002]) + rng.normal(size=150)
    possible = np.array([99, 100, 101, 2000, 2999, 3000, 3001, 3002, 4400, 4499])
    log_priors = np.where(np.isin(range(4500), possible), 0, -np.inf)
    problem = Case(y, x, options={"log_priors": log_priors}).problem()
    search = search_subsets(problem)
    assert not search.exact
    assert not problem.fully_cached
    samples = run(search.start, 3000)
    assert np.isin(samples["terms"], [-1, *possible]).all()
    samples["terms"] = np.where(samples["terms"] < 0, -1, possible.searchsorted(samples["terms"]))
    assert_close(posterior_scores(samples, Case(y, x[:, possible]).log_weights()))


def test_a_hidden_pair_is_found_among_thousands_of_markers():
    rng = np.random.default_rng(8)
    x = markers(rng, 400, 4500, 0.02)
    y = 6 * (x[:, 3000] - x[:, 3001]) + rng.normal(size=400)
    case = Case(y, x, options={"delta": 4})
    assert max(case.log_weight([3000]), case.log_weight([3001])) < -5
    terms = run(search_subsets(case.problem()).start, 100, warmup=50)["terms"]
    assert np.isin(terms, [3000, 3001]).sum(axis=-1).mean() > 1.9


def test_unrelated_columns_need_no_neighbours():
    rng = np.random.default_rng(9)
    case = Case(rng.normal(size=300), rng.normal(size=(300, 5)), options={"delta": 0.3})
    assert not len(pilot_of(case).guide.graph.targets)
    assert_close(posterior_scores(run(sampler(case), 3000), case.log_weights()))


@pytest.mark.parametrize("route", ["exact", "groups", "uncached groups"])
def test_slicing_and_thinning_change_no_draw(route, monkeypatch):
    exact = search_subsets(CASES["groups"].problem()).start
    start = exact if route == "exact" else sampler(CASES[route])
    every = run(start, 60, warmup=30)
    monkeypatch.setattr(teams, "_SLICE_SECONDS", 0)
    for thin in (1, 3, 20):
        settings = chains.RunSettings(draws=60 // thin, thin=thin, warmup=30, jobs=2)
        for name, values in chains.run_chains(start, None, settings).samples.items():
            np.testing.assert_array_equal(values, every[name][:, thin - 1 :: thin])


def diffuse(count, delta):
    rng = np.random.default_rng(10)
    x = markers(rng, 100, count, 0.2)
    return Case(x[:, 3] - x[:, 12] + rng.normal(size=100), x, options={"delta": delta})


@pytest.mark.parametrize(("delta", "tolerance"), [(2, 0.05), (0.5, 0.15), (0.1, 0.3)])
def test_model_probabilities_match_enumeration(delta, tolerance):
    pilot = pilot_of(diffuse(20, delta))
    found = best_sampled(pilot, run(partial(SubsetChain, pilot), 1000), 5)
    expected = enumerate_subsets(pilot.problem).best(5)
    np.testing.assert_array_equal(found.terms, expected.terms)
    np.testing.assert_allclose(found.probability, expected.probability, rtol=tolerance)


def test_the_best_models_are_found_where_the_run_repeats_no_subset():
    """Orthogonal columns that y ignores multiply the total by a known factor."""
    case = diffuse(14, 0.3)
    known = np.column_stack([case.fixed, case.y, case.candidates])
    idle = np.linalg.qr(known, mode="complete")[0][:, 16:66]
    wide = replace(case, candidates=np.column_stack([case.candidates, idle]), widths=None)
    search = search_subsets(wide.given(cap=64).problem())
    samples = run(search.start, 1000)
    assert len(set(subsets_of(samples["terms"]))) > 3990
    found, expected = search.best_models(samples, 1), enumerate_subsets(case.problem()).best(1)
    assert subsets_of(found.terms) == subsets_of(expected.terms)
    factor = (1 + 100 ** (-0.3 / 2)) ** 50
    assert np.log(found.probability * factor / expected.probability) == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize("draws", [1, 10])
def test_a_very_short_run_claims_no_probabilities(draws):
    pilot = pilot_of(linked())
    found = best_sampled(pilot, run(partial(SubsetChain, pilot), draws, chains=1), 5)
    assert len(found.terms)
    assert np.isnan(found.probability).all()
