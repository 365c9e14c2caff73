"""A user's files and options as a checked study."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from gamete.core.errors import InputError
from gamete.core.options import Names, split_names
from gamete.formats.data_table import DataTable
from gamete.formats.formula import Formula, term_name
from gamete.formats.pedigree_sheet import PARENTS
from gamete.formats.pedigrees import Families, PedigreeSource
from gamete.formats.table import TableSource
from gamete.mixed.inputs.assembly import assemble
from gamete.mixed.inputs.attributes import Attributes, describe_individuals
from gamete.mixed.inputs.confounding import require_identified
from gamete.mixed.inputs.formulas import read_formulas, take_random
from gamete.mixed.inputs.groups import read_groups
from gamete.mixed.inputs.identities import named_column, role_columns
from gamete.mixed.inputs.population import read_population, read_relations
from gamete.mixed.inputs.records import read_records
from gamete.mixed.inputs.requests import Random, Request, is_genetic, read_requests
from gamete.mixed.inputs.residuals import read_residuals, whiten
from gamete.mixed.inputs.terms import read_terms
from gamete.mixed.inputs.traits import Kinds
from gamete.mixed.model import Model
from gamete.mixed.study import Study


def read_study(
    table: TableSource | Families,
    *,
    formula: str | Sequence[str] | None = None,
    id: str | None = None,
    pedigree: PedigreeSource | None = None,
    random: Random = None,
    genotypes: TableSource | None = None,
    marker_model: str | None = None,
    variances: Any = None,
    prior: Any = None,
    trait: Kinds = None,
    weights: str | None = None,
    residual_groups: str | None = None,
    residual_covariance: Any = None,
    relationship: TableSource | None = None,
    parent_groups: Names = None,
    cohort: str | None = None,
    min_frequency: float | None = None,
    min_call_rate: float | None = None,
    columns: Sequence[str] = (),
) -> Study:
    """`columns` are handed back by individual, where the pedigree or the table has them."""
    data = DataTable(table.to_frame() if isinstance(table, Families) else table)
    notes = list(data.notes)
    if isinstance(table, Families):
        id, pedigree = id or "id", table if pedigree is None else pedigree
    elif _is_same(table, pedigree) and role_columns(data).keys() >= set(PARENTS):
        pedigree = None  # so that records may repeat
    texts, groupings = take_random(formula)
    requests = read_requests([random, groupings], data)
    if pedigree is None and genotypes is None and relationship is None:
        relationship = _take_relationship(requests, data, id)
    filters = {"min_frequency": min_frequency, "min_call_rate": min_call_rate}
    relations = read_relations(
        data, id, pedigree, genotypes, relationship, marker_model, filters, notes
    )
    if weights is not None:
        weights = named_column(data, "--weights", weights)
    if residual_groups is not None:
        residual_groups = named_column(data, "--residual-groups", residual_groups)
    cohort = None if cohort is None else str(cohort)
    group_columns = split_names(parent_groups, data.names)
    used = [relations.id, weights, cohort, *group_columns, *map(role_columns(data).get, PARENTS)]
    used += [part for request in requests for part in request.name.split(":")]
    formulas = read_formulas(texts, data, set(filter(None, used)), notes)
    records = read_records(formulas, data, notes)
    residuals = read_residuals(records, weights, residual_groups, residual_covariance, relations.id)

    population = read_population(relations, records, notes)
    individuals, groups, trend, by_individual = None, None, "", {}
    if population and relations.kind != "none":
        attributes = Attributes(data, population, notes)
        groups = read_groups(group_columns, population, attributes, notes)
        trend, cohorts = attributes.cohorts(cohort)
        individuals = describe_individuals(population, attributes.sexes(), cohorts)
        wanted = [name for name in columns if name not in individuals and attributes.find(name)]
        by_individual = {name: attributes.series("--candidates", name) for name in wanted}
    elif group_columns or cohort:
        raise InputError("--parent-groups and --cohort need a genetic term. Give --pedigree.")
    terms = read_terms(requests, records, population, groups, notes)
    model, categories, drafts = assemble(
        records,
        terms,
        residuals,
        relations.id,
        variances=variances,
        prior=prior,
        trait=trait,
        notes=notes,
    )
    require_identified(model, drafts, records, residuals, notes)

    known = residuals.known
    settings = _model_settings(formulas, model) | {
        "id": relations.id,
        "pedigree": relations.families.name if relations.families else None,
        "marker_model": relations.marker_model,
        "weights": weights,
        "residual_groups": residual_groups,
        "residual_covariance": known.source.name if known else None,
        "relationship": relations.matrix.name if relations.matrix else None,
        "parent_groups": group_columns or None,
        "cohort": trend or None,
        **filters,
    }
    sources = [data.source, *relations.sources, *terms.sources, *([known.source] if known else [])]
    fixed = [own.fixed for own in records.traits]
    return Study(
        whiten(model, known.whitener) if known else model,
        [own.name for own in records.traits],
        categories,
        [coefficient for own in fixed for coefficient in own.coefficients],
        [coefficient for own in fixed for coefficient in own.aliased],
        [coefficient for own in fixed for coefficient in own.references],
        dict(pair for own in fixed for pair in own.drift().items()),
        individuals,
        trend,
        by_individual,
        relations.genotyped,
        relations.kind,
        settings,
        list(dict.fromkeys(notes)),
        tuple(dict.fromkeys(sources)),
    )


def _is_same(table: object, pedigree: object) -> bool:
    if isinstance(table, str | os.PathLike) and isinstance(pedigree, str | os.PathLike):
        return os.path.realpath(table) == os.path.realpath(pedigree)
    return table is pedigree


def _take_relationship(requests: list[Request], data: DataTable, id: str | None) -> Any:
    """When nothing else relates the individuals, a matrix for `animal` is the genetic term's."""
    column = data.match(id) if isinstance(id, str) else role_columns(data).get("id")
    for place, request in enumerate(requests):
        if request.matrix is not None and is_genetic(request.name, data, column):
            return requests.pop(place).matrix
    return None


def _model_settings(formulas: list[Formula], model: Model) -> dict[str, Any]:
    def spell(formula: Formula) -> str:
        terms = ["0"] * (not formula.has_intercept) + [*map(term_name, formula.terms)]
        return f"{formula.response} ~ {' + '.join(terms) or 1}"

    def plain(matrix: np.ndarray) -> Any:
        entries = np.where(np.isnan(matrix), None, matrix.astype(object))  # type: ignore[call-overload]
        return entries.item() if matrix.size == 1 else entries.tolist()

    known = {c.name: plain(c.known) for c in model.components if not np.isnan(c.known).all()}
    priors = {
        c.name: {"V": plain(c.prior.centre), "nu": c.prior.belief}
        for c in model.components
        if c.prior
    }
    return {
        "formula": "; ".join(map(spell, formulas)),
        "random": [x for term in model.terms for x in (term.component.name, *term.roles[1:])],
        "variances": known or None,
        "prior": priors or None,
        "trait": model.trait_kinds,
    }
