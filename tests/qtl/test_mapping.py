"""`map_qtl` on crosses whose answer is known."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.genetics.designs import AA, AB, BB
from tests.harness import slow
from tests.qtl.fitting import assert_found, fit, simulate, sure_loci, with_columns


@pytest.mark.parametrize("no_epistasis", [True, False])
def test_hyper(reference_data, no_epistasis):
    summary = fit(reference_data / "crosses" / "hyper.csv", pheno="bp", no_epistasis=no_epistasis)
    assert summary["converged"] and summary["residuals"]["normal"]
    assert summary["chromosomes"]["1"] > 0.9 and summary["chromosomes"]["4"] > 0.9
    top = summary["loci"][0]
    assert top["chr"] == "4" and top["lo"] < 29.5 < top["hi"]
    assert top["additive"]["q2.5"] < -7.1 < top["additive"]["q97.5"] < 0
    assert [pair["chr"] for pair in summary["pairs"][:1]] == ([] if no_epistasis else [["6", "15"]])


@pytest.mark.parametrize(
    "options",
    [slow({}), {"transform": "log", "trait": "normal", "no_epistasis": True}],
)
def test_listeria(reference_data, options):
    summary = fit(reference_data / "crosses" / "listeria.csv", **options)
    assert {"5", "13"} <= {locus["chr"] for locus in sure_loci(summary)} <= {"1", "4", "5", "13"}
    assert summary["converged"] and summary["individuals"] == 116
    assert summary["trait"] == options.get("trait", "censored")
    assert ("35 of 116 values sit at" in str(summary["residuals"]["faults"])) == bool(options)


@pytest.mark.parametrize("design", ["bc", "f2", "ril-self", "ril-sib", "dh"])
def test_effects_have_their_documented_meaning(design):
    cross = simulate(design=design, qtl=0, individuals=400, error_prob=0)
    calls = cross.chromosomes[1].calls[4]
    means = np.select([calls == AA, calls == AB, calls == BB], [0, 3, 4])
    locus = fit(with_columns(cross, trait=cross.phenotypes["trait"] + means))["loci"][0]
    effects = {"bc": {"additive": 3}, "f2": {"additive": 2, "dominance": 1}}
    assert_found(locus, "2", 40, **effects.get(design, {"additive": 2}))
    assert (locus["dominance"] is None) == (design != "f2")
    assert locus["nearest_marker"] == "D2M5"
    genetic = means.var()
    assert locus["share"]["mean"] == pytest.approx(genetic / (genetic + 1), abs=0.05)


def test_selective_typing_inflates_neither_the_effect_nor_the_count():
    summary = fit(simulate(design="bc", individuals=2000, qtl="2:43:0.7", typed=0.1))
    (locus,) = sure_loci(summary)
    assert_found(locus, "2", 43, additive=0.7)
    assert locus["additive"]["sd"] < 0.1 and summary["parameters"]["n_qtl"]["mean"] < 3


@pytest.mark.parametrize(("second", "effect"), [(50, -1.5), (75, 1.0)])
def test_linked_qtl_are_told_apart(second, effect):
    qtl = [("2", 40, 1.5), ("2", second, effect)]
    left, right = sure_loci(fit(simulate(design="bc", individuals=600, markers=21, qtl=qtl)))
    assert_found(left, "2", 40, additive=1.5)
    assert_found(right, "2", second, additive=effect)


def test_a_major_gene_is_one_locus_with_a_small_residual():
    summary = fit(simulate(individuals=500, markers=101, qtl="2:43.5:8:4"))
    (locus,) = sure_loci(summary)
    assert_found(locus, "2", 43.5, additive=8, dominance=4)
    assert summary["parameters"]["sigma2"]["mean"] == pytest.approx(1, abs=0.2)
    assert summary["residuals"]["normal"]


def test_noise_has_no_locus_even_when_the_sexes_differ():
    cross = simulate(qtl=0, x_chromosome=True)
    shifted = cross.phenotypes["trait"] + 3 * cross.male + 2 * (cross.reverse & ~cross.male)
    summary = fit(with_columns(cross, trait=shifted))
    assert max(summary["chromosomes"].values()) < 0.6
    assert summary["parameters"]["beta[sex]"]["mean"] == pytest.approx(3, abs=0.5)
    assert summary["parameters"]["beta[pgm]"]["mean"] == pytest.approx(2, abs=0.5)


def test_a_qtl_on_x_has_an_effect_for_each_sex():
    cross = simulate(qtl=0, x_chromosome=True, individuals=600, error_prob=0)
    calls = cross.chromosomes[-1].calls[5]
    means = np.where(cross.male, 2.0 * (calls == BB), 0.5 * (calls == AB) + 1.0 * (calls == BB))
    (locus,) = sure_loci(fit(with_columns(cross, trait=cross.phenotypes["trait"] + means)))
    assert_found(locus, "X", 50, additive=1.25, sex_difference=1.5, dominance=0)


def test_numeric_text_and_marker_covariates():
    cross = simulate(design="bc", individuals=600, qtl="1:30:1.5,3:60:0.8", missing=0.4)
    rng = np.random.default_rng(0)
    age, diet = rng.normal(50, 5, 600), rng.choice(["high", "low"], 600)
    trait = cross.phenotypes["trait"] + 0.3 * age - 2 * (diet == "low")
    age[:7] = np.nan
    summary = fit(with_columns(cross, trait=trait, age=age, diet=diet), covar="age,DIET,D1M4")
    assert summary["individuals"] == 593 and "7 individuals are left out" in summary["notes"][0]
    for name, value in {"age": 0.3, "diet=low": -2, "D1M4": 1.5}.items():
        estimate = summary["parameters"][f"beta[{name}]"]
        assert estimate["q50"] == pytest.approx(value, rel=0.15)
        assert abs(estimate["mean"] - value) < 3 * estimate["sd"]
    assert [locus["chr"] for locus in sure_loci(summary)] == ["3"]


@pytest.mark.parametrize(
    "change", ["rescale", "reorder", slow("rename alleles"), slow("drop unphenotyped")]
)
def test_conclusions_are_invariant(change):
    cross = simulate(qtl="1:30:0.6:0.3,3:70:0.25", missing=0.1)
    cross.phenotypes.iloc[:40] = np.nan
    scale, rows, recode = 1, np.arange(len(cross)), np.arange(8, dtype=np.uint8)
    if change == "rescale":
        scale = -1e-7
    elif change == "rename alleles":
        recode[[AA, BB]] = BB, AA
    else:
        rows = rows[::-1] if change == "reorder" else rows[40:]
    chromosomes = tuple(replace(c, calls=recode[c.calls][:, rows]) for c in cross.chromosomes)
    phenotypes = scale * cross.phenotypes.iloc[rows] + 5
    before = fit(cross, draws=4000)
    after = fit(replace(cross, chromosomes=chromosomes, phenotypes=phenotypes), draws=4000)
    assert after["chromosomes"] == pytest.approx(before["chromosomes"], abs=0.04)
    factor = -1 if change == "rename alleles" else scale
    additive = [summary["loci"][0]["additive"]["mean"] for summary in (before, after)]
    assert additive[1] == pytest.approx(factor * additive[0], rel=0.02)


@pytest.mark.thorough
def test_reweighting_agrees_with_runs_at_half_and_double_the_prior_count():
    cross = simulate(qtl="1:30:0.6,3:70:0.25")
    for answer in fit(cross, draws=5000)["sensitivity"][::2]:
        rerun = fit(cross, draws=5000, expected_qtl=answer["expected_qtl"])
        assert answer["mean_n_qtl"] == pytest.approx(rerun["parameters"]["n_qtl"]["mean"], abs=0.15)


def test_the_seed_alone_decides_the_draws():
    one, two, other = (
        gamete.map_qtl(example=True, draws=100, **options).draws.variables["h2"][1]
        for options in ({"jobs": 1}, {"jobs": 3}, {"seed": 2})
    )
    assert np.array_equal(one, two) and not np.array_equal(one, other)


def test_a_trait_fits_the_same_alone_and_among_others():
    cross = with_columns(simulate(traits=4, qtl="2:40:0.7"), flat=1.0, cage="a")
    cross.phenotypes.iloc[:9, 1] = np.nan
    together, alone = gamete.map_qtl(cross, pheno="all"), gamete.map_qtl(cross, pheno="trait2")
    assert list(together.traits) == ["trait1", "trait2", "trait3", "trait4"]
    assert together.traits["trait2"] == alone.traits["trait2"]
    assert "one value throughout" in together.summary["skipped"]["flat"]
    draws = together.posterior["posterior"]["n_qtl"].sel(trait="trait2").dropna("draw")
    assert np.array_equal(draws, alone.posterior["posterior"]["n_qtl"])
    assert "4 of 4 traits have a locus" in str(together)


@pytest.mark.parametrize("options", [{"qtl": 0}, {"traits": 2, "x_chromosome": True}])
def test_a_saved_result_opens_whole(tmp_path, options):
    result = gamete.map_qtl(simulate(**options), out=tmp_path, draws=60)
    loaded = gamete.load(tmp_path)
    assert json.loads(loaded.to_json()) == json.loads(result.to_json())
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table)
    assert loaded.posterior.identical(result.posterior)
    again = loaded.save(tmp_path / "again")
    assert (again / "report.html").read_bytes() == (tmp_path / "report.html").read_bytes()


@pytest.mark.parametrize(
    "options",
    [{"draws": 1, "warmup": 0, "chains": 1}, {"max_time": 0}, {"draws": 20, "step": 0}],
)
@pytest.mark.parametrize("shape", [{"markers": 1, "chromosomes": 1, "length": 0}, {"missing": 1}])
def test_degenerate_runs_still_report(tmp_path, shape, options):
    result = gamete.map_qtl(simulate(qtl=1, individuals=12, **shape), out=tmp_path, **options)
    assert not result.converged and "has not converged" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pheno": "triat"}, "Did you mean 'trait'"),
        ({"pheno": "cage"}, "holds text"),
        ({"pheno": "trait", "covar": "trait"}, "both --pheno and --covar"),
        ({"pheno": "trait", "covar": "D1M99"}, "Did you mean 'D1M9'"),
        ({"pheno": "trait", "covar": "age,months"}, "'months' is constant or follows"),
        ({"pheno": "age", "covar": "months"}, "determine 'age' exactly"),
        ({"pheno": "age", "transform": "log"}, "is 0 for individual 1"),
        ({"pheno": "rare"}, "Only 2 individuals"),
        ({"transform": "sqrt"}, "Choose from none, log, rank"),
        ({"expected_qtl": 0}, "--expected-qtl"),
        ({"error_prob": 2}, "--error-prob"),
        ({"design": "bc"}, "read already"),
        ({"example": True}, "either a cross file or --example"),
    ],
)
def test_bad_requests_name_the_way_out(options, message):
    age = np.arange(250.0)
    columns = {"cage": "a", "age": age, "months": 12 * age, "rare": np.where(age < 2, age, np.nan)}
    with pytest.raises(gamete.InputError, match=message):
        gamete.map_qtl(with_columns(simulate(), **columns), **options)
