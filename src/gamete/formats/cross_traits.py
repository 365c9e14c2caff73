"""A cross's traits: the columns other than the markers, ID, sex and direction."""

from functools import partial

import numpy as np
import pandas as pd

from gamete.core.errors import Problems
from gamete.formats.columns import Column, read_values, repeats
from gamete.formats.cross_layouts import CrossCells

_RESERVED = {"id", "sex", "pgm"}
_SENTINELS = {-9, -99, -999, -9999}


def read_traits(cells: CrossCells, problems: Problems, notes: list[str]) -> pd.DataFrame:
    _check_names(cells.columns, problems)
    traits = {
        column.name: read_values(column, partial(cells.describe, column=column), problems)
        for column in cells.columns
        if column.name and column.name.casefold() not in _RESERVED
    }
    for name, values in traits.items():
        if isinstance(values, np.ndarray):
            negative = set(values[values < 0].tolist())
            if len(negative) == 1 and negative <= _SENTINELS:
                notes.append(f"{name} has {negative.pop():g}, read as a value: NA means missing.")
    if not traits:
        notes.append("There are no traits. If they are in a second file, give --phenotypes.")
    ids = cells.ids or [str(number + 1) for number in range(len(cells.genotypes.cells))]
    return pd.DataFrame(traits, index=pd.Index(ids, name="id"))


def _check_names(columns: list[Column], problems: Problems) -> None:
    def place(index: int) -> str:
        return columns[index].table.place(0, columns[index].index)

    names = [c.name.casefold() if c.name.casefold() in _RESERVED else c.name for c in columns]
    for index, name in enumerate(names):
        if not name and columns[index].index > 0:  # a first one holds R's or pandas' row names
            problems.add("unnamed traits", f"{place(index)}: name this trait, or delete it.")
        elif name == "id":
            problems.add("duplicate traits", f"{place(index)}: there are two IDs. Rename one.")
    for first, again in repeats(names):
        problems.add(
            "duplicate traits",
            f"{place(again)}: the name {columns[again].name!r} is a duplicate of {place(first)}. "
            "Rename or delete one of them.",
        )
