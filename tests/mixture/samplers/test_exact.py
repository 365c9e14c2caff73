"""Every sampler against enumeration, on five observations."""

import functools

import numpy as np
import pytest

from gamete.inference.chains import RunSettings, run_chains
from gamete.mixture import sampling
from gamete.mixture.evidence import estimate_evidence
from gamete.mixture.model import Cells, Model
from gamete.mixture.sampling import FOR_FIXED_K, FOR_UNKNOWN_K, plan_chains
from tests.harness import assert_close, slow, z_scores
from tests.mixture.samplers.exact import count_sizes, enumerate_allocations

VALUES = np.array([-0.5, -0.42, -0.05, 0.36, 0.5])
MIDDLES = np.array([-0.5, -0.2, 0.4])
DATA = {
    "exact": Cells(VALUES, VALUES, np.ones(5)),
    "rounded": Cells(MIDDLES - 0.15, MIDDLES + 0.15, np.array([2.0, 1, 2])),
}
PRIOR = Model(centre=0.1, spread=0.6, shape=2.5, hyper_shape=3, hyper_rate=90)
UNKNOWN_K = {
    "exact": PRIOR._replace(most=4, concentration=0.6),
    "rounded": PRIOR._replace(fewest=2, most=5, concentration=2.5, rate=0.02),
}
FIXED_K = {
    "unequal": PRIOR._replace(fewest=3, most=3, concentration=1.5),
    "equal": PRIOR._replace(fewest=3, most=3, equal=True),
    "known weights": PRIOR._replace(fewest=3, most=3, weights=np.array([0.2, 0.6, 0.2])),
    "known sds": PRIOR._replace(fewest=2, most=2, sds=np.array([0.1, 0.3])),
    "all known": PRIOR._replace(
        fewest=2, most=2, weights=np.array([0.7, 0.3]), sds=np.array([0.15, 0.15])
    ),
}
LENGTHS = [1, slow(12)]


def draw(cells, model, sampler, draws):
    settings = RunSettings(chains=2, draws=draws, warmup=20, jobs=1)
    return run_chains(plan_chains(cells, model, sampler, 1), None, settings).samples


def statistics(sizes, k):
    found = {f"{count} occupied": (sizes > 0).sum(axis=-1) == count for count in (1, 2, 3)}
    return found | {"largest": sizes.max(axis=-1), "k": k, "k is 3": k == 3}


@functools.cache
def expected_over_k(data):
    model, sums, total = UNKNOWN_K[data], {}, 0
    for k in range(model.fewest, model.most + 1):
        allocations, joint = enumerate_allocations(DATA[data], model, k)
        total += joint.sum()
        for name, values in statistics(count_sizes(allocations, k), np.array(k)).items():
            sums[name] = sums.get(name, 0) + (joint * values).sum()
    return {name: value / total for name, value in sums.items()}


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("sampler", FOR_UNKNOWN_K)
def test_k_and_the_partition(sampler, data, length):
    samples = draw(DATA[data], UNKNOWN_K[data], sampler, 4000 * length)
    assert_close(z_scores(statistics(samples["size"], samples["k"]), expected_over_k(data)))


def test_the_single_moves_of_the_collapsed_sampler(monkeypatch):
    """In a usual sweep, the other passes would hide a fault in them."""
    monkeypatch.setitem(sampling._PASSES, "collapsed", 1)
    samples = draw(DATA["exact"], UNKNOWN_K["exact"], "collapsed", 40_000)
    assert_close(z_scores(statistics(samples["size"], samples["k"]), expected_over_k("exact")))


def test_births_and_deaths_at_clumps(monkeypatch):
    clumps = np.array([[0.4, -0.45, 0.1], [0.4, 0.4, 0.15]])
    monkeypatch.setattr(sampling, "find_clumps", lambda cells: clumps)
    samples = draw(DATA["exact"], UNKNOWN_K["exact"], "marginal", 4000)
    assert_close(z_scores(statistics(samples["size"], samples["k"]), expected_over_k("exact")))


def test_the_exact_likelihood_corrects_bins_that_mislead(monkeypatch):
    wrong = Cells(np.array([-0.5, 0.1]), np.array([0.1, 0.6]), np.array([3.0, 2.0]))
    monkeypatch.setattr(sampling, "bin_cells", lambda cells, clumps: wrong)
    monkeypatch.setattr("gamete.mixture.samplers.chains._REBINNINGS", ())
    for cells, agrees in ((DATA["exact"], True), (wrong, False)):
        samples = draw(cells, UNKNOWN_K["exact"], "marginal", 5000)
        scores = z_scores(statistics(samples["size"], samples["k"]), expected_over_k("exact"))
        assert (max(map(abs, scores.values())) < 4.5) == agrees


@functools.cache
def enumerated(data, kind):
    return enumerate_allocations(DATA[data], FIXED_K[kind], FIXED_K[kind].most)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("kind", FIXED_K)
@pytest.mark.parametrize("sampler", FOR_FIXED_K)
def test_a_fixed_k_and_its_marginal_likelihood(sampler, kind, data, length):
    model, (allocations, joint) = FIXED_K[kind], enumerated(data, kind)
    samples = draw(DATA[data], model, sampler, 2000 * length)
    found, exact = (
        statistics(sizes, np.array(0)) | {"last group": sizes[..., model.groups == 1].sum(axis=-1)}
        for sizes in (samples["size"], count_sizes(allocations, model.most))
    )
    expected = {name: joint @ x / joint.sum() for name, x in exact.items() if np.ndim(x)}
    estimate = estimate_evidence(DATA[data], model, samples, 1)
    assert estimate.se < 0.04
    scores = z_scores(found, expected)
    assert_close(scores | {"evidence": (estimate.value - np.log(joint.sum())) / estimate.se})
