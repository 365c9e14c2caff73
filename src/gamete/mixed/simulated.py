"""`gamete simulate herd`: a simulated breeding population and its truth, as a result to save."""

from os import PathLike

import numpy as np
import pandas as pd

from gamete.core.result import Provenance
from gamete.formats.simulated_files import NO_PARENT, to_bed_rows
from gamete.genetics.pedigree import MALE
from gamete.inference.chains import DEFAULT_SEED, count_jobs
from gamete.mixed.simulated_genome import Genome
from gamete.mixed.simulated_options import ByTrait, read_design
from gamete.mixed.simulated_result import SimulatedHerd
from gamete.mixed.simulation import MEAN, SEX_EFFECT, Design, Population, thresholds

_FIRST_YEAR, _PAIRS_IN_A_CM = 2001, 1_000_000


def simulate_herd(
    *,
    animals: int = 2000,
    generations: int = 5,
    sires: int | None = None,
    herds: int | None = None,
    heritability: ByTrait = 0.3,
    genetic_correlation: float = 0.5,
    herd_share: float = 0.1,
    permanent_share: float = 0.0,
    maternal_share: float = 0.0,
    records: int = 1,
    missing: float = 0.0,
    categories: ByTrait = 0,
    selection: bool = False,
    markers: int = 0,
    qtl: int | None = None,
    genotyped: float = 1.0,
    missing_calls: float = 0.0,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> SimulatedHerd:
    """Simulate a breeding population. The keywords are the options of `gamete simulate herd`.

    `heritability` and `categories` take a number, a list with one for each trait, or text such as
    "0.3,0.1". `example` changes nothing: the defaults are the example.
    """
    given = dict(locals())
    count_jobs(given.pop("jobs"))
    design = read_design(given)
    settings = {key: value for key, value in given.items() if key not in ("seed", "example", "out")}
    settings |= {"sires": design.sires, "herds": design.herds, "qtl": design.qtl}
    settings |= {"heritability": np.diag(design.genetic).tolist()}
    settings |= {"categories": design.categories.tolist()}

    rng = np.random.default_rng(seed)
    population = Population(rng, design)
    count = len(design.genetic)
    suffixes = [str(number + 1) for number in range(count)] if count > 1 else [""]
    traits = [f"y{suffix}" for suffix in suffixes]
    pedigree = _pedigree(population)
    tables = {"truth": pedigree[["id"]].join(_columns("value", suffixes, population.direct))}
    if design.maternal:
        tables["truth"] = tables["truth"].join(_columns("maternal", suffixes, population.maternal))
    typed, rows = 0, np.zeros((0, 0), np.uint8)
    if genome := population.genome:
        tables["markers"] = _markers(population, genome, suffixes)
        typed = max(1, round(genotyped * animals))
        rows = np.concatenate([to_bed_rows(x) for x in genome.call(rng, typed, missing_calls)])

    summary = {"animals": animals, "generations": generations, "records": animals * records}
    summary |= {"markers": markers, "qtl": design.qtl, "genotyped": typed}
    result = SimulatedHerd(summary | _truth(design, traits), tables, Provenance(settings, seed))
    result.pedigree, result.bed_rows = pedigree, rows
    result.records = _records(population, pedigree, traits)
    if out is not None:
        result.save(out)
    return result


def _columns(name: str, suffixes: list[str], values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[name + suffix for suffix in suffixes])


def _pedigree(population: Population) -> pd.DataFrame:
    ids = np.array([*population.ids, NO_PARENT], object)
    return pd.DataFrame(
        {
            "id": ids[:-1],
            "sire": ids[population.parents[:, 0]],
            "dam": ids[population.parents[:, 1]],
            "sex": np.array(["female", "male"], object)[(population.sex == MALE).astype(int)],
            "year": _FIRST_YEAR + population.generation,
        }
    )


def _records(population: Population, pedigree: pd.DataFrame, traits: list[str]) -> pd.DataFrame:
    herds = np.array([f"h{number + 1}" for number in range(len(population.herd_effects))], object)
    animals = pedigree.assign(herd=herds[population.herd])[["id", "sex", "herd", "year"]]
    records = animals.iloc[animals.index.repeat(population.records.shape[1])]
    values = pd.DataFrame(population.records.reshape(-1, len(traits)), columns=traits)
    return records.reset_index(drop=True).join(values)


def _markers(population: Population, genome: Genome, suffixes: list[str]) -> pd.DataFrame:
    effects = np.zeros((len(genome.cm), len(suffixes)))
    effects[population.qtl] = population.qtl_effects
    places = {
        "name": [f"m{number + 1}" for number in range(len(effects))],
        "chr": genome.chromosome + 1,
        "cm": genome.cm.round(6),
        "bp": (genome.cm * _PAIRS_IN_A_CM).round().astype(int) + 1,
        "frequency": genome.frequency,
    }
    return pd.DataFrame(places).join(_columns("effect", suffixes, effects))


def _truth(design: Design, traits: list[str]) -> dict[str, object]:
    shared = {"herd": design.herd, "permanent": design.permanent, "maternal": design.maternal}
    rows = zip(traits, np.diag(design.genetic).tolist(), design.residual.tolist(), strict=True)
    categorical = zip(traits, design.categories, strict=True)
    return {
        "variances": {name: {"animal": own, **shared, "residual": e} for name, own, e in rows},
        "genetic_covariance": design.genetic.tolist(),
        "mean": MEAN,
        "sex_effect": SEX_EFFECT,
        "thresholds": {name: thresholds(count).tolist() for name, count in categorical if count},
    }
