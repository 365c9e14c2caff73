"""The joint-distribution test of the marker chain, and of each of its moves alone."""

import numpy as np
import pytest

from gamete.mixed.markers.model import MarkerModel
from gamete.mixed.markers.update import Schedule
from tests.harness import LIMIT, assert_close, joint_distribution_scores, slow
from tests.mixed.markers.driving import (
    MODELS,
    as_genotyped,
    centre,
    draw_hyperparameters,
    random_calls,
)

MARKERS, UNIT = 20, 3.0
INDIVIDUAL = np.array([0, 1, 1, 3, 4, 5, 5, 5, 7, 8])
NOTHING = Schedule(leaps=0, sweeps=0, relocations=0, mixtures=0, rescales=False)
MOVES = {"leaps": 6, "sweeps": 3, "relocations": 6, "mixtures": 3, "rescales": True}


class World:
    """A chain, with the prior and the likelihood written out plainly."""

    def __init__(self, name, misstated=1.0):
        self.rng = np.random.default_rng(5)
        calls = random_calls(self.rng, MARKERS, 10, missing=0.1, linkage=0.6)
        self.design, self.spread = centre(calls)[INDIVIDUAL], centre(calls).var(axis=0).sum()
        self.chain = MarkerModel(as_genotyped(calls), name).prepare(INDIVIDUAL, UNIT**2)(self.rng)
        self.chain.adapt(1)
        self.state = self.chain.state
        self.state.attention[::3] = 0.7
        self.ratios = np.array([0.01, 0.1, 1] if name == "bayes-r" else [1.0])
        self.name, self.misstated = name, misstated

    def draw_prior(self):
        rng, state = self.rng, self.state
        implied, share = draw_hyperparameters(rng, MARKERS)
        rates = rng.exponential(size=len(self.ratios)) / self.ratios
        rates *= share / rates.sum()
        variance = implied / (self.spread * rates @ self.ratios)
        drawn = np.searchsorted(np.cumsum(rates), rng.random(MARKERS))
        state.steps[:] = rng.choice([-0.7, 0.7], len(state.steps))
        state.mixture[:] = *rates, variance
        state.classes[:] = np.where(drawn < len(rates), drawn, -1)
        if self.name == "bayes-b":
            state.multipliers[:] = 2 / rng.chisquare(4, MARKERS)
        variances = variance * state.multipliers * np.append(self.ratios, 0)[drawn]
        state.effects[:] = np.sqrt(variances) * rng.normal(size=MARKERS)
        state.values[state.place] = UNIT * self.design @ state.effects
        self.draw_data()
        return self.observe()

    def draw_data(self):
        """The precisions change by a common factor, and now and then record by record."""
        if not hasattr(self, "precision") or self.rng.random() < 0.3:
            self.pattern = self.rng.uniform(0.2, 2, len(INDIVIDUAL)) / UNIT**2
        self.precision = self.pattern * self.rng.uniform(0.5, 2)
        self.residual = self.rng.normal(size=len(INDIVIDUAL)) / np.sqrt(self.precision)

    def update(self):
        self.chain.update(self.residual, self.misstated * self.precision)

    def observe(self):
        state = self.state
        rates, variance = state.mixture[:-1], state.mixture[-1]
        included, share = state.classes >= 0, rates.sum()
        implied = variance * self.spread * rates @ self.ratios
        sizes = state.effects[included] ** 2 / variance / self.ratios[state.classes[included]]
        values = self.design @ state.effects
        errors = self.residual * np.sqrt(self.precision)
        return {
            "share": np.log(share),
            "spread of share": (np.log(share) + 1.2) ** 2,
            "deviation": np.sqrt(implied),
            "share near 0": np.log(share) * (implied < 0.1),
            "near 0": implied < 0.05,
            "first class": rates[0] * self.ratios[0] / (rates @ self.ratios) * share,
            "included": included.sum(),
            "surprise": (included.sum() - MARKERS * share) ** 2 / (MARKERS * share),
            "largest class": np.sum(state.classes == len(rates) - 1),
            "attended": included[::3].sum(),
            "ends": included[[0, -1]].sum(),
            "sizes": np.log1p(sizes).sum(),
            "own sizes": np.log1p(sizes / state.multipliers[included]).sum(),
            "signs": np.sign(state.effects).sum(),
            "values": np.log1p(values @ values),
            "errors": errors @ errors,
            "alignment": np.tanh(errors @ values),
        }


def chain_scores(world, iterations):
    return joint_distribution_scores(
        world.draw_prior, world.update, world.draw_data, world.observe, iterations
    )


def move_scores(world, move, iterations):
    """No move but the leap gets everywhere alone, so each update starts from the prior."""
    world.chain.schedule = NOTHING._replace(**{move: MOVES[move]})
    return joint_distribution_scores(
        world.draw_prior, world.update, world.draw_prior, world.observe, iterations
    )


def lengths(quick, thorough):
    return [quick, slow(thorough)]


@pytest.mark.parametrize("iterations", lengths(3000, 60_000))
@pytest.mark.parametrize("name", MODELS)
def test_the_chain_keeps_the_prior(name, iterations):
    assert_close(chain_scores(World(name), iterations))


@pytest.mark.parametrize("move", MOVES)
def test_each_move_keeps_the_prior(move):
    assert_close(move_scores(World("bayes-r" if move == "mixtures" else "bayes-b"), move, 1500))


@pytest.mark.thorough
@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("name", MODELS)
def test_each_move_keeps_the_prior_of_each_model(name, move):
    assert_close(move_scores(World(name), move, 20_000))


@pytest.mark.parametrize("move", ["leaps", "sweeps", "relocations", "rescales"])
def test_a_move_that_misjudges_the_precision_fails(move):
    scores = move_scores(World("bayes-c", misstated=0.2), move, 1000)
    assert max(map(abs, scores.values())) > LIMIT


def test_a_mixture_update_with_the_wrong_prior_fails():
    world = World("bayes-c")
    prior = world.state.prior
    world.chain.state = world.state._replace(prior=prior._replace(spread=16 * prior.spread))
    assert max(map(abs, move_scores(world, "mixtures", 1000).values())) > LIMIT
