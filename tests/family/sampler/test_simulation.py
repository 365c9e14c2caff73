"""The posterior on simulated families."""

import numpy as np
import pytest

from gamete.family.sampling import uses_blocks
from gamete.family.study import Assumptions
from gamete.genetics.miscalls import FIXED, HOMOZYGOTE_BLIND, ErrorModel, call_evidence
from gamete.genetics.pedigree import Pedigree
from tests.family.sampler.studies import draw, nuclear, simulate
from tests.genetics.pedigrees import random_pedigree
from tests.harness import slow

ALLELE_ERRORS = ErrorModel().table(np.array([0.05]))


@pytest.mark.parametrize("effects", [[50, 0.7], [50, -48, 25, 10, 5]])
def test_huge_effects_among_dozens_of_markers(effects):
    study = simulate(np.random.default_rng(0), nuclear(80), effects + [0] * 20, ALLELE_ERRORS, 0.3)
    samples = draw(study, Assumptions(), 100, warmup=400)
    for chain in samples["beta"].mean(axis=1):
        assert chain == pytest.approx(effects + [0] * 20, abs=0.35)
    assert (samples["sigma2"].mean(axis=1) < 1).all()
    assert not samples["pinned"].any()


def test_both_signs_are_visited_when_homozygotes_look_alike():
    errors = ErrorModel(HOMOZYGOTE_BLIND)
    table = errors.table(np.array([0.1, 0.05]))
    study = simulate(np.random.default_rng(0), nuclear(50), [50], table, frequency=0.5)
    samples = draw(study, Assumptions(errors, np.array([0.5])), 500)
    assert np.abs(samples["beta"]).mean() == pytest.approx(50, abs=0.4)
    assert (samples["beta"] > 0).mean(axis=1) == pytest.approx(0.5, abs=0.1)
    assert samples["genotypes"].max(axis=2).min() > 0.99


def test_likelihoods_stand_in_for_calls():
    study = simulate(np.random.default_rng(0), nuclear(100), [1.0], ALLELE_ERRORS, missing=0.2)
    given = study._replace(log_likelihoods=call_evidence(study.calls, ALLELE_ERRORS))
    fixed = Assumptions(ErrorModel(FIXED, ALLELE_ERRORS))
    assert draw(given, Assumptions(), 200)["beta"] == pytest.approx(draw(study, fixed, 200)["beta"])


def test_a_pedigree_with_too_many_loops():
    pedigree = random_pedigree(np.random.default_rng(1), 200, founders=30, unknown=0, reach=40)
    study = simulate(np.random.default_rng(0), pedigree, [3.0], ALLELE_ERRORS, 0.4, missing=0.1)
    assert uses_blocks(study)
    assert draw(study, Assumptions(), 100, warmup=100)["beta"].mean() == pytest.approx(3, abs=0.35)


@pytest.mark.parametrize("repeats", [20, slow(300)])
@pytest.mark.parametrize("rate", [0.05, 0.1])
def test_effects_are_unbiased_and_intervals_cover(rate, repeats):
    rng, table, found = np.random.default_rng(2), ErrorModel().table(np.array([rate])), []
    for _ in range(repeats):
        study = simulate(rng, nuclear(100), [1.0], table, 0.3)
        beta = draw(study, Assumptions(), 600, chains=1)["beta"]
        low, high = np.quantile(beta, [0.025, 0.975])
        found.append([beta.mean(), np.polyfit(study.calls[0], study.trait, 1)[0], low < 1 < high])
    ours, on_calls, covered = np.transpose(found)
    assert ours.mean() == pytest.approx(1, abs=0.02 + 3 * ours.std() / np.sqrt(repeats))
    assert on_calls.mean() < 1 - 1.3 * rate
    assert covered.mean() > 0.95 - 3 * np.sqrt(0.05 * 0.95 / repeats)


@pytest.mark.parametrize("repeats", [5, slow(100)])
def test_a_heritable_trait_gives_no_excess_of_false_genes(repeats):
    rng, shares = np.random.default_rng(3), []
    # A few large sibships, where ignoring the resemblance of relatives hurts most.
    first, is_child = np.arange(200) // 20 * 20, np.arange(200) % 20 > 1
    father, mother = (np.where(is_child, first + role, -1) for role in (0, 1))
    pedigree = Pedigree(tuple(map(str, range(200))), father, mother, 1 - np.arange(200) % 2)
    for _ in range(repeats):
        study = simulate(rng, pedigree, [0] * 10, ALLELE_ERRORS, 0.5)
        for polygenic in (True, False):
            beta = draw(study, Assumptions(polygenic=polygenic, select=False), 300, chains=1)[
                "beta"
            ]
            shares.append((np.abs((beta[0] > 0).mean(axis=0) - 0.5) > 0.475).mean())
    ours, plain = np.reshape(shares, (-1, 2)).mean(axis=0)
    assert ours < 0.05 + 3 * np.sqrt(0.05 / (10 * repeats))
    assert plain > ours


@pytest.mark.parametrize("change", [lambda y: np.exp(1.3 * y), lambda y: 1.0 * (y > 1.5)])
def test_a_rare_marker_is_not_made_to_explain_a_tail(change):
    rng, pinned = np.random.default_rng(4), 0
    for _ in range(8):
        study = simulate(rng, nuclear(50), [0.0], ALLELE_ERRORS, frequency=0.04)
        samples = draw(study._replace(trait=change(study.trait)), Assumptions(), 300)
        pinned += samples["pinned"].any()
        assert samples["included"].mean() < 0.95
    assert pinned


def test_a_known_frequency_tells_the_homozygotes_apart():
    errors = ErrorModel(HOMOZYGOTE_BLIND)
    table = errors.table(np.array([0.1, 0.05]))
    study = simulate(np.random.default_rng(0), nuclear(50), [0], table, frequency=0.1)
    assert draw(study, Assumptions(errors, np.array([0.1])), 300)["genotypes"][..., 2].mean() < 0.03
