"""The classical genome scan, from a cross to a result."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, choose, require_range
from gamete.core.options import Names, split_names
from gamete.core.result import Provenance
from gamete.core.storage import check_writable
from gamete.core.threads import one_blas_thread
from gamete.formats.table import TableSource
from gamete.genetics.cross import Cross
from gamete.genetics.hmm import MarkerModel
from gamete.inference.chains import DEFAULT_SEED, SEED_RANGE, count_jobs
from gamete.inference.cluster import open_pool
from gamete.inference.progress import StatusLine
from gamete.qtl.covariates import choose_covariates
from gamete.qtl.failures import Failure
from gamete.qtl.inputs import CrossSource, describe_cross, open_cross, stack_tables
from gamete.qtl.scan.crew import Crew
from gamete.qtl.scan.design import gather_covariates
from gamete.qtl.scan.effects import describe_peaks, strongest
from gamete.qtl.scan.engine import Engine
from gamete.qtl.scan.mixed import Kinship
from gamete.qtl.scan.pair_grid import build_track, plan_tracks
from gamete.qtl.scan.pairs import scan_pairs
from gamete.qtl.scan.permutations import Permutations
from gamete.qtl.scan.phenotypes import choose_model, prepare_phenotypes
from gamete.qtl.scan.regions import Region, build_regions
from gamete.qtl.scan.result import ScanResult
from gamete.qtl.scan.single import scan_loci
from gamete.qtl.scan.summary import TABLES, Summaries, add_pairs, leave_out, summarise
from gamete.qtl.selective import is_selective, typing_strata
from gamete.qtl.traits import TRANSFORMS, code_words, refuse_failed

_MOST_PERMUTATIONS = 1_000_000
_FEW_TRAITS, _FEW_POINTS, _MOST_POINTS = 10, 250_000, 10_000_000
_MOST_TRAITS_IN_PAIRS = 200
_ROOM = 1e9  # bytes of genotype probabilities, times the threads that may each copy them


def scan_genome(
    cross: CrossSource | None = None,
    *,
    pheno: Names = None,
    covar: Names = None,
    interact: Names = None,
    transform: str = "none",
    trait: str | None = None,
    kinship: bool = False,
    method: str = "em",
    permutations: int = 0,
    pairs: bool = False,
    min_lod: float | None = None,
    curves: bool = False,
    phenotypes: TableSource | None = None,
    map: TableSource | None = None,
    design: str | None = None,
    genotypes: Names = None,
    sex: str | None = None,
    step: float = 1.0,
    error_prob: float = MarkerModel.error_prob,
    map_function: str = MarkerModel.map_function,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> ScanResult:
    """Each trait's LOD along the genome, its peaks, and their significance by permutation.

    `cross` is a file, a DataFrame in a file's layout, or a Cross. The keywords are the options of
    `gamete scan`, which docs/scan.md describes. Bad input raises InputError.
    """
    marker_model = MarkerModel(error_prob, map_function)
    transform = choose("--transform", transform, TRANSFORMS)
    method, model = choose("--method", method, ("em", "hk")), choose_model(trait)
    require_range("--permutations", permutations, 0, _MOST_PERMUTATIONS)
    require_range("--min-lod", min_lod or 0, 0, 1_000_000)
    require_range("--seed", seed, *SEED_RANGE)
    _check_combination(model, bool(covar), bool(interact), kinship, pairs)
    check_writable(out, TABLES, draws=False)
    data = open_cross(
        cross, example, phenotypes=phenotypes, map=map, design=design, genotypes=genotypes, sex=sex
    )
    data = code_words(data, pheno)
    covariates = choose_covariates(data, covar, interact)
    chosen = prepare_phenotypes(data, pheno, covariates, "normal" if kinship else model, transform)
    plans = plan_tracks(data, step) if pairs else []
    if pairs:
        require_range(
            "With --pairs, the count of traits", len(chosen.names), 1, _MOST_TRAITS_IN_PAIRS
        )
    typing = typing_strata(data)
    threads, tests = count_jobs(jobs), Permutations(permutations, seed, typing)

    with one_blas_thread(), ThreadPoolExecutor(threads) as here:
        regions = build_regions(data, marker_model, step, here)
        engine = Engine(
            phenotypes=chosen,
            regions=regions,
            keep_curves=_keeps_curves(curves, len(chosen.names), regions),
            tracks=list(here.map(partial(build_track, data, marker_model), plans)),
            adjustments=gather_covariates(data, covariates, regions),
            method=method,
            kinship=Kinship(data, regions, here) if kinship else None,
            permutations=tests,
            min_lod=min_lod,
        )
    size = sum(region.probabilities.nbytes for region in regions) + 32 * kinship * len(data) ** 2
    has_room = scheduler is not None or size * threads < _ROOM
    with open_pool(threads, scheduler) as pool, StatusLine("Scanning") as status:
        crew = Crew(engine, status, pool, pool.share(engine), has_room)
        traits, tables, failed = _scan_traits(data, crew)

    summary: dict[str, Any] = {
        "cross": describe_cross(data),
        "traits": traits,
        "skipped": chosen.skipped | failed,
        "permutations": {"X" if r.is_x else "autosomes": tests.count_for(r.share) for r in regions},
        "typing_strata": np.bincount(typing).tolist(),
        "selective_typing": any(is_selective(typing, x) for x in chosen.values[:_FEW_TRAITS]),
        "extent": {c.name: c.positions[[0, -1]].tolist() for c in data.chromosomes},
        "x_chromosomes": [c.name for c in data.chromosomes if c.is_x],
    }
    settings = {
        "pheno": split_names(pheno, chosen.names) or "all",
        "covar": list(covariates.names),
        "interact": split_names(interact),
        "transform": transform,
        "trait": model,
        "kinship": kinship,
        "method": method,
        "permutations": permutations,
        "pairs": pairs,
        "min_lod": min_lod,
        "curves": curves,
        "design": data.design.name,
        "genotypes": genotypes,
        "sex": sex,
        "step": step,
        **asdict(marker_model),
    }
    result = ScanResult(summary, tables, Provenance(settings, seed, data.sources))
    if out is not None:
        result.save(out)
    return result


def _scan_traits(
    cross: Cross, crew: Crew
) -> tuple[Summaries, dict[str, pd.DataFrame], dict[str, str]]:
    """The summaries and tables of the traits that came through, and why each other did not."""
    engine, names, findings = crew.engine, crew.engine.phenotypes.names, scan_loci(crew)
    failed = {names[trait]: reason for trait, reason in sorted(findings.failures.items())}
    refuse_failed(cross, names, failed)
    traits, tables = summarise(engine, findings)
    leave_out(failed, traits, tables)

    def describe(_: Crew, name: str) -> dict[str, pd.DataFrame]:
        return describe_peaks(cross, engine, name, traits[name]["peaks"])

    details, paired = {}, {}
    for name in strongest(traits):
        if isinstance(described := crew.attempt(describe, name), Failure):
            failed[name] = described.reason
        else:
            details[name] = described
    left = [index for index, name in enumerate(names) if engine.tracks and name not in failed]
    for index, found in crew.each_trait(scan_pairs, left):
        if isinstance(found, Failure):
            failed[names[index]] = found.reason
        else:
            add_pairs(traits[names[index]], found)
            paired[names[index]] = {"pairs": found.table, "pair_map": found.map}
    refuse_failed(cross, names, failed)
    tables |= stack_tables(details) | stack_tables(paired)
    leave_out(failed, traits, tables)
    return traits, tables, failed


def _check_combination(
    model: str | None, covar: bool, interact: bool, kinship: bool, pairs: bool
) -> None:
    if model == "rank" and (covar or interact or kinship or pairs):
        raise InputError(
            "The rank-based scan takes no covariates, --kinship or --pairs. For those, use "
            "--transform rank in place of --trait."
        )
    if kinship and model not in (None, "normal"):
        raise InputError(f"--kinship fits a normal model, not a {model} one. Leave out --trait.")
    if pairs and (kinship or interact or model == "two-part"):
        raise InputError(
            "--pairs takes a normal or binary trait and --covar. Leave out --kinship, --interact "
            "and --trait two-part."
        )


def _keeps_curves(asked: bool, traits: int, regions: list[Region]) -> bool:
    points = traits * sum(len(region.probabilities) for region in regions)
    if asked and points > _MOST_POINTS:
        raise InputError(
            f"--curves would keep {points:,} LOD scores, and the limit is {_MOST_POINTS:,}. Name "
            "fewer traits with --pheno, or give a larger --step."
        )
    return asked or traits <= _FEW_TRAITS or points <= _FEW_POINTS
