"""The measures behind the findings, as tables. The report is drawn from these alone."""

from itertools import islice

import numpy as np
import pandas as pd

from gamete.formats.cross_x import count_impossible
from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import AB, AC, BC, MISSING
from gamete.qtl.checking.diagnosis import Diagnosis
from gamete.qtl.checking.segregation import genotype_table
from gamete.qtl.checking.sexes import possible_genotypes, sexed_x
from gamete.report.problems import tabulate_problems

TABLES = ("problems", "markers", "map", "individuals", "errors", "traits")
_LARGEST_DRAWN = 1e300  # an axis overflows beyond
_TRAITS_SHOWN = 6


def tabulate(cross: Cross, diagnosis: Diagnosis) -> dict[str, pd.DataFrame]:
    problems = tabulate_problems(diagnosis.findings)
    errors = diagnosis.errors.sort_values("lod", ascending=False, kind="stable", ignore_index=True)
    markers = _markers(cross, diagnosis)
    tables = (
        problems,
        markers,
        _estimated_map(markers),
        _individuals(cross, diagnosis),
        errors,
        _traits(cross, problems["trait"].dropna().tolist()),
    )
    return dict(zip(TABLES, tables, strict=True))


def _markers(cross: Cross, diagnosis: Diagnosis) -> pd.DataFrame:
    measures = zip(diagnosis.maps, diagnosis.segregation, diagnosis.misfit, strict=True)
    frames = [
        pd.DataFrame(
            {
                "marker": chromosome.markers,
                "chr": chromosome.name,
                "pos": chromosome.positions,
                "estimated_pos": estimated.positions[0],
                **_male_map(chromosome, estimated.positions),
                "missing": (chromosome.calls == MISSING).mean(axis=1),
                **genotype_table(cross, chromosome),
                "segregation_p": p,
                "misfit_lod": misfit / np.log(10),
            }
        )
        for chromosome, (estimated, p, misfit) in zip(cross.chromosomes, measures, strict=True)
    ]
    return pd.concat(frames, ignore_index=True)


def _male_map(chromosome: Chromosome, estimated: np.ndarray) -> dict[str, np.ndarray | None]:
    if len(estimated) == 1:
        return {}
    return {"male_pos": chromosome.male_positions, "estimated_male_pos": estimated[1]}


def _estimated_map(markers: pd.DataFrame) -> pd.DataFrame:
    """As --map takes it."""
    placed = markers[markers["estimated_pos"].notna()].reset_index(drop=True)
    positions = {"cM": placed["estimated_pos"]}
    if "estimated_male_pos" in placed:
        male = placed["estimated_male_pos"].fillna(placed["estimated_pos"])
        positions = {"female_cM": placed["estimated_pos"], "male_cM": male}
    return placed[["marker", "chr"]].assign(**positions)


def _individuals(cross: Cross, diagnosis: Diagnosis) -> pd.DataFrame:
    ids, likeness = cross.phenotypes.index, diagnosis.likeness
    missing = sum((c.calls == MISSING).sum(axis=0) for c in cross.chromosomes)
    columns = {
        "individual": ids,
        "missing": missing / sum(len(c.markers) for c in cross.chromosomes),
        "crossovers": diagnosis.crossovers,
        "wrong_calls": diagnosis.wrong_calls,
        "nearest": ids[likeness.nearest].where(~np.isnan(likeness.match)),
        "match": likeness.match,
    }
    if (x := sexed_x(cross)) is not None and cross.male is not None:
        impossible, typed = count_impossible(x.calls, possible_genotypes(cross))
        # In a four-way cross it is the father's X, which only a daughter has.
        of_females = (AC, BC, AC | BC) if cross.design.name == "four-way" else AB
        share = np.isin(x.calls, of_females).sum(axis=0) / np.where(typed, typed, np.nan)
        columns["sex"] = np.where(cross.male, "male", "female")
        columns |= {"x_female": share, "x_impossible": impossible}
    return pd.DataFrame(columns)


def _traits(cross: Cross, faulty: list[str]) -> pd.DataFrame:
    """The values of a few traits to plot, those with outliers first."""
    numeric = cross.phenotypes.select_dtypes("number")
    ordered = dict.fromkeys([*faulty, *numeric.columns])
    drawable = (name for name in ordered if not numeric[name].abs().max() > _LARGEST_DRAWN)
    names = list(islice(drawable, _TRAITS_SHOWN))
    return pd.DataFrame(
        {
            "trait": np.repeat(np.array(names, str), len(cross)),
            "individual": np.tile(numeric.index, len(names)),
            "value": numeric[names].to_numpy(float).ravel("F"),
        }
    )
