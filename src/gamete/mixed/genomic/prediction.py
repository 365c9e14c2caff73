"""Breeding values for individuals that were not in a fit, from their genotypes or their parents."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.core.result import Provenance
from gamete.core.sources import Source
from gamete.core.storage import check_writable
from gamete.formats.pedigrees import PedigreeSource
from gamete.formats.table import TableSource
from gamete.loading import load
from gamete.mixed.genomic.inheritance import add_polygenic, average_parents
from gamete.mixed.genomic.joining import choose_progeny, join
from gamete.mixed.genomic.predicted import Prediction
from gamete.mixed.genomic.scores import Values, score_file
from gamete.mixed.inputs.identities import read_pedigree_file
from gamete.mixed.model import DIRECT
from gamete.mixed.result import MixedResult
from gamete.mixed.tables import reliability

Folder = str | os.PathLike[str]


def predict(
    result: MixedResult | Folder | None = None,
    genotypes: TableSource | None = None,
    pedigree: PedigreeSource | None = None,
    *,
    example: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    out: Folder | None = None,
) -> Prediction:
    """Predict the breeding values of new individuals from a `fit_mixed` result, or its folder.

    Everyone in `genotypes` is predicted from the marker effects. Anyone else in `pedigree` whom the
    result lacks gets the average of the parents. Only the `example` uses `seed` and `jobs`.
    """
    if example:
        if any(given is not None for given in (result, genotypes, pedigree)):
            raise InputError("--example brings its own data. Give that or your own files.")
        result, genotypes = _example(seed, jobs)
    if result is None or (genotypes is None and pedigree is None):
        raise InputError(
            "Give a folder that gamete mixed --out wrote, and the new individuals' --genotypes, "
            "--pedigree or both. Or try --example."
        )
    result = _open(result, out)
    notes: list[str] = []
    ids, values, basis, sources = _predict(result, genotypes, pedigree, notes)
    traits = list(result.summary["traits"])
    table = _tabulate(ids, values, basis, traits)
    summary = {"traits": traits, "individuals": len(ids), "notes": notes}
    summary["predictions"] = table.to_dict("records")
    settings = {"fitted_to": [source._asdict() for source in result.provenance.sources]}
    prediction = Prediction(
        summary, {"breeding_values": table}, Provenance(settings, None, sources)
    )
    if out is not None:
        prediction.save(out)
    return prediction


def _open(given: object, out: Folder | None) -> MixedResult:
    result = given
    if isinstance(given, str | os.PathLike):
        result, place = load(given), Path(given).expanduser().resolve()
        folder = place if place.is_dir() else place.parent
        if out is not None and Path(out).expanduser().resolve() == folder:
            raise InputError(f"--out {out} would replace the fit. Choose another folder.")
    if not isinstance(result, MixedResult) or result.summary["relationship"] in ("none", "matrix"):
        raise InputError(
            "Prediction needs a result of gamete mixed with --pedigree or --genotypes. Give one."
        )
    check_writable(out, ["breeding_values"], draws=False)
    return result


def _predict(
    result: MixedResult,
    genotypes: TableSource | None,
    pedigree: PedigreeSource | None,
    notes: list[str],
) -> tuple[list[str], Values, np.ndarray, tuple[Source, ...]]:
    genetic = _genetic_variances(result)
    fitted, old = _fitted(result, len(genetic))
    families = None if pedigree is None else read_pedigree_file(pedigree, None)
    sources = families.sources if families else ()
    ids: Sequence[str] = []
    new = old.take(np.arange(0))
    if genotypes is not None:
        ids, new, files = score_file(result, genotypes, genetic, notes)
        sources += files
    whole = join(fitted, families, ids, notes)
    chosen = scored = np.array([whole.index[name] for name in ids], int)
    if again := np.count_nonzero(scored < len(fitted)):
        notes.append(f"Individuals that are in the result too, predicted anew: {again:,}.")
    if ids and "polygenic" in result.tables:
        new = add_polygenic(new, whole, scored, result.tables["polygenic"], genetic)
    if families is not None:
        known = np.append(np.arange(len(fitted)), scored)
        chosen = np.append(scored, choose_progeny(whole, known, families, notes))
        given = Values(*map(np.vstack, zip(old, new, strict=True)))
        new = average_parents(whole, known, given, genetic).take(chosen)
    if not len(chosen):
        raise InputError("The result already has everyone in the pedigree. Add the new progeny.")
    basis = np.where(np.arange(len(chosen)) < len(scored), "genotypes", "parents")
    return [whole.ids[k] for k in chosen], new, basis, sources


def _genetic_variances(result: MixedResult) -> np.ndarray:
    traits = list(result.summary["traits"])
    names = [f"var[animal,{trait}]" for trait in traits] if len(traits) > 1 else ["var[animal]"]
    return np.array([result.parameters[name]["mean"] for name in names], float)


def _fitted(result: MixedResult, traits: int) -> tuple[pd.DataFrame, Values]:
    """A row for each individual, and its direct effects. Their prior variances are not needed."""
    table = result.breeding_values
    table = table[table["effect"] == DIRECT] if "effect" in table else table
    mean, sd = (table[column].to_numpy().reshape(-1, traits) for column in ("mean", "sd"))
    return table.iloc[::traits], Values(mean, sd**2, sd**2)


def _tabulate(ids: list[str], values: Values, basis: np.ndarray, traits: list[str]) -> pd.DataFrame:
    columns = {
        "id": np.array(ids, object).repeat(len(traits)),
        "mean": values.mean.ravel(),
        "sd": np.sqrt(values.error).ravel(),
        "reliability": reliability(values.error, values.prior).ravel(),
        **({"trait": traits * len(ids)} if len(traits) > 1 else {}),
        "basis": basis.repeat(len(traits)),
    }
    return pd.DataFrame(columns)


def _example(seed: int | None, jobs: int | None) -> tuple[MixedResult, pd.DataFrame]:
    """A simulated herd, whose youngest animals are left out of the fit."""
    from gamete.inference.chains import DEFAULT_SEED
    from gamete.mixed.fit import fit_mixed
    from gamete.mixed.simulated import simulate_herd

    seed = DEFAULT_SEED if seed is None else seed
    herd = simulate_herd(animals=600, markers=1000, heritability=0.5, seed=seed)
    assert herd.genotypes is not None
    is_young = herd.pedigree["year"] == herd.pedigree["year"].max()
    records = herd.records[herd.records["id"].isin(herd.pedigree["id"][~is_young])]
    fit = fit_mixed(
        records, formula="y ~ sex", genotypes=herd.genotypes[~is_young], seed=seed, jobs=jobs
    )
    return fit, herd.genotypes[is_young]
