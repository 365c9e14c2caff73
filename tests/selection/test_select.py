"""`select_model` against published answers and dense algebra."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gamete
from gamete.cli.main import run
from gamete.selection.example import example_table
from gamete.selection.prediction import thinned_draws
from tests.harness import LIMIT
from tests.inference.subsets.dense import Case
from tests.inference.subsets.marginals import Model

TABLE = example_table()
SCORES = ["g-prior", "conjugate", "bic"]
CRIME = {
    "gprior_g47": {},
    "bic_delta1": {"score": "bic"},
    "bic_delta2": {"score": "bic", "delta": 2},
}


@pytest.fixture(scope="module")
def classics(reference_data):
    return reference_data / "classics"


def reference(classics, dataset, model):
    table = pd.read_csv(classics / "reference.csv").set_index("quantity")
    return table["value"][(table["dataset"] == dataset) & (table["model"] == model)].to_dict()


@pytest.mark.parametrize("setting", CRIME)
def test_uscrime_through_the_function_and_the_command(classics, setting, capsys):
    path, options = classics / "uscrime.csv", CRIME[setting] | {"model_prior": "uniform"}
    logs = pd.read_csv(path).apply(lambda x: x if x.name == "So" else np.log(x))
    terms = {x if x == "So" else f"log({x})": x for x in logs.columns[:-1]}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    formula = f"log(y) ~ {' + '.join(terms)}"
    assert run(["select", str(path), "--formula", formula, "--json", *flags]) == 0
    printed = json.loads(capsys.readouterr().out)
    for summary in (printed, gamete.select_model(logs, **options).summary):
        found = {f"inclusion({terms.get(x, x)})": p for x, p in summary["inclusion"].items()}
        best = summary["models"][0]
        names = " ".join(terms.get(x, x) for x in best["terms"])
        found[f"P(best model: {names})"] = best["probability"]
        assert found == pytest.approx(reference(classics, "uscrime", setting), abs=1e-5)


def test_pines_marginal_likelihoods(classics):
    priors = {"slope_prior": "185,6", "intercept_prior": (3000, 0.06), "variance_prior": "3,180000"}
    result = gamete.select_model(
        classics / "pines.csv", formula="strength ~ .", score="conjugate", **priors
    )
    logs = result.models.set_index("terms")["log_marginal_likelihood"]
    expected = reference(classics, "pines", "conjugate").values()
    assert logs[["density", "adjusted_density"]].tolist() == pytest.approx(list(expected), abs=1e-5)
    assert result.summary["evidence"]["flat"] == []


FORMULA = {"formula": "y ~ diet * snp2 + snp3 + snp6", "always": "age, sex"}
TERMS = ["diet", "snp2", "snp3", "snp6", "diet:snp2"]


def columns(frame):
    """As `FORMULA` codes them, without the intercept."""
    diet = np.column_stack([frame["diet"] == "fat", frame["diet"] == "lean"])
    parts = [frame["sex"] == "male", frame["age"], diet, frame[["snp2", "snp3", "snp6"]]]
    return np.column_stack([*parts, diet * frame[["snp2"]].to_numpy()]).astype(float)


def twin(frame, score):
    """The average, and the rows in its columns: an interaction's are what its margins leave."""
    x = np.column_stack([np.ones(len(frame)), columns(frame)])
    x[:, 8:] -= x[:, :6] @ np.linalg.lstsq(x[:, :6], x[:, 8:])[0]
    case = Case(frame["y"].to_numpy(), x[:, 3:], np.array([2, 1, 1, 1, 2]), x[:, 1:3])
    return Model(case, score, g=len(frame), margins={4: [0, 1]}, by_term=True).average(), x


SMALL = TABLE.head(40).assign(y=lambda t: t["y"] + 2.5 * t["snp2"] * (t["diet"] == "fat"))


@pytest.mark.parametrize("score", SCORES)
def test_an_exact_result_equals_dense_algebra(score):
    result = gamete.select_model(SMALL, score=score, **FORMULA)
    expected, x = twin(SMALL, score)
    assert 0.1 < expected.inclusion[4] < 0.99
    assert result.inclusion == pytest.approx(dict(zip(TERMS, expected.inclusion, strict=True)))
    chances = {" + ".join(TERMS[k] for k in s): p for s, p in expected.chances.items()}
    assert result.models.set_index("terms")["probability"].to_dict() == pytest.approx(chances)

    # The same fitted values, from the columns as the formula gives them.
    given = pd.DataFrame(columns(SMALL)).assign(one=1).to_numpy()[:, [-1, 1, 0, *range(2, 9)]]
    back = np.linalg.lstsq(given, x)[0]
    order = ["Intercept", "age", "sex=male", "diet=fat", "diet=lean", "snp2", "snp3", "snp6"]
    order += ["diet=fat:snp2", "diet=lean:snp2"]
    found = pd.DataFrame(result.parameters)[[f"beta[{name}]" for name in order]].astype(float)
    np.testing.assert_allclose(found.loc["mean"], back @ expected.mean)
    np.testing.assert_allclose(found.loc["sd"] ** 2, np.diag(back @ expected.covariance @ back.T))

    predicted, spread = result.predict(SMALL), np.diag(x @ expected.covariance @ x.T)
    np.testing.assert_allclose(predicted["mean"], x @ expected.mean)
    np.testing.assert_allclose(predicted["fit_sd"] ** 2, spread)
    np.testing.assert_allclose(predicted["sd"] ** 2, spread + expected.variance)
    if score == "bic":
        assert "evidence" not in result.summary
    else:
        evidence = result.summary["evidence"]
        assert evidence["log_marginal_likelihood"] == pytest.approx(expected.log_evidence)
        assert evidence["flat"] == ["beta[Intercept]", "beta[age]", "beta[sex=male]", "sigma2"]


def test_the_intervals_of_one_certain_model_are_those_of_least_squares():
    frame = TABLE.head(12).assign(y=lambda t: t["y"] + 5 * t["age"])
    found = gamete.select_model(frame, formula="y ~ age", score="bic").predict(frame)
    x = np.column_stack([np.ones(12), frame["age"]])
    hat = x @ np.linalg.pinv(x)
    fitted = hat @ frame["y"]
    reach = stats.t.ppf(0.975, 10) * np.sqrt(((frame["y"] - fitted) ** 2).sum() / 10)
    for prefix, spread in (("", 1 + np.diag(hat)), ("fit_", np.diag(hat))):
        np.testing.assert_allclose(found[f"{prefix}q97.5"] - fitted, reach * spread**0.5, 0.1)
        np.testing.assert_allclose(fitted - found[f"{prefix}q2.5"], reach * spread**0.5, 0.1)


@pytest.mark.parametrize("score", SCORES)
def test_sampling_agrees_with_enumeration(score):
    exact, drawn = (
        gamete.select_model(SMALL, score=score, method=method, draws=4000, **FORMULA)
        for method in ("enumerate", "mcmc")
    )
    assert drawn.converged
    for name, found in drawn.parameters.items():
        assert found["mean"] == pytest.approx(
            exact.parameters[name]["mean"], abs=LIMIT * found["mcse"]
        )
    for row in drawn.tables["inclusion"].itertuples():
        assert row.probability == pytest.approx(
            exact.inclusion[row.term], abs=LIMIT * row.mcse + 1e-3
        )
    np.testing.assert_allclose(drawn.coefficients["sd"], exact.coefficients["sd"], rtol=0.08)
    pd.testing.assert_frame_equal(drawn.models.head(3), exact.models.head(3), rtol=0.02)
    pd.testing.assert_frame_equal(drawn.predict(SMALL), exact.predict(SMALL), rtol=0.06)


@settings(max_examples=15)
@given(st.sampled_from(SCORES), st.integers(0, 1000), st.floats(-1e4, 1e4), st.floats(-8, 8))
def test_units_origins_levels_and_the_order_of_rows_change_nothing(score, seed, shift, power):
    rng = np.random.default_rng(seed)
    names = dict(zip(["chow", "fat", "lean"], rng.permutation(["p", "q", "r"]), strict=True))
    moved = SMALL.iloc[rng.permutation(len(SMALL))].assign(
        y=lambda t: (t["y"] + shift) * 10**power,
        age=lambda t: (shift - t["age"]) / 10**power,
        snp2=lambda t: t["snp2"] + shift,
        diet=lambda t: t["diet"].map(names),
        sex=lambda t: t["sex"] == "female",
    )
    options = {"formula": "y ~ (diet + snp2 + age + sex)^2 + poly(litter, 2)", "score": score}
    plain, other = (gamete.select_model(x, draws=10, **options) for x in (SMALL, moved))
    assert other.inclusion == pytest.approx(plain.inclusion, abs=1e-6)
    fitted = other.predict(moved)["mean"].sort_index() / 10**power - shift
    np.testing.assert_allclose(fitted, plain.predict(SMALL)["mean"], rtol=1e-5)


@pytest.mark.parametrize("method", ["enumerate", "mcmc"])
def test_the_seed_decides_the_draws_and_threads_do_not(method):
    one, two, other = (
        gamete.select_model(TABLE, method=method, draws=50, **options).draws.variables["beta"][1]
        for options in ({"jobs": 1}, {"jobs": 3}, {"seed": 2})
    )
    np.testing.assert_array_equal(one, two)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize("score", SCORES)
def test_more_predictors_than_rows(score, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(180, 400))).add_prefix("x").copy()
    signal = 2 * frame["x5"] - 2 * frame["x300"]
    frame["y"] = signal + rng.normal(size=180)
    gamete.select_model(frame[:80], score=score).save(tmp_path)
    result = gamete.load(tmp_path)
    assert result.converged
    assert [term for term, p in result.inclusion.items() if p > 0.5] == ["x5", "x300"]
    assert len(result.parameters) < 100 < len(result.coefficients) == 401
    predicted = result.predict(frame[80:])
    assert (predicted["mean"] - signal[80:]).std() < 0.4
    assert frame["y"][80:].between(predicted["q2.5"], predicted["q97.5"]).mean() > 0.85


def test_the_stored_draws_hold_the_terms_too_rare_to_summarise():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(50, 301))).add_prefix("x")
    result = gamete.select_model(frame, formula="x0 ~ .", draws=500, g=1)
    assert result.draws.variables["rest_beta"][1].any()
    beta = thinned_draws(result, 2000)[0].toarray()
    np.testing.assert_allclose(beta.mean(axis=0), result.coefficients["mean"], atol=1e-12)
    np.testing.assert_allclose(beta.std(axis=0, ddof=1), result.coefficients["sd"], atol=1e-12)


def test_leave_one_out_is_near_that_of_refitting():
    options = {"formula": "y ~ age + snp2 + snp6", "g": 30}
    frame, refitted = TABLE.head(30), 0.0
    for row in range(30):
        found = gamete.select_model(frame.drop(index=row), draws=100, **options)
        beta, variance = (found.draws.variables[name][1] for name in ("beta", "sigma2"))
        mean = beta @ [1, *frame.loc[row, ["age", "snp2", "snp6"]]]
        refitted += np.log(stats.norm.pdf(frame["y"][row], mean, np.sqrt(variance)).mean())
    result = gamete.select_model(frame, criteria=True, **options)
    assert result.summary["criteria"]["elpd_loo"] == pytest.approx(refitted, abs=0.5)
    assert "WAIC" in str(result)
