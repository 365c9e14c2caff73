"""The compiled scanner against its slow twin, the csv module with Python's float."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamete.core.errors import InputError, Problems
from gamete.core.sources import Source
from gamete.formats import large_text, table
from gamete.formats.cross_writer import write_cross
from gamete.formats.crosses import read_cross
from gamete.formats.delimited import Dialect
from gamete.formats.files import File
from gamete.formats.large_text import LargeText
from tests.formats.cross_files import assert_same_cross, save
from tests.formats.simulated import as_rows, genotype_table, map_table, phenotype_table, simulated

CELLS = ["", "NA", "A", "é", "not CC", "a long name", " 1.250 ", "1.250", "1,250", "-99.0", "0.125"]
CELLS += ['"1,250"', '" 12.25"', '"a,b"', '"a""b"', '"x', 'x"', "1e5", "1.5e-400", "12345", "00123"]
CELLS += ["+.5000", "1234.", ".....", "1.2.3.4", "1.5e+", "12 345", "-0.000", "1e1000", "\n", "\r"]


def meaning(content, separator, smallest):
    file, dialect = File(content, Source("t", "")), Dialect(separator, "", ("-99",))
    with mock.patch.object(table, "_LARGE_BYTES", smallest):
        try:
            (found,) = table.parse_tables(file, Problems("t"), dialect)
        except InputError as error:
            return str(error)
    words, cells = found.vocabulary, found.cells
    return [words.texts(cells), *words.numbers(cells), words.missing[cells], found.row_numbers]


@settings(max_examples=200)
@given(
    rows=st.lists(
        st.lists(st.sampled_from(CELLS) | st.floats().map(repr), min_size=3, max_size=3), max_size=6
    ),
    separator=st.sampled_from(",;\t |"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    piece=st.sampled_from([1, 4, 1000]),
)
def test_both_readers_agree(rows, separator, newline, piece):
    content = newline.join(map(separator.join, [list("abc"), *rows])).encode()
    with mock.patch.object(large_text, "_PIECE_CELLS", piece):
        np.testing.assert_equal(meaning(content, separator, 0), meaning(content, separator, 1e9))


@pytest.mark.parametrize("style", ["{!r}", "{:.4f}", "{:.15g}", "{:.18e}", "{:.22f}", "{:.0f}"])
def test_numbers_are_exactly_pythons(style):
    rng = np.random.default_rng(0)
    values = rng.normal(size=20_000) * 10.0 ** rng.integers(-9, 18, 20_000)
    edges = 2.0 ** np.arange(-30, 60)
    values = np.concatenate([values, edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf)])
    texts = [style.format(value) for value in values.tolist()]
    large = LargeText(",".join(texts).encode(), ",")
    (row,) = large.rows()
    scanned = np.flatnonzero(row < 0)
    assert len(scanned) > len(texts) / 5
    np.testing.assert_array_equal(large.bulk().values, [float(texts[at]) for at in scanned])


def test_crosses_read_the_same_through_the_scanner(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_LARGE_BYTES", 0)
    cross = simulated(traits=30)
    cross.phenotypes.index = "000" + cross.phenotypes.index
    cross.phenotypes["trait2"] /= 3
    write_cross(cross, tmp_path / "cross.csv", map=tmp_path / "map.csv")
    assert_same_cross(read_cross(tmp_path / "cross.csv"), cross)
    geno = save(tmp_path / "g.csv", as_rows(genotype_table(cross, ["0.000", "1.000", "2.000"])))
    rows = as_rows(phenotype_table(cross), turned=True)
    assert_same_cross(read_cross(geno, save(tmp_path / "p.csv", rows), map=map_table(cross)), cross)
    rows[7][5] = "<0.01"
    found = read_cross(geno, save(tmp_path / "p.csv", rows), map=map_table(cross))
    message = found.unreadable["trait7"]
    assert "row 8, column 6 of p.csv (trait7, individual 00004): '<0.01' is not" in message
