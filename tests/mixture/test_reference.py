"""The published galaxy and enzyme results, through the public function."""

import pandas as pd
import pytest

import gamete
from gamete.inference.diagnostics import probability_error
from tests.harness import slow

CHIB = {"mean_prior": "20,10", "variance_prior": "3,20"}


@pytest.fixture(scope="module")
def classics(reference_data):
    return reference_data / "classics"


def reference(classics, dataset, model):
    table = pd.read_csv(classics / "reference.csv")
    return table[(table["dataset"] == dataset) & (table["model"] == model)].set_index("quantity")


@pytest.mark.parametrize("draws", [700, slow(20_000)])
@pytest.mark.parametrize("sampler", ["collapsed", "rj", "birth-death", "marginal"])
@pytest.mark.parametrize("dataset", ["galaxy", "enzyme"])
def test_the_probability_of_each_k(classics, dataset, sampler, draws):
    draws //= 4 if sampler == "marginal" else 1
    result = gamete.fit_mixture(classics / f"{dataset}.csv", sampler=sampler, draws=draws)
    k, expected = result.draws.variables["k"][1], reference(classics, dataset, "rg1997")
    for count in range(1, 11):
        value, tolerance = expected.loc[f"P(k={count})", ["value", "tolerance"]]
        allowed = tolerance + 3 * probability_error(k == count)
        assert result.summary["k"].get(str(count), 0) == pytest.approx(value, abs=allowed)
    value, tolerance = expected.loc["E(k)", ["value", "tolerance"]]
    found = result.summary["parameters"]["k"]
    assert found["mean"] == pytest.approx(value, abs=tolerance + 3 * found["mcse"])


@pytest.mark.parametrize(("k", "variances"), [(2, "equal"), (3, "equal"), (3, "unequal")])
def test_the_marginal_likelihood_is_neals_and_not_chibs(classics, k, variances):
    result = gamete.fit_mixture(classics / "galaxy.csv", components=k, variances=variances, **CHIB)
    expected = reference(classics, "galaxy", f"chib_k{k}_{variances}").loc[
        "log_marginal_likelihood"
    ]
    found = result.summary["evidence"]["log_marginal_likelihood"]
    assert result.converged
    assert found == pytest.approx(expected["value"], abs=expected["tolerance"])
