"""Epistasis, interactions with covariates, the polygenic term and genetic values."""

from dataclasses import replace

import numpy as np
import pytest

import gamete
from gamete.genetics.designs import AB, AD, BB, BC, BD
from gamete.qtl.polygenic import decompose, extend_to_unobserved
from tests.qtl.fitting import assert_found, fit, simulate, sure_loci, with_columns


def plus(cross, values, **columns):
    return with_columns(cross, trait=cross.phenotypes["trait"] + values, **columns)


def near(estimate, value):
    return abs(estimate["mean"] - value) < 3.5 * estimate["sd"]


@pytest.mark.parametrize(("design", "effect"), [("bc", 2.0), ("f2", -0.9), ("ril-self", 0.5)])
def test_a_pair_without_main_effects_is_found(design, effect):
    cross = simulate(design=design, individuals=300, qtl="2:40:0,5:55:0", pairs=[(1, 2, effect)])
    (pair,) = (pair for pair in fit(cross)["pairs"] if pair["probability"] > 0.9)
    assert pair["chr"] == ["2", "5"] and pair["pos"] == pytest.approx([40, 55], abs=12)
    assert near(pair["effects"]["additive x additive"], effect)
    variance = (effect * {"bc": 0.25, "f2": 0.5, "ril-self": 1}[design]) ** 2
    assert near(pair["share"], variance / (1 + variance))
    assert not sure_loci(fit(cross, no_epistasis=True))


@pytest.mark.thorough
def test_a_15_to_1_interaction_has_its_means_and_passes_as_normal(tmp_path):
    cross = simulate(individuals=400, qtl=0, error_prob=0)
    first, second = cross.chromosomes[0].calls[3], cross.chromosomes[2].calls[6]
    result = gamete.map_qtl(plus(cross, 8 * ((first == BB) & (second == AB))), out=tmp_path)
    assert result.traits["trait"]["residuals"]["normal"]
    effects = result.traits["trait"]["pairs"][0]["effects"]
    assert near(effects["additive x dominance"], 4) and near(effects["dominance x additive"], 0)
    means = result.tables["pair_means"].head(9).set_index(["genotype_a", "genotype_b"])["mean"]
    assert [means.median(), means["BB", "AB"]] == pytest.approx([10, 18], abs=0.7)


def test_interactions_within_a_region_count_toward_its_net_effect():
    cross = simulate(individuals=300, qtl="1:43:2:2", seed=3)
    widths = [
        fit(cross, draws=3000, no_epistasis=off)["loci"][0]["dominance"]["sd"] for off in (0, 1)
    ]
    assert widths[0] == pytest.approx(widths[1], rel=0.2)


def test_only_the_locus_that_interacts_with_a_covariate_is_said_to(tmp_path):
    cross = simulate(design="bc", individuals=600, qtl="4:50:0.8", error_prob=0)
    age = np.random.default_rng(1).normal(60, 10, 600)
    slope = 0.1 * (age - age.mean()) * (cross.chromosomes[1].calls[4] == AB)
    result = gamete.map_qtl(plus(cross, slope, age=age), interact="age", out=tmp_path)
    with_age, without = sure_loci(result.traits["trait"])
    assert_found(with_age, "2", 40, **{"additive": 0, "additive x age": 0.1})
    assert_found(without, "4", 50, additive=0.8)
    assert with_age["interactions"][0]["probability"] > 0.99
    assert without["interactions"][0]["probability"] < 0.5


def test_a_marker_covariate_is_as_good_as_its_genotypes_in_a_column():
    cross = simulate(design="bc", qtl="1:40:6,2:50:0.5", error_prob=0)
    cross = with_columns(cross, copies=1.0 * (cross.chromosomes[0].calls[4] == AB))
    marker, column = (fit(cross, pheno="trait", covar=x, draws=3000) for x in ("D1M5", "copies"))
    assert marker["chromosomes"] == pytest.approx(column["chromosomes"], abs=0.06)
    assert marker["parameters"]["h2"]["mean"] == pytest.approx(
        column["parameters"]["h2"]["mean"], abs=0.01
    )


def test_four_way_effects_belong_to_the_right_parent(tmp_path):
    cross = simulate(design="four-way", individuals=400, qtl=0, x_chromosome=True, error_prob=0)
    calls, on_x = cross.chromosomes[1].calls[4], cross.chromosomes[-1].calls[5]
    means = 1.5 * np.isin(calls, [BC, BD]) - np.isin(calls, [AD, BD]) + np.isin(on_x, [BC, BD])
    autosomal, x_linked = sure_loci(
        gamete.map_qtl(plus(cross, means), out=tmp_path).traits["trait"]
    )
    assert_found(autosomal, "2", 40, maternal=1.5, paternal=-1, dominance=0, additive=0.25)
    assert_found(x_linked, "X", 50, maternal=1, sex_difference=0)


def test_physical_positions_are_carried_into_loci_and_pairs(tmp_path):
    cross = simulate(qtl="1:30:0.8,2:60:0.8", pairs="1:2:1")
    mapped = tuple(replace(c, megabases=3 + 2 * c.positions) for c in cross.chromosomes)
    result = gamete.map_qtl(replace(cross, chromosomes=mapped), out=tmp_path)
    for key in ("pos", "lo", "hi"):
        np.testing.assert_allclose(result.loci[f"{key}_mb"], 3 + 2 * result.loci[key], atol=1e-5)
    pair = result.traits["trait"]["pairs"][0]
    assert pair["pos_mb"] == pytest.approx([3 + 2 * position for position in pair["pos"]])


def polygenic_cross(seed):
    """Every marker has a small effect, and one a large one. A fifth lack the trait."""
    cross = simulate(design="dh", individuals=400, chromosomes=10, qtl=0, error_prob=0, seed=seed)
    codes = 2.0 * (np.concatenate([c.calls for c in cross.chromosomes]) == BB) - 1
    genetic = np.random.default_rng(seed).normal(0, 0.07, len(codes)) @ codes + 0.8 * codes[15]
    cross = plus(cross, genetic)
    cross.phenotypes.iloc[::5] = np.nan
    return cross, genetic


def test_the_polygenic_term_takes_the_background_and_leaves_the_qtl():
    cross, _ = polygenic_cross(1)
    plain, mixed = fit(cross, no_epistasis=True), fit(cross, no_epistasis=True, kinship=True)
    assert_found(mixed["loci"][0], "2", 40, additive=0.8)
    assert mixed["converged"] and near(mixed["parameters"]["h2_polygenic"], 0.54 / 2.2)
    assert mixed["parameters"]["n_qtl"]["mean"] < plain["parameters"]["n_qtl"]["mean"] - 2


@pytest.mark.parametrize("typed", [1, 0.4])
def test_noise_is_given_no_polygenic_variance(typed):
    summary = fit(simulate(qtl=0, individuals=400, typed=typed), kinship=True)
    assert summary["parameters"]["h2_polygenic"]["q50"] < 0.05


def test_genetic_values_cover_the_truth_with_or_without_a_phenotype():
    covered = []
    for seed in range(4):
        cross, truth = polygenic_cross(seed)
        table = gamete.map_qtl(cross, kinship=True, no_epistasis=True, draws=500).genetic_values
        assert list(table["id"]) == list(cross.phenotypes.index)
        assert np.corrcoef(table["mean"][::5], truth[::5])[0, 1] > 0.75
        covered.append((table["q2.5"] <= truth) & (truth <= table["q97.5"]))
    for chosen in (table["phenotyped"], ~table["phenotyped"]):
        assert np.array(covered)[:, chosen].mean() == pytest.approx(0.95, abs=0.04)


def test_genetic_values_include_interactions_and_do_not_depend_on_threads():
    cross = simulate(design="bc", individuals=300, qtl=0, error_prob=0, markers=21)
    first, second = ((c.calls[8] == AB) - 0.5 for c in cross.chromosomes[:2])
    truth = 2 * first + 6 * first * second
    cross = plus(cross, truth)
    cross.phenotypes.iloc[:50] = np.nan
    one, two = (gamete.map_qtl(cross, draws=700, jobs=jobs).genetic_values for jobs in (1, 2))
    assert one.equals(two) and np.abs(one["mean"] - truth)[:50].max() < 0.7


def test_the_unphenotyped_get_the_conditional_distribution_of_the_polygenic_term():
    rng = np.random.default_rng(0)
    kinship, observed = np.cov(rng.normal(size=(6, 9))), np.arange(6) < 4
    joint = rng.multivariate_normal(np.zeros(6), 2 * kinship, 20_000)
    polygenic, variances = decompose(kinship, observed), np.full(len(joint), 2.0)
    joint[:, 4:] = extend_to_unobserved(polygenic, observed, joint[:, :4], variances, rng)
    assert np.cov(joint.T)[4, :5] == pytest.approx(2 * kinship[4, :5], abs=0.06)
