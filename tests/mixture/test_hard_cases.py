"""Posteriors that chains from ordinary starts would miss or misreport."""

import numpy as np
import pytest

import gamete

QUICK = {"chains": 2, "draws": 400, "warmup": 100, "max_time": 60}


def with_clump(count, members, sd):
    rng = np.random.default_rng(0)
    return np.append(rng.normal(0, 1, count), rng.normal(0.3, sd, members))


@pytest.mark.parametrize("components", [None, 2])
@pytest.mark.parametrize(("count", "members", "sd"), [(5000, 35, 3e-4), (20_000, 170, 0.01)])
def test_a_narrow_component_within_a_wide_one(count, members, sd, components):
    result = gamete.fit_mixture(with_clump(count, members, sd), components=components, **QUICK)
    assert result.k[2] > 0.9
    assert result.summary["parameters"]["sd[2]"]["mean"] == pytest.approx(sd, rel=0.5)


def test_chains_move_between_having_a_doubtful_clump_and_not():
    k = gamete.fit_mixture(with_clump(380, 14, 1e-3), **QUICK).draws.variables["k"][1]
    assert (np.diff(k == 1, axis=1).sum(axis=1) > 20).all()


def test_known_weights_follow_their_components():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(0, 1, 50), rng.normal(10, 1, 50))
    result = gamete.fit_mixture(values, weights="3/5,2/5", sd=1, **QUICK)
    assert result.summary["parameters"]["mean[1]"]["q97.5"] < 1
    assert result.summary["parameters"]["weight[1]"]["mean"] == pytest.approx(0.5, abs=0.03)
    assert "which of the known weights" in " ".join(str(result).split())


@pytest.mark.thorough
def test_a_sparse_prior_on_the_weights():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(0, 1, 250), rng.normal(10, 1, 250))
    fits = [
        gamete.fit_mixture(values, weight_prior=0.01, sampler=name, **QUICK).summary["parameters"]
        for name in ("marginal", "collapsed")
    ]
    assert fits[0]["k"]["mean"] == pytest.approx(fits[1]["k"]["mean"], abs=3)


def test_bic_owes_nothing_to_the_prior():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(0, 1, 50), rng.normal(4, 1, 50))
    fits = [
        gamete.fit_mixture(values, components=2, mean_prior=x, **QUICK) for x in (None, (20, 1))
    ]
    assert fits[0].summary["criteria"]["bic"] == pytest.approx(fits[1].summary["criteria"]["bic"])
    assert "bic" not in gamete.fit_mixture([1, 2.3, 7.1], components=3, **QUICK).summary["criteria"]
