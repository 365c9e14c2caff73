"""Writes a cross in R/qtl's csv layout, with that program's default codes."""

import csv
import io
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from gamete.core.errors import InputError
from gamete.core.stored_table import defuse
from gamete.formats.cross_codes import CALL_ORDER
from gamete.formats.cross_four_way import CALL_NAMES
from gamete.genetics.cross import Cross

_NUMBER = re.compile(r"[+-]?\d*\.?\d+(?:[eE][+-]?\d+)?")


def cross_csv(cross: Cross) -> str:
    """The file's text. A stands for the cross's first allele, whatever its name."""
    return "".join(_lines(cross))


def write_cross(
    cross: Cross, path: str | os.PathLike[str], *, map: str | os.PathLike[str] | None = None
) -> None:
    """Save a cross as UTF-8 text in R/qtl's csv layout.

    The layout has no place for physical positions. They go to the file `map`, and
    `read_cross(path, map=map)` reads both.
    """
    for reason in cross.unreadable.values():  # its other values would be lost
        raise InputError(reason)
    has_megabases = any(c.megabases is not None for c in cross.chromosomes)
    if map is not None and not has_megabases:
        raise InputError("The cross has no physical positions to write. Leave out map.")
    if map is None and has_megabases:
        warnings.warn("The positions in Mb are not written. Give map= a file.", stacklevel=2)
    _write(path, _lines(cross))
    if map is not None:
        _write(map, _map_lines(cross))


def _write(path: str | os.PathLike[str], lines: Iterable[str]) -> None:
    try:
        with Path(path).open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(lines)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _map_lines(cross: Cross) -> Iterator[str]:
    yield "marker,chr,Mb\n"
    for label, chromosome in zip(_labels(cross), cross.chromosomes, strict=True):
        if chromosome.megabases is not None:
            for marker, at in zip(chromosome.markers, chromosome.megabases.tolist(), strict=True):
                yield _join([marker, label, "NA" if np.isnan(at) else at]) + "\n"


def _labels(cross: Cross) -> list[str]:
    """The layout knows the X by its name alone."""
    rename_x = sum(c.is_x or c.name == "X" for c in cross.chromosomes) == 1
    return ["X" if c.is_x and rename_x else c.name for c in cross.chromosomes]


def _lines(cross: Cross) -> Iterator[str]:
    flags: dict[str, np.ndarray] = {}
    if cross.male is not None:
        flags["sex"] = np.where(cross.male, "male", "female")
    if cross.reverse is not None:
        flags["pgm"] = cross.reverse.astype(int)
    names = ["id", *cross.phenotypes, *flags]
    chromosomes = cross.chromosomes
    yield _join([*names, *(marker for c in chromosomes for marker in c.markers)]) + "\n"
    heading: list[list[object]] = [
        [x for x, c in zip(_labels(cross), chromosomes, strict=True) for _ in c.markers],
        [at for c in chromosomes for at in c.positions.tolist()],
    ]
    if any(c.male_positions is not None for c in chromosomes):
        male = (c.positions if c.male_positions is None else c.male_positions for c in chromosomes)
        heading.append([at for positions in male for at in positions.tolist()])
    yield from (_join([""] * len(names) + row) + "\n" for row in heading)

    codes = _codes(cross)
    calls = np.hstack([chromosome.calls.T for chromosome in chromosomes])
    traits, missing = cross.phenotypes.to_numpy(), cross.phenotypes.isna().to_numpy(bool)
    for row, name in enumerate(cross.phenotypes.index):
        values = np.where(missing[row], "NA", traits[row].astype(object)).tolist()
        leading = _join([name, *values, *(column[row] for column in flags.values())])
        genotypes = codes.take(calls[row]).tobytes().replace(b"\0", b"")
        yield f"{leading}{genotypes.decode()}\n"


def _codes(cross: Cross) -> np.ndarray:
    """Each call's cell with the comma before it, padded with zero bytes."""
    codes = np.full(16, ",-", "S3")
    if cross.design.name == "four-way":
        codes[list(CALL_NAMES)] = [f",{number + 1}" for number in range(len(CALL_NAMES))]
    else:
        codes[list(CALL_ORDER)] = [f",{letter}" for letter in "AHBDC"]
    return codes


def _as_cell(value: object) -> object:
    """Numbers may be held as text, such as the levels -1 and 1, and must stay numbers."""
    return defuse(value) if isinstance(value, str) and not _NUMBER.fullmatch(value) else value


def _join(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_as_cell, cells))
    return line.getvalue().removesuffix("\r\n")
