"""The report's tables, each for the parameters listed."""

import pandas as pd

from gamete.coda.measures import HPD_MASS
from gamete.coda.options import Options
from gamete.coda.stationarity import CRITICAL_Z, RELATIVE_HALFWIDTH
from gamete.report.columns import POSTERIOR_WITH_MEDIAN
from gamete.report.document import Block, Table

_HEADINGS = {
    "name": "Parameter",
    **POSTERIOR_WITH_MEDIAN,
    "hpd_lower": "HPD from",
    "hpd_upper": "HPD to",
    "ess": "ESS",
    "ess_tail": "Tail ESS",
    "rhat": "R-hat",
    "mcse": "MCSE",
    "naive_se": "Naive",
    "time_series_se": "Time-series",
    "batch_se": "Batch",
    "psrf": "Gelman-Rubin",
    "psrf_upper": "Upper",
    "chain": "Chain",
    "geweke": "Geweke z",
    "geweke_passes": "Geweke",
    "stationary": "Stationary",
    "start": "From draw",
    "p_value": "p",
    "halfwidth": "Half-width",
    "halfwidth_passed": "Precise",
    "burn_in": "Burn-in",
    "total": "Run length",
    "dependence": "Dependence",
}
_FORMATS = (
    dict.fromkeys(["ESS", "Tail ESS", "Run length"], ",.0f")
    | dict.fromkeys(["R-hat", "Gelman-Rubin", "Upper", "p"], ".3f")
    | {"Geweke z": "z.2f", "Dependence": ",.1f"}
)


def summary_table(listed: pd.DataFrame, caption: str) -> Table:
    return _table(listed, "mean sd q2.5 q50 q97.5 ess ess_tail rhat", caption)


def error_table(listed: pd.DataFrame) -> Table:
    caption = (
        f"Standard errors of the mean, and the shortest {HPD_MASS:.0%} interval. Go by the MCSE: "
        "the naive error ignores autocorrelation, the time-series error ignores differences "
        "between chains, and the batch error needs batches longer than the chain's memory."
    )
    return _table(listed, "mcse naive_se time_series_se batch_se hpd_lower hpd_upper", caption)


def diagnostic_table(listed: pd.DataFrame, by_chain: pd.DataFrame, options: Options) -> Table:
    rows = by_chain[by_chain["name"].isin(listed["name"])]
    passes = (rows["geweke"].abs() < CRITICAL_Z).astype("boolean").mask(rows["geweke"].isna())
    grouped = rows.assign(geweke_passes=passes).groupby("name")
    tests = {key: grouped[key].apply(_passes) for key in ("geweke_passes", "stationary")}
    frame = listed.join(pd.DataFrame(tests | {"total": grouped["total"].max()}), on="name")
    caption = (
        "The chains that pass Geweke's and Heidelberger and Welch's tests, which a sound chain "
        "can fail by chance; and the iterations that Raftery and Lewis ask of one chain for the "
        f"{100 * options.raftery.quantile:g}% quantile. None of these decides the verdict."
    )
    return _table(frame, "psrf psrf_upper geweke_passes stationary total", caption)


def lag_table(listed: pd.DataFrame, lags: pd.DataFrame) -> Table:
    rows = lags[lags["name"].isin(listed["name"]) & (lags["lag"] > 0)]
    wide = rows.pivot(index="name", columns="lag", values="autocorrelation")
    frame = wide.reindex(listed["name"]).add_prefix("Lag ")
    caption = "Autocorrelations, with lags in iterations"
    formats = dict.fromkeys(frame.columns, "z.3f")
    return Table(frame.rename_axis(_HEADINGS["name"]).reset_index(), caption, formats)


def chain_tables(listed: pd.DataFrame, by_chain: pd.DataFrame) -> list[Block]:
    rows = by_chain[by_chain["name"].isin(listed["name"])]
    stationarity = (
        "Heidelberger-Welch: whether the chain is stationary after dropping up to 40%, and the "
        f"half-width of the 95% interval for its mean, precise if within {RELATIVE_HALFWIDTH:.0%}."
    )
    lengths = "Spectral ESS, Geweke and Raftery-Lewis. chains.csv has every parameter."
    return [
        _table(
            rows, "chain stationary start p_value mean halfwidth halfwidth_passed", stationarity
        ),
        _table(rows, "chain ess geweke burn_in total dependence", lengths),
    ]


def _passes(outcomes: pd.Series) -> str | None:
    return f"{outcomes.sum()} of {outcomes.count()}" if outcomes.count() else None


def _table(frame: pd.DataFrame, columns: str, caption: str) -> Table:
    return Table(frame[["name", *columns.split()]].rename(columns=_HEADINGS), caption, _FORMATS)
