"""What a user of `gamete changepoint` sees: output, saved results and refusals."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gamete
from gamete.changepoint.data import reading
from gamete.cli.main import run
from tests.changepoint.twins import simulate

TIMES = "t\n1\n2.5\n7\n9\n"
COUNTS = "t,y,e\n1,4,1\n2,{},{}\n3,5,1\n4,6,1\n"
BY_COUNTS = "--count y --exposure e"


def test_the_example_is_saved_and_loads_the_same(tmp_path):
    result = gamete.find_changepoints(example=True, out=tmp_path)
    document = json.loads(result.to_json())
    assert document["converged"]
    assert sum(document["k"].values()) == pytest.approx(1)
    for change, truth in zip(document["changes"], (32, 50, 76, 79), strict=True):
        assert change["lo"] < truth < change["hi"]
        assert change["probability"] > 0.9
    with xr.open_datatree(tmp_path / "posterior.nc") as tree:
        posterior = tree["posterior"]
        assert posterior["k"].dims == ("chain", "draw")
        assert (posterior["position"].count("change") == posterior["k"]).all()
        assert (posterior["height"].count("segment") == posterior["k"] + 1).all()
    loaded = gamete.load(tmp_path)
    assert str(loaded) == str(result)
    assert loaded.plots == ["intensity", "k", "positions", "steps"]
    curve = loaded.intensity
    assert np.trapezoid(curve["mean"], curve["time"]) * 600 == pytest.approx(532, rel=0.02)


def test_a_short_run_on_dates_is_reported_as_not_converged(tmp_path, capsys):
    moments = pd.Timestamp("2020-01-01") + pd.to_timedelta(simulate(30, [0, 9], [1]), "D")
    moments.round("s").to_frame(name="<q>").to_csv(tmp_path / "a.csv", index=False)
    options = ["--sampler", "rj", "--draws", "3", "--out", str(tmp_path / "out")]
    assert run(["changepoint", str(tmp_path / "a.csv"), *options]) == 3
    assert "has not converged" in capsys.readouterr().out
    assert "<q>" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_only_fits_of_the_same_data_and_window_compare():
    times = simulate(50, [0, 0.5, 1], [1, 3])
    few, many, wider, jumps = (
        gamete.find_changepoints(times, start=0, draws=100, **options)
        for options in (
            {"end": 1, "expected_changes": 1, "height_prior": (2, 0.1)},
            {"end": 1, "height_prior": (1, 0.02)},
            {"end": 1.1, "height_prior": (1, 0.02)},
            {"end": 1, "sampler": "rj"},
        )
    )
    models = gamete.compare(few, many).summary["models"]
    for model, fit in zip(models, (few, many), strict=True):
        table = fit.tables["k"]
        total = np.log((table["prior"] * np.exp(table["log_marginal_likelihood"])).sum())
        assert model["log_marginal_likelihood"] == pytest.approx(total)
    with pytest.raises(gamete.InputError, match="different data"):
        gamete.compare(few, wider)
    with pytest.raises(gamete.InputError, match="Only --sampler exact"):
        gamete.compare(few, jumps)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("t\n1\n2\n", "", "2 events at 2 times"),
        ("t\n3\n3\n3\n3\n", "", "4 events at 1 time"),
        (TIMES + "inf\n", "", "row 6, column 't': 'inf' is not a number"),
        (TIMES + "NA\n", "", "row 6, column 't': the time is missing"),
        (TIMES + "1e200\n", "", "too large"),
        (TIMES + "10\n11\n40.5\n", "", "40.5 is the total of the rows above"),
        (TIMES, "--start 2", "row 2, column 't': 1 is before --start 2"),
        (TIMES, "--end 8", "row 5, column 't': 9 is after --end 8"),
        (TIMES, "--start 9 --end 1", "an end after the start"),
        (TIMES, "--start 2020-01-01", "The times are numbers"),
        (TIMES, "--exposure 0", "--exposure cannot be"),
        (TIMES, "--dispersion 2", "is for counts"),
        (TIMES, "--height-prior 1", "SHAPE,RATE"),
        (TIMES, "--height-prior 1,1e20", "in the data's units"),
        (TIMES, "--expected-changes 0", "--expected-changes is 0"),
        (TIMES, "--sampler gibbs", "Choose from exact, rj"),
        ("d\n01/02/2020\n03/04/2020\n05/06/2020\n", "", "--date-order"),
        ("d\n2020-01-01\n2020-02-30\n2020-03-01\n", "", "'2020-02-30' is not a date"),
        ("d\n2020-01-01\n2020-02-03\n2020-03-01\n", "--end 5", "'5' is not a date"),
        (COUNTS.format(1, 1), "", "Name one with --column"),
        (COUNTS.format(1, 1), "--count y --column y", "cannot hold both"),
        (COUNTS.format(-1, 1), BY_COUNTS, "row 3, column 'y': -1 is negative"),
        (COUNTS.format(1.5, 1), BY_COUNTS, "1.5 is not a whole number"),
        (COUNTS.format(1, -2), BY_COUNTS, "column 'e': -2 is negative"),
        (COUNTS.format(1, 0), BY_COUNTS, "the exposure is 0"),
        ("y\n0\n0\n0\n", "--count y", "add up to 0"),
        ("y\n4\n5\n", "--count y", "2 periods"),
    ],
)
def test_bad_input_is_named(text, options, message, tmp_path, capsys):
    (tmp_path / "data.csv").write_text(text)
    assert run(["changepoint", str(tmp_path / "data.csv"), *options.split()]) == 2
    assert message in " ".join(capsys.readouterr().err.split())


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(reading, "MOST_ROWS", 10)
    with pytest.raises(gamete.InputError, match="the limit is 10"):
        gamete.find_changepoints(np.arange(11))
