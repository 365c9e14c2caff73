"""The marker chain's summaries against enumeration, and on traits of known make."""

import itertools

import numpy as np
import pytest

from gamete.mixed.markers.model import MarkerModel
from gamete.mixed.markers.summary import mean_values, summarise_markers
from tests.harness import assert_close, slow, z_scores
from tests.mixed.markers.driving import (
    MODELS,
    as_genotyped,
    centre,
    draw_hyperparameters,
    drive,
    random_calls,
)


def enumerate_posterior(name, design, spread, trait, precision, rng, draws=3000):
    """Sum over all classes of all markers, with the effects integrated out by dense algebra.

    What is continuous is averaged over draws from its prior.
    """
    markers = design.shape[1]
    ratios = np.array([0, 0.01, 0.1, 1] if name == "bayes-r" else [0, 1.0])
    implied, share = draw_hyperparameters(rng, markers, draws)
    rates = rng.dirichlet(np.ones(len(ratios) - 1), draws) / ratios[1:]
    rates = np.column_stack([1 - share, rates * (share / rates.sum(axis=1))[:, None]])
    scale = (implied / (spread * rates @ ratios))[:, None]
    scale = scale * (2 / rng.chisquare(4, (draws, markers)) if name == "bayes-b" else 1)
    cross, score = design.T * precision @ design, design.T * precision @ trait
    weights, sums = np.zeros(draws), {}
    for classes in map(np.array, itertools.product(range(len(ratios)), repeat=markers)):
        variances = (scale * ratios[classes])[:, :, None] * np.eye(markers)
        inflation = np.eye(markers) + variances @ cross
        covariance = np.linalg.solve(inflation, variances)
        mean = covariance @ score
        weight = rates[:, classes].prod(axis=1) * np.exp(mean @ score / 2)
        weight /= np.sqrt(np.linalg.det(inflation))
        weights += weight
        found = {"share": share, "window": classes[:2].any()}
        for j in range(markers):
            found |= {f"in {j}": classes[j] > 0, f"mean {j}": mean[:, j]}
            found[f"square {j}"] = mean[:, j] ** 2 + covariance[:, j, j]
        for key, value in found.items():
            sums[key] = sums.get(key, 0) + weight * value
    means = {key: value.sum() / weights.sum() for key, value in sums.items()}
    errors = {key: np.linalg.norm(sums[key] - means[key] * weights) / weights.sum() for key in sums}
    return means, errors


@pytest.mark.parametrize("sweeps", [150, slow(3000)])
@pytest.mark.parametrize("name", MODELS)
def test_summaries_match_enumeration(name, sweeps):
    rng = np.random.default_rng(3)
    calls = random_calls(rng, 3, 40, missing=0.1, linkage=0.8)
    individual, precision = rng.integers(30, size=50), rng.uniform(0.5, 2, 50)
    design = centre(calls)[individual]
    trait = 0.55 * design[:, 0] + rng.normal(size=50) / np.sqrt(precision)
    spread = centre(calls).var(axis=0).sum()
    expected = enumerate_posterior(name, design, spread, trait, precision, rng, 20 * sweeps)
    start = MarkerModel(as_genotyped(calls), name, np.array([0, 0, 1])).prepare(individual, 1.0)
    chain, residual, batches = start(rng), trait.copy(), []
    for _ in range(41):
        chain.adapt(1)
        chain.windows.held[:], chain.windows.count, shares = 0, 0, []
        for _ in range(sweeps):
            chain.update(residual, precision)
            shares.append(chain.observe()["included_share"])
        summary = summarise_markers([chain])
        batch = {"share": np.mean(shares), "window": summary.windows.probability[0]}
        for j, (mean, sd) in enumerate(zip(summary.mean, summary.sd, strict=True)):
            batch |= {f"in {j}": summary.inclusion[j], f"mean {j}": mean}
            batch[f"square {j}"] = mean**2 + sd**2
        batches.append(batch)
    draws = {key: np.array([batch[key] for batch in batches[1:]]) for key in batches[0]}
    assert_close(z_scores(draws, *expected))


@pytest.mark.parametrize("name", MODELS)
def test_noise_gets_no_heritability_and_no_markers(name):
    rng = np.random.default_rng(0)
    calls = random_calls(rng, 200, 1000, linkage=0.5)
    model = MarkerModel(as_genotyped(calls), name, np.arange(200) // 10)
    chains, draws = drive(model, np.arange(1000), rng.normal(size=1000), 800)
    summary = summarise_markers(chains)
    assert np.median(draws["h2"]) < 0.015
    assert np.quantile(draws["h2"], 0.025) < 1e-4
    assert summary.inclusion.mean() < 0.15 < summary.prior
    assert summary.inclusion.max() < 0.5
    assert summary.windows.probability.mean() < 0.5 < summary.windows.prior.mean()


def test_copies_of_a_marker_share_its_effect_however_far_apart():
    rng = np.random.default_rng(1)
    calls = random_calls(rng, 120, 400)
    calls[11], calls[110] = calls[10], 2 - calls[10]
    values = centre(calls)[:, [10, 60]] @ [1.0, 0.5]
    model = MarkerModel(as_genotyped(calls), "bayes-c", np.arange(120) // 20)
    chains, _ = drive(model, np.arange(300), values[:300] + 0.3 * rng.normal(size=300), 2500)
    summary = summarise_markers(chains)
    assert summary.mean[[10, 11, 110, 60]] == pytest.approx([1 / 3, 1 / 3, -1 / 3, 0.5], abs=0.1)
    assert summary.inclusion[60] > 0.99
    assert summary.error.max() < 0.1
    share = 0.25 * calls[60, :300].var() / values[:300].var()
    assert summary.windows.share[3] == pytest.approx(share, abs=0.04)
    assert mean_values(chains) == pytest.approx(values, abs=0.15)
    assert summary.draws.shape == (200, 120)
    assert summary.draws[:, 60].mean() == pytest.approx(summary.mean[60], abs=0.01)
    assert summary.draws[:, 60].std() == pytest.approx(summary.sd[60], rel=0.25)


def gblup(centred, trait):
    """The prediction of everyone from the first individuals' trait, at the best ratio of a grid."""
    known = len(trait)
    relationship = centred @ centred[:known].T / centred.var(axis=0).sum()
    roots, vectors = np.linalg.eigh(relationship[:known])
    rotated = vectors.T @ (trait - trait.mean())

    def deviance(ratio):
        return np.log(roots + ratio).sum() + known * np.log(np.sum(rotated**2 / (roots + ratio)))

    ratio = min(np.geomspace(0.01, 100, 200), key=deviance)
    return relationship @ (vectors @ (rotated / (roots + ratio)))


@pytest.mark.thorough
@pytest.mark.parametrize(("causes", "gain"), [(8, 0.2), (2000, -0.03)])
@pytest.mark.parametrize("name", MODELS)
def test_prediction_beats_gblup_with_few_causes_and_matches_it_with_many(name, causes, gain):
    rng = np.random.default_rng(2)
    calls = random_calls(rng, 2000, 1200, missing=0.02, linkage=0.8)
    centred = centre(calls)
    values = centred[:, rng.choice(2000, causes, replace=False)] @ rng.normal(size=causes)
    trait = values[:600] / values.std() + rng.normal(size=600)
    chains, _ = drive(MarkerModel(as_genotyped(calls), name), np.arange(600), trait, 1500)
    ours, theirs = (
        np.corrcoef(predicted[600:], values[600:])[0, 1]
        for predicted in (mean_values(chains), gblup(centred, trait))
    )
    assert ours > theirs + gain
