"""Every command's tables, saved in every usual way, give the clean result or name the cause."""

import contextlib
import gzip

import numpy as np
import pytest

from gamete.core.errors import InputError
from gamete.formats.bugs_data import read_arrays
from gamete.formats.coda import read_coda
from gamete.formats.data_table import DataTable
from gamete.mixed.inputs.reading import read_study
from gamete.selection.regression import set_up
from tests.formats.readers import PEDIGREE, READERS, RECORDS, frame
from tests.formats.saving import WAYS, dated, respelled, text


@pytest.fixture
def read(tmp_path):
    def read(reader, content):
        (tmp_path / "table").write_bytes(content)
        return READERS[reader][1](tmp_path / "table")

    return read


@pytest.mark.parametrize("reader", READERS)
def test_every_way_of_saving(read, reader):
    rows = READERS[reader][0]
    clean = read(reader, text(rows))
    for way, save in WAYS.items():
        np.testing.assert_equal(read(reader, save(rows)), clean, way)


@pytest.mark.parametrize("reader", ["select", "mixed", "bugs --data"])
def test_a_sex_spelled_in_several_ways_is_one_level(read, reader):
    rows = READERS[reader][0]
    mixed = respelled(rows[:4], male="M", female="Female") + rows[4:]
    np.testing.assert_equal(read(reader, text(mixed)), read(reader, text(rows)))


@pytest.mark.parametrize(
    ("reader", "change", "message"),
    [
        ("changepoint", lambda rows: dated(rows, "%d/%m/%y"), "has no century"),
        ("changepoint", lambda rows: dated(rows, "01/0%u/%Y"), "day or the month could be first"),
        ("changepoint", lambda rows: dated(rows[:2], None) + rows[2:], "spreadsheet's number"),
        ("select", lambda rows: [*rows, ["Total", "300", "320", ""]], "sums up the rows"),
        ("pedigree --phenotypes", lambda rows: [*rows, ["Mean:", "20", "20", ""]], "sums up"),
        ("pedigree", lambda rows: [*rows, ["new", "1e+05", "", "", "", ""]], "Spell them alike"),
        ("mixed", lambda rows: [*rows, ["07", "20", "20", "male"]], "spell them alike"),
    ],
)
def test_what_is_ambiguous_is_named(read, reader, change, message):
    with pytest.raises(InputError, match=message):
        read(reader, text(change(READERS[reader][0])))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_coda_and_rectangular_files(tmp_path, encoding, pack):
    """Their programs fix the separator and the decimal mark."""

    def save(name, content):
        (tmp_path / name).write_bytes(pack(content.replace("|", "\r\n").encode(encoding)))
        return tmp_path / name

    index, rectangle = save("index", "µ\t1\t2||"), "x[]\ty[] # µ|1.5\tNA|| 2\xa0 3 |END|"
    assert read_coda(index, save("chain", "1\t0.5 ||2\t1.5|"))["µ"].tolist() == [[0.5, 1.5]]
    np.testing.assert_equal(
        read_arrays(save("data", rectangle)).values, {"x": [1.5, 2], "y": [np.nan, 3]}
    )
    with pytest.raises(InputError, match="with spaces or tabs between"):
        read_coda(index, save("chain", "1;0,5|2;1,5|"))
    with pytest.raises(InputError, match="Use a point for decimals"):
        read_arrays(save("data", rectangle.replace(".", ",")))


@pytest.mark.parametrize("form", ["{}", "`{}`", "{{{}}}", "x` + {} + `x", "I({})", "x'); {}; ('"])
def test_a_header_is_never_run(tmp_path, form):
    touched, path = tmp_path / "touched", tmp_path / "table.csv"
    name = form.format(f"__import__('pathlib').Path({str(touched)!r}).touch()")
    path.write_bytes(text([["id", "y", name, "sex"], *RECORDS[1:]]))
    assert len(set_up(DataTable(path), "y ~ .", []).terms) == 2
    assert len(read_study(path, formula="y ~ .", pedigree=frame(PEDIGREE)).coefficients) == 3
    with contextlib.suppress(InputError):
        set_up(DataTable(path), f"y ~ {name}", [])
    with contextlib.suppress(InputError):
        read_study(path, formula=f"y ~ {name}", pedigree=frame(PEDIGREE))
    assert not touched.exists()
