"""Rows that are not the events of one process: other chromosomes, copies, or periods."""

import re

import numpy as np

from gamete.changepoint.data.columns import Times
from gamete.core.errors import InputError, suggest
from gamete.formats.data_table import DataTable

_CHROMOSOME = re.compile(r"(?i)#?(chr|chrom|chromosome|lg|linkage.?group|seqnames)(.?(id|name))?")
_COUNT_NAMES = {"count", "counts", "n", "events", "cases", "crossovers", "frequency", "freq"}
_FEWEST_COPIED, _MOST_COPIES = 12, 10  # 12 counts have a common factor once in 4,000 times
_FEWEST_EVEN, _MOSTLY_EVEN, _SLACK = 5, 0.8, 1.15


def chromosome_column(table: DataTable) -> str | None:
    return next(filter(_CHROMOSOME.fullmatch, table.names), None)


def choose_rows(table: DataTable, times: Times, chromosome: str | None) -> np.ndarray:
    """Those of one chromosome: pooled, the end of each shorter one would be a change."""
    name = chromosome_column(table)
    if name is None and chromosome is not None:
        raise InputError(f"{table.name} has no column of chromosomes for --chr. Name one 'chr'.")
    if name is None or (chromosome is None and times.kind != "number"):
        return np.ones(len(table), bool)
    codes, levels = table.factor(name)
    if chromosome is None:
        if len(levels) > 1:
            raise InputError(
                f"{table.name} has {len(levels):,} chromosomes in {name!r}. Choose one, as with "
                f"--chr {levels[0]}, or delete that column to pool them."
            )
        return np.ones(len(table), bool)
    bare = [_bare(level) for level in levels]
    if _bare(chromosome) not in bare:
        advice = suggest(chromosome, levels)
        raise InputError(f"{table.name} has no chromosome {chromosome!r} in {name!r}. {advice}")
    return np.isin(codes, [code for code, level in enumerate(bare) if level == _bare(chromosome)])


def _bare(chromosome: str) -> str:
    return chromosome.casefold().removeprefix("chr")


def find_originals(*columns: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The rows to keep, in order of the first column.

    A join or a paste that repeats every row would multiply the evidence.
    """
    cells = np.nan_to_num(np.stack(columns), nan=-1)
    order = np.lexsort(cells[::-1])
    firsts = np.flatnonzero(np.diff(cells[:, order]).any(axis=0)) + 1
    copies = int(np.gcd.reduce(firsts, initial=len(order)))
    if len(firsts) + 1 < _FEWEST_COPIED or not 1 < copies <= _MOST_COPIES:
        return order, []
    return order[::copies], [
        f"Every row is there {copies} times, so the repeats were taken as copies and each was "
        "counted once. If they are not, give one row a period, with --count."
    ]


def require_events(table: DataTable, name: str, times: np.ndarray, *, named: bool) -> list[str]:
    """Refuse what is plainly a table of counts, and return doubts about what may be one."""
    values, repeats = np.unique(times, return_counts=True)
    if not named and name.casefold() in _COUNT_NAMES and _are_counts(times) and repeats.max() > 1:
        raise InputError(
            f"{table.name}: {name!r} looks like counts. Give --count {name}, or --column {name} "
            "if each value is the time of an event."
        )
    gaps = np.diff(values)
    even = len(gaps) >= _FEWEST_EVEN and repeats.min() == repeats.max()
    even = even and (gaps < _SLACK * gaps.min()).mean() >= _MOSTLY_EVEN
    others = [other for other in table.names if other not in (name, chromosome_column(table))]
    likely = [other for other in others if other.casefold() in _COUNT_NAMES]
    if even:
        likely += [other for other in others if _holds_counts(table, other)]
    if even and likely:
        raise InputError(
            f"{table.name}: the times in {name!r} are evenly spaced, so the rows look like periods "
            f"and not events. Name the column of counts, as with --count {likely[0]}."
        )
    if not (even or likely):
        return []
    return [
        f"Each row was read as one event at the time in {name!r}. If the rows are periods, give "
        f"--count {likely[0] if likely else 'COLUMN'}."
    ]


def _holds_counts(table: DataTable, name: str) -> bool:
    if not table.is_numeric(name) or table.why_no_predictor(name) or table.counts_rows(name):
        return False
    return all(text.isdecimal() for text in table.texts(name) if text)


def _are_counts(values: np.ndarray) -> bool:
    return bool(values.min() >= 0 and not (values % 1).any())
