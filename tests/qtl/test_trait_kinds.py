"""Binary, ordinal and censored traits, made from a normal one whose effects are known."""

import numpy as np
import pytest

import gamete
from tests.qtl.fitting import assert_found, fit, simulate, sure_loci, with_columns


@pytest.fixture(scope="module")
def cross():
    return simulate(individuals=700, qtl="2:40:0.7:0.4", chromosomes=3)


def observed_as(cross, function, **columns):
    return with_columns(cross, trait=function(cross.phenotypes["trait"]), **columns)


@pytest.mark.parametrize(("cuts", "kind"), [([10.5], "binary"), ([9, 10.5, 11], "ordinal")])
def test_categories_are_recognised_and_effects_are_on_the_liability(cross, cuts, kind, tmp_path):
    scored = observed_as(cross, lambda y: 10.0 * np.digitize(y, cuts) + 1)
    result = gamete.map_qtl(scored, out=tmp_path)
    summary = result.traits["trait"]
    assert 0.4 < result.genetic_values["mean"].std() < 0.65  # truly 0.53
    assert summary["converged"] and summary["trait"] == kind and kind in summary["notes"][0]
    (locus,) = sure_loci(summary)
    assert_found(locus, "2", 40, additive=0.7, dominance=0.4)
    expected = {"beta[intercept]": 10 - cuts[0]}
    expected |= {"cut[11|21]": 1.5, "cut[21|31]": 2} if kind == "ordinal" else {}
    for name, value in expected.items():
        assert summary["parameters"][name]["mean"] == pytest.approx(value, abs=0.25)


def test_many_covariates_do_not_hide_a_binary_trait_s_qtl(cross):
    batch = np.random.default_rng(0).integers(25, size=len(cross)).astype(str)
    summary = fit(observed_as(cross, lambda y: 1.0 * (y > 10), batch=batch), covar="batch")
    (locus,) = sure_loci(summary)
    assert_found(locus, "2", 40, additive=0.7, dominance=0.4)


def test_heavy_censoring_shrinks_neither_effects_nor_means():
    cross = simulate(individuals=1000, qtl="2:40:0.8", chromosomes=3)
    result = gamete.map_qtl(observed_as(cross, lambda y: y.clip(upper=8.8)), draws=1000)
    summary = result.traits["trait"]
    assert summary["loci"][0]["additive"]["mean"] == pytest.approx(0.8, abs=0.2)
    assert summary["parameters"]["n_qtl"]["mean"] < 3 and not summary["straightened"]
    means = result.tables["genotype_means"]["mean"][:3]
    assert list(means) == pytest.approx([9.2, 10, 10.8], abs=0.4)


def test_two_words_are_a_binary_trait(cross):
    result = gamete.map_qtl(
        observed_as(cross, lambda y: np.where(y > 10, "Yes", "no")), pheno="trait"
    )
    assert "coded 0 for no and 1 for yes" in " ".join(result.summary["cross"]["notes"])
    assert_found(result.traits["trait"]["loci"][0], "2", 40, additive=0.7)


@pytest.mark.thorough
def test_a_mendelian_trait_is_one_locus():
    summary = fit(observed_as(simulate(qtl="2:44:20:20", individuals=150), lambda y: 1.0 * (y > 0)))
    (locus,) = sure_loci(summary)
    assert_found(locus, "2", 44)
    assert summary["converged"] and summary["parameters"]["h2"]["mean"] > 0.7


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda y: y.clip(upper=10.3), {}),
        (lambda y: y.clip(9, 11), {"trait": "censored"}),
        (lambda y: y, {"upper_limit": 10.3}),
        (lambda y: np.exp(y).where(y > 9.7, 0), {"lower_limit": np.exp(9.7), "transform": "log"}),
    ],
)
def test_censoring_by_a_limit_shrinks_no_effect(cross, function, options):
    summary = fit(observed_as(cross, function), **options)
    assert summary["trait"] == "censored" and summary["residuals"]["normal"]
    assert_found(summary["loci"][0], "2", 40, additive=0.7, dominance=0.4)
    assert summary["parameters"]["sigma2"]["mean"] == pytest.approx(1, abs=0.2)


def test_ranks_of_a_censored_trait_give_the_effect_in_total_sds(cross):
    summary = fit(observed_as(cross, lambda y: np.exp(y.clip(upper=10.3))), transform="rank")
    assert_found(summary["loci"][0], "2", 40, additive=0.7 / cross.phenotypes["trait"].std())


@pytest.mark.parametrize("status", ["died", "fate=Alive"])
def test_censoring_by_a_status_column(cross, status):
    follow_up = np.random.default_rng(0).normal(10.3, 1, len(cross))
    died = cross.phenotypes["trait"] < follow_up
    columns = (
        {"died": 1.0 * died} if status == "died" else {"fate": np.where(died, "dead", "alive")}
    )
    followed = observed_as(cross, lambda y: np.minimum(y, follow_up), **columns)
    ranked = fit(followed, status=status, transform="rank")
    assert_found(ranked["loci"][0], "2", 40, additive=0.7 / cross.phenotypes["trait"].std())
    summary = fit(followed, status=status)
    assert_found(summary["loci"][0], "2", 40, additive=0.7)
    assert summary["parameters"]["beta[intercept]"]["mean"] == pytest.approx(10, abs=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trait": "binary"}, "takes at most 2"),
        ({"trait": "censored"}, "say where it is censored"),
        ({"trait": "binary", "upper_limit": 3}, "for --trait censored"),
        ({"lower_limit": 3, "upper_limit": 2}, "below --upper-limit"),
        ({"upper_limit": 0}, "one value throughout"),
        ({"status": "censored"}, "--status censored=VALUE"),
        ({"status": "gaps"}, "Individual 1 has the trait but no 'gaps'"),
        ({"status": "gap"}, "Did you mean 'gaps'"),
    ],
)
def test_bad_requests_name_the_way_out(cross, options, message):
    flags = np.arange(len(cross)) % 2.0
    columns = {"censored": flags, "gaps": np.where(flags, 1, np.nan)}
    with pytest.raises(gamete.InputError, match=message):
        gamete.map_qtl(with_columns(cross, **columns), pheno="trait", **options)
