"""Dates, windows, rounded times and counts, as people have them."""

import datetime

import numpy as np
import pandas as pd
import pytest

from gamete import InputError, find_changepoints
from gamete.changepoint.data.dispersion import estimate_dispersion
from tests.changepoint.twins import simulate

TIMES = simulate(60, [0, 400, 1000], [4, 1])
COUNTS = np.random.default_rng(0).poisson(np.repeat([30, 12], [10, 14]))
YEARS = pd.DataFrame({"year": np.arange(1990, 2014), "cases": COUNTS})


def fit(table, **options):
    return find_changepoints(table, draws=250, **options)


def quick_fit(table, **options):
    return fit(table, height_prior=(1, 10), **options)


def said(result):
    return " ".join(str(result).split())


def test_the_events_that_mark_the_window_are_not_counted():
    result, inner = quick_fit(TIMES), quick_fit(TIMES[1:-1], start=TIMES[0], end=TIMES[-1])
    assert result.k == inner.k
    assert result.summary["window"] == [TIMES[0], TIMES[-1]]
    assert "starts at the first and ends at the last event" in said(result)
    assert quick_fit(TIMES, start=0).summary["events"] == len(TIMES) - 1


def test_a_few_events_claim_no_change():
    result = fit([1, 2, 4, 7, 8])
    assert result.changes.empty
    assert "little or no evidence" in said(result)


def test_changes_listed_without_evidence_are_called_candidates():
    result = fit(np.append(np.linspace(1, 60, 30), np.linspace(63, 99, 9)), start=0, end=100)
    assert "little or no evidence" in said(result)
    assert "only candidates" in said(result)


def test_dates_give_what_their_days_give(tmp_path):
    days = np.floor(10 * TIMES)
    dates = pd.Series(pd.Timestamp("1970-01-01") + pd.to_timedelta(days, "D"), name="when")
    dates.dt.strftime("%d/%m/%Y").to_frame().assign(size=1.5).to_csv(
        tmp_path / "a.csv", index=False
    )
    dates.to_frame().to_excel(tmp_path / "a.xlsx", index=False)
    plain = quick_fit(days, start=0, end=10_000)
    for source in (dates, dates.dt.date.tolist(), tmp_path / "a.csv", tmp_path / "a.xlsx"):
        result = quick_fit(source, start="1970-01-01", end=datetime.date(1997, 5, 19))
        assert result.k == plain.k
    day = datetime.date(1970, 1, 1) + datetime.timedelta(plain.changes["position"][0] // 1)
    assert result.to_dict()["changes"][0]["position"]["q50"] == day.isoformat()


def test_a_constant_exposure_only_scales_the_rates():
    one, many = fit(TIMES, height_prior=(1, 20)), fit(TIMES, height_prior=(1, 4000), exposure=200)
    assert many.k == pytest.approx(one.k)
    assert 200 * many.intensity["mean"].to_numpy() == pytest.approx(one.intensity["mean"], rel=1e-5)


@pytest.mark.parametrize("window", [{}, {"start": 0, "end": 40}])
@pytest.mark.parametrize("rounding", [np.round, np.floor, np.ceil])
def test_rounded_times_give_no_spikes(rounding, window):
    assert fit(rounding(simulate(8000, [0, 40], [1])), **window).k[0] > 0.8


def test_an_incomplete_last_month_is_no_change():
    months = pd.date_range("2020-01-01", periods=12, freq="MS").repeat([100] * 11 + [20])
    result = fit(months)
    assert result.changes.empty
    assert "may be incomplete" in said(result)
    assert fit(months, end="2020-12-31").changes["position"].tolist() == ["2020-12-01"]


@pytest.mark.parametrize("events", [60, 3000])
def test_positions_rounded_to_uneven_markers_give_no_spikes(events):
    markers = np.sort(np.random.default_rng(1).uniform(0, 100, 40)).round(1)
    places = simulate(events, [0, 100], [1])
    result = fit(markers[np.abs(places[:, None] - markers).argmin(axis=1)], start=0, end=100)
    assert result.k[0] > 0.25
    assert result.intensity["mean"].max() < 1.5 * events / 100


def test_times_that_differ_by_rounding_error_are_ties():
    tenths = np.random.default_rng(0).integers(30, size=900)
    noisy = np.where(np.arange(900) % 2, tenths * 0.1, tenths / 10)
    assert fit(noisy).k == fit(tenths / 10).k


def test_a_few_ties_among_exact_times_give_no_spike():
    result = fit(np.append(TIMES, [TIMES[50]] * 4))
    assert result.summary["periods"] is None
    assert result.intensity["q97.5"].max() < 0.3


@pytest.mark.parametrize("frequency", ["D", "W", "MS", "YS"])
def test_tied_dates_are_counts_per_period(frequency):
    starts = pd.date_range("2001-01-01", periods=len(COUNTS), freq=frequency)
    events = fit(starts.repeat(COUNTS))
    counts = fit(pd.DataFrame({"start": starts, "n": COUNTS}), count="n")
    assert events.k == pytest.approx(counts.k, abs=1e-3)
    assert events.changes["position"].tolist() == [str(starts[10].date())]


def test_periods_may_be_unsorted_or_repeated():
    plain = fit(YEARS.assign(people=10), count="cases", exposure="people")
    halves = [YEARS.assign(cases=x, people=5) for x in (COUNTS // 2, COUNTS - COUNTS // 2)]
    mixed = fit(pd.concat(halves).sample(frac=1, random_state=0), count="cases", exposure="people")
    assert mixed.k == plain.k
    assert mixed.changes["position"].tolist() == [2000]
    assert "have several rows" in said(mixed)


def test_a_period_without_a_row_is_told_from_a_long_one():
    steady = pd.DataFrame({"t": np.delete(np.arange(20), [7, 8]), "y": 200})
    assert "taken as not observed" in said(missing := fit(steady, count="y"))
    uneven = fit(steady.assign(y=np.where(steady["t"] == 6, 600, 200)), count="y")
    assert min(missing.k[0], uneven.k[0]) > 0.8
    assert (missing.summary["exposure"], uneven.summary["exposure"]) == (18, 20)


def test_a_missing_count_is_a_period_not_observed():
    result = fit(YEARS.assign(cases=YEARS["cases"].mask(YEARS["year"] == 1993)), count="cases")
    assert result.summary["exposure"] == len(YEARS) - 1
    assert result.changes.query("probability > 0.5")["position"].tolist() == [2000]


def test_overdispersed_counts_give_no_false_changes():
    rng = np.random.default_rng(5)
    table = pd.DataFrame({"y": rng.poisson(rng.gamma(10, np.repeat([10, 20], 60)))})
    result, poisson = fit(table, count="y"), fit(table, count="y", dispersion=1)
    assert result.changes.query("probability > 0.5")["position"].tolist() == pytest.approx(
        [61], abs=2
    )
    assert "The counts are overdispersed" in said(result)
    assert result.summary["evidence"]["log_marginal_likelihood"] is None
    assert poisson.parameters["k"]["mean"] > 10
    assert "some changes may be false" in said(poisson)


def test_clustered_events_are_doubted():
    parents = simulate(50, [0, 1], [1])
    children = parents[:, None] + np.random.default_rng(0).normal(0, 1e-4, (50, 3))
    assert "come in clusters" in said(quick_fit(100 * children.ravel()))
    assert "may be false" not in said(quick_fit(simulate(450, [0, 500, 1000], [1, 5])))


def test_periods_given_as_events_are_refused():
    with pytest.raises(InputError, match="--count cases"):
        fit(YEARS, column="year")
    with pytest.raises(InputError, match="--count deaths"):
        fit(pd.DataFrame({"month": pd.date_range("2020", periods=24, freq="MS"), "deaths": COUNTS}))
    with pytest.raises(InputError, match="looks like counts"):
        fit(YEARS[["cases"]])
    assert "read as one event" in said(quick_fit(YEARS["year"]))


def test_bursts_and_many_changes_are_not_overdispersion():
    def share_corrected(draw_means):
        rngs = map(np.random.default_rng, range(30))
        series = (rng.poisson(draw_means(rng)).astype(float) for rng in rngs)
        return np.mean([estimate_dispersion(counts, np.ones(60)) > 1 for counts in series])

    assert share_corrected(lambda rng: rng.permutation(np.repeat([5, 25], [54, 6]))) < 0.1
    assert share_corrected(lambda rng: rng.lognormal(4, 0.5, 15).repeat(4)) < 0.1
    assert share_corrected(lambda rng: rng.gamma(50 / 3, 3, 60)) > 0.85


def test_midpoints_of_uneven_intervals_give_only_true_changes():
    markers = np.sort(np.append([0, 100], np.random.default_rng(1).uniform(0, 100, 15)))
    middles = (markers[:-1] + markers[1:]) / 2

    def at_middles(places):
        return fit(middles[np.searchsorted(markers, places) - 1], start=0, end=100)

    assert at_middles(simulate(1000, [0, 100], [1])).k[0] > 0.5
    assert at_middles(simulate(1000, [0, 50, 100], [1, 3])).k[0] < 0.001


def test_copied_rows_count_once_or_are_doubted():
    tripled = quick_fit(TIMES.repeat(3))
    assert tripled.k == quick_fit(TIMES).k
    assert "taken as copies" in said(tripled)
    assert fit(pd.concat([YEARS] * 3), count="cases").k == fit(YEARS, count="cases").k
    copies = np.random.default_rng(0).integers(1, 4, 200)
    uneven = np.random.default_rng(1).uniform(0, 1000, 200).repeat(copies)
    assert "If rows were copied" in said(quick_fit(uneven))


def test_counts_are_not_their_own_exposure():
    with pytest.raises(InputError, match="both the counts and the exposure"):
        fit(YEARS, count="cases", exposure="cases")


def test_chromosomes_are_not_pooled():
    table = pd.DataFrame({"chr": np.repeat([1, 2], len(TIMES)), "Mb": np.append(TIMES, 2 * TIMES)})
    assert quick_fit(table, chr="chr1", end=1000).k == quick_fit(TIMES, end=1000).k
    for options, message in (({}, "--chr 1"), ({"chr": 7}, "no chromosome '7'")):
        with pytest.raises(InputError, match=message):
            fit(table, **options)
    bins = pd.concat([YEARS.assign(chr="X", cases=5), YEARS.assign(chr="2")], ignore_index=True)
    assert quick_fit(bins, count="cases", chr=2).k == quick_fit(YEARS, count="cases").k


def test_a_tally_without_its_zeros_gets_them_back():
    counts = np.random.default_rng(0).poisson(np.repeat([2, 0.3], 40))
    full = pd.DataFrame({"t": np.arange(80), "n": counts})[: np.flatnonzero(counts)[-1] + 1]
    tally = fit(full.query("n > 0"), count="n")
    assert tally.k[0] < 0.01
    assert tally.summary["exposure"] == len(full) - np.flatnonzero(counts)[0]


@pytest.mark.parametrize("frequency", ["MS", "ME"])
def test_months_have_their_true_lengths(frequency):
    months = pd.date_range("2020-01-01", periods=14, freq=frequency)
    result = fit(pd.DataFrame({"month": months, "n": 1000 * months.days_in_month}), count="n")
    assert result.summary["window"] == ["2020-01-01", "2021-03-01"]
    assert result.k[0] > 0.9


def test_base_pairs_are_rounded_and_grouped():
    text = said(fit(pd.DataFrame({"bp": (1e5 * TIMES).round()}), start=0, end=1e8))
    assert "to 100,000,000" in text
    assert "00,000 to " in text
    assert "Rates are per bp" in text


def test_a_workbook_says_why_it_has_no_dates_before_1900(tmp_path):
    dates = [datetime.date(year, 3, 15) for year in (1851, 1860, 1874, 1899, 1930)]
    pd.DataFrame({"date": dates, "depth": 1.5}).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match="before 1900"):
        fit(tmp_path / "a.xlsx")
