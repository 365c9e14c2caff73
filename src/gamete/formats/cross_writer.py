"""Writes a cross in R/qtl's csv layout, with that program's default codes."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.formats.cross_codes import CALL_ORDER
from gamete.genetics.cross import Cross

_LETTERS = np.full(8, ord("-"), np.uint8)
_LETTERS[list(CALL_ORDER)] = list(b"AHBDC")


def cross_csv(cross: Cross) -> str:
    """The file's text. A stands for the cross's first allele, whatever its name."""
    return "".join(_lines(cross))


def write_cross(cross: Cross, path: str | os.PathLike[str]) -> None:
    """Save `cross_csv(cross)` as UTF-8."""
    try:
        with Path(path).open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(_lines(cross))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _lines(cross: Cross) -> Iterator[str]:
    columns = _leading_columns(cross)
    blanks = [""] * len(columns)
    chromosomes = cross.chromosomes
    yield _join([*columns, *(marker for c in chromosomes for marker in c.markers)]) + "\n"
    yield _join([*blanks, *(c.name for c in chromosomes for _ in c.markers)]) + "\n"
    yield _join([*blanks, *(at for c in chromosomes for at in c.positions.tolist())]) + "\n"
    letters = np.hstack([_LETTERS.take(chromosome.calls.T) for chromosome in chromosomes])
    line = np.full(2 * letters.shape[1], ord(","), np.uint8)
    for leading, row in zip(zip(*columns.values(), strict=True), letters, strict=True):
        line[1::2] = row
        yield f"{_join(leading)}{line.tobytes().decode()}\n"


def _leading_columns(cross: Cross) -> dict[str, list[object]]:
    columns: dict[str, list[object]] = {"id": list(cross.phenotypes.index)}
    for name, values in cross.phenotypes.items():
        columns[str(name)] = ["NA" if pd.isna(value) else value for value in values]
    if cross.male is not None:
        columns["sex"] = ["male" if male else "female" for male in cross.male]
    if cross.reverse is not None:
        columns["pgm"] = [int(reverse) for reverse in cross.reverse]
    return columns


def _join(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")
