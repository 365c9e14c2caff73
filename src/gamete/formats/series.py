"""One column of values, from a table, a bare list in a file, or an array."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.formats.data_table import DataTable
from gamete.formats.table import TableSource
from gamete.report.words import first_few

SeriesSource = TableSource | pd.Series | pd.Index | np.ndarray | Sequence[Any]

_NO_DATA = ("an ID", "empty")


def open_table(source: SeriesSource, default_name: str) -> DataTable:
    """`default_name` is given to a single column that has none."""
    if isinstance(source, pd.DataFrame) and source.columns.equals(pd.RangeIndex(1)):
        source = source.set_axis([default_name], axis=1)
    if isinstance(source, str | os.PathLike | pd.DataFrame):
        return DataTable(source, lone_name=default_name)
    series = source if isinstance(source, pd.Series) else _as_series(source)
    name = default_name if series.name is None else str(series.name).strip() or default_name
    if name in series.index.names:
        series = series.reset_index(drop=True)
    return DataTable(series.to_frame(name), label=f"The {type(source).__name__}")


def choose_column(table: DataTable, column: str | None, candidates: Sequence[str]) -> str:
    """The column asked for, or else the only one of `candidates` that is not an ID."""
    if column is not None:
        name = table.match(" ".join(str(column).split()))
        table.require(name)
        return name
    if len(table.names) == 1:
        return table.names[0]
    choices = [name for name in candidates if table.why_no_predictor(name) not in _NO_DATA]
    if len(choices) == 1:
        return choices[0]
    names = first_few(choices or table.names)
    trouble = "several columns that could be meant" if choices else "no column that plainly suits"
    raise InputError(f"{table.name} has {trouble}. Name one with --column: {names}.")


def _as_series(values: Any) -> pd.Series:
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    is_list = isinstance(values, Sequence) and not isinstance(values, bytes)
    if not (is_list or getattr(values, "ndim", None) == 1):
        shape = f" of shape {values.shape}" if hasattr(values, "shape") else ""
        raise InputError(
            "Give a file's path, a DataFrame, or one row of values, not a "
            f"{type(values).__name__}{shape}."
        )
    return pd.Series(
        values if is_list or isinstance(values, np.ndarray | pd.Index) else np.asarray(values)
    )
