"""The trait's mean for each genotype at a peak, by maximum likelihood over unknown genotypes."""

from typing import Any

import numpy as np
import pandas as pd

from gamete.genetics.cross import Cross
from gamete.qtl.scan.engine import Engine
from gamete.qtl.scan.likelihood import Likelihood, split_trait
from gamete.qtl.scan.mixture import posterior_weights
from gamete.qtl.scan.regions import Region

TRAITS_IN_DETAIL, PEAKS_IN_DETAIL = 10, 6

_LEAST_COUNT = 0.5  # individuals expected to have a genotype


def strongest(traits: dict[str, dict[str, Any]]) -> list[str]:
    """The traits shown in detail: all of a few, or else those with the highest LOD."""
    if len(traits) <= TRAITS_IN_DETAIL:
        return list(traits)
    return sorted(traits, key=lambda name: -traits[name]["highest"]["lod"])[:TRAITS_IN_DETAIL]


def label(place: dict[str, Any]) -> str:
    return f"{place['chr']}@{place['pos']:.1f}"


def describe_peaks(
    cross: Cross, engine: Engine, name: str, peaks: list[dict[str, Any]]
) -> dict[str, pd.DataFrame]:
    """The tables `effects` and `genotypes`, at a trait's highest peaks."""
    spans = {s.chromosome.name: (region, s) for region in engine.regions for s in region.spans}
    trait, found = engine.phenotypes.names.index(name), {}
    for peak in sorted(peaks, key=lambda x: -x["lod"])[:PEAKS_IN_DETAIL]:
        region, span = spans[peak["chr"]]
        prior = span.probabilities[np.searchsorted(span.positions, peak["pos"])]
        found[label(peak)] = _describe(cross, engine, trait, region, prior)
    return {
        key: pd.concat({k: x[which] for k, x in found.items()}, names=["peak"]).reset_index(0)
        for which, key in enumerate(("effects", "genotypes") if found else ())
    }


def _describe(
    cross: Cross, engine: Engine, trait: int, region: Region, prior: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    model, values = engine.phenotypes.models[trait], engine.phenotypes.values[trait]
    rows = np.flatnonzero(~np.isnan(values))
    design, values, prior = (
        engine.adjustments.design(region.groups, rows),
        values[rows],
        prior[:, rows],
    )
    outcomes, rest = split_trait(model, values)
    parts = Likelihood("em", design.null, outcomes, rest).parts(design.codes(len(prior)))
    (weights,) = posterior_weights(parts, prior[None])

    names = cross.state_names(is_x=region.is_x)[:, design.groups]
    genotypes = list(dict.fromkeys(names[:, np.argsort(design.groups)].T.ravel().tolist()))
    cells = np.array([(weights * (names == genotype)).sum(axis=0) for genotype in genotypes])
    shown = values if rest is None else rest
    seen = ~np.isnan(shown)
    if rest is not None:
        covariates = engine.adjustments.additive[:, rows[seen]]
        shown = shown.copy()
        shown[seen] -= _covariate_effects(shown[seen], cells[:, seen], covariates)
    means, errors = _means(shown[seen], cells[:, seen], binary=rest is None)

    low, high = (0, 1) if rest is None else engine.phenotypes.ends[trait]
    effects = pd.DataFrame({"genotype": genotypes, "n": cells.sum(axis=1)})
    effects = effects.assign(mean=low + (high - low) * means, se=(high - low) * errors)
    if model == "two-part":
        effects["in_spike"] = cells @ ~seen / np.maximum(cells.sum(axis=1), _LEAST_COUNT)
    calls = {
        "id": cross.phenotypes.index[rows],
        "genotype": names[prior.argmax(axis=0), np.arange(len(rows))],
        "probability": prior.max(axis=0),
        "value": low + (high - low) * shown,
    }
    return effects[effects["n"] >= _LEAST_COUNT], pd.DataFrame(calls)


def _covariate_effects(values: np.ndarray, cells: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Around zero, and fitted together with the means of cells[genotype, individual]."""
    centred = covariates - covariates.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), np.finfo(float).tiny)
    # What the genotypes explain wholly, such as sex on the X, stays with them.
    within = centred - centred @ cells.T / np.maximum(cells.sum(axis=1), _LEAST_COUNT) @ cells
    inverse = np.linalg.pinv(within @ centred.T + 1e-6 * np.eye(len(centred)), hermitian=True)
    return inverse @ (within @ values) @ centred


def _means(values: np.ndarray, cells: np.ndarray, *, binary: bool) -> tuple[np.ndarray, np.ndarray]:
    """With standard errors from the information that unknown genotypes leave (Louis 1982)."""
    counts = cells.sum(axis=1)
    present = counts >= _LEAST_COUNT
    cells, counts = cells[present], counts[present]
    means = cells @ values / counts
    deviations = values - means[:, None]
    pooled = np.full(len(means), (cells * deviations**2).sum() / max(len(values) - len(means), 1))
    variances = np.maximum(means * (1 - means) if binary else pooled, 1e-9)
    scores = deviations / variances[:, None]
    lost = np.diag((cells * scores**2).sum(axis=1)) - (cells * scores) @ (cells * scores).T
    squares = np.diag(np.linalg.pinv(np.diag(counts / variances) - lost, hermitian=True))
    found = np.full((2, len(present)), np.nan)
    found[:, present] = means, np.sqrt(np.where(squares > 0, squares, np.nan))
    return found[0], found[1]
