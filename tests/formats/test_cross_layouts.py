import contextlib
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete.core.errors import InputError
from gamete.formats.crosses import read_cross
from gamete.genetics.designs import AA, AB, BB
from tests.formats.cross_files import (
    AUTOSOMES,
    all_calls,
    assert_same_cross,
    cross_rows,
    read,
    recoded,
    refusal,
    rotated,
    save,
    split,
    without,
)


def test_hyper(reference_data):
    path = reference_data / "crosses" / "hyper.csv"
    cross = read_cross(path)
    assert (cross.design.name, cross.alleles, len(cross)) == ("bc", ("B", "A"), 250)
    assert list(cross.phenotypes) == ["bp"]
    assert list(cross.phenotypes.index[:2]) == ["1", "2"]
    assert cross.male.all()
    assert list(cross.chromosomes[0].calls[:4, 1]) == [AB, AB, AB, AA]
    assert list(cross.chromosomes[-1].calls[:, 0]) == [BB, BB, BB, AA]
    assert_same_cross(read_cross(pd.read_csv(path)), cross)
    assert_same_cross(read_cross(path, genotypes="BB,BA,AA"), cross)


def test_listeria(reference_data):
    cross = read_cross(reference_data / "crosses" / "listeria.csv")
    assert (cross.design.name, cross.alleles, len(cross)) == ("f2", ("C", "B"), 120)
    assert np.count_nonzero(all_calls(cross) == AB | BB) == 128
    assert cross.phenotypes["T264"].isna().sum() == 4
    assert not cross.reverse.any()


@given(
    design=st.sampled_from(list(AUTOSOMES)),
    seed=st.integers(0, 100),
    separator=st.sampled_from(",;\t "),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    turned=st.lists(st.booleans(), min_size=1, max_size=2),
)
def test_every_layout_gives_the_same_cross(folder, design, seed, separator, encoding, turned):
    rows = cross_rows(design, seed=seed)
    rows[0][1] = "Größe"
    expected = read(rows, design=design)
    if separator == ";":
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    tables = split(rows) if len(turned) == 2 else [rows]
    paths = [
        save(folder / f"{number}.csv", rotated(table) if turn else table, separator, encoding)
        for number, (table, turn) in enumerate(zip(tables, turned, strict=True))
    ]
    assert_same_cross(read_cross(*paths, design=design), expected)


@given(design=st.sampled_from(["bc", "f2"]), order=st.permutations(range(40)))
def test_row_order_changes_nothing(design, order):
    rows = without(recoded(cross_rows(design), ["SS", "SC", "CC"]), 3)
    rows[3][5] = "CS"
    rows = [row for row in rows if row[2] != "female" or "CC" not in row[9:]]
    order = [entry for entry in order if entry < len(rows) - 3]
    cross, shuffled = read(rows), read(rows[:3] + [rows[3 + entry] for entry in order])
    assert (shuffled.alleles, shuffled.notes) == (("S", "C"), cross.notes)
    np.testing.assert_array_equal(all_calls(shuffled), all_calls(cross)[:, order])


@given(st.binary(max_size=200) | st.text(',;\t "\n\rAHB1.-X', max_size=200).map(str.encode))
def test_junk_raises_only_input_errors(folder, content):
    (folder / "junk").write_bytes(content)
    with contextlib.suppress(InputError):
        read_cross(folder / "junk")


CELLS = ["", "NA", "A", "H", "D", "AB", "0", "1", "2", "1,234", "X", "Y", "id", "sex", "male", "é"]


@given(
    edits=st.lists(st.tuples(st.integers(0, 6), st.integers(0, 13), st.sampled_from(CELLS))),
    design=st.sampled_from([None, *AUTOSOMES]),
    two_tables=st.booleans(),
)
def test_damaged_crosses_raise_only_input_errors(edits, design, two_tables):
    rows = cross_rows(design or "f2", size=4)
    for row, column, text in edits:
        rows[row][column] = text
    with contextlib.suppress(InputError):
        read(*(split(rows) if two_tables else [rows]), design=design)


def test_second_table_is_joined_by_id():
    rows = without(cross_rows(), 10, 11, 12, 13)
    genotypes, phenotypes = split(rows)
    genotypes[0][0] = phenotypes[0][0] = "mouse"
    cross = read(genotypes, [phenotypes[0], ["999", "1", "m", "0"], *phenotypes[:2:-1]])
    weights = cross.phenotypes["weight"]
    assert weights.isna().sum() == 2
    assert weights["007"] == float(rows[9][1])
    assert "Individuals with genotypes only, kept with missing traits: 2." in cross.notes
    assert "Individuals with phenotypes only, left out: 1." in cross.notes


def test_ids_that_do_not_match():
    genotypes, phenotypes = split(cross_rows())
    phenotypes[7][0] = "7"
    assert "'007' is '7'" in refusal(genotypes, phenotypes)
    for row in phenotypes[1:]:
        row[0] = f"m{row[0]}"
    assert "no ID is in both" in refusal(genotypes, phenotypes)


def test_all_problems_come_together_with_their_places(tmp_path):
    rows = cross_rows()
    rows[0][5] = "m1"
    rows[2][8] = "1"
    rows[2][9] = ""
    rows[4][6] = "Q"
    rows[5][1] = "heavy"
    rows[6][2] = ""
    rows[7][0] = "001"
    del rows[8][5]
    with pytest.raises(InputError) as caught:
        read_cross(save(tmp_path / "bad.csv", rows))
    for part in [
        "bad.csv has 8 problems",
        "row 1, column 6: the marker 'm1' is a duplicate of column 5",
        "row 3, column 9 (marker m5): the position 1 is out of order",
        "row 3, column 10 (marker m6): the position is missing",
        "row 5, column 7 (marker m3, individual 002): unknown genotype code 'Q'",
        "row 6, column 2 (weight, individual 003): 'heavy' is not a number",
        "row 7, column 3 (sex, individual 004): the sex is missing",
        "row 8, column 1: the ID '001' is also at row 4",
        "row 9 has 13 cells",
    ]:
        assert part in str(caught.value)


@pytest.mark.parametrize(
    ("row", "column", "text", "message"),
    [
        (2, 9, "31000000", "base pairs"),
        (1, 5, "", "'m2' has no chromosome"),
        (0, 3, "weight", "'weight' is a duplicate"),
        (0, 1, "", "name this trait"),
        (1, 0, "chr", "not laid out as a cross"),
    ],
)
def test_faulty_headings(row, column, text, message):
    rows = cross_rows()
    rows[row][column] = text
    assert message in refusal(rows)


def test_positions_row_is_required():
    rows = cross_rows()
    assert "row 3 does not hold the positions" in refusal(rows[:2] + rows[3:])


def test_empty_and_summary_rows_are_not_individuals():
    rows = cross_rows()
    assert len(read([*rows[:5], [""] * 14, ["NA"] * 14, *rows[5:]])) == 40
    assert "summary" in refusal([*rows, ["Total", "800"] + [""] * 12])


def test_chromosome_names_and_scattered_numeric_markers():
    rows = cross_rows()
    rows[0][4:] = map(str, range(10))
    rows[1][4:] = ["chr1", "Chr 02", "1.0", "chrY", "2", "un", "chrX", "x", "Chr X", "X"]
    cross = read(rows)
    assert [(c.name, c.markers, c.is_x) for c in cross.chromosomes] == [
        ("1", ("0", "2"), False),
        ("2", ("1", "4"), False),
        ("X", ("6", "7", "8", "9"), True),
    ]
    np.testing.assert_array_equal(cross.chromosomes[0].calls, all_calls(read(cross_rows()))[[0, 2]])
    assert sum("left out" in note for note in cross.notes) == 2


def test_roman_ten_is_an_autosome():
    rows = cross_rows("dh")
    rows[1][9] = "IX"
    assert not any(chromosome.is_x for chromosome in read(rows, design="dh").chromosomes)


def test_saved_row_numbers_are_ignored(tmp_path):
    rows = cross_rows()
    pd.DataFrame(rows[1:], columns=rows[0]).to_csv(tmp_path / "cross.csv")
    assert_same_cross(read_cross(tmp_path / "cross.csv"), read(rows))


def test_values_that_pandas_renamed_are_refused():
    rows = without(cross_rows(), 0)
    rows[3][0] = rows[4][0] = "20"
    frame = pd.read_csv(io.StringIO("\n".join(map(",".join, rotated(rows)))))
    with pytest.raises(InputError, match="header=None"):
        read_cross(frame)
