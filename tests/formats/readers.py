"""Every table that a command takes: clean rows, and what is read from a file of them."""

import datetime

import numpy as np
import pandas as pd

from gamete.changepoint.data.reading import Layout, read_observed
from gamete.formats.bugs_data import read_arrays
from gamete.formats.crosses import read_cross
from gamete.formats.data_table import DataTable
from gamete.formats.model_matrix import code_rows
from gamete.formats.pedigrees import read_pedigree
from gamete.formats.series import open_table
from gamete.ising.inputs.edges import read_edges
from gamete.ising.inputs.variables import read_variables
from gamete.mixed.genomic.reading import read_unfiltered
from gamete.mixed.inputs.reading import read_study
from gamete.mixture.trait import read_trait
from gamete.risk.disease import define_disease
from gamete.selection.regression import set_up
from tests.formats.cross_files import all_calls, cross_rows, rotated, split, without

IDS = ["007", "7", "1e5", "100000", "Zoë", "a b", *(f"k{k}" for k in range(10))]
_RNG = np.random.default_rng(0)


def _table(**columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _numbers(gap=None):
    return ["NA" if k == gap else f"{_RNG.normal(20, 3):.2f}" for k in range(len(IDS))]


def _draws(choices, gap=None):
    return ["NA" if k == gap else str(_RNG.choice(choices)) for k in range(len(IDS))]


_SEXES = ["male", "female"] * 8
_DAYS = [str(datetime.date(2001, 1, 13) + datetime.timedelta(7 * k * k + k)) for k in range(16)]
_WEEKS = [str(datetime.date(2001, 1, 13) + datetime.timedelta(7 * k)) for k in range(16)]
CROSS = cross_rows(size=len(IDS))
for _row, _name in zip(CROSS[3:], IDS, strict=True):
    _row[0] = _name
CROSS[5][1] = "NA"
GENO, PHENO = split(CROSS)
PLAIN_GENO = GENO[:1] + GENO[3:]
MAP = [["marker", "chr", "cM"], *rotated(GENO[:3])[1:]]
PEDIGREE = _table(
    id=IDS,
    sire=["NA"] * 4 + IDS[0:4:2] * 6,
    dam=["NA"] * 4 + IDS[1:4:2] * 6,
    sex=_SEXES,
    affected=_draws(["yes", "no"], 3),
    born=_DAYS,
)
RECORDS = _table(id=IDS, y=_numbers(2), x=_numbers(), sex=_SEXES)
CALLS = _table(id=IDS, **{f"rs{k}": _draws(list("012"), k) for k in range(3)})
BINARY = _table(id=IDS, a=_draws(["yes", "no"], 1), b=_draws(list("01")), sex=_SEXES)


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


def _lower(names):
    return [name.casefold() for name in names]


def _cross(*sources, **options):
    cross = read_cross(*sources, design="f2", **options)
    markers = [(c.name, _lower(c.markers), c.positions) for c in cross.chromosomes]
    traits = cross.phenotypes
    return markers, all_calls(cross), list(traits.index), traits.to_numpy(), cross.male


def _pedigree(source, **others):
    families = read_pedigree(source, **others)
    pedigree = families.pedigree
    found = [pedigree.ids, pedigree.father, pedigree.mother, pedigree.sex, families.affected]
    if "phenotypes" in others:
        found.append(families.numbers("y"))
    if "genotypes" in others:
        found.append(families.genotypes().choose(CALLS[0][1:]).calls)
    return found


def _study(records, pedigree):
    study = read_study(records, formula="y ~ x + sex", pedigree=pedigree)
    return study.model.response, len(study.coefficients), study.individuals.to_csv()


def _packed(path):
    genotyped = read_unfiltered(path, [])[0]
    return genotyped.ids, genotyped.packed


def _regression(path):
    matrix = set_up(DataTable(path), "y ~ .", []).matrix
    return matrix.response, matrix.columns


def _new_rows(path):
    matrix = set_up(DataTable(frame(RECORDS)), "y ~ x + sex", []).matrix
    return code_rows(matrix.coding, matrix.names, DataTable(path))


def _events(path, counts=None):
    layout = Layout(None, counts, *[None] * 6)
    observed = read_observed(open_table(path, "time"), layout)[0]
    return tuple(observed.axis), observed.events, observed.record


def _binary(path):
    variables = read_variables(path, None, None, None)
    return _lower(variables.names), variables.patterns.rows, variables.patterns.counts


def _arrays(path):
    return {name.casefold(): values for name, values in read_arrays(path).values.items()}


READERS = {
    "cross csv": (CROSS, _cross),
    "cross csvr": (rotated(CROSS), _cross),
    "cross csvs": (GENO, lambda path: _cross(path, frame(PHENO))),
    "cross csvsr": (rotated(GENO), lambda path: _cross(path, frame(PHENO))),
    "cross genotypes": (PLAIN_GENO, lambda path: _cross(path, frame(PHENO), map=frame(MAP))),
    "cross --phenotypes": (PHENO, lambda path: _cross(pd.DataFrame(GENO), path)),
    "cross --map": (MAP, lambda path: _cross(frame(PLAIN_GENO), frame(PHENO), map=path)),
    "pedigree": (PEDIGREE, _pedigree),
    "pedigree --phenotypes": (RECORDS, lambda path: _pedigree(frame(PEDIGREE), phenotypes=path)),
    "pedigree --genotypes": (CALLS, lambda path: _pedigree(frame(PEDIGREE), genotypes=path)),
    "risk --penetrance": (
        [["age", "penetrance"], ["young", "0.25"], ["âgé", "0.9"]],
        lambda path: define_disease("dominant", 0.01, None, path, None).classes,
    ),
    "mixed": (RECORDS, lambda path: _study(path, frame(PEDIGREE))),
    "mixed --pedigree": (PEDIGREE, lambda path: _study(frame(RECORDS), path)),
    "mixed and predict --genotypes": (CALLS, _packed),
    "select": (RECORDS, _regression),
    "select --predict": (without(RECORDS, 1), _new_rows),
    "mixture": (without(RECORDS, 2), lambda path: read_trait(path, None).values),
    "mixture, one column": (without(RECORDS, 0, 1, 3), lambda path: read_trait(path, None).values),
    "changepoint": (_table(id=IDS, date=_DAYS), _events),
    "changepoint, one column": (_table(date=_DAYS), _events),
    "changepoint --count": (
        _table(date=_WEEKS, cases=_draws(list("0123456"), 5)),
        lambda path: _events(path, "cases"),
    ),
    "ising": (BINARY, _binary),
    "ising --edges": (
        [["from", "to"], ["007", "Zoë"], ["7", "a b"], ["1e5", "007"]],
        lambda path: read_edges(path, IDS)[0].edges,
    ),
    "bugs --data": (without(RECORDS, 0), _arrays),
}
