"""Traits that are far from normal."""

import numpy as np
import pytest

import gamete
from gamete.genetics.designs import BB
from gamete.genetics.hmm import MarkerModel
from gamete.qtl.censoring import rank_levels
from gamete.qtl.covariates import choose_covariates
from gamete.qtl.model import build_model
from gamete.qtl.priors import Priors
from gamete.qtl.responses import Request, read_response
from gamete.qtl.sites import build_sites
from gamete.qtl.straightening import straighten
from tests.qtl.fitting import assert_found, fit, simulate, sure_loci, with_columns


@pytest.fixture(scope="module")
def cross():
    return simulate(individuals=200, qtl="2:40:0.7", chromosomes=12)


def straightened(cross, values, **columns):
    cross = with_columns(cross, trait=values, **columns)
    covariates = choose_covariates(cross, list(columns))
    response = read_response(cross, "trait", covariates, Request())
    sites = build_sites(cross, MarkerModel(), 2, linked=False)
    return straighten(build_model(sites, response, Priors(), covariates))


@pytest.mark.parametrize(
    ("distort", "slope"),
    [(lambda y: np.exp(y - 10), 1.25), (lambda y: y + 1e4 * (np.arange(len(y)) < 2), 1)],
    ids=["skew", "mistyped values"],
)
def test_no_false_locus_and_effects_in_the_trait_s_units(cross, distort, slope):
    summary = fit(with_columns(cross, trait=distort(cross.phenotypes["trait"])))
    assert summary["converged"] and summary["straightened"] and summary["residuals"]["normal"]
    assert "far from normal" in summary["notes"][-1] and not summary["pairs"]
    (locus,) = sure_loci(summary)
    assert_found(locus, "2", 40, additive=0.7 * slope)


def test_keep_scale_warns_instead_and_a_transform_needs_neither(cross):
    skewed = with_columns(cross, trait=np.exp(cross.phenotypes["trait"]))
    kept = gamete.map_qtl(skewed, keep_scale=True, draws=100)
    assert not kept.traits["trait"]["straightened"] and "Try --transform" in str(kept)
    for transform in ("log", "rank"):
        summary = fit(skewed, transform=transform)
        assert summary["residuals"]["normal"] and not summary["straightened"]


@pytest.mark.parametrize("options", [{"markers": 4}, {"typed": 0.2}, {"markers": 101}])
def test_the_shape_that_a_major_gene_gives_is_kept(options):
    summary = fit(simulate(individuals=300, qtl="2:43:3:3", **options), draws=50)
    assert not summary["straightened"]


def test_the_shape_that_two_interacting_genes_give_is_kept(cross):
    both = (cross.chromosomes[0].calls[3] == BB) & (cross.chromosomes[4].calls[6] == BB)
    assert straightened(cross, cross.phenotypes["trait"] + 8 * both) is None


def test_selective_typing_does_not_make_a_modest_qtl_pass_for_a_major_gene():
    cross = simulate(individuals=500, qtl="2:43:0.7,4:20:0.5", typed=0.2)
    assert straightened(cross, np.exp(cross.phenotypes["trait"] / 2))


@pytest.mark.thorough
def test_iron(reference_data):
    traits = gamete.map_qtl(reference_data / "crosses" / "iron.zip", max_time=60).traits
    assert all(trait["converged"] and trait["straightened"] for trait in traits.values())
    assert min(traits["liver"]["chromosomes"]["16"], traits["spleen"]["chromosomes"]["9"]) > 0.95


def test_normal_traits_are_left_alone_whatever_covariates_and_limits_do(cross):
    rng = np.random.default_rng(0)
    for _ in range(30):
        noise, dose = rng.normal(size=len(cross)), rng.exponential(size=len(cross)) ** 2
        batch = 1.0 * (rng.random(len(cross)) < 0.2)
        assert straightened(cross, noise) is None
        assert straightened(cross, noise.clip(-1, 0.5)) is None
        assert straightened(cross, noise + 8 * batch + dose, batch=batch, dose=dose) is None


@pytest.mark.parametrize("distort", [np.exp, lambda z: z + 1e5 * (z == z.max())])
def test_a_large_covariate_hides_nothing_and_keeps_its_effect(cross, distort):
    rng = np.random.default_rng(1)
    batch, latent = 1.0 * (rng.random(len(cross)) < 0.5), rng.normal(size=len(cross))
    values = straightened(cross, distort(latent) + 30 * batch, batch=batch).trait.values
    assert np.corrcoef(values - 30 * batch, latent)[0, 1] > 0.97


def test_a_major_gene_does_not_excuse_skew():
    cross = simulate(qtl="2:43:2.5")
    assert straightened(cross, np.exp(cross.phenotypes["trait"] / 2.5))


def test_the_shape_that_a_pair_without_main_effects_gives_is_kept():
    cross = simulate(design="bc", qtl="2:43:0,4:20:0", pairs="1:2:10")
    assert straightened(cross, cross.phenotypes["trait"]) is None


@pytest.mark.parametrize("options", [{}, {"trait": "normal"}, {"trait": "normal", "covar": "x"}])
def test_a_pile_in_the_middle(options):
    counts = np.append(np.full(93, 6.0), [4, 5, 7, 7, 8, 9, 10])
    cross = with_columns(simulate(individuals=100, qtl=0), trait=counts, x=np.arange(100.0) % 2)
    summary = fit(cross, pheno="trait", draws=200, **options)
    assert summary["trait"] == options.get("trait", "ordinal")
    assert all(abs(locus["additive"]["mean"]) < 5 for locus in summary["loci"])


def test_rescaling_a_trait_rescales_its_scores(cross):
    values = np.exp(cross.phenotypes["trait"])
    one, other = (straightened(cross, x).trait.values for x in (values, 5 - 1e-9 * values))
    assert (5 - other) * 1e9 == pytest.approx(one, rel=1e-6)


def test_levels_follow_kaplan_and_meier_from_either_end():
    values, side = np.array([1, 1, 2, 3, 4, 4, 5, 5]), np.array([-1, -1, 0, 1, 0, 0, 1, 1])
    after_four = 1 - 5 / 8 * 2 / 4
    expected = [2 / 8, 2 / 8, 2.5 / 8, 3 / 8, *[(3 / 8 + after_four) / 2] * 2, *[after_four] * 2]
    assert rank_levels(values, side) == pytest.approx(expected)
    assert 1 - rank_levels(-values, -side) == pytest.approx(expected)
