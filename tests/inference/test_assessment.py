import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gamete import InputError
from gamete.comparison.example import fit_polynomial
from gamete.inference.assessment import assess_fit
from gamete.inference.observations import describe_data
from gamete.inference.predictive import check_predictions
from tests.inference.conjugate import ExactRegression, simulate_line

DRAWS = 5000


@pytest.fixture(scope="module")
def line():
    x, y = simulate_line(1)
    return fit_polynomial(x, y, 1, np.random.default_rng(2), DRAWS), ExactRegression(x, y, 1)


def assess(observed, pointwise, **options):
    options = {"at_mean": None, "at_maximum": None, "parameters": 1} | options
    return assess_fit(observed, pointwise.sum(axis=2), pointwise=pointwise, **options)


def normal_means(y, prior_sd, draws=1000):
    """Pointwise log likelihoods when each observation has its own mean."""
    shrink = prior_sd**2 / (1 + prior_sd**2)
    means = np.random.default_rng(0).normal(shrink * y, shrink**0.5, (4, draws, len(y)))
    return stats.norm.logpdf(y, means)


def test_leave_one_out_densities_match_the_closed_form(line):
    fit, exact = line
    table, criteria, truth = fit.tables["observations"], fit.summary["criteria"], exact.left_out()
    a, b, variance = (values.reshape(-1, 1) for _, values in fit.draws.variables.values())
    weights = 1 / stats.norm.pdf(exact.y, a + b * exact.design[:, 1], np.sqrt(variance))
    errors = stats.sem(weights) / weights.mean(axis=0)
    for column, total in [("elpd_loo", "elpd_loo"), ("log_cpo", "lpml")]:
        np.testing.assert_array_less(abs(table[column] - truth), 4 * errors)
        assert criteria[total] == pytest.approx(table[column].sum())
    assert criteria["elpd_waic"] == pytest.approx(truth.sum(), abs=0.3)  # an approximation
    assert criteria["elpd_loo_se"] == pytest.approx(np.sqrt(len(truth) * truth.var()), rel=0.02)
    assert criteria["high_pareto_k"] == 0
    assert "elpd_loo" not in fit.summary["unreliable"]


def test_dic_bic_and_loss_match_the_closed_form(line):
    fit, exact = line
    criteria, loss = fit.summary["criteria"], fit.summary["predictive"]["loss"]
    error = np.sqrt(2 * criteria["pd_variance"] / (4 * DRAWS))
    assert criteria["pd_plug_in"] == pytest.approx(exact.plug_in_pd(), abs=4 * error)
    for way in ("plug_in", "variance"):
        assert criteria[f"dic_{way}"] == criteria["mean_deviance"] + criteria[f"pd_{way}"]
    squares, count = np.linalg.lstsq(exact.design, exact.y)[1][0], len(exact.y)
    deviance = count * (np.log(2 * np.pi * squares / count) + 1)
    assert criteria["bic"] == pytest.approx(deviance + 3 * np.log(count))
    assert (loss["fit"], loss["penalty"]) == pytest.approx(exact.loss(), rel=0.02)
    assert loss["total"] == loss["fit"] + loss["penalty"]


def test_both_definitions_of_pd_count_the_parameters_of_a_normal_posterior():
    log_likelihood = -np.random.default_rng(0).chisquare(5, (4, 20_000)) / 2
    summary = assess_fit(None, log_likelihood, at_mean=0.0, at_maximum=0.0, parameters=5).summary
    assert summary["criteria"]["pd_plug_in"] == pytest.approx(5, abs=0.05)
    assert summary["criteria"]["pd_variance"] == pytest.approx(5, abs=0.15)
    assert summary["data"] is None
    assert "bic" not in summary["criteria"]  # which needs the number of observations


def test_unreliable_figures_are_named():
    y = np.array([0.0, 1, -2, 25, 3])
    pointwise = normal_means(y, prior_sd=10)
    lowest = pointwise.sum(axis=2).min()
    summary = assess(y, pointwise, at_mean=lowest, at_maximum=lowest).summary
    assert summary["unreliable"].keys() == {"dic_plug_in", "bic", "elpd_loo", "elpd_waic", "lpml"}
    assert summary["criteria"]["max_pareto_k"] > 0.7
    assert "most of all for number 4" in summary["unreliable"]["elpd_loo"]
    assert assess(y / 25, normal_means(y / 25, prior_sd=0.2)).summary["unreliable"] == {}


@pytest.mark.parametrize("at_mean", [None, -np.inf])
def test_an_undefined_plug_in_leaves_the_other_dic(at_mean):
    criteria = assess(None, normal_means(np.zeros(2), 1), at_mean=at_mean).summary["criteria"]
    assert "dic_plug_in" not in criteria
    assert np.isfinite(criteria["dic_variance"])


def test_a_discrete_parameter_needs_no_smoothing():
    carrier = np.arange(4000).reshape(4, -1, 1) % 5 == 0  # after two healthy sons
    fit = assess(np.zeros(2), np.log(np.where(carrier, [0.5, 0.5], 1.0)))
    assert fit.summary["criteria"]["elpd_loo"] == pytest.approx(2 * np.log(0.625 / 0.75))
    assert fit.summary["unreliable"] == {}


@pytest.mark.parametrize(("draws", "scale"), [(3, 1.0), (1000, 1e5)])
def test_weights_with_no_tail_to_fit_are_unreliable(draws, scale):
    summary = assess(None, scale * normal_means(np.zeros(2), 1, draws)).summary
    assert summary["criteria"]["high_pareto_k"] == 2
    assert "elpd_loo" in summary["unreliable"]


@pytest.mark.parametrize("kind", ["normal", "poisson"])
def test_checks_are_calibrated_when_the_model_is_the_truth(kind):
    rng = np.random.default_rng(3)
    simulate = {"normal": rng.normal, "poisson": rng.poisson}[kind]
    runs = [simulate(1.0, size=(201, 12)).astype(float) for _ in range(300)]
    summaries = [check_predictions(run[0], run[1:], {}).summary for run in runs]
    for name in ("mean", "sd", "skewness", "maximum", "largest residual"):
        p = [summary["checks"][name]["p_value"] for summary in summaries]
        assert np.mean(p) == pytest.approx(0.5, abs=4 * np.sqrt(1 / 12 / len(p)))
        assert kind == "poisson" or stats.kstest(p, "uniform").pvalue > 0.001
        alarms = sum(summary["checks"][name]["extreme"] for summary in summaries)
        assert alarms <= stats.binom(len(p), 0.02).ppf(0.999)
    assert np.mean([summary["coverage"] for summary in summaries]) > 0.93


def test_checks_catch_a_wrong_model():
    rng = np.random.default_rng(4)
    counts = rng.poisson(6.0 * (rng.random(80) < 0.6)).astype(float)
    replicates = rng.poisson(rng.gamma(counts.sum(), 1 / 80, (500, 1)), (500, 80))
    mine = {"dispersion": lambda y: y.var() / y.mean()}
    checks = check_predictions(counts, replicates, mine).summary["checks"]
    assert all(checks[name]["extreme"] for name in ("sd", "share of zeros", "dispersion"))
    assert checks["dispersion"]["p_value"] == 0
    assert not checks["mean"]["extreme"]


def test_ties_count_as_half_whatever_the_order_of_summing():
    rng = np.random.default_rng(5)
    y = np.repeat([0.1, 0.7], [11, 26])
    shuffled = rng.permuted(np.tile(y, (400, 1)), axis=1)
    checks = check_predictions(y, shuffled, {"spread": np.std}).summary["checks"]
    assert (checks["spread"]["p_value"], checks["spread"]["extreme"]) == (0.5, False)
    assert "mean" not in checks  # a default statistic that cannot vary says nothing


def test_observations_may_have_several_values_and_gaps():
    rng = np.random.default_rng(6)
    y, replicates = rng.normal(size=(5, 2)), rng.normal(size=(300, 5, 2))
    y[1, 0] = np.nan
    counted = {"present": lambda data: np.isfinite(data).sum()}
    fit = assess(y, normal_means(np.zeros(5), 1), replicates=replicates, statistics=counted)
    table, predictive = fit.tables["observations"], fit.summary["predictive"]
    np.testing.assert_array_equal(table["observed[2]"], y[:, 1])
    np.testing.assert_allclose(table["predictive_mean[2]"], replicates[:, :, 1].mean(axis=0))
    assert predictive["loss"]["total"] == pytest.approx(np.nansum((replicates - y) ** 2) / 300)
    assert predictive["checks"]["present"]["mean"] == 9


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1), st.randoms())
def test_the_record_of_data_depends_on_its_rows_alone(rows, random):
    record = describe_data(np.array(rows))
    random.shuffle(rows)
    same = -(0 - np.array(rows, dtype=np.float32))  # every zero becomes negative
    assert describe_data(same) == describe_data(np.asfortranarray(rows)) == record
    assert record["observations"] == len(rows)
    same[0, 1] += 0.5
    assert describe_data(same) != record


def test_the_record_of_data_handles_text_gaps_and_shapes():
    assert describe_data(np.array(["a", "bc"])) == describe_data(np.array(["bc", "a"], dtype="U9"))
    assert describe_data(np.array(["a", "bc"])) != describe_data(np.array(["ab", "c"]))
    assert describe_data(np.array([np.nan, 1])) == describe_data(np.array([[1], [-np.nan]]))
    assert describe_data(np.array([[1, 2], [3, 4]])) != describe_data(np.array([[1, 4], [3, 2]]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observed": np.zeros(4)}, "3 terms, but the data have 4"),
        ({"observed": np.zeros(0)}, "no observations"),
        ({"observed": [[1], [2, 3], [4]]}, "differ in length"),
        ({"observed": np.array(list("abc"))}, "as numbers"),
        ({"observed": np.full(3, np.nan)}, "every observation is missing"),
        ({"pointwise": np.full((2, 50, 3), np.nan)}, "is nan at a draw"),
        ({"replicates": np.zeros((9, 4))}, r"shape \(4,\), but the observed"),
        ({"replicates": np.full((9, 3), np.inf)}, "finite values only"),
        ({"replicates": None, "statistics": {"sum": np.sum}}, "need replicated data"),
        ({"statistics": {"sorted": np.sort}}, "'sorted' must return one number"),
        ({"statistics": {"gap": lambda y: np.nan}}, "'gap' is not finite for the observed"),
    ],
)
def test_bad_input_is_refused(changes, message):
    good = {"observed": np.ones(3), "pointwise": np.zeros((2, 50, 3)), "replicates": np.eye(3)}
    with pytest.raises(InputError, match=message):
        assess(**good | changes)
