"""The multi-QTL sampler against exact answers, its prior, and its joint distribution."""

from dataclasses import replace

import numpy as np
import pytest

from gamete.genetics.hmm import MarkerModel
from gamete.inference.chains import RunSettings, run_chains
from gamete.qtl.chain import QtlChain
from gamete.qtl.covariates import choose_covariates
from gamete.qtl.model import build_model
from gamete.qtl.polygenic import polygenic_kinship
from gamete.qtl.priors import Priors
from gamete.qtl.proposals import plan_proposals
from gamete.qtl.responses import Request, read_response
from gamete.qtl.sampler.jumps import ALONE
from gamete.qtl.simulation import Qtl, draw_cross
from gamete.qtl.sites import build_sites
from tests.harness import assert_close, slow, z_scores
from tests.qtl.enumeration import exact_posterior, sampled_statistics
from tests.qtl.joint import JointDistribution

ERROR = 0.01
FIRM = {"qtl_share": 0.5, "pair_share": 0.4, "covariate_sd": 0.5}
FIRM |= {"variance_freedom": 8.0, "variance_squares": 5.0, "liability_sd": 0.7}


def model_of(cross, priors, step, covar=None, interact=None, kinship=False, **request):
    covariates = choose_covariates(cross, covar, interact)
    sites = build_sites(cross, MarkerModel(ERROR), step, covariates.markers)
    response = read_response(cross, "trait", covariates, Request(**{"kind": "normal"} | request))
    return build_model(
        sites, response, priors, covariates, polygenic_kinship(sites) if kinship else None
    )


def sample(model, draws, chain=QtlChain):
    proposals = plan_proposals(model)
    settings = RunSettings(draws=draws, seed=3)
    return run_chains(lambda rng: chain(model, proposals, rng), None, settings).samples


def tiny_model(design, individuals, max_pairs, x_chromosome=False):
    cross = draw_cross(
        np.random.default_rng(5),
        design=design,
        individuals=individuals,
        chromosomes=1,
        x_chromosome=x_chromosome,
        length=40,
        markers=2 if x_chromosome else 3,
        qtl=[Qtl("1", 5, 3), Qtl("1", 30, -2)],
        missing=0.4,
    )
    priors = Priors(expected_qtl=1.5, max_qtl=2, max_pairs=max_pairs, **FIRM)
    return model_of(cross, priors, step=14 if x_chromosome else 10)


@pytest.fixture(autouse=True)
def allow_tiny_crosses(monkeypatch):
    monkeypatch.setattr("gamete.qtl.traits._FEWEST_SPARE", 0)


def enumeration_scores(model, chain=QtlChain):
    statistics = sampled_statistics(sample(model, 25_000, chain), len(model.sites.position))
    return z_scores(statistics, exact_posterior(model, ERROR))


@pytest.mark.parametrize(
    ("design", "individuals", "max_pairs", "x_chromosome"),
    [("bc", 8, 0, False), ("bc", 7, 1, True), ("f2", 5, 1, False), ("f2", 5, 1, True)],
)
def test_posterior_equals_enumeration(design, individuals, max_pairs, x_chromosome):
    assert_close(enumeration_scores(tiny_model(design, individuals, max_pairs, x_chromosome)))


def test_enumeration_catches_linked_qtl_drawn_independently():
    def independent(model, proposals, rng):
        genome = model.sites.genome
        sites = replace(model.sites, genome=genome._replace(reach=np.arange(len(genome.reach))))
        return QtlChain(replace(model, sites=sites), proposals, rng)

    with pytest.raises(AssertionError, match="standard errors"):
        assert_close(enumeration_scores(tiny_model("bc", 8, 0), independent))


def small_model(design, max_pairs, step=9, categories=None, **options):
    """Uneven markers, an X, missing calls and a missing phenotype."""
    rng = np.random.default_rng(8)
    sizes = {"individuals": 12, "chromosomes": 1, "markers": 3}
    cross = draw_cross(rng, design=design, x_chromosome=True, missing=0.5, **sizes)
    uneven = [replace(c, positions=np.array([0.0, 7.0, 40.0])) for c in cross.chromosomes]
    cross = replace(cross, chromosomes=tuple(uneven))
    cross.phenotypes["age"] = rng.normal(size=12)
    if categories:
        cross.phenotypes["trait"] = np.arange(12.0) % categories
    cross.phenotypes.iloc[3, 0] = np.nan
    priors = Priors(expected_qtl=3, max_qtl=6, max_pairs=max_pairs, **FIRM)
    return model_of(cross, priors, step, **options)


class UnevenChain(QtlChain):
    """No likelihood, and rates of birth and death that differ as widely as on a real genome."""

    def __init__(self, model, proposals, rng):
        flat = model.arrays._replace(coding=np.zeros_like(model.arrays.coding))
        birth, bins = proposals.birth.copy(), len(proposals.death)
        birth[ALONE] = rng.uniform(0.05, 0.6, bins).cumsum()
        proposals = proposals._replace(birth=birth, death=rng.uniform(0.1, 1, bins))
        super().__init__(replace(model, arrays=flat), proposals, rng)

    def adapt(self, progress):
        pass


@pytest.mark.parametrize("max_pairs", [0, 3])
def test_recovers_the_prior_without_a_likelihood(max_pairs):
    model = small_model("f2", max_pairs, step=2)
    samples = sample(model, 15_000, UnevenChain)
    counts, length = model.priors.count_probabilities(), model.sites.length
    mean_count = counts @ np.arange(len(counts))
    draws = {f"{k} QTL": samples["n_qtl"] == k for k in range(len(counts))}
    draws |= {f"site {s}": (samples["sites"] == s).sum(axis=2) for s in range(len(length))}
    draws["squared effects"] = (samples["effects"][..., 0] ** 2).sum(axis=2)
    values = [*counts, *mean_count * length / length.sum(), mean_count]
    assert_close(z_scores(draws, dict(zip(draws, values, strict=True))))


CASES = {
    "main effects": ("bc", 0, {}),
    "epistasis": ("f2", 3, {}),
    "marker covariate": ("ril-sib", 3, {"covar": "D1M2"}),
    "four-way": ("four-way", 2, {}),
    "interacting covariates": ("f2", 2, {"interact": "age,sex"}),
    "binary": ("bc", 2, {"kind": "binary", "categories": 2, "covar": "age,D1M2"}),
    "censored": ("bc", 2, {"kind": "censored", "upper_limit": 10.5}),
    "polygenic": ("f2", 2, {"kinship": True}),
    "ordinal and polygenic": ("bc", 0, {"kind": "ordinal", "categories": 5, "kinship": True}),
}


@pytest.mark.parametrize(
    ("case", "iterations"),
    [(case, 15_000) for case in ("epistasis", "censored", "ordinal and polygenic")]
    + [slow(case, 150_000) for case in CASES],
)
def test_keeps_the_joint_distribution(case, iterations):
    design, max_pairs, options = CASES[case]
    assert_close(JointDistribution(small_model(design, max_pairs, **options)).scores(iterations))


@pytest.mark.parametrize(
    "wrong", ["log_structure", slow("cut_precision"), slow("polygenic_precision")]
)
def test_joint_distribution_catches_a_wrong_acceptance_ratio(wrong):
    design, max_pairs, options = CASES["ordinal and polygenic"]
    model = small_model(design, max_pairs, **options)
    tilted = model.arrays._replace(**{wrong: 1.3 * getattr(model.arrays, wrong)})
    with pytest.raises(AssertionError, match="standard errors"):
        assert_close(JointDistribution(model, replace(model, arrays=tilted)).scores(15_000))
