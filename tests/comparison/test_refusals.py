import numpy as np
import pytest

import gamete
from gamete import InputError
from gamete.core.result import Draws
from gamete.core.storage import save
from tests.comparison.fits import stated

SKIPPED = {"skipped": {"bridge": "A parameter is discrete."}}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (stated(0.0, data=(0, 0, 0)), "'a' and 'b' were fitted to different data: 2 and 3 obs"),
        (stated(0.0, data=(0, 1)), "both have 2 observations, but their values differ"),
        (stated(0.0, data=None), "no record of the data for 'b'"),
        (stated(0.0, flat=["slope"]), "only 'b' has a flat prior on slope.*proper prior.$"),
        (stated(None, evidence=SKIPPED), "'b' has no marginal likelihood. A parameter is discrete"),
        (3.5, "object of type float"),
        ("nowhere", "no saved result at nowhere"),
    ],
)
def test_results_that_cannot_be_compared_are_refused(other, message):
    with pytest.raises(InputError, match=message):
        gamete.compare({"a": stated(0.0), "b": other})


def test_a_flat_prior_must_be_shared_element_by_element():
    def fit(*elements):
        return stated(0.0, flat=["b"], parameters={x: {"mean": 0, "sd": 1} for x in elements})

    shared = gamete.compare(fit("b[1]", "b[2]"), fit("b[1]", "b[2]", "c"))
    assert "Every model has a flat prior on b[1], b[2]." in str(shared)
    with pytest.raises(InputError, match=r"only 'model 2' has a flat prior on b\[2\]\."):
        gamete.compare(fit("b[1]"), fit("b[1]", "b[2]"))


def test_criteria_alone_can_be_compared_without_a_bayes_factor(tmp_path):
    fits = stated(0.0, flat=["b"], criteria={"bic": 7.25}), stated(None, criteria={"bic": 9.0})
    with pytest.raises(InputError, match="or use --criteria-only"):
        gamete.compare(fits)
    result = gamete.compare(fits, criteria_only=True, out=tmp_path)
    assert list(result.tables["models"]) == ["name", "converged", "bic"]
    assert str(gamete.load(tmp_path)) == str(result)
    with pytest.raises(InputError, match="criteria only"):
        result.average("b")
    with pytest.raises(InputError, match="different data"):
        gamete.compare(fits[0], stated(0.0, data=[1], criteria={"bic": 1.0}), criteria_only=True)
    with pytest.raises(InputError, match="'model 2' has no criteria"):
        gamete.compare(fits[0], stated(0.0), criteria_only=True)


def test_bad_lists_of_folders_are_refused(tmp_path):
    a, b = (save(stated(0.0), tmp_path / name) for name in "ab")
    gamete.compare(a, b).save(tmp_path / "c")
    for given, options, message in [
        ([], {}, "at least two results, and has 0"),
        ([a], {}, "at least two results, and has 1"),
        ([a, a / "result.json"], {}, "given twice"),
        ([a, tmp_path / "c"], {}, "'c' is a compare result with no marginal likelihood"),
        ([a, b], {"out": a}, "would replace a result being compared"),
        ([a, b], {"example": True}, "not both"),
        ([a, b], {"criteria_only": True, "prior": "1,1"}, "no effect"),
    ]:
        with pytest.raises(InputError, match=message):
            gamete.compare(*given, **options)


@pytest.mark.parametrize("prior", ["1", "1,2,3", "1,x", "1,0", "1,-1", "1,nan", "", 0.5, {"a": 1}])
def test_a_bad_prior_is_refused(prior):
    with pytest.raises(InputError, match=r"--prior .*a, b"):
        gamete.compare({"a": stated(0.0), "b": stated(0.0)}, prior=prior)


@pytest.mark.parametrize(
    ("quantity", "message"),
    [
        ("slop", "'a' has no parameter 'slop'. Did you mean 'slope'"),
        ({"a": "slope"}, "Give it for each of a, b, c"),
        ("slope", "'c' has no draws"),
        (lambda draws: draws["slope"].mean(), "a value for each draw"),
        (lambda draws: draws["slope"] + np.inf, "not a finite number"),
        ({"a": "slope", "b": lambda draws: np.ones((40, 2)), "c": 0}, "one shape in all models"),
        ([1, 2, 3], "a function, a name or one number"),
    ],
)
def test_a_bad_quantity_is_refused(quantity, message):
    fits = {name: stated(0.0) for name in "abc"}
    fits["a"].draws = fits["b"].draws = Draws({"slope": (("chain", "draw"), np.ones((2, 20)))})
    with pytest.raises(InputError, match=message):
        gamete.compare(fits).average(quantity)


def test_an_unknown_model_is_refused():
    with pytest.raises(InputError, match=r"no model 'lime'\. Did you mean 'line'"):
        gamete.compare({"line": stated(0.0), "flat": stated(0.0)}).bayes_factor("lime", "flat")
