import numpy as np
import pandas as pd
import pytest

from gamete.core.errors import InputError
from gamete.formats.cross_writer import cross_csv, write_cross
from gamete.formats.crosses import read_cross
from gamete.genetics.designs import AA, AB, BB
from tests.formats.cross_files import AUTOSOMES, all_calls, assert_same_cross, cross_rows, read


@pytest.mark.parametrize("design", AUTOSOMES)
def test_round_trip(tmp_path, design):
    rows = cross_rows(design)
    rows[0][4], rows[3][1], rows[3][5] = 'a "marker", é', "NA", "D"
    cross = read(rows, design=design)
    cross.phenotypes["diet"] = pd.array(["fat, high", np.nan] * 20, dtype="str")
    cross.phenotypes["third"] = cross.phenotypes["weight"] / 3
    write_cross(cross, tmp_path / "cross.csv")
    assert (tmp_path / "cross.csv").read_text("utf-8") == cross_csv(cross)
    assert_same_cross(read_cross(tmp_path / "cross.csv", design=design), cross)


def test_physical_positions_go_to_a_second_file(tmp_path):
    rows = cross_rows()
    megabases = pd.DataFrame({"marker": rows[0][4:], "chr": rows[1][4:], "Mb": np.arange(10) / 3})
    cross = read(rows, map=megabases.drop(index=[1, 5]))
    write_cross(cross, tmp_path / "cross.csv", map=tmp_path / "map.csv")
    again = read_cross(tmp_path / "cross.csv", map=tmp_path / "map.csv")
    assert_same_cross(again, cross)
    np.testing.assert_equal(*([c.megabases for c in x.chromosomes] for x in (again, cross)))
    with pytest.warns(UserWarning, match="Mb are not written"):
        write_cross(cross, tmp_path / "cross.csv")


def test_unwritable_path(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_cross(read(cross_rows()), tmp_path)


@pytest.mark.parametrize("design", ["bc", "f2"])
def test_r_qtl_reads_the_file_and_its_own_layouts_read_back(tmp_path, run_r, design):
    cross = read(cross_rows(design))
    write_cross(cross, tmp_path / "ours.csv")
    run_r(
        f"""
        x <- read.cross("csv", file = "ours.csv")
        stopifnot(class(x)[1] == "{design}")
        write.csv(pull.geno(x, chr = 1:3), "calls.csv", row.names = FALSE, na = "0")
        for (layout in c("csv", "csvr", "csvs", "csvsr")) write.cross(x, layout, layout)
        """,
        tmp_path,
    )
    seen_by_r = np.array([0, AA, AB, BB])[pd.read_csv(tmp_path / "calls.csv").to_numpy().T]
    np.testing.assert_array_equal(seen_by_r, all_calls(cross)[:6])
    cross.phenotypes.index = cross.phenotypes.index.str.lstrip("0")  # R reads IDs as numbers
    for names in (["csv"], ["csvr"], ["csvs_gen", "csvs_phe"], ["csvsr_gen", "csvsr_phe"]):
        assert_same_cross(read_cross(*(tmp_path / f"{name}.csv" for name in names)), cross)
