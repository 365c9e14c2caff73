"""A model with the names and records that its results are reported by."""

from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from gamete.core.sources import Source
from gamete.mixed.model import Model

if TYPE_CHECKING:
    from gamete.mixed.genomic.genotyped import Genotyped


class Coefficient(NamedTuple):
    trait: str
    term: str  # as the formula has it: "sex"
    name: str  # "Intercept", "sex=Male", "age"


class Study(NamedTuple):
    """`individuals` has a row for each of the genetic term's first levels; the rest are
    unknown dams and parent groups.

    Its columns are id, records, and where known sire, dam, sex, inbreeding, genotyped, and
    cohort: what the genetic trend runs over, which `cohort` names.
    """

    model: Model
    traits: list[str]
    categories: dict[str, list[str]]  # of each binary or ordinal trait, in order
    coefficients: list[Coefficient]
    aliased: list[Coefficient]  # left out, which sets them to 0
    references: list[Coefficient]  # the levels that the coding of factors sets to 0
    drift: dict[Coefficient, float]  # a change in the coefficients that the data cannot see
    individuals: pd.DataFrame | None
    cohort: str
    candidate_columns: dict[str, pd.Series]  # by individual: the columns that options name
    genotyped: "Genotyped | None"
    relationship: str  # "pedigree", "genomic", "single-step", "matrix", "bayes-c", ..., or "none"
    settings: dict[str, Any]  # the options as understood, in JSON's types
    notes: list[str]
    sources: tuple[Source, ...]
