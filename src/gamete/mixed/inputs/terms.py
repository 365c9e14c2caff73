"""The random terms: the genetic one, then groupings and the user's matrices."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, suggest
from gamete.core.sources import Source
from gamete.formats.factors import Factor, doubt_levels, recode
from gamete.formats.pedigree_sheet import PARENTS, find_roles
from gamete.mixed.inputs.codes import MISSING_CODES
from gamete.mixed.inputs.definite import semi_definite
from gamete.mixed.inputs.drafts import Draft, independent, related
from gamete.mixed.inputs.fixed import cross
from gamete.mixed.inputs.genetic import genetic_term
from gamete.mixed.inputs.groups import ParentGroups
from gamete.mixed.inputs.identities import locate, parent_ids, require_found, role_columns, row_ids
from gamete.mixed.inputs.layout import ANIMAL, PERMANENT, RESIDUAL
from gamete.mixed.inputs.matrices import read_matrix
from gamete.mixed.inputs.population import Population
from gamete.mixed.inputs.records import Records
from gamete.mixed.inputs.requests import Request, is_genetic, term_meaning
from gamete.mixed.model import MATERNAL, Kind
from gamete.report.words import counted


class Terms(NamedTuple):
    drafts: list[Draft]
    optional: str | None  # the last, if it is a permanent term that nobody asked for
    sources: list[Source]


def read_terms(
    requests: list[Request],
    records: Records,
    population: Population | None,
    groups: ParentGroups | None,
    notes: list[str],
) -> Terms:
    data, id = records.data, population.relations.id if population else None
    has_genetic = population is not None and population.relations.kind != "none"
    drafts: list[Draft] = []
    sources: list[Source] = []
    has_maternal = False
    for name, matrix in requests:
        sense = term_meaning(name, data)
        if matrix is not None:
            draft, source = _matrix_term(name, matrix, records, id, notes)
            drafts, sources = [*drafts, draft], [*sources, source]
        elif sense == MATERNAL:
            has_maternal = True
        elif sense == PERMANENT:
            drafts.append(_own_effect(PERMANENT, records, population))
        elif is_genetic(name, data, id):
            drafts += [] if has_genetic else [_own_effect(name, records, population)]
        elif sense != RESIDUAL:
            drafts.append(_grouping(name, records, population, notes))
    if has_maternal and not (population and population.relations.follows_pedigree):
        raise InputError(
            "A maternal genetic effect needs breeding values that follow a pedigree. Give "
            "--pedigree with no marker model but gblup, or use --random dam for her environment."
        )
    if has_maternal and population:
        notes += _doubt_dams(records, population)
    taken = {RESIDUAL, *[ANIMAL] * has_genetic}
    for draft in drafts:
        if draft.name in taken:
            raise InputError(
                f"Two terms would be named {draft.name}. Drop one, or rename a column."
            )
        taken.add(draft.name)
    optional = None
    if population and _has_repeats(records, population):
        has_own = any(draft.term.kind == "permanent" for draft in drafts)
        if has_genetic and not has_own:
            drafts.append(_own_effect(optional := PERMANENT, records, population))
        elif not has_own:
            notes.append(f"Records of one {id} are taken as independent; --random {id} links them.")
    elif population and has_genetic and np.bincount(population.of_record).max() > 1:
        notes.append(
            "Some individuals have their traits on separate rows, whose residuals are taken as "
            "independent. That can inflate genetic correlations: put each one's traits on one row."
        )
    if population and has_genetic:
        drafts.insert(0, genetic_term(population, has_maternal, groups, notes))
    return Terms(drafts, optional, sources)


def _has_repeats(records: Records, population: Population) -> bool:
    owners = (population.of_row[trait.rows] for trait in records.traits)
    return any((np.bincount(own[own >= 0]) > 1).any() for own in owners)


def _doubt_dams(records: Records, population: Population) -> list[str]:
    column, pedigree = role_columns(records.data).get("mother"), population.pedigree
    if column is None or pedigree is None:
        return []
    named = parent_ids(records.data.column(column))[records.rows]
    differ = (named != "") & (locate(named, pedigree.ids) != pedigree.mother[population.of_record])
    note = (
        f"{column} is not the pedigree's dam in {counted(int(differ.sum()), 'record')}, as in "
        f"{records.place(int(differ.argmax()))}. The maternal effect follows the pedigree."
    )
    return [note] * bool(differ.any())


def _own_effect(name: str, records: Records, population: Population | None) -> Draft:
    if population is None:
        raise InputError(f"The random term {name} needs the individuals' IDs. Name them with --id.")
    records.require_filled(str(population.relations.id), population.of_record < 0)
    recorded, of_record = np.unique(population.of_record, return_inverse=True)
    return independent(name, "permanent", [population.ids[k] for k in recorded.tolist()], of_record)


def _grouping(
    name: str, records: Records, population: Population | None, notes: list[str]
) -> Draft:
    """A record with no level gets one of its own, and so keeps the term's variance."""
    parts = [name] if name in records.data.names else name.split(":")
    factors = [_factor(part, records, population, notes) for part in parts]
    is_known = np.all([factor.codes >= 0 for factor in factors], axis=0)
    if not is_known.any():
        raise InputError(f"No record has a value of {name}. Take it out of --random.")
    cell, cells = cross([f._replace(codes=f.codes[is_known]) for f in factors], is_known.sum())
    labels = [np.array(f.levels, object)[own] for f, own in zip(factors, cells.T, strict=True)]
    levels = [":".join(own) for own in zip(*labels, strict=True)]
    role, unknown = _parent_role(name), np.flatnonzero(~is_known)
    has_owners = population is not None and population.of_record.min() >= 0
    owners = population.of_record[unknown] if population and role and has_owners else unknown
    alone, which = np.unique(owners, return_inverse=True)
    of_record = np.empty(len(is_known), int)
    of_record[is_known], of_record[unknown] = cell, len(levels) + which
    levels += [f"unknown {count}" for count in range(1, len(alone) + 1)]
    if len(unknown):
        notes.append(
            f"{name} is missing in {counted(len(unknown), 'record')}. Each "
            f"{'individual' if role and has_owners else 'record'} without it is its own level."
        )
    kind: Kind = "maternal" if role == "mother" else "grouping"
    if population and not role and len(levels) < len(of_record):
        kind = "permanent" if _is_same_partition(of_record, population.of_record) else kind
    return independent(name, kind, levels, of_record)


def _is_same_partition(one: np.ndarray, other: np.ndarray) -> bool:
    return np.array_equal(pd.factorize(one)[0], pd.factorize(other)[0])


def _parent_role(name: str) -> str | None:
    return next((role for role in find_roles([name]) if role in PARENTS), None)


def _factor(name: str, records: Records, population: Population | None, notes: list[str]) -> Factor:
    """Over the records. A parent may come from the pedigree."""
    data, role = records.data, _parent_role(name)
    if name in data.names:
        factor = data.factor(name)
        unknown = set(map(str, MISSING_CODES))
        if role:
            unknown = set(factor.levels).difference(parent_ids(data.column(name)))
        levels = [level for level in factor.levels if level not in unknown]
        # Each level is counted twice, as one with a single record is no slip here.
        notes += doubt_levels(name, Factor(np.arange(len(levels)).repeat(2), levels))
        return recode(factor._replace(codes=factor.codes[records.rows]), levels)
    if role and population and population.pedigree:
        parents = np.append(getattr(population.pedigree, role), -1)
        codes = parents[population.in_pedigree[population.of_record]]
        return Factor(codes, list(population.pedigree.ids))
    choices = suggest(name, [*data.names, MATERNAL, PERMANENT])
    raise InputError(f"{data.name} has no column {name!r} for --random. {choices}")


def _matrix_term(
    name: str, source: str | pd.DataFrame, records: Records, id: str | None, notes: list[str]
) -> tuple[Draft, Source]:
    """A second matrix over the individuals, such as that of dominance, is named ID_matrix."""
    column = id if id and is_genetic(name, records.data, id) else name
    records.data.require(column, "In --random NAME=FILE, NAME is the column of the file's labels.")
    matrix, labels = read_matrix(source), row_ids(records.data, column)[records.rows]
    records.require_filled(column, labels == "")
    found = locate(labels, matrix.labels)
    advice = f"Add each {column} to the matrix, or delete the records."
    require_found(records, labels, found, matrix.labels, f"row in {matrix.name}", advice)
    name = f"{name}_matrix" if column == id else name
    return related(
        name, "matrix", matrix.labels, found, semi_definite(matrix, notes)
    ), matrix.source
