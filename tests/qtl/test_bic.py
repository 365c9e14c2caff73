"""`method="bic"` against least squares on every subset."""

import itertools

import numpy as np
import pytest

import gamete
from gamete.genetics.designs import AB, BB
from gamete.qtl.bic.priors import marker_priors, matching_delta
from tests.qtl.fitting import assert_found, fit, simulate, with_columns


def every_model(cross, delta, covariates):
    """For each subset of markers: its probability, and its additive effects."""
    y, codes = cross.phenotypes["trait"].to_numpy(), {}
    for chromosome in cross.chromosomes:
        for marker, calls in zip(chromosome.markers, chromosome.calls, strict=True):
            codes[marker] = [(calls == AB) + 2.0 * (calls == BB), 1.0 * (calls == AB)]
    fixed = [np.ones(len(y)), *covariates(codes)]
    models = {}
    for size in range(len(codes) + 1):
        for subset in itertools.combinations(codes, size):
            design = np.column_stack([x for marker in subset for x in codes[marker]] + fixed)
            effects, squares, rank, _ = np.linalg.lstsq(design, y)
            if rank == design.shape[1]:
                bic = len(y) * np.log(squares[0]) + 2 * size * delta * np.log(len(y))
                models[subset] = bic, dict(zip(subset, effects[::2], strict=False))
    least = min(bic for bic, _ in models.values())
    total = sum(np.exp((least - bic) / 2) for bic, _ in models.values())
    return {k: (np.exp((least - bic) / 2) / total, effects) for k, (bic, effects) in models.items()}


@pytest.mark.parametrize(("delta", "covar"), [(1, None), (1.5, "age,D2M2")])
def test_models_and_averaged_effects_are_those_of_least_squares(delta, covar):
    cross = simulate(
        individuals=150, chromosomes=2, markers=4, qtl="1:35:0.45,2:70:0.4", error_prob=0
    )
    age = np.random.default_rng(0).normal(40, 5, len(cross))
    cross = with_columns(cross, trait=30 * cross.phenotypes["trait"] + age, age=age)
    options = {"pheno": "trait", "covar": covar, "error_prob": 0, "draws": 4000}
    result = gamete.map_qtl(cross, method="bic", delta=delta, **options)
    summary = result.traits["trait"]
    exact = every_model(cross, delta, lambda codes: [age, *codes["D2M2"]] if covar else [])

    best = sorted(exact, key=lambda subset: -exact[subset][0])[:10]
    assert [tuple(model["markers"]) for model in summary["models"]] == best
    assert [model["probability"] for model in summary["models"]] == pytest.approx(
        [exact[subset][0] for subset in best], rel=1e-4
    )
    for row in result.tables["markers"].itertuples():
        inclusion = sum(p for subset, (p, _) in exact.items() if row.marker in subset)
        averaged = sum(p * effects.get(row.marker, 0) for p, effects in exact.values())
        assert row.probability == pytest.approx(inclusion, abs=0.016)
        assert row.additive == pytest.approx(averaged, abs=0.05 * max(row.additive_sd, 1))
    if covar:
        assert summary["parameters"]["beta[age]"]["mean"] == pytest.approx(1, abs=1.5)
        assert summary["parameters"]["beta[D2M2]"]["sd"] > 0


def test_a_doubtful_locus_is_shrunk_by_its_probability():
    cross = simulate(design="bc", individuals=200, markers=1, qtl=0)
    calls = cross.chromosomes[0].calls[0] == AB
    noise = cross.phenotypes["trait"].to_numpy()
    noise = noise - np.where(calls, noise[calls].mean(), noise[~calls].mean())
    summary = fit(
        with_columns(cross, trait=noise + 0.48 * calls), method="bic", delta=2, draws=2000
    )
    locus = next(locus for locus in summary["loci"] if locus["chr"] == "1")
    assert 0.3 < locus["probability"] < 0.8
    assert locus["additive"]["mean"] == pytest.approx(0.48 * locus["probability"], abs=0.02)


def test_many_markers_are_sampled_and_the_result_saves(tmp_path):
    cross = simulate(
        individuals=400, markers=30, qtl="2:40:0.7:0.4", x_chromosome=True, missing=0.1
    )
    truth = 10 * cross.phenotypes["trait"].to_numpy()
    cross = with_columns(cross, trait=truth)
    cross.phenotypes.iloc[:100, 0] = np.nan
    result = gamete.map_qtl(cross, method="BIC", out=tmp_path)
    summary = gamete.load(tmp_path).traits["trait"]
    assert summary["converged"] and not summary["bic"]["enumerated"]
    assert summary["sensitivity"][1]["expected_qtl"] == pytest.approx(3, abs=0.1)
    assert_found(summary["loci"][0], "2", 40, additive=7, dominance=4)
    assert np.corrcoef(result.genetic_values["mean"][:100], truth[:100])[0, 1] > 0.25
    assert result.genetic_values["mean"].std() == pytest.approx(5.3, rel=0.25)
    assert summary["parameters"]["beta[intercept]"]["mean"] == pytest.approx(100, abs=3)
    assert "overstates" not in str(result)


def test_a_marker_covariate_that_repeats_another_covariate_is_named():
    cross = simulate(design="bc", error_prob=0)
    cross = with_columns(cross, copies=1.0 * (cross.chromosomes[0].calls[4] == AB))
    with pytest.raises(gamete.InputError, match="markers D1M5 follows"):
        gamete.map_qtl(cross, method="bic", covar="copies,D1M5", error_prob=0)


def test_selective_typing_is_pointed_out():
    assert "overstates" in str(gamete.map_qtl(simulate(typed=0.3), method="bic", draws=20))


def test_the_implied_prior_equals_a_sum_over_subsets():
    widths = np.array([2, 2, 1, 3, 2, 1])
    priors = marker_priors(50, widths, 1.2, 3)
    subsets = [s for size in range(4) for s in itertools.combinations(range(6), size)]
    weights = np.array([50 ** (-0.1 * widths[list(s)].sum()) for s in subsets])
    weights /= weights.sum()
    assert priors.count_probabilities() == pytest.approx(
        np.bincount(list(map(len, subsets)), weights)
    )
    inside = [bool({1, 2} & set(s)) for s in subsets]
    assert priors.probability_of_any(None, 1, 3) == pytest.approx(weights[inside].sum())
    assert matching_delta(50, widths, 3) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 2}, "--delta is for --method bic"),
        ({"method": "bic", "delta": -1}, "--delta"),
        ({"method": "bic", "kinship": True, "trait": "binary"}, "binary traits or --kinship"),
        ({"method": "aic"}, "mcmc"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(gamete.InputError, match=message):
        gamete.map_qtl(example=True, **options)
