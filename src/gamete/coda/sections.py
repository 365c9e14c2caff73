"""The report of a diagnosis. However many parameters there are, it shows a bounded number."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from gamete.coda import plots
from gamete.coda.joint import MOST_MULTIVARIATE
from gamete.coda.options import Options, read_precision, read_windows
from gamete.coda.tables import chain_tables, diagnostic_table, error_table, lag_table, summary_table
from gamete.coda.wording import describe_run, describe_verdict
from gamete.core.result import Result
from gamete.formats.coda_chains import Chains, as_chains
from gamete.report.document import Block, Plot, Report, Section, Table, Text
from gamete.report.traces import CHAINS

_MOST_PLOTTED = 6
_MOST_LISTED = 30
_MOST_PAIRS = 10
_WIDTH, _ROW_HEIGHT = 8.0, 1.9


def build_report(result: Result) -> Report:
    every, by_chain = result.tables["parameters"], result.tables["chains"]
    listed, options = _slowest(every, _MOST_LISTED), _options(result)
    cut = f"The {len(listed)} slowest of {len(every):,} parameters; parameters.csv has them all."
    estimates = summary_table(listed, cut * (len(listed) < len(every)))
    tests = [diagnostic_table(listed, by_chain, options), *_remarks(result, options)]
    moving = _slowest(every[every["sd"] > 0], _MOST_PLOTTED)
    sections = [
        Section("Verdict", describe_verdict(result.summary, every), brief=True),
        Section("Parameters", [estimates], brief=True),
        Section("Classical diagnostics", tests, brief=True),
        Section("Monte Carlo errors", [error_table(listed)]),
        Section("The chains", _plots(result, moving, options)),
        Section("Correlations", _correlations(result, listed)),
        Section("Chain by chain", chain_tables(_slowest(every, _MOST_PLOTTED), by_chain)),
    ]
    subtitle = describe_run(result.summary["chains"], every)
    return Report("Convergence of the chains", subtitle, [x for x in sections if x.blocks])


def _options(result: Result) -> Options:
    options = Options(*(result.provenance.settings[key] for key in Options._fields))
    windows, precision = read_windows(options.geweke), read_precision(options.raftery)
    return options._replace(geweke=windows, raftery=precision)


def _slowest(parameters: pd.DataFrame, most: int) -> pd.DataFrame:
    """All in their own order if there is room, and otherwise the worst first."""
    if len(parameters) <= most:
        return parameters
    return parameters.sort_values("shortfall", ascending=False, kind="stable").head(most)


def _remarks(result: Result, options: Options) -> list[Block]:
    parameters, factor = (
        result.tables["parameters"],
        result.summary["diagnostics"]["multivariate_psrf"],
    )
    remarks: list[Block] = []
    if factor is not None and math.isfinite(factor):
        remarks.append(Text(f"The multivariate Gelman-Rubin factor is {factor:.3f}."))
    elif (parameters["sd"] > 0).sum() > MOST_MULTIVARIATE:
        limit = f"The multivariate factor takes up to {MOST_MULTIVARIATE:,} parameters"
        remarks.append(Text(f"{limit}; choose them with --monitor.", "note"))
    if parameters["draws"].min() < (needed := options.raftery.independent_draws):
        limit = f"Raftery-Lewis needs {needed:,} draws a chain at this precision"
        remarks.append(Text(f"{limit}; --raftery sets another.", "note"))
    return remarks


def _plots(result: Result, moving: pd.DataFrame, options: Options) -> list[Block]:
    every = result.tables["parameters"]
    if moving.empty:
        return []
    names = moving["name"].tolist()

    @cache
    def chains() -> Chains:
        found = as_chains(result)
        return replace(found, arrays={name: found[name] for name in names})

    def panels(name: str, caption: str, panel: plots.Panel, label: str) -> Plot:
        size = _WIDTH, 0.3 + _ROW_HEIGHT * math.ceil(len(names) / plots.COLUMNS)
        return Plot(name, caption, lambda x: plots.panels(x, chains(), options, panel, label), size)

    rows = len(names) if len(names) <= plots.COLUMNS else math.ceil(len(names) / 2)
    blocks: list[Block] = [
        Plot("traces", CHAINS, lambda x: plots.traces(x, chains()), (_WIDTH, 0.4 + 1.5 * rows)),
        panels("densities", "Each chain's density or shares.", plots.density, "Value"),
        panels(
            "autocorrelation",
            "Autocorrelation, averaged over chains.",
            plots.autocorrelation,
            "Lag, in iterations",
        ),
    ]
    if result.summary["chains"] > 1:
        caption = "The Gelman-Rubin factor as the run grows, with its upper limit dashed."
        blocks.append(panels("gelman-rubin", caption, plots.shrinkage, "Last iteration"))
    caption = "Geweke's z as more of the start is dropped. 95% should lie in the band."
    blocks.append(panels("geweke", caption, plots.geweke_scores, "First iteration"))
    if len(names) < (every["sd"] > 0).sum():
        note = f"The plots show the {len(names)} slowest parameters; --monitor chooses others."
        blocks.insert(0, Text(note, "note"))
        if np.isfinite(every["rhat"]).any():
            caption = "Every parameter, red if it fails. The rule asks for the lower right."
            blocks.insert(0, Plot("overview", caption, partial(plots.overview, parameters=every)))
    return blocks


def _correlations(result: Result, listed: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = [lag_table(listed, result.tables["autocorrelations"])]
    known = result.summary["diagnostics"]["cross_correlation"]
    names = [name for name in listed["name"] if name in known]
    if len(names) < 2:
        return blocks
    matrix = np.array([[known[one][other] for other in names] for one in names], float)
    draw = partial(plots.correlations, names=names, matrix=matrix)
    size = _WIDTH, min(6.5, 2.5 + 0.15 * len(names))
    pairs = result.tables["correlations"]
    strongest = pairs.sort_values("correlation", key=abs, ascending=False, kind="stable")
    caption = f"The strongest cross-correlations among {len(known):,} parameters"
    return [
        *blocks,
        Plot("correlations", "Cross-correlations. Strong ones slow a sampler down.", draw, size),
        Table(
            strongest.head(_MOST_PAIRS).rename(columns=str.capitalize),
            caption,
            {"Correlation": "z.3f"},
        ),
    ]
