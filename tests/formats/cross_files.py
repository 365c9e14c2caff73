"""Small crosses as rows of text, for tests to alter and save."""

import contextlib
import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from gamete.core.errors import InputError
from gamete.formats.crosses import read_cross

MAP = [("1", "0"), ("1", "12.5"), ("1", "12.5"), ("2", "3"), ("2", "40"), ("3", "7.25")]
MAP += [("X", "0"), ("X", "10"), ("X", "20"), ("X", "35")]
BYTE_EDITS = st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=4)
FIRST_MARKER, FIRST_X = 4, 10
AUTOSOMES = {"bc": "AH", "f2": "AHHB", "ril-self": "AB", "ril-sib": "AB", "dh": "AB"}


def cross_rows(design="f2", size=40, seed=1):
    """Columns id, weight, sex, pgm and ten markers. Odd entries are male; 2, 6, ... are reverse."""
    rng = np.random.default_rng(seed)
    rows = [
        ["id", "weight", "sex", "pgm", *(f"m{number + 1}" for number in range(len(MAP)))],
        *(["", "", "", "", *line] for line in zip(*MAP, strict=True)),
    ]
    for entry in range(size):
        male, reverse = entry % 2, design != "bc" and entry % 4 == 2
        on_x = "AB" if male or design not in ("bc", "f2") else "BH" if reverse else "AH"
        calls = [rng.choice(list(on_x if name == "X" else AUTOSOMES[design])) for name, _ in MAP]
        calls[entry % 6] = "-"
        weight = f"{rng.normal(20, 3):.2f}"
        sex = "male" if male else "female"
        rows.append([f"{entry + 1:03}", weight, sex, str(int(reverse)), *map(str, calls)])
    return rows


def recoded(rows, codes):
    """`codes` replace A, H and B."""
    new = dict(zip("AHB", codes, strict=True))
    return rows[:3] + [row[:4] + [new.get(cell, cell) for cell in row[4:]] for row in rows[3:]]


def without(rows, *columns):
    return [[cell for index, cell in enumerate(row) if index not in columns] for row in rows]


def rotated(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def split(rows):
    """The genotype and phenotype tables of the csvs layout."""
    return without(rows, 1, 2, 3), [row[:FIRST_MARKER] for row in rows[:1] + rows[3:]]


def save(path, rows, separator=",", encoding="utf-8"):
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if separator == " " else csv.QUOTE_MINIMAL  # so that blanks show
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))
    return path


def read(rows, phenotypes=None, **options):
    second = None if phenotypes is None else pd.DataFrame(phenotypes)
    return read_cross(pd.DataFrame(rows), second, **options)


def refusal(rows, phenotypes=None, **options):
    second = None if phenotypes is None else pd.DataFrame(phenotypes)
    return failure(pd.DataFrame(rows), second, **options)


def all_calls(cross):
    return np.vstack([chromosome.calls for chromosome in cross.chromosomes])


def assert_same_cross(found, expected):
    assert found.design == expected.design
    for one, other in zip(found.chromosomes, expected.chromosomes, strict=True):
        assert (one.name, one.markers, one.is_x) == (other.name, other.markers, other.is_x)
        np.testing.assert_array_equal(one.positions, other.positions)
        np.testing.assert_array_equal(one.male_positions, other.male_positions)
        np.testing.assert_array_equal(one.calls, other.calls)
    pd.testing.assert_frame_equal(found.phenotypes, expected.phenotypes, check_exact=True)
    np.testing.assert_array_equal(found.male, expected.male)
    np.testing.assert_array_equal(found.reverse, expected.reverse)


def failure(*sources, **options):
    with pytest.raises(InputError) as caught:
        read_cross(*sources, **options)
    return str(caught.value)


def read_damaged(path, edits):
    content = bytearray(path.read_bytes())
    for where, byte in edits:
        content[int(where * len(content))] = byte
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        read_cross(path)


def has_note(cross, text):
    return any(text in note for note in cross.notes)
