import gzip
import hashlib

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gamete.core.errors import InputError, Problems
from gamete.formats import files
from gamete.formats.columns import read_values, table_columns
from gamete.formats.delimited import decode
from gamete.formats.table import read_tables, table_name
from tests.formats.cross_files import save

ROWS = [["id", "Größe µm", "note"], ["007", "1.5", "a, b; c"], ["008", "", "é"], ["9", "2", "x"]]


def checked(source):
    problems = Problems(table_name(source))
    table = read_tables(source, problems)[-1]
    problems.raise_if_any()
    return table


def texts(source):
    table = checked(source)
    return table.vocabulary.texts(table.cells).tolist()


def values(tmp_path, cells, separator="\t"):
    rows = [["id", "y"], *([f"i{number}", cell] for number, cell in enumerate(cells))]
    column = table_columns(checked(save(tmp_path / "t.csv", rows, separator)))[1]
    problems = Problems("t.csv")
    found = read_values(column, column.place, problems)
    problems.raise_if_any()
    return found


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_separators_and_encodings(tmp_path, separator, encoding):
    assert texts(save(tmp_path / "t.csv", ROWS, separator, encoding)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_no_character_misleads_the_decoder(encoding):
    """Even as the first, which is the only one that the library scores."""
    for character in bytes(range(128, 256)).decode("cp1252", "ignore"):
        for text in (f"{character}d,y\n1,2\n", f"id,y\n1,{character}\n"):
            assert decode(text.encode(encoding), "t.csv") == text.encode()


def test_gzip_is_found_by_content_and_the_source_is_the_stored_file(tmp_path):
    path = save(tmp_path / "t.csv", ROWS)
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert texts(path) == ROWS
    assert checked(path).source == ("t.csv", hashlib.sha256(path.read_bytes()).hexdigest())


def test_workbook_gives_its_sheets_with_error_cells_kept(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in [[], [None, "id", "y"], [None, "007", 1.5], [None, 8, "#DIV/0!"]]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert texts(tmp_path / "t.xlsx") == [["id", "y"], ["007", "1.5"], ["8", "#DIV/0!"]]
    assert checked(tmp_path / "t.xlsx").place(1, 1) == "row 3, column 3 of the sheet 'data'"


def test_untidy_file_keeps_its_own_row_and_column_numbers(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("My mice\n\n,id , y,z,,\n,,,,,\n,a,  1,2 ,,\n,b,3,4,,\n\n")
    assert texts(path) == [["id", "y", "z"], ["a", "1", "2"], ["b", "3", "4"]]
    table = checked(path)
    assert table.place(1, 2) == table.rotated().place(2, 1) == "row 5, column 4"
    assert "title" in table.notes[0]


def test_columns_lined_up_with_spaces(tmp_path):
    (tmp_path / "t.txt").write_text("id    y z\na   1.5 2\nbcd  12 3\ne     1 4\n")
    assert texts(tmp_path / "t.txt")[:3] == [
        ["id", "y", "z"],
        ["a", "1.5", "2"],
        ["bcd", "12", "3"],
    ]


def test_tabs_with_many_blank_cells_are_not_one_column(tmp_path):
    rows = [["y", "z"], ["1.5", ""], ["2", "A"], ["3", ""]]
    assert texts(save(tmp_path / "t.txt", rows, "\t")) == rows


def test_data_frame_gives_its_named_index_and_whole_numbers():
    frame = pd.DataFrame({"y": [1.0, np.nan], "z": [None, 0.1]}, pd.Index(["a", "b"], name="id"))
    assert texts(frame) == [["id", "y", "z"], ["a", "1", ""], ["b", "", "0.1"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (bytes(range(256)), "not a table"),
        (b"\x1f\x8b\x08junk", "damaged gzip"),
        (b"PK\x03\x04junk", "not a readable spreadsheet"),
        (b'a,b\n1,2\n3,"4\n5,6\n', "line 3 does not end"),
        (b"a,b,c\n1,2,3\n4,5,6\n7,8\n1,2,3,4\n", "(?s)row 4 has 2 cells.*row 5 has 4 cells"),
    ],
)
def test_unreadable_content(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        checked(tmp_path / "t.csv")


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="no file"):
        checked(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        checked(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_size_limit_holds_before_and_after_gzip(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 1_000)
    (tmp_path / "t.csv").write_bytes(pack(b"1,2\n" * 1_000))
    with pytest.raises(InputError, match="limit"):
        checked(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,5", "1,234", "-2e1"], ";", [1.5, 1.234, -20]),
        (["1,234", "5"], ";", [1.234, 5]),
        (["1,5", "2,25"], ",", [1.5, 2.25]),
        (["1.234", "5"], ",", [1.234, 5]),
        (["1,234.5", "1 234.5", "\N{MINUS SIGN}1"], "\t", [1234.5, 1234.5, -1]),
        (["1.234,5", "2"], ";", [1234.5, 2]),
        (["1", "NA", "n/a", "-", ".", "", "NULL"], ",", [1] + [np.nan] * 6),
    ],
)
def test_numbers(tmp_path, cells, separator, expected):
    np.testing.assert_array_equal(values(tmp_path, cells, separator), expected)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["1,234", "987"], ","), (["1,234", "9.5"], "\t"), (["1.234", "9,5"], ";")],
)
def test_ambiguous_numbers_are_not_guessed(tmp_path, cells, separator):
    with pytest.raises(InputError, match=r"row 2, column 2: .* decimals or thousands"):
        values(tmp_path, cells, separator)


@pytest.mark.parametrize("text", ["<5", "inf", "1e999", "1_0", "12 g"])
def test_text_among_numbers(tmp_path, text):
    with pytest.raises(InputError, match=r"row 4, column 2: .* is not a number"):
        values(tmp_path, ["1", "2", text])


@pytest.mark.parametrize("levels", [["none", "drug"], ["+", "-"], ["null", "wild"]])
def test_factor_levels_that_resemble_missing_values_are_kept(tmp_path, levels):
    found = values(tmp_path, [*levels, "NA"])
    assert list(found[:2]) == levels
    assert pd.isna(found[2])


def test_a_stray_cell_far_from_the_table_is_refused_at_once(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ1048576"], book.active["XFD2"] = "id", "note", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="row 1,048,576 and column XFD"):
        checked(tmp_path / "far.xlsx")
