"""From the findings of a scan to its JSON and its tables."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from gamete.qtl.scan.engine import Engine
from gamete.qtl.scan.pairs import PairFindings
from gamete.qtl.scan.regions import list_sites
from gamete.qtl.scan.single import Findings

TABLES = ["traits", "peaks", "scan", "effects", "genotypes", "thresholds", "heritability"]
TABLES += ["pairs", "pair_map"]

Summaries = dict[str, dict[str, Any]]

_PILE = 0.1  # of the individuals, at the lowest or highest value


def _records(columns: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def summarise(engine: Engine, findings: Findings) -> tuple[Summaries, dict[str, pd.DataFrame]]:
    names, sites = np.array(engine.phenotypes.names, object), list_sites(engine.regions)
    models = engine.phenotypes.models.astype(object)
    about = {"model": models, "method": np.array([engine.method_of(m) for m in models], object)}
    about["n"] = np.count_nonzero(~np.isnan(engine.phenotypes.values), axis=1)
    highest = {key: sites[key][findings.highest_site] for key in ("chr", "pos")}
    highest["lod"] = findings.highest_lod
    summaries = [
        trait | {"highest": top, "peaks": [], "thresholds": {}, "scan": []}
        for trait, top in zip(_records(about), _records(highest), strict=True)
    ]
    tables = {"traits": pd.DataFrame({"trait": names} | about | highest)}

    values, counts = engine.phenotypes.piles.T
    piled = (models == "normal") & (counts >= np.maximum(_PILE * about["n"], 5))
    for trait in np.flatnonzero(piled | (models == "two-part")).tolist():
        summaries[trait]["spike"] = {"value": float(values[trait]), "count": int(counts[trait])}

    for trait in np.flatnonzero((models == "normal") & (about["method"] == "em")).tolist():
        summaries[trait]["skewness"] = pd.Series(engine.phenotypes.values[trait]).skew()

    peaks = {key: np.concatenate([x[key] for x in findings.peaks]) for key in findings.peaks[0]}
    order = np.argsort(peaks["trait"], kind="stable")
    peaks = {key: column[order] for key, column in peaks.items()}
    owners = peaks.pop("trait")
    for trait, peak in zip(owners.tolist(), _records(peaks), strict=True):
        summaries[trait]["peaks"].append(peak)
    tables["peaks"] = pd.DataFrame({"trait": names[owners]} | peaks)

    if findings.curves:
        for trait, summary in enumerate(summaries):
            summary["scan"] = _records(sites | {k: x[trait] for k, x in findings.curves.items()})
        tables["scan"] = _by_trait(names, sites, findings.curves)
    if findings.heritability:
        left_out = [span.chromosome.name for span in engine.spans]
        shares = np.column_stack([findings.heritability[name] for name in left_out])
        for summary, row in zip(summaries, shares.tolist(), strict=True):
            summary["heritability"] = dict(zip(left_out, row, strict=True))
        tables["heritability"] = _by_trait(names, {"chr": np.array(left_out)}, {"h2": shares})
    if findings.thresholds:
        tables["thresholds"] = _add_thresholds(summaries, names, findings)
    return dict(zip(names, summaries, strict=True)), tables


def leave_out(names: Collection[str], traits: Summaries, tables: dict[str, pd.DataFrame]) -> None:
    for name in names:
        traits.pop(name, None)
    for key, table in tables.items() if names else ():
        tables[key] = table[~table["trait"].isin(list(names))].reset_index(drop=True)


def _by_trait(
    names: np.ndarray, shared: dict[str, np.ndarray], own: dict[str, np.ndarray]
) -> pd.DataFrame:
    columns = {"trait": np.repeat(names, len(shared["chr"]))}
    columns |= {key: np.tile(column, len(names)) for key, column in shared.items()}
    return pd.DataFrame(columns | {key: rows.ravel() for key, rows in own.items()})


def _add_thresholds(
    summaries: list[dict[str, Any]], names: np.ndarray, findings: Findings
) -> pd.DataFrame:
    rows = []
    for (trait, is_x), levels in sorted(findings.thresholds.items()):
        _set_thresholds(summaries[trait], "thresholds", is_x, levels)
        region = "X" if is_x else "autosomes"
        rows += [(names[trait], region, float(level), lod) for level, lod in levels.items()]
    return pd.DataFrame(rows, columns=["trait", "region", "level", "lod"])


def _set_thresholds(summary: dict[str, Any], key: str, is_x: bool, thresholds: Any) -> None:
    """The autosomes' come first. In a cross that has only an X, its thresholds are both."""
    summary[key] = summary.get(key) or thresholds
    if is_x:
        summary[f"{key}_x"] = thresholds


def add_pairs(summary: dict[str, Any], findings: PairFindings) -> None:
    summary["pairs"] = findings.table.to_dict("records")
    for row in summary["pairs"]:
        for key in ("chr", "pos", "pos_add"):
            row[key] = [row.pop(f"{key}1"), row.pop(f"{key}2")]
    for with_x, thresholds in findings.thresholds.items():
        _set_thresholds(summary, "pair_thresholds", with_x, thresholds)
