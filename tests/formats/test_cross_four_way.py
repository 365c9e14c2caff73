import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete.formats.cross_writer import cross_csv, write_cross
from gamete.formats.crosses import read_cross
from gamete.qtl.probabilities import genotype_probabilities
from tests.formats.cross_files import (
    all_calls,
    assert_same_cross,
    cross_rows,
    has_note,
    read,
    recoded,
    refusal,
    without,
)
from tests.genetics.four_way import four_way_cross

LETTERS = ["AC", "b/c", "DA", "BD", "A", "B-", "C", "D", "AC/BD", "BC or AD"]
LETTERS += ["not AC", "not BC", "not AD", "not BD"]
SEX, FIRST, FIRST_X = 2, 3, 15


def rows_of(cross, codes=None):
    rows = list(csv.reader(io.StringIO(cross_csv(cross))))
    new = {str(number): code for number, code in enumerate(codes or [], 1)}
    return [row[:FIRST] + [new.get(c, c) for c in row[FIRST:]] if row[0] else row for row in rows]


@given(
    seed=st.integers(0, 100),
    partial=st.sampled_from([0, 0.3]),
    two_maps=st.booleans(),
    codes=st.sampled_from([None, LETTERS]),
)
def test_round_trip_with_the_design_inferred(codes, **options):
    cross = four_way_cross(size=200, **options)
    assert_same_cross(read(rows_of(cross, codes)), cross)


def test_listed_codes():
    cross = four_way_cross(size=200)
    for codes in (["w", "x", "y", "z"], list("ABCD")):
        assert_same_cross(read(rows_of(cross, codes), genotypes=codes), cross)
    assert "or a whole genotype" in refusal(rows_of(cross, list("ABCD")), design="four-way")
    assert "4 to 14" in refusal(rows_of(cross), design="four-way", genotypes="1,2,3")


@pytest.mark.parametrize("dominant", [[4], [4, 5], [4, 4, 4], [4, 4, 5, 5]])
def test_an_f2_with_dominant_markers_is_no_four_way_cross(dominant):
    rows = without(recoded(cross_rows(size=300), "123"), 10, 11, 12, 13)
    for row in rows[3:]:
        for column, code in enumerate(dominant, 4):
            row[column] = str(code) if row[column] in {4: "12", 5: "23"}[code] else row[column]
    assert read(rows).design.name == "f2"


def test_a_map_for_each_sex_in_a_table():
    cross = four_way_cross(size=200, two_maps=True)
    rows = rows_of(cross)
    header = ["marker", "chr", "female cM", "cM (male)"]
    markers = pd.DataFrame({name: row[FIRST:] for name, row in zip(header, rows, strict=False)})
    assert_same_cross(read(rows[:1] + rows[4:], map=markers), cross)


def test_faults_of_the_male_map():
    rows = rows_of(four_way_cross(size=200, two_maps=True))
    rows[3][5] = "0.1"
    assert "row 4, column 6 (marker D1M2): the position 0.1 is out of order" in refusal(rows)
    rows[3][5] = ""
    assert "row 4, column 6 (marker D1M2): give its position" in refusal(rows)
    rows = cross_rows()
    assert "only a four-way cross" in refusal(rows[:3] + rows[2:])


def test_the_x_shows_the_sex():
    cross = four_way_cross(size=200)
    rows = rows_of(cross)
    assert_same_cross(read(without(rows, SEX)), cross)
    rows[3][SEX] = "male"
    assert "(individual m0)" in refusal(rows)
    for row, male in zip(rows[3:], cross.male, strict=True):
        row[SEX] = "female" if male else "male"
    found = read(rows)
    assert has_note(found, "C and D were exchanged")
    np.testing.assert_array_equal(all_calls(found)[12:] > 0, all_calls(cross)[12:] > 0)


@pytest.mark.thorough
def test_r_qtl_reads_the_numbers_as_we_mean_them(tmp_path, run_r):
    write_cross(cross := four_way_cross(partial=0.4), tmp_path / "x.csv")
    run_r(
        """
        x <- read.cross("csv", file = "x.csv", genotypes = NULL, crosstype = "4way")
        write.csv(matrix(calc.genoprob(x)$geno[[1]]$prob, nind(x)), "p.csv", row.names = FALSE)
        """,
        tmp_path,
    )
    assert_same_cross(read_cross(tmp_path / "x.csv"), cross)
    ours = genotype_probabilities(cross, step=0)["1"].to_numpy().reshape(len(cross), -1)
    np.testing.assert_allclose(ours, pd.read_csv(tmp_path / "p.csv"), atol=1e-6)
