"""Every sampler through the shared harness."""

import numpy as np
import pytest

from gamete.mixture.model import Cells, Model
from gamete.mixture.samplers.chains import MarginalChain
from gamete.mixture.samplers.clumps import NO_CLUMPS
from gamete.mixture.samplers.jumps import _jump_at_clump
from gamete.mixture.samplers.leaps import propose_leap
from gamete.mixture.samplers.peaks import NO_PEAKS, Peaks, cover_clumps
from gamete.mixture.samplers.priors import redraw_rate
from gamete.mixture.samplers.proposals import accepts
from gamete.mixture.samplers.state import start_state
from gamete.mixture.sampling import FOR_FIXED_K, FOR_UNKNOWN_K, plan_chains
from tests.harness import assert_close, columns, joint_distribution_scores, slow, z_scores

PRIOR = Model(most=6, concentration=1.4, spread=0.5, shape=3, hyper_shape=4, hyper_rate=30)
FIXED = PRIOR._replace(fewest=3, most=3)
CASES = [(s, PRIOR) for s in FOR_UNKNOWN_K] + [(s, FIXED) for s in FOR_FIXED_K]
CASES += [("gibbs", FIXED._replace(equal=True, weights=np.array([0.25, 0.5, 0.25])))]
EACH_CASE = pytest.mark.parametrize(("sampler", "model"), CASES)
OBSERVATIONS = 4
CLUMPS = np.array([[0.3, -0.2, 0.2], [0.2, 0.3, 0.3]])  # where they are changes only the speed
EVERYWHERE = Cells(np.array([-50.0]), np.array([50.0]), np.array([float(OBSERVATIONS)]))


def statistics(rate, weight, mean, sd):
    return {
        "k": len(weight),
        "k at its most": len(weight) == PRIOR.most,
        "log rate": np.log(rate),
        "evenness": weight @ weight,
        "mean": weight @ mean,
        "square": weight @ mean**2,
        "log sd": weight @ np.log(sd),
        "least sd": np.log(sd.min()),
    }


def draw_prior(rng, model):
    return statistics(*draw_parts(rng, model))


def draw_parts(rng, model):
    k = rng.integers(model.fewest, model.most + 1)
    rate = rng.gamma(model.hyper_shape) / model.hyper_rate
    sd = np.sqrt(rate / rng.gamma(model.shape, size=1 if model.equal else k)) * np.ones(k)
    weight = model.weights if len(model.weights) else rng.dirichlet([model.concentration] * k)
    return rate, weight, rng.normal(model.centre, model.spread, k), sd


def observe(state):
    return statistics(state.rate[0], *state.parts[: state.k[0]].T)


@EACH_CASE
def test_values_that_could_be_anywhere_leave_the_prior(sampler, model):
    rng = np.random.default_rng(1)
    chain = plan_chains(EVERYWHERE, model, sampler, 1)(rng)
    chain.adapt(1.0)
    samples = chain.sample(2100, 1)
    rows = [
        statistics(samples["rate"][i], *(samples[x][i, :k] for x in ("weight", "mean", "sd")))
        for i, k in enumerate(samples["k"])
    ]
    assert_prior(rng, model, rows[100:])


def assert_prior(rng, model, rows):
    prior = columns([draw_prior(rng, model) for _ in rows])
    means = {name: values.mean() for name, values in prior.items()}
    errors = {name: values.std() / np.sqrt(len(rows)) for name, values in prior.items()}
    assert_close(z_scores(columns(rows), means, errors))


@pytest.mark.parametrize("weights", [np.empty(0), np.array([0.3, 0.7])])
def test_leaps_alone_keep_the_prior(weights):
    rng, model = np.random.default_rng(3), PRIOR._replace(fewest=2, most=2, weights=weights)
    size, rows, start = model.free_parameters, [], np.array([[0.3, 0, 0.2], [0.7, 0.1, 0.2]])
    centres = np.array([[-0.3, 0.2, -1.3, -1.5, 0.5], [0.1, 0.0, -1.7, -1.4, -0.5]])[:, :size]
    factors = np.array([scale * np.diag([1, 1, 1, 1, 3][:size]) for scale in (0.3, 0.5)])
    peaks, state = Peaks(centres, factors, np.array([0.3, 0.7])), start_state(start, 2, 0.1)
    for _ in range(6000):
        if accepts(rng, propose_leap(rng, model, state, peaks, np.zeros(2 * size))):
            state.parts[:] = state.proposed
        state.rate[0] = redraw_rate(rng, model, state.parts, 2)
        rows.append(observe(state))
    assert_prior(rng, model, rows)


def test_jumps_at_clumps_alone_keep_the_prior():
    """In a sweep, the other moves would hide a fault in them."""
    rng, model, rows, moved = np.random.default_rng(4), PRIOR._replace(most=3), [], 0
    clumps = cover_clumps(CLUMPS, 10)
    for _ in range(3000):
        rate, *fields = draw_parts(rng, model)
        state = start_state(np.column_stack(fields), model.most, rate)
        for rising in rng.random(6) < 0.5:
            if state.k[0] != (model.most if rising else model.fewest):
                state.proposed[:] = state.parts
                k, log_ratio = _jump_at_clump(rng, model, state, clumps, np.zeros(6), rising)
                if accepts(rng, log_ratio):
                    state.parts[:], state.k[0], moved = state.proposed, k, moved + 1
        state.rate[0] = redraw_rate(rng, model, state.parts, state.k[0])
        rows.append(observe(state))
    assert moved > len(rows)
    assert_prior(rng, model, rows)


def joint_scores(sampler, model, believed, iterations):
    rng, believed = np.random.default_rng(2), believed.for_kernels()
    values, count = np.linspace(-0.5, 0.5, OBSERVATIONS), np.ones(OBSERVATIONS)
    cells, bins = Cells(values, values, count), Cells(values - 0.1, values + 0.1, count)
    if sampler == "marginal":
        peaks = NO_PEAKS if model.fixed else cover_clumps(CLUMPS, 10)
        chain = MarginalChain(
            rng, cells, believed, np.full((3, 3), 1 / 3), bins, peaks, NO_CLUMPS, 40
        )
        chain.adapt(1.0)
    else:
        chain = plan_chains(cells, believed, sampler, 1)(rng)
    state = chain.state

    def draw_data():
        weight, mean, sd = state.parts[: state.k[0]].T
        labels = np.searchsorted(weight.cumsum()[:-1], rng.random(OBSERVATIONS))
        values[:] = rng.normal(mean[labels], sd[labels])
        if sampler == "marginal":
            bins.lower[:], bins.upper[:], state.log_likelihood[0] = (
                values - 0.1,
                values + 0.1,
                np.nan,
            )
        else:
            chain.members.value[:], chain.members.label[:] = values, labels
            state.size[:] = np.bincount(labels, minlength=len(state.size))

    return joint_distribution_scores(
        lambda: draw_prior(rng, model),
        lambda: chain.sample(1, 1),
        draw_data,
        lambda: observe(state),
        iterations,
    )


@pytest.mark.parametrize("iterations", [2500, slow(40_000)])
@EACH_CASE
def test_the_joint_distribution_is_kept(sampler, model, iterations):
    assert_close(joint_scores(sampler, model, model, iterations))


@pytest.mark.parametrize("sampler", ["rj", "marginal"])
def test_the_harness_catches_a_wrong_prior(sampler):
    with pytest.raises(AssertionError):
        assert_close(joint_scores(sampler, PRIOR, PRIOR._replace(spread=0.62), 2500))
