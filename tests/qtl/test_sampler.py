"""The multi-QTL sampler against exact answers, its prior, and its joint distribution."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from gamete.genetics.hmm import MarkerModel
from gamete.inference.chains import RunSettings, run_chains
from gamete.qtl.chain import QtlChain
from gamete.qtl.model import build_model
from gamete.qtl.priors import Priors
from gamete.qtl.proposals import plan_proposals
from gamete.qtl.sampler.state import LOCI, TERMS
from gamete.qtl.simulation import Qtl, draw_cross
from gamete.qtl.sites import build_sites
from gamete.qtl.traits import choose_covariates, prepare_trait
from tests.genetics.paths import joint_genotypes
from tests.harness import assert_close, joint_distribution_scores, z_scores
from tests.qtl.enumeration import exact_posterior, sampled_statistics

ERROR = 0.01
FIRM = {"qtl_share": 0.5, "pair_share": 0.4, "covariate_sd": 0.5}
FIRM |= {"variance_freedom": 8.0, "variance_squares": 5.0}


def model_of(cross, priors, step, covar=None):
    covariates = choose_covariates(cross, covar)
    sites = build_sites(cross, MarkerModel(ERROR), step, covariates.markers)
    return build_model(sites, prepare_trait(cross, "trait", covariates), priors, covariates.markers)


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


def small_model(design, max_pairs, covar=None):
    """Uneven markers, an X, missing calls and a missing phenotype."""
    cross = draw_cross(
        np.random.default_rng(8),
        design=design,
        individuals=12,
        chromosomes=1,
        x_chromosome=True,
        markers=3,
        missing=0.5,
    )
    uneven = [replace(c, positions=np.array([0.0, 7.0, 40.0])) for c in cross.chromosomes]
    cross = replace(cross, chromosomes=tuple(uneven))
    cross.phenotypes.iloc[3, 0] = np.nan
    priors = Priors(expected_qtl=3, max_qtl=6, max_pairs=max_pairs, **FIRM)
    return model_of(cross, priors, step=9, covar=covar)


@pytest.mark.parametrize("max_pairs", [0, 3])
def test_recovers_the_prior_without_a_likelihood(max_pairs):
    model = small_model("f2", max_pairs)
    flat = model.arrays._replace(coding=np.zeros_like(model.arrays.coding))
    samples = sample(model, 10_000, lambda m, *rest: QtlChain(replace(m, arrays=flat), *rest))
    counts, share = (
        model.priors.count_probabilities(),
        model.sites.length / model.sites.length.sum(),
    )
    mean_count = counts @ np.arange(len(counts))
    draws = {f"{k} QTL": samples["n_qtl"] == k for k in range(len(counts))}
    draws |= {f"site {s}": (samples["sites"] == s).sum(axis=2) for s in range(len(share))}
    draws["squared effects"] = (samples["effects"][..., 0] ** 2).sum(axis=2)
    expected = dict(zip(draws, [*counts, *mean_count * share, mean_count], strict=True))
    assert_close(z_scores(draws, expected))


class JointDistribution:
    """The prior, drawn directly, beside a chain whose trait is redrawn between sweeps."""

    def __init__(self, model, sampled_model):
        self.model, self.rng = model, np.random.default_rng(11)
        self.chain = QtlChain(sampled_model, plan_proposals(sampled_model), self.rng)
        self.observed = np.flatnonzero(model.trait.observed)
        sites = model.sites
        self.paths = []
        for chromosome, first, end in zip(
            sites.cross.chromosomes, sites.first, sites.first[1:], strict=False
        ):
            joint = joint_genotypes(sites.cross, chromosome, sites.position[first:end], ERROR)
            self.paths.append((joint.reshape(len(joint), -1).cumsum(axis=1), joint.shape[1:]))

    def draw_prior(self):
        model, rng, priors = self.model, self.rng, self.model.priors
        count = rng.choice(priors.max_qtl + 1, p=priors.count_probabilities())
        free = rng.choice(
            len(model.sites.length), count, p=model.sites.length / model.sites.length.sum()
        )
        sites = np.array([*model.pinned_sites, *free], int)
        paths = [(sums < rng.random((len(sums), 1))).sum(axis=1) for sums, _ in self.paths]
        shapes = [shape for _, shape in self.paths]
        genome = np.concatenate(list(map(np.unravel_index, paths, shapes)))
        pairs = np.inf
        while pairs > priors.max_pairs:
            pairs = priors.max_pairs and rng.binomial(count * (count - 1) // 2, 0.5 / max(count, 2))
        variance = model.arrays.variance_squares / rng.chisquare(priors.variance_freedom)
        pair_effects = rng.normal(0, np.sqrt(priors.pair_share) / priors.qtl_share, pairs)
        additive = rng.normal(size=len(sites))
        additive[: len(model.pinned)] *= priors.covariate_sd / np.sqrt(priors.qtl_share)
        noise = rng.normal(0, np.sqrt(variance), len(self.observed))
        return self.statistics(sites, genome[sites], additive, pair_effects, variance, noise)

    def draw_data(self):
        state, trait = self.chain.state, self.model.arrays.trait
        trait -= state.residual
        state.residual[self.observed] = self.rng.normal(
            0, np.sqrt(state.variance[0]), len(self.observed)
        )
        trait += state.residual

    def update(self):
        self.record = self.chain.sample(1, 1)

    def observe(self):
        state, record = self.chain.state, self.record
        count = state.counts[LOCI]
        assert len({*map(tuple, state.terms[: state.counts[TERMS]])}) == state.counts[TERMS]
        return self.statistics(
            state.sites[:count],
            state.genotypes[:count, : len(self.model.trait.observed)],
            record["effects"][0, :count, 0],
            record["pair_effects"][0, : record["n_pairs"][0], 0, 0],
            state.variance[0],
            state.residual[self.observed],
        )

    def statistics(self, sites, genotypes, additive, pair_effects, variance, noise):
        chromosome = self.model.sites.genome.chromosome[sites]
        linked = [
            (a, b) for a, b in combinations(range(len(sites)), 2) if chromosome[a] == chromosome[b]
        ]
        return {
            "QTL": len(sites),
            "QTL squared": len(sites) ** 2,
            "on X": chromosome.sum(),
            "positions": self.model.sites.position[sites].sum(),
            "linked": len(linked),
            "distance": sum(abs(sites[a] - sites[b]) for a, b in linked),
            "genotypes": genotypes.sum(),
            "recombinants": sum((genotypes[a] != genotypes[b]).sum() for a, b in linked),
            "additive": additive.sum(),
            "additive squared": additive @ additive,
            "linked effects": sum(additive[a] * additive[b] for a, b in linked),
            "pairs": len(pair_effects),
            "pair effects squared": pair_effects @ pair_effects,
            "log variance": np.log(variance),
            "residuals": noise @ noise / variance,
        }

    def scores(self, iterations):
        return joint_distribution_scores(
            self.draw_prior, self.update, self.draw_data, self.observe, iterations
        )


CASES = [("bc", 0, None), ("f2", 3, None), ("ril-sib", 3, "D1M2")]


@pytest.mark.parametrize("iterations", [15_000, pytest.param(300_000, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("case", CASES)
def test_keeps_the_joint_distribution(case, iterations):
    model = small_model(*case)
    assert_close(JointDistribution(model, model).scores(iterations))


def test_joint_distribution_catches_a_wrong_acceptance_ratio():
    model = small_model("bc", 0)
    tilted = model.arrays.log_structure + 0.2 * np.arange(7)[:, None]
    wrong = replace(model, arrays=model.arrays._replace(log_structure=tilted))
    with pytest.raises(AssertionError, match="standard errors"):
        assert_close(JointDistribution(model, wrong).scores(15_000))
