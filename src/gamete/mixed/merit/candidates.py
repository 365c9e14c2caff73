"""Who may be selected, and how many of them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems, suggest
from gamete.core.sources import Source
from gamete.formats.columns import plain_integer
from gamete.formats.spellings import ID_NAMES, SEXES, TRUTHS, plain_name
from gamete.formats.table import read_tables
from gamete.mixed.merit.labels import MOST_SEARCHED, match_label, sort_levels
from gamete.mixed.study import Study
from gamete.report.words import listing

Given = str | os.PathLike[str] | Iterable[Any] | None

_DEFAULT_SHARE, _MOST_BY_DEFAULT = 0.1, 100
_OWN_COLUMNS = ("cohort", "genotyped", "records")  # which the user's tables need not have
_HEADERS = (*ID_NAMES, "candidate", "candidates")
_LAST = "last"
_TRUTHS = {word: str(bool(truth)) for word, truth in (TRUTHS | {"1": 1, "0": 0}).items()}


class Choice(NamedTuple):
    """One of the three is given."""

    ids: tuple[str, ...] = ()
    file: Path | None = None
    conditions: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a column and its allowed values

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.conditions if name.casefold() not in _OWN_COLUMNS)


class Candidates(NamedTuple):
    places: np.ndarray  # among the individuals, rising
    top: int
    rule: str | None  # None for everyone
    sources: tuple[Source, ...] = ()


def read_choice(given: Given) -> Choice | None:
    if given is None:
        return None
    if isinstance(given, os.PathLike) or (
        isinstance(given, str) and os.path.isfile(os.path.expanduser(given))  # noqa: PTH111, PTH113
    ):
        return Choice(file=Path(given))
    if isinstance(given, pd.DataFrame | bytes) or not isinstance(given, Iterable):
        raise InputError(
            f"candidates cannot be of type {type(given).__name__}. Give a list of IDs, a file of "
            "them, or COLUMN=VALUE."
        )
    items = given.split(",") if isinstance(given, str) else given
    texts = [x.strip() if isinstance(x, str) else plain_integer(str(x)) for x in items]
    if not (texts := list(filter(None, texts))):
        raise InputError("--candidates is empty. List some IDs, or leave it out for everyone.")
    if "=" not in texts[0]:
        return Choice(ids=tuple(texts))
    conditions: dict[str, tuple[str, ...]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if equals:
            column = name.strip()
        if not column or column[-1] in "<>!" or value.startswith("="):
            raise InputError(f"--candidates cannot hold {text!r}. Write COLUMN=VALUE,VALUE,...")
        conditions[column] = (*conditions.get(column, ()), (value if equals else text).strip())
    return Choice(conditions=tuple(conditions.items()))


def choose_candidates(choice: Choice | None, top: int | None, study: Study) -> Candidates:
    assert study.individuals is not None
    ids = study.individuals["id"]
    sources: tuple[Source, ...] = ()
    if choice is None:
        places, rule = np.arange(len(ids)), None
    elif choice.conditions:
        rule = ", ".join(f"{name}={' or '.join(values)}" for name, values in choice.conditions)
        met = [_meets(_column(name, study), name, values) for name, values in choice.conditions]
        places = np.flatnonzero(np.all(met, axis=0))
        if not len(places):
            raise InputError(f"No individual has {rule}. Loosen --candidates.")
    elif choice.file:
        listed, source = _read_ids(choice.file, study)
        places, rule, sources = _find(listed, ids), choice.file.name, (source,)
    else:
        places, rule = _find(list(choice.ids), ids), "a list"
    if top is None:
        top = min(max(1, round(_DEFAULT_SHARE * len(places))), _MOST_BY_DEFAULT)
    if top > len(places):
        raise InputError(f"--top is {top:,}, of only {len(places):,} candidates. Select fewer.")
    return Candidates(places, int(top), rule, sources)


def _column(name: str, study: Study) -> pd.Series:
    assert study.individuals is not None
    columns = {str(key): column for key, column in study.individuals.items()}
    columns |= study.candidate_columns
    if (found := match_label(name, columns)) is None:
        raise InputError(
            f"--candidates names {name!r}, which is no column. {suggest(name, columns)}"
        )
    return columns[found]


def _meets(column: pd.Series, name: str, values: tuple[str, ...]) -> np.ndarray:
    codes, distinct = sort_levels(column)
    levels = [plain_integer(str(level)) for level in distinct]
    wanted = []
    for value in values:
        found = match_label(value, levels) or match_label(_respell(value, column), levels)
        if found is None and value.casefold() == _LAST and levels:
            found = levels[-1]
        if found is None:
            near = suggest(value, levels[:MOST_SEARCHED])
            raise InputError(f"No individual has {name}={value}. {near}")
        wanted.append(levels.index(found))
    return np.isin(codes, wanted)


def _respell(value: str, column: pd.Series) -> str:
    """As the column holds it, which may not be as the user's file had it."""
    if pd.api.types.is_bool_dtype(column):
        return _TRUTHS.get(value.casefold(), value)
    if pd.api.types.is_numeric_dtype(column):
        return plain_integer(str(pd.to_numeric(value, errors="coerce")))
    return SEXES.get(value.casefold(), value) if column.name == "sex" else value


def _read_ids(file: Path, study: Study) -> tuple[list[str], Source]:
    """A bare list, or a table with a column of IDs."""
    assert study.individuals is not None
    problems = Problems(file.name)
    table = read_tables(file, problems)[0]
    problems.raise_if_any()
    header = [*map(plain_name, table.header)]
    names = (plain_name(str(study.settings.get("id"))), *_HEADERS)
    named = [header.index(name) for name in names if name in header]
    if named:
        cells = table.cells[1:, named[0]]
    elif 1 in table.cells.shape:
        cells = table.cells.ravel()
    else:
        raise InputError(f"{file.name} has several columns. Name the candidates' column id.")
    if not (ids := list(filter(None, table.vocabulary.texts(cells)))):
        raise InputError(f"{file.name} lists no candidates. Write one ID a line.")
    return ids, table.source


def _find(wanted: list[str], ids: pd.Series) -> np.ndarray:
    places = pd.Index(ids).get_indexer(pd.Index(wanted))
    if unknown := [repr(wanted[k]) for k in np.flatnonzero(places < 0)]:
        file = ", nor is there such a file" * (len(wanted) == 1)
        raise InputError(
            f"--candidates names {listing(unknown)}, not among the individuals{file}. Add new "
            "individuals to the pedigree or the genotypes to rank them."
        )
    return np.unique(places)
