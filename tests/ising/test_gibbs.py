import numpy as np
import pytest

from gamete.inference.chains import RunSettings
from gamete.ising import gibbs
from gamete.ising.gibbs import draw_by_gibbs
from gamete.ising.graph import full_graph
from gamete.ising.patterns import MISSING
from tests.harness import assert_close, z_scores
from tests.ising.twins import Listed, random_model

GIVEN = np.array([MISSING, 1, MISSING, MISSING, 0, MISSING], np.int8)
RUN = RunSettings(jobs=1)


def score_draws(scale):
    graph, theta = random_model(np.random.default_rng(1), 6, 0.8, 1.2)
    sampled = draw_by_gibbs(graph, scale * theta, GIVEN, 4001, RUN)
    assert sampled.converged and len(sampled.draws) == 4001
    exact = Listed(graph).moments(theta, given=GIVEN).mean
    scores = z_scores(dict(enumerate(graph.statistics(sampled.draws).T)), dict(enumerate(exact)))
    return scores | dict(enumerate((sampled.marginals - exact[:6]) / (sampled.errors + 1e-9), 100))


def test_draws_and_marginals_follow_the_model():
    assert_close(score_draws(1.0))


def test_a_wrong_temperature_fails():
    with pytest.raises(AssertionError, match="standard errors"):
        assert_close(score_draws(0.7))


def test_a_ferromagnet_is_reported_whichever_way_its_values_are_coded(monkeypatch):
    monkeypatch.setattr(gibbs, "_MOST_SWEEPS", 0)
    graph, signs = full_graph(12), np.resize([1, -1, -1], 12)
    couplings = 2.0 * signs[graph.edges].prod(axis=1)
    theta = np.concatenate([-graph.sum_at_ends(couplings) / 2, couplings])
    assert not draw_by_gibbs(graph, theta, np.full(12, MISSING), 0, RUN).converged


def test_with_everything_given_there_is_nothing_to_draw():
    given = np.array([1, 0, 1], np.int8)
    sampled = draw_by_gibbs(full_graph(3), np.full(6, 0.3), given, 2, RUN)
    assert sampled.converged and (sampled.draws == given).all()
