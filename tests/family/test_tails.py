"""A trait far from normal must not give a rare marker an effect that its calls lack."""

import numpy as np
import pytest

import gamete

SHORT = {"draws": 150, "warmup": 150, "chains": 2, "max_time": 30}


def rare(seed, **options):
    options = {"markers": 1, "effects": 0, "frequency": 0.04, "covariate_effect": 0} | options
    return gamete.simulate_families(seed=seed, **options).data


def two_valued(seed):
    data = rare(seed)
    return data.assign(y=(np.random.default_rng(seed).random(len(data)) < 0.05).astype(int))


def skewed(seed):
    data = rare(seed, families=50)
    return data.assign(y=np.exp(np.random.default_rng(seed).normal(size=len(data))))


def test_a_pinned_marker_is_named_and_has_no_mode(tmp_path):
    fit = gamete.fit_family(two_valued(1), out=tmp_path, **SHORT)
    assert fit.summary["pinned"] == fit.summary["doubted_modes"] == ["g1"]
    assert "Refitted g1" in repr(fit)
    assert "g1" not in fit.map["terms"]
    assert all(x["bic"] is None for x in fit.summary["models"] if "g1" in x["terms"])
    assert "pinned" not in gamete.load(tmp_path).posterior["posterior"]


@pytest.mark.parametrize("make", [two_valued, skewed])
def test_em_claims_no_gene(make):
    refusals = []
    for seed in range(8):
        try:
            assert gamete.fit_family(make(seed), method="em").inclusion["g1"] < 0.9
        except gamete.InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all("--method mcmc" in refusal for refusal in refusals)


def test_an_effect_that_rests_on_one_outlier_is_not_claimed():
    data = rare(0, families=50, frequency=0.02, error_rate=0)
    data.loc[data["g1"].idxmax(), "y"] = 50
    fit = gamete.fit_family(data, error_model="none", **SHORT)
    assert fit.summary["unsupported"] == ["g1"]
    assert "g1 affects" not in repr(fit)


def test_a_real_gene_on_a_skewed_trait_passes():
    data = rare(0, effects=1.5, frequency=0.3)
    fit = gamete.fit_family(data.assign(y=np.exp(data["y"] / 3)), method="em")
    assert fit.inclusion["g1"] > 0.99


def test_a_scan_keeps_the_regression_for_a_two_valued_trait():
    data = rare(2, families=150, markers=30, effects={"g3": 1.0}, frequency=0.08, error_rate=0.04)
    data["y"] = 1.0 * (data["y"] > 1.3)
    top = gamete.fit_family(data, pheno="y", scan=True, no_polygenic=True).scan.iloc[2]
    assert not top["exact"]
    assert top["effect"] == pytest.approx(0.34, abs=0.1)
