"""What a user of `gamete select` sees: output, saved results, warnings and refusals."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gamete
from gamete.cli.main import run
from gamete.selection import sampled
from gamete.selection.example import example_table

TABLE = example_table()


def words(result):
    return " ".join(str(result).split())


def test_a_saved_result_reports_and_predicts_as_the_first_did(tmp_path, capsys):
    hostile = "<img src=x onerror=alert(1)>"
    table = TABLE.rename(columns={"snp6": hostile})
    table.to_csv(tmp_path / "mice.csv", index=False)
    table.head(3).assign(age=[50, None, 200]).drop(columns="y").to_csv(
        tmp_path / "new.csv", index=False
    )
    paths = [str(tmp_path / name) for name in ("mice.csv", "new.csv", "out")]
    formula = "y ~ . - age + poly(age, 2) * diet"
    assert (
        run(["select", paths[0], "--formula", formula, "--predict", paths[1], "--out", paths[2]])
        == 0
    )
    result = gamete.load(paths[2])
    assert capsys.readouterr().out.startswith(str(result))
    assert "No prediction for 1 incomplete row" in words(result)

    predicted = result.predict(paths[1])
    pd.testing.assert_frame_equal(predicted, result.tables["predictions"])
    assert predicted["id"].tolist() == ["m001", "m002", "m003"]
    assert predicted["mean"].isna().tolist() == [False, True, False]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert hostile not in page
    assert "&lt;img src=x" in page
    with xr.open_datatree(tmp_path / "out" / "posterior.nc") as tree:
        assert tree["posterior"]["beta"].sel(coefficient="diet=fat").shape == (4, 1000)


def test_predictions_line_up_with_a_frame_that_has_an_empty_row():
    result = gamete.select_model(TABLE, formula="y ~ age")
    found = result.predict(pd.DataFrame({"age": [50, np.nan, 70]}, index=[9, 8, 9]))["mean"]
    intercept, slope = result.coefficients["mean"]
    expected = pd.Series(intercept + slope * np.array([50, np.nan, 70]), [9, 8, 9], name="mean")
    pd.testing.assert_series_equal(found, expected)


def test_a_short_run_exits_3_and_still_draws_every_plot(tmp_path, capsys):
    options = ["--method", "mcmc", "--draws", "5", "--formula", "y ~ .^2", "--json"]
    assert run(["select", "--example", *options, "--out", str(tmp_path)]) == 3
    assert json.loads(capsys.readouterr().out)["converged"] is False
    result = gamete.load(tmp_path)
    assert {"terms", "traces"} < set(result.plots)
    assert "too small to measure" in words(result)


def test_an_interrupt_while_ranking_models_keeps_the_draws(monkeypatch):
    def interrupted(*arguments, climb):
        if climb:
            raise KeyboardInterrupt
        return rank(*arguments, climb=climb)

    rank = sampled.best_sampled
    monkeypatch.setattr(sampled, "best_sampled", interrupted)
    assert gamete.select_model(TABLE, method="mcmc").inclusion["age"] > 0.99


def test_constant_and_collinear_columns_are_named():
    odd = {
        "batch": 3,
        "site": "a",
        "months": TABLE["age"] / 30,
        "both": TABLE["snp1"] + TABLE["snp2"],
    }
    result = gamete.select_model(TABLE.assign(**odd, twice=2 * TABLE["litter"]), always="litter")
    assert "batch and site (constant); twice (collinear with the terms of --always)" in words(
        result
    )
    assert "Collinear: age and months; snp1, snp2 and both." in words(result)
    assert result.inclusion["age"] == pytest.approx(0.5, abs=1e-6)
    assert "id (an ID)" in words(result)


def test_an_empty_cell_costs_an_interaction_one_column():
    table = TABLE[(TABLE["diet"] != "fat") | (TABLE["sex"] != "male")]
    result = gamete.select_model(table, formula="y ~ diet * sex")
    assert result.summary["left_out"] == {"diet=fat:sex=male": "constant"}
    assert result.tables["inclusion"]["columns"].tolist() == [2, 1, 1]


def test_every_subset_is_scored_on_the_same_rows():
    gaps = TABLE.assign(
        snp8=TABLE["snp8"].where(TABLE.index >= 10), y=TABLE["y"].where(TABLE.index < 145)
    )
    result = gamete.select_model(gaps)
    assert result.inclusion == pytest.approx(gamete.select_model(TABLE[10:145]).inclusion)
    assert "Dropped 15 of 150 rows from every subset" in words(result)
    assert "snp8 (10), y (5)" in words(result)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"max_terms": 2}, "depends on --max-terms"),
        (TABLE.head(17), {"score": "bic", "delta": 0.3}, "BIC favours models too large"),
        (TABLE.assign(no2=range(150)), {}, "no2 numbers the rows"),
        (TABLE.assign(litter=[-99, *TABLE["litter"][1:]]), {}, "litter has -99"),
        (TABLE.assign(diet=["Lean", *TABLE["diet"][1:]]), {}, "both 'Lean' and 'lean'"),
        (TABLE.assign(diet=["laen", *TABLE["diet"][1:]]), {}, "'laen' in diet has a single row"),
        (TABLE, {"formula": "y ~ sex + snp8"}, "No term is more likely"),
    ],
)
def test_doubts_are_voiced(table, options, message):
    assert message in words(gamete.select_model(table, **options))


def test_clean_data_with_genotypes_in_letters_raise_no_warning():
    table = TABLE.assign(snp2=np.array(["aa", "Aa", "AA"])[TABLE["snp2"]])
    assert "Warning" not in words(gamete.select_model(table))


def test_compare_takes_two_selections():
    full, poor = (gamete.select_model(TABLE, formula=f"y ~ {x}") for x in (".", "sex + litter"))
    first, second = gamete.compare({"full": full, "poor": poor}).summary["models"]
    assert (first["name"], second["name"]) == ("full", "poor")
    assert first["probability"] > 0.999


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (None, {}, "either a table or --example"),
        (TABLE.assign(y=2.5), {}, "response y is constant"),
        (TABLE.assign(y=TABLE["age"]), {"always": "age"}, "follows from the terms of --always"),
        (TABLE.head(4), {}, "4 complete rows.*at least 5"),
        (TABLE.assign(age=TABLE["age"] * 1e200), {}, "age reaches.*Change its unit"),
        (TABLE.assign(Intercept=TABLE["age"]), {}, "named 'Intercept'"),
        (TABLE[["id", "y"]], {}, "no terms to choose from. id is an ID"),
        (TABLE, {"formula": "y ~ age - 1"}, "intercept is in every model"),
        (TABLE, {"formula": "y ~ id:C(age)"}, r"id:C\(age\) has .* past the limit of 500"),
        (TABLE, {"always": "id:C(age)"}, "past the limit of 2,000"),
        (TABLE, {"formula": "y ~ .^2", "method": "enumerate"}, "too many to enumerate"),
        (TABLE, {"score": "aic"}, "g-prior, conjugate, bic"),
        (TABLE, {"delta": 2}, "--delta is for --score bic"),
        (TABLE, {"g": 0}, "--g is 0"),
        (TABLE, {"score": "conjugate", "slope_prior": "1"}, "MEAN,PRECISION"),
        (TABLE, {"score": "conjugate", "variance_prior": "0,1"}, "shape and rate above 0"),
        (TABLE, {"score": "conjugate", "slope_prior": "0,1", "g": 2}, "Give one"),
        (TABLE, {"predict": TABLE.drop(columns="age")}, "no column 'age'"),
    ],
)
def test_bad_requests(table, options, message):
    with pytest.raises(gamete.InputError, match=message):
        gamete.select_model(table, **options)
