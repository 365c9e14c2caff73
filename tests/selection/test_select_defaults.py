"""The default priors on awkward data, and the doubts that a user is told of."""

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete import InputError, select_model


def noise(rows, count, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, count + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{k}" for k in range(count))])


@pytest.mark.parametrize("score", ["g-prior", "conjugate"])
def test_a_strong_term_does_not_hide_a_weak_one(score):
    table = noise(50, 4).eval("y = 10 * x0 + 0.3 * x1 + 0.25 * y")
    result = select_model(table, score=score)
    assert result.inclusion["x1"] > 0.99
    assert result.summary["parameters"]["sigma2"]["mean"] == pytest.approx(0.25**2, rel=0.5)
    assert not result.summary["doubts"]
    assert "most of sigma2" in select_model(table, score=score, g=50).summary["doubts"][0]


def test_every_size_is_equally_likely_with_interactions_too():
    result = select_model(noise(60, 5), formula="y ~ .^2", g=1e-9)
    assert result.tables["sizes"]["probability"].to_numpy() == pytest.approx(1 / 16, rel=1e-4)


def test_predictions_stay_sane_with_more_terms_than_rows():
    table = noise(21, 20)
    assert select_model(table[:16]).predict(table[16:])["sd"].max() < 4 * table["y"].std()


def test_the_sampler_finds_a_mode_at_the_full_model():
    table = noise(30, 6)
    pairs = sum(table[f"x{i}"] * table[f"x{j}"] for i in range(6) for j in range(i))
    table["y"] = 0.3 * table["y"] + pairs + table.drop(columns="y").sum(axis=1)
    exact, sampled = (
        select_model(table, formula="y ~ .^2", method=method, draws=2000)
        for method in ("enumerate", "mcmc")
    )
    assert exact.inclusion["x0:x1"] > 0.5
    assert sampled.inclusion == pytest.approx(exact.inclusion, abs=0.08)


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("y", [-999, -1.2, 0.4, 2.1, -0.3], "y has -999, read as a value"),
        ("y", [999, 31.2, 40.4, 22.1, 30.3], "y has 999, read as a value"),
        ("y", [0, 1], "y has only two values"),
        ("x0", [0, 1, 2, 9], "x0 has 9 among doses"),
        ("x0", ["0/0", "0/1", "./."], "x0 has './.', read as a level"),
        ("x0", ["AA", "AB", "BA", "BB"], "both 'AB' and 'BA'"),
    ],
)
def test_codes_that_may_not_mean_what_they_say(column, values, message):
    table = noise(40, 2).assign(**{column: np.resize(values, 40)})
    assert message in select_model(table).summary["doubts"][0]


@pytest.mark.parametrize(
    ("formula", "message"),
    [("y ~ I(f == 'AA')", "f holds text"), ("y ~ x0 + (1|f)", "cannot hold random effects")],
)
def test_formulas_from_r_that_are_not_taken(formula, message):
    with pytest.raises(InputError, match=message):
        select_model(noise(40, 2).assign(f=["AA", "AB"] * 20), formula=formula)


def test_a_change_of_units_is_no_evidence():
    table = noise(40, 3)
    fits = [select_model(x, always="x0") for x in (table, table.eval("x0 = 1000 * x0"))]
    with pytest.raises(InputError, match="differ in units"):
        gamete.compare(fits)


def test_predictions_are_in_the_json():
    table = noise(40, 2)
    result = select_model(table, predict=table[:3])
    means = [row["mean"] for row in result.to_dict()["predictions"]]
    assert means == result.tables["predictions"]["mean"].tolist()
