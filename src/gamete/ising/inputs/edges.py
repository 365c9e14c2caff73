"""The pairs that may be coupled: a list of them, or an adjacency matrix with names."""

import difflib
import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems, suggest
from gamete.core.sources import Source
from gamete.formats.columns import plain_integer
from gamete.formats.spellings import TRUTHS, loosely
from gamete.formats.table import Table, TableSource, main_table, read_tables, table_name
from gamete.ising.graph import Graph, full_graph

EdgeSource = TableSource | Iterable[Sequence[object]]
_Pair = tuple[str, str, str]  # its place, and the two names

_HEADERS = [("first", "second"), ("from", "to"), ("source", "target")]
_ENTRIES = TRUTHS | {"x": 1}
_MOST_SUGGESTIONS = 5


class _Names:
    """Exactly, then in any case, then as numbers: a spreadsheet or pandas turns 007 into 7."""

    def __init__(self, names: Sequence[str]) -> None:
        self.all = list(names)
        self._exact = {name: k for k, name in enumerate(names)}
        self._loose: dict[str, int | None] = {}
        for k, key in enumerate(map(self._plain, names)):
            self._loose[key] = None if key in self._loose else k

    def find(self, text: str) -> int | None:
        return self._exact[text] if text in self._exact else self._loose.get(self._plain(text))

    def __contains__(self, text: str) -> bool:
        return self.find(text) is not None

    @staticmethod
    def _plain(text: str) -> str:
        return text and (loosely(plain_integer(text)) or "0")


def read_edges(edges: EdgeSource | None, names: Sequence[str]) -> tuple[Graph, Source | None]:
    """None gives the full graph, and an empty list the model of independence."""
    if edges is None:
        return full_graph(len(names)), None
    known = _Names(names)
    if not isinstance(edges, str | os.PathLike | pd.DataFrame):
        problems = Problems("The list of edges")
        return _graph(_listed_pairs(edges), known, problems), None
    problems = Problems(table_name(edges))
    frame = edges if isinstance(edges, pd.DataFrame) else None
    unnamed = frame is not None and frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    if frame is not None and frame.empty and (unnamed or not all(str(x) in known for x in frame)):
        return _graph([], known, problems), None
    if frame is not None:
        is_matrix = not unnamed and set(map(str, frame.index)) == set(map(str, frame.columns))
        edges = frame.rename_axis("name") if is_matrix else frame
    table = main_table(read_tables(edges, problems))
    texts = table.vocabulary.texts(table.cells)
    if texts.shape[1] < 2:
        raise InputError(
            f"{problems.subject} has one column. Give two, with the names of a pair in each row."
        )

    def place(row: int) -> str:
        if frame is None:
            return table.place(row)
        position = table.row_numbers[row] - 2 + unnamed
        return "the header" if position < 0 else f"the row with index {frame.index[position]}"

    if not unnamed and (corner := _matrix_corner(texts, known)) is not None:
        found = _matrix_pairs(table, texts, corner, problems)
    else:
        ends = _end_columns(texts, known)
        start = 0 if unnamed else _first_edge(table, texts, ends, known, frame is not None)
        found = (
            (row, texts[row, ends[0]], texts[row, ends[1]]) for row in range(start, len(texts))
        )
    return _graph(((place(row), a, b) for row, a, b in found), known, problems), table.source


def _graph(pairs: Iterable[_Pair], known: _Names, problems: Problems) -> Graph:
    edges = set()
    for place, *texts in pairs:
        first, second = map(known.find, texts)
        if first is None or second is None:
            for text in (text for text in texts if text not in known):
                hint = suggest(text, known.all) if len(problems) < _MOST_SUGGESTIONS else ""
                what = f"{text!r} is not one of the variables" if text else "a name is missing"
                problems.add("unknown names", f"{place}: {what}. {hint}".rstrip())
        elif first == second:
            problems.add(
                "self-loops",
                f"{place}: {texts[0]!r} is paired with itself. Delete the row: every variable "
                "has its own field already.",
            )
        else:
            edges.add((min(first, second), max(first, second)))
    problems.raise_if_any()
    return Graph(len(known.all), np.array(sorted(edges), np.int64).reshape(-1, 2))


def _listed_pairs(edges: Iterable[Sequence[object]]) -> Iterator[_Pair]:
    if not isinstance(edges, Iterable):
        raise InputError("Give the edges as a file's path, a DataFrame or a list of pairs.")
    for number, pair in enumerate(edges, 1):
        ends = list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else []
        # A third item may be a weight, but not another name.
        if len(ends) != 2 and (len(ends) != 3 or isinstance(ends[2], str)):
            raise InputError(f"Edge {number} is {pair!r}. Give a pair of names, as in ('a', 'b').")
        yield f"edge {number}", " ".join(str(ends[0]).split()), " ".join(str(ends[1]).split())


def _end_columns(texts: np.ndarray, known: _Names) -> list[int]:
    """Those with the usual headers, or else the first two that hold names."""
    header = [text.casefold() for text in texts[0]]
    for pair in _HEADERS:
        if set(pair) <= set(header):
            return [header.index(name) for name in pair]
    columns = range(not header[0] and len(header) > 2, len(header))  # past R's row names
    filled = [k for k in columns if any(text in known for text in texts[:, k])]
    return (filled if len(filled) > 1 else list(columns))[:2]


def _first_edge(
    table: Table, texts: np.ndarray, ends: list[int], known: _Names, is_frame: bool
) -> int:
    """1 if the first row is a header, and 0 if it is a pair, though perhaps a misspelt one."""
    top = texts[0, ends].tolist()
    matches = sum(text in known for text in top)
    if matches < 2 and tuple(text.casefold() for text in top) in _HEADERS:
        return 1
    is_word = np.isnan(table.vocabulary.numbers(table.cells[:2])[0])
    heads_numbers = is_word[0] & ~is_word[-1] & ~table.vocabulary.no_value[table.cells[0]]
    heads_numbers[ends] = False
    if heads_numbers.any() or (not texts[0, 0] and 0 not in ends):
        return 1
    if matches < 2 and is_frame:
        return 1
    if not matches and not all(difflib.get_close_matches(x, known.all, 1, 0.8) for x in top):
        return 1
    if is_frame and set(top) not in map(set, texts[1:, ends]):
        raise InputError(
            f"The edges' columns are named {top[0]!r} and {top[1]!r}, as two variables are. If "
            "that is an edge, read the file with header=None. If not, name them first and second."
        )
    # Above rows of four cells, the reader takes a bare pair for a title.
    if table.notes and texts.shape[1] >= 4:
        raise InputError(
            f"{table.source.name} has no header, and its first line is unlike the others. Start "
            "it with the header first,second."
        )
    return 0


def _matrix_corner(texts: np.ndarray, known: _Names) -> int | None:
    """If it is an adjacency matrix, how many columns of row names it has."""
    rows, columns = texts.shape
    if rows == columns > 2:
        across, down = ({x.casefold() for x in line} for line in (texts[0, 1:], texts[1:, 0]))
        if across == down and len(across) == rows - 1:
            return 1
    is_headed = rows == columns + 1 and all(text in known for text in texts[0])
    has_names = all(text in known for text in texts[1:, :2].flat)
    return 0 if is_headed and not has_names and _has_entries(texts[1:]) else None


def _has_entries(texts: np.ndarray) -> bool:
    return all(not text[:1].isalpha() or text.casefold() in _ENTRIES for text in texts[:, 0])


def _matrix_pairs(
    table: Table, texts: np.ndarray, corner: int, problems: Problems
) -> Iterator[tuple[int, str, str]]:
    """Either triangle will do, and the diagonal is ignored."""
    cells, across = table.cells[1:, corner:], texts[0, corner:]
    down = texts[1:, 0] if corner else across
    entries = np.where(table.vocabulary.no_value[cells], 0, table.vocabulary.numbers(cells)[0])
    for row, column in np.argwhere(entries != 0).tolist():
        text = texts[row + 1, column + corner]
        entry = _ENTRIES.get(text.casefold(), entries[row, column])
        if np.isnan(entry):
            where = table.place(row + 1, column + corner)
            problems.add("faulty entries", f"{where}: write 1 for an edge or 0, not {text!r}.")
        elif entry and down[row].casefold() != across[column].casefold():
            yield row + 1, down[row], across[column]
