"""The individuals of the genetic term, and the files that say how they are related."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gamete.core.errors import InputError, choose
from gamete.core.sources import Source
from gamete.formats.data_table import DataTable
from gamete.formats.pedigree_sheet import PARENTS
from gamete.formats.pedigrees import Families
from gamete.formats.spellings import loosely
from gamete.genetics.pedigree import UNKNOWN, Pedigree
from gamete.genetics.relationship import inbreeding
from gamete.mixed.inputs.identities import (
    find_ids,
    locate,
    named_column,
    read_pedigree_file,
    require_found,
    role_columns,
    row_ids,
    table_pedigree,
)
from gamete.mixed.inputs.matrices import Matrix, read_matrix
from gamete.mixed.inputs.records import Records
from gamete.report.words import listing

if TYPE_CHECKING:
    from gamete.mixed.genomic.genotyped import Genotyped

MARKER_MODELS = ("gblup", "bayes-b", "bayes-c", "bayes-r")

_FEWEST_MATCHED = 0.1  # of the genotyped, for the pedigree to be theirs


class Relations(NamedTuple):
    """`kind` is the Study's `relationship`."""

    kind: str
    id: str | None  # the table's column
    families: Families | None
    genotyped: "Genotyped | None"
    matrix: Matrix | None
    sources: tuple[Source, ...]

    @property
    def follows_pedigree(self) -> bool:
        return self.kind in ("pedigree", "single-step")

    @property
    def marker_model(self) -> str | None:
        if self.genotyped is None:
            return None
        return self.kind if self.kind in MARKER_MODELS else "gblup"


@dataclass(frozen=True, eq=False)
class Population:
    """With no genetic term, the individuals are those that have records."""

    relations: Relations
    ids: Sequence[str]
    of_row: np.ndarray  # [the table's row]: an individual, or -1
    of_record: np.ndarray
    pedigree: Pedigree | None  # the file's, then the genotyped whom it lacks
    in_pedigree: np.ndarray  # [individual], or -1
    genotyped: np.ndarray  # the individual in each column of the genotypes

    @cached_property
    def inbreeding(self) -> np.ndarray:
        """Over `pedigree`."""
        return np.zeros(0) if self.pedigree is None else inbreeding(self.pedigree)


def read_relations(
    data: DataTable,
    id: str | None,
    pedigree: Any,
    genotypes: Any,
    relationship: Any,
    marker_model: str | None,
    filters: dict[str, Any],
    notes: list[str],
) -> Relations:
    """`pedigree` is None where the table's own columns may serve, and "none" where they may not."""
    model = _marker_model(marker_model, genotypes, relationship)
    id = None if id is None else named_column(data, "--id", id)
    is_absent = pedigree is None or (isinstance(pedigree, str) and pedigree.casefold() == "none")
    families = None if is_absent else read_pedigree_file(pedigree, id)
    matrix = None if relationship is None else read_matrix(relationship)
    sources = [*(families.sources if families else ()), *([matrix.source] if matrix else [])]
    genotyped = None
    if genotypes is not None:
        from gamete.mixed.genomic.reading import read_genotypes

        genotyped, files = read_genotypes(genotypes, **filters, notes=notes)
        sources += files
    known = families.pedigree.ids if families else genotyped.ids if genotyped else []
    known = matrix.labels if matrix else known
    has_parents = pedigree is None and all(role_columns(data).get(x, id) != id for x in PARENTS)
    if id is None:
        choices = find_ids(data, known, families.id_name if families else "", has_parents)
        id = choices[0] if len(choices) == 1 else None
        if id is None and (known or has_parents):
            found = listing(choices) if choices else "no column that plainly holds the IDs"
            raise InputError(
                f"{data.name} has {found}. Name the column of IDs with --id"
                f"{'' if known else ', or give --pedigree none for no genetic term'}."
            )
    if id and has_parents:
        families = table_pedigree(data, id)
    notes += families.notes if families else ()
    kind = "matrix" if matrix else "pedigree" if families else "none"
    if genotyped:
        kind = model if model != "gblup" else "single-step" if families else "genomic"
    relations = Relations(kind, id, families, genotyped, matrix, tuple(sources))
    if families and not relations.follows_pedigree:
        notes.append(
            f"The pedigree gives only parents, inbreeding and cohorts: breeding values follow "
            f"{matrix.name if matrix else 'the markers'}."
        )
    if kind == "none":
        notes.append("With no pedigree or genotypes, the model has no genetic term.")
    return relations


def _marker_model(given: str | None, genotypes: Any, relationship: Any) -> str:
    if genotypes is not None and relationship is not None:
        raise InputError("--genotypes and --relationship both relate the individuals. Give one.")
    if given is None:
        return "gblup"
    if genotypes is None:
        raise InputError(f"--marker-model {given} needs markers. Give --genotypes.")
    plain = {name.replace("-", ""): name for name in MARKER_MODELS}
    spelled = "".join(filter(str.isalnum, str(given))).casefold()
    return choose("--marker-model", plain.get(spelled, given), MARKER_MODELS)


def read_population(relations: Relations, records: Records, notes: list[str]) -> Population | None:
    """None if the table has no IDs."""
    data, (kind, column, families, genotyped, matrix, _) = records.data, relations
    if column is None:
        return None
    pedigree, places = families.pedigree if families else None, np.arange(0)
    is_qualified = bool(pedigree and "/" in pedigree.ids[0] and "family" in role_columns(data))
    names = row_ids(data, column, is_qualified and "/" not in data.texts(column, slice(1))[0])
    if pedigree and genotyped and kind == "single-step":
        pedigree, places = _with_genotyped(pedigree, genotyped.ids, notes)
    if pedigree and families and relations.follows_pedigree:
        ids: Sequence[str] = pedigree.ids
        lack = f"row in the pedigree {families.name}"
        advice = (
            "Add a row for each, with blank parents if they are unknown, or delete the records."
        )
    elif genotyped:
        ids, places, lack = genotyped.ids, np.arange(len(genotyped.ids)), "genotypes"
        advice = "Delete the records, or keep them with --pedigree and --marker-model gblup."
    elif matrix:
        ids, lack, advice = (
            matrix.labels,
            f"row in {matrix.name}",
            "Add them, or delete the records.",
        )
    else:
        ids, lack, advice = sorted(set(names[records.rows]) - {""}), "", ""
    of_row = locate(names, ids)
    if kind != "none":
        records.require_filled(column, names[records.rows] == "")
        require_found(records, names[records.rows], of_row[records.rows], ids, lack, advice)
    in_pedigree = np.arange(len(ids))
    if not relations.follows_pedigree:
        in_pedigree = locate(np.array(ids, object), pedigree.ids if pedigree else [])
    return Population(relations, ids, of_row, of_row[records.rows], pedigree, in_pedigree, places)


def _with_genotyped(
    pedigree: Pedigree, genotyped: Sequence[str], notes: list[str]
) -> tuple[Pedigree, np.ndarray]:
    names = np.array(genotyped, object)
    places = locate(names, pedigree.ids)
    added = names[places < 0].tolist()
    if not added:
        return pedigree, places
    loose = {loosely(pedigree.ids[k]): k for k in np.setdiff1d(np.arange(len(pedigree)), places)}
    if alike := next((name for name in added if loosely(name) in loose), None):
        raise InputError(
            f"The genotypes have {alike!r} where the pedigree has "
            f"{pedigree.ids[loose[loosely(alike)]]!r}. Spell the IDs alike in both files."
        )
    if len(names) - len(added) < _FEWEST_MATCHED * min(len(names), len(pedigree)):
        raise InputError(
            f"Only {len(names) - len(added):,} of the {len(names):,} genotyped individuals are in "
            f"the pedigree, which has IDs such as {pedigree.ids[-1]!r} but not {added[0]!r}. "
            "Spell the IDs alike in both files."
        )
    notes.append(
        f"Genotyped individuals with no pedigree row, added as founders: {listing(added)}."
    )
    places[places < 0] = len(pedigree) + np.arange(len(added))
    return with_founders(pedigree, added), places


def with_founders(pedigree: Pedigree, ids: Sequence[str]) -> Pedigree:
    unknown = np.full(len(ids), UNKNOWN)
    arrays = {x: np.append(getattr(pedigree, x), unknown) for x in ("father", "mother", "sex")}
    return replace(pedigree, ids=(*pedigree.ids, *ids), **arrays)
