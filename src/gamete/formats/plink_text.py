"""The text files of LINKAGE and PLINK: cells between any white space, often with no header."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamete.core.errors import InputError, Problems
from gamete.formats.columns import Column, table_columns
from gamete.formats.delimited import Dialect, decode
from gamete.formats.files import File
from gamete.formats.table import Table, parse_tables

MISSING_NUMBERS = ("-9",)
_REMARK = re.compile(rb"^\s*#.*|\sPed: .*")  # MAKEPED ends each row with the original IDs


def headerless_table(file: File, missing: tuple[str, ...] = ()) -> Table:
    """With a blank row 0 where the header would be."""
    content = decode(file.content, file.name)
    lines = content.splitlines()
    if b"#" in content or b"Ped: " in content:
        lines = [_REMARK.sub(b"", line) for line in lines]
    first = next(filter(bytes.strip, lines), b"")
    if not first:
        raise InputError(f"{file.name} is empty. Copy or write it again.")
    content = b"\n".join(b" ".join(line.split()) for line in lines)
    problems = Problems(file.name)
    dialect = Dialect(" ", missing=missing)  # unless a spreadsheet has left no spaces
    table = parse_tables(file._replace(content=content), problems, dialect)[0]
    problems.raise_if_any()
    if table.notes:  # it took the first row for a title, or for a header
        row = 1 + lines.index(first)
        raise InputError(
            f"{file.name}: row {row} has fewer cells than the rest. Complete or delete it."
        )
    return table.under_blank_header()


def labelled(table: Table, labels: Sequence[str], indices: Sequence[int] = ()) -> dict[str, Column]:
    """The first columns, or those at `indices`, under these names."""
    rows = np.arange(1, len(table.cells))
    places = zip(labels, indices or range(table.cells.shape[1]), strict=False)
    return {label: Column(table, index, rows, label) for label, index in places}


def numbered(table: Table, stem: str, first: int) -> list[Column]:
    """The columns from `first` on, as stem1, stem2, ..., or as the stem if there is only one."""
    columns = table_columns(table)[first:]
    names = [stem] if len(columns) == 1 else [f"{stem}{k + 1}" for k in range(len(columns))]
    return [replace(column, label=name) for column, name in zip(columns, names, strict=True)]
