import numpy as np
import pytest

from gamete.genetics.designs import AA, AB, BB, MISSING
from tests.formats.cross_files import (
    FIRST_X,
    assert_same_cross,
    cross_rows,
    read,
    refusal,
    without,
)

SEX, PGM = 2, 3


def test_x_calls_are_true_genotypes():
    cross = read(cross_rows())
    x = cross.chromosomes[-1].calls
    assert set(x[:, cross.male].flat) == {AA, BB}
    assert set(x[:, ~cross.male & ~cross.reverse].flat) == {AA, AB}
    assert set(x[:, cross.reverse].flat) == {BB, AB}


@pytest.mark.parametrize("design", ["bc", "f2"])
def test_males_may_be_coded_a_and_h(design):
    rows = cross_rows(design)
    for row in rows[4::2]:
        row[FIRST_X:] = [cell.replace("B", "H") for cell in row[FIRST_X:]]
    assert_same_cross(read(rows), read(cross_rows(design)))


@pytest.mark.parametrize("words", [("F", "m"), ("0", "1"), ("Female", "MALE")])
def test_spellings_of_sex(words):
    rows = cross_rows()
    for entry, row in enumerate(rows[3:]):
        row[SEX] = words[entry % 2]
    assert_same_cross(read(rows), read(cross_rows()))


def test_sex_coded_one_and_two_is_ambiguous():
    rows = cross_rows()
    for entry, row in enumerate(rows[3:]):
        row[SEX] = "21"[entry % 2]
    assert "ambiguous" in refusal(rows)


def test_sex_option_stands_for_the_column():
    rows = cross_rows("bc")
    males = without(rows[:3] + rows[4::2], SEX)
    assert "--sex female or --sex male" in refusal(males)
    assert read(males, sex="male").male.all()
    assert "cannot occur in a female" in refusal(males, sex="female")
    assert "contradicts --sex male" in refusal(rows, sex="male")


def test_sex_is_not_needed_without_an_x():
    rows = without(cross_rows(), *range(FIRST_X, 14))
    rows[3][SEX] = ""
    cross = read(rows)
    assert cross.male is None
    assert any("sex is not used" in note for note in cross.notes)


def test_one_impossible_call_is_dropped_but_a_wrong_sex_is_named():
    rows = cross_rows()
    rows[4][FIRST_X] = "H"
    cross = read(rows)
    assert cross.chromosomes[-1].calls[0, 1] == MISSING
    assert "X calls impossible for the sex or direction, set to missing: 1." in cross.notes
    rows[4][FIRST_X:] = "HHAH"
    assert "row 5 (individual 002): 3 of 4 X calls cannot occur in a male" in refusal(rows)


@pytest.mark.parametrize("pgm", ["0", "1"])
def test_one_direction_is_inferred(pgm):
    rows = [row for row in cross_rows() if row[SEX] != "female" or row[PGM] == pgm]
    cross = read(without(rows, PGM))
    assert (cross.reverse == int(pgm)).all()
    assert any(f"pgm = {pgm}" in note for note in cross.notes)


def test_mixed_directions_are_inferred_only_if_every_female_shows_hers():
    rows = [row for row in cross_rows() if row[FIRST_X:] != list("HHHH")]
    assert_same_cross(read(without(rows, PGM)), read(rows))
    rows[3][FIRST_X:] = "HHHH"
    assert "row 4 (individual 001): the direction" in refusal(without(rows, PGM))


def test_directions_that_are_all_the_wrong_way_round_are_swapped():
    rows = cross_rows()
    for row in rows[3:]:
        row[PGM] = str(1 - int(row[PGM]))
    cross = read(rows)
    np.testing.assert_array_equal(cross.reverse[::2], read(cross_rows()).reverse[::2])
    assert any("Swapped" in note for note in cross.notes)


def test_sib_mated_lines_need_all_directions_or_none():
    rows = cross_rows("ril-sib")
    assert read(without(rows, SEX, PGM), design="ril-sib").reverse is None
    rows[3][PGM] = ""
    assert "row 4, column 4" in refusal(rows, design="ril-sib")
