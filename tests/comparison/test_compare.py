import json
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import optimize, special

import gamete
from gamete.cli.main import run
from gamete.comparison.example import fit_polynomial
from gamete.core.result import Draws
from gamete.core.storage import save
from gamete.loading import Kinds
from tests.comparison.fits import stated
from tests.inference.conjugate import ExactRegression, simulate_line

X, Y = simulate_line(1, slope=0.5)
NAMES = ("constant", "line", "quadratic")
PRIOR = np.array([0.5, 0.3, 0.2])


@pytest.fixture(scope="module")
def fits():
    rng = np.random.default_rng(1)
    return {name: fit_polynomial(X, Y, degree, rng, 4000) for degree, name in enumerate(NAMES)}


@pytest.fixture(scope="module")
def comparison(fits):
    return gamete.compare(fits, prior="5,3,2")


@pytest.fixture(scope="module")
def exact():
    models = [ExactRegression(X, Y, degree) for degree in range(3)]
    return models, special.softmax([model.log_marginal() for model in models] + np.log(PRIOR))


def prose(result):
    return " ".join(str(result).split())


def test_two_healthy_sons_give_a_bayes_factor_of_four():
    models = {"carrier": stated(math.log(0.25)), "clear": stated(0.0)}
    result = gamete.compare(models)
    carrier, clear = result.models
    assert (carrier["bayes_factor"], carrier["posterior_odds"]) == pytest.approx((4, 4))
    assert (carrier["words"], clear["words"], clear["bayes_factor"]) == ("support", None, 1)
    assert result.probabilities == pytest.approx({"carrier": 0.2, "clear": 0.8})
    assert result.bayes_factor("carrier", "clear") == pytest.approx(0.25)
    assert "favour clear over carrier by a Bayes factor of 4.00 (support)" in prose(result)

    sceptical = gamete.compare(models, prior={"clear": 1, "carrier": 8})
    assert sceptical.models[0]["posterior_odds"] == pytest.approx(0.5)
    assert "the prior puts carrier first: its posterior probability is 0.667" in prose(sceptical)


def test_evidence_and_paired_differences_match_the_closed_form(comparison, exact):
    models, probabilities = exact
    left_out = [model.left_out() for model in models]
    for row, model, terms in zip(comparison.models, models, left_out, strict=True):
        assert row["log_marginal_likelihood"] == pytest.approx(model.log_marginal())
        # Over seeds, the Monte Carlo error of each elpd is about 0.04.
        gaps, criteria = terms - max(left_out, key=np.sum), row["criteria"]
        assert criteria["elpd_loo_difference"] == pytest.approx(gaps.sum(), abs=0.2)
        assert criteria["elpd_loo_difference_se"] == pytest.approx(30**0.5 * gaps.std(), abs=0.2)
    assert list(comparison.probabilities.values()) == pytest.approx(probabilities)


def test_an_averaged_prediction_matches_the_exact_mixture(comparison, exact):
    models, weights = exact
    places = np.array([0.0, 1.0])

    def curve(draws):
        names = [name for name in ("intercept", "slope", "curvature") if name in draws]
        return sum(draws[name][:, None] * places**power for power, name in enumerate(names))

    average = comparison.average(curve)
    parts = [model.prediction(1.0) for model in models]
    mean = weights @ [part.mean() for part in parts]
    variance = weights @ [part.var() + part.mean() ** 2 for part in parts] - mean**2
    upper = optimize.brentq(lambda q: weights @ [part.cdf(q) for part in parts] - 0.975, -9, 9)
    assert average["mean"][1] == pytest.approx(mean, abs=4 * average["mcse"][1])
    assert average["sd"][1] == pytest.approx(variance**0.5, rel=0.02)
    assert average["q97.5"][1] == pytest.approx(upper, abs=0.04)

    shared = comparison.summary["parameters"]
    assert list(shared) == ["intercept", "variance"]
    assert shared["intercept"] == pytest.approx({key: x[0] for key, x in average.items()})
    assert shared["intercept"] == pytest.approx(comparison.average("intercept"))


def test_a_model_may_fix_the_quantity(comparison, exact):
    models, weights = exact
    slope = comparison.average({"constant": 0, "line": "slope", "quadratic": lambda d: d["slope"]})
    mean = weights[1:] @ [model.centre[1] for model in models[1:]]
    assert slope["mean"] == pytest.approx(mean, abs=4 * slope["mcse"])


def test_array_elements_are_averaged_by_their_labels():
    def fit(labels, values):
        means = {f"b[{x}]": {"mean": y, "sd": 0} for x, y in zip(labels, values, strict=True)}
        result = stated(0.0, parameters=means)
        array = np.broadcast_to(values, (2, 20, len(values)))
        result.draws = Draws({"b": (("chain", "draw", "term"), array)}, {"term": labels})
        return result

    result = gamete.compare(fit(["u", "v"], [1.0, 2.0]), fit(["v"], [6.0]))
    expected = {"mean": 4, "sd": 2, "mcse": None, "q2.5": 2, "q50": 2, "q97.5": 6}
    assert result.summary["parameters"] == {"b[v]": pytest.approx(expected, abs=1e-12)}
    assert result.average("b[v]")["mean"] == 4


def test_rows_in_another_order_are_paired_unless_values_repeat():
    def error(y, order):
        rng = np.random.default_rng(2)
        pair = fit_polynomial(X, y, 0, rng, 500), fit_polynomial(X[order], y[order], 1, rng, 500)
        worse = min(gamete.compare(pair).models, key=lambda model: model["criteria"]["elpd_loo"])
        return worse["criteria"]["elpd_loo_difference_se"]

    straight, backwards = slice(None), slice(None, None, -1)
    assert error(Y, backwards) == pytest.approx(error(Y, straight), rel=0.05)
    assert error(Y.round(), straight) > 0
    assert error(Y.round(), backwards) is None


def test_errors_and_doubts_are_carried_through():
    first = stated(0.0, 0.3, evidence={"disagreements": ["Chib and bridge differ."]})
    second = stated(-0.1, 0.4, criteria={"elpd_loo": -3.0}, unreliable={"elpd_loo": "High k."})
    result = gamete.compare(first, second)
    assert result.models[1]["two_ln_bf_se"] == pytest.approx(1)
    assert result.models[1]["probability_mcse"] == pytest.approx(0.125, abs=0.001)
    assert result.models[1]["unreliable"] == {"elpd_loo": "High k."}
    for doubt in ("model 1: Chib and bridge differ.", "reverse the order", "LOO elpd for model 2"):
        assert doubt in prose(result)
    rough = gamete.compare(stated(0.0), stated(-1.0, None, evidence={"method": "laplace"}))
    assert rough.models[0]["probability_mcse"] is None
    assert "unknown error for model 2 (laplace)" in prose(rough)


def test_a_factor_too_large_for_a_float_is_null_in_json_and_readable_in_text(tmp_path):
    result = gamete.compare({"<b>$a$": stated(-5000.0, 0.1), "b": stated(0.0)}, out=tmp_path)
    worse = json.loads(result.to_json(), parse_constant=pytest.fail)["models"][0]
    assert (worse["bayes_factor"], worse["two_ln_bf"], worse["probability"]) == (None, 10_000, 0)
    assert "Bayes factor of 3.0e+2171 (very strong support)" in prose(result)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$a$" in page
    assert "<b>$a$" not in page


def test_saved_fits_compare_the_same_and_the_comparison_loads(fits, comparison, tmp_path):
    folders = [save(fit, tmp_path / name) for name, fit in fits.items()]
    result = gamete.compare(folders, prior=[5, 3, 2], out=tmp_path / "out")
    loaded = gamete.load(tmp_path / "out")
    assert loaded.summary == result.summary == comparison.summary
    assert loaded.provenance.sources == comparison.provenance.sources
    assert str(loaded) == str(comparison)
    assert loaded.plots == ["evidence", "leave-one-out"]
    with pytest.raises(gamete.InputError, match="does not hold the models' draws"):
        loaded.average("intercept")


def test_names_are_made_distinct(tmp_path):
    def names(*given):
        return list(gamete.compare(*given).probabilities)

    named, again = stated(0.0, name="m"), stated(0.0, name="m")
    a, b, c = (save(named, tmp_path / path) for path in ("x/a", "x/b", "y/a"))
    assert names(named, stated(0.0)) == ["m", "model 2"]
    assert names(named, again) == ["m (1)", "m (2)"]
    assert names(a, b / "result.json") == ["a", "b"]
    assert names(a, c) == ["x/a", "y/a"]


def test_the_command_exits_3_for_an_unconverged_fit_and_imports_nothing_heavy(tmp_path):
    folders = [save(stated(0.0, converged=x), tmp_path / str(x)) for x in (True, False)]
    code = (
        "import sys; from gamete.cli.main import run; status = run(sys.argv[1:]); "
        "assert not {'numba', 'arviz_stats', 'matplotlib'} & set(sys.modules); sys.exit(status)"
    )
    command = [sys.executable, "-c", code, "compare", *folders, "--prior", "1,3", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (3, "")
    document = json.loads(done.stdout)
    assert [model["probability"] for model in document["models"]] == pytest.approx([0.25, 0.75])
    assert document["converged"] is False
    assert "False has not converged" in prose(gamete.compare(folders))


def test_the_example_finds_its_truth(capsys):
    assert run(["compare", "--example", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["best"] == "line"
    assert run(["compare", "--example", "--criteria-only"]) == 0
    assert "predicts left-out observations best" in capsys.readouterr().out


@pytest.mark.parametrize("kind", Kinds())
def test_each_kind_loads_as_its_own_class(kind):
    assert Kinds()[kind].kind == kind
