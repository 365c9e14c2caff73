import contextlib

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete.core.errors import InputError
from gamete.formats.cross_writer import write_cross
from gamete.formats.crosses import read_cross
from tests.formats.cross_files import (
    assert_same_cross,
    cross_rows,
    failure,
    has_note,
    read,
    save,
    split,
)
from tests.formats.simulated import (
    DESIGNS,
    as_rows,
    assert_same_megabases,
    genotype_table,
    map_table,
    phenotype_table,
    shuffled,
    simulated,
)

CROSS = simulated()
GENO, MAP, PHENO = genotype_table(CROSS), map_table(CROSS), phenotype_table(CROSS)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in as_rows(rows) if isinstance(rows, pd.DataFrame) else rows:
            sheet.append(row)
    book.save(path)
    return path


@given(
    design=st.sampled_from(DESIGNS),
    seed=st.integers(0, 100),
    turned=st.tuples(*[st.booleans()] * 3),
    codes=st.sampled_from(["AHB", "012", ["AA", "AB", "BB"]]),
)
def test_any_orientation_and_order_gives_the_same_cross(folder, design, seed, turned, codes):
    cross = simulated(design, seed)
    geno = genotype_table(cross, codes).set_index("id").sample(frac=1, axis=1, random_state=seed)
    tables = geno.reset_index(), *(shuffled(t(cross), seed) for t in (phenotype_table, map_table))
    paths = [
        save(folder / f"{number}.csv", as_rows(table, turned=turn))
        for number, (table, turn) in enumerate(zip(tables, turned, strict=True))
    ]
    found = read_cross(*paths[:2], map=paths[2], design=design)
    assert_same_cross(found, cross)
    assert_same_megabases(found, cross)


@pytest.mark.parametrize(
    ("header", "scale"),
    [
        (["SNP", "Chromosome", "Position (cM)", "Position (Mb)"], 1),
        (["Locus", "Linkage group", "pos", "pos_bp"], 1e6),
        (["name", "LG", "cM", "position"], 1e6),
        (["", "chrom", "genetic position", "kb"], 1e3),
        (["id", "chr", "pos", "physical"], 1e6),
    ],
)
def test_names_and_units_of_a_maps_columns(header, scale):
    markers = MAP.assign(Mb=MAP["Mb"] * scale).set_axis(header, axis=1)
    found = read_cross(GENO, PHENO, map=markers.assign(comment="fine"))
    assert_same_cross(found, CROSS)
    assert_same_megabases(found, CROSS)


def test_markers_match_in_any_case():
    assert_same_cross(
        read_cross(GENO, PHENO, map=MAP.assign(marker=MAP["marker"].str.lower())), CROSS
    )


def test_tables_as_write_table_saves_them(tmp_path):
    paths = []
    for name, table in (("g", GENO), ("p", shuffled(PHENO, 1)), ("m", MAP)):
        header, *rows = as_rows(table)
        paths.append(save(tmp_path / name, [header[1:], *rows], " "))
    assert_same_cross(read_cross(*paths[:2], map=paths[2]), CROSS)


def test_maps_without_a_header(tmp_path):
    plink = MAP[["chr", "marker", "cM"]].assign(bp=MAP["Mb"] * 1e6)
    for table in (MAP[["marker", "chr", "cM"]], MAP[["chr", "marker", "cM"]], plink):
        found = read_cross(GENO, PHENO, map=save(tmp_path / "map.txt", as_rows(table)[1:], "\t"))
        assert_same_cross(found, CROSS)
    assert_same_megabases(found, CROSS)


def test_map_and_traits_may_stand_beside_the_genotypes():
    assert_same_cross(read_cross(PHENO.merge(GENO), map=MAP), CROSS)
    beside = MAP.join(GENO.set_index("id").T, on="marker")
    for options in ({}, {"map": MAP}):
        found = read_cross(beside, PHENO, **options)
        assert_same_cross(found, CROSS)
        assert_same_megabases(found, CROSS)


def test_a_map_adds_to_or_replaces_the_one_in_a_cross_file(tmp_path):
    write_cross(CROSS, path := tmp_path / "cross.csv")
    found = read_cross(path, map=MAP.drop(columns="cM")[1:])
    assert_same_cross(found, CROSS)
    np.testing.assert_array_equal(found.chromosomes[0].megabases[:2], [np.nan, 53.5])
    flipped = read_cross(path, map=MAP.assign(cM=100 - MAP["cM"]))
    np.testing.assert_array_equal(flipped.chromosomes[0].calls, CROSS.chromosomes[0].calls[::-1])


def test_markers_in_one_table_only_are_counted():
    markers = MAP[1:].copy()
    markers.loc[1, "cM"] = np.nan
    found = read_cross(GENO.drop(columns="D2M1"), PHENO, map=markers)
    assert [len(c.markers) for c in found.chromosomes] == [3, 4, 5]
    assert list(found.phenotypes) == ["trait1", "trait2"]
    assert has_note(found, "no place on the map, left out: 2 (D1M1, D1M2)")
    assert has_note(found, "no genotypes, left out: 1")


@pytest.mark.parametrize(("first", "second"), [("id", "id"), ("tag", "Animal"), ("tag", "ear")])
def test_saved_row_numbers_are_not_taken_for_numeric_ids(tmp_path, first, second):
    ids = np.random.default_rng(0).permutation(40)
    GENO.assign(id=ids).rename(columns={"id": first}).to_csv(tmp_path / "g.csv")
    shuffled(PHENO.assign(id=ids), 1).rename(columns={"id": second}).to_csv(tmp_path / "p.csv")
    found = read_cross(tmp_path / "g.csv", tmp_path / "p.csv", map=MAP)
    np.testing.assert_array_equal(found.phenotypes, CROSS.phenotypes)


def test_markers_and_individuals_that_are_both_numbered():
    geno = GENO.set_axis(["id", *map(str, range(15))], axis=1).assign(id=range(40))
    options = {"map": MAP.assign(marker=range(15)), "phenotypes": PHENO.assign(id=range(40))}
    expected = read_cross(geno, **options)
    rows = as_rows(geno, turned=True)
    rows[0][0] = "marker"
    assert_same_cross(read_cross(pd.DataFrame(rows), **options), expected)
    rows[0][0] = ""
    assert "both named like the markers" in failure(pd.DataFrame(rows), **options)


@pytest.mark.parametrize(
    ("geno", "markers", "message"),
    [
        (GENO, None, "give --map"),
        (GENO.drop(columns="id"), MAP, "have no IDs"),
        (GENO, MAP.drop(columns="cM"), "physical positions only"),
        (GENO, MAP.drop(columns="Mb").assign(cM=MAP["cM"] * 1e6), "base pairs"),
        (GENO, MAP.assign(pos_cM=1), "both 'cM' and 'pos_cM'"),
        (GENO, MAP.set_axis(list("abcd"), axis=1), "which column"),
        (GENO, MAP.assign(marker="z" + MAP["marker"]), "no marker of the map"),
        (GENO, MAP.replace("D1M2", "XD1M2"), "'D1M2' of the genotypes is 'XD1M2'"),
        (GENO, MAP.replace("D1M2", "D1M1"), "duplicate"),
        (GENO, MAP.replace(25.0, "far"), "(marker D1M2): 'far' is not a number"),
        (GENO.replace("05", "04"), MAP, "the ID '04' is also at"),
    ],
    ids=range(11),
)
def test_faulty_tables(geno, markers, message):
    assert message in failure(geno, PHENO, map=markers)


@pytest.mark.parametrize(("codes", "het"), [("A-B", "H"), ("A-B", "AB"), ("0-1", 0.5), ("0-2", 1)])
def test_residual_heterozygotes(codes, het):
    cross = simulated("ril-self")
    geno = genotype_table(cross, codes).astype(object)
    geno.loc[:3, "D1M1"], cross.chromosomes[0].calls[0, :4] = het, 0
    for listed in (None, codes.replace("-", ",")):
        options = {"design": "ril-self", "genotypes": listed}
        found = read_cross(geno, phenotype_table(cross), map=map_table(cross), **options)
        assert_same_cross(found, cross)
        assert has_note(found, "Residual heterozygotes, set to missing: 4 ")


def test_sheets_are_found_by_their_content(tmp_path):
    path = workbook(
        tmp_path / "study.xlsx",
        a=PHENO[["id", "trait1", "sex"]],
        b=MAP.drop(columns="Mb"),
        c=as_rows(GENO, turned=True),
        d=shuffled(PHENO[["id", "trait2", "pgm"]], 1),
        e=MAP.drop(columns="cM"),
        f=[["cage", "room"], [1, "a"], [2, "b"]],
    )
    found = read_cross(path)
    assert_same_cross(found, CROSS)
    assert_same_megabases(found, CROSS)
    assert has_note(found, "'c' of study.xlsx as genotypes")
    assert has_note(found, "'f' is not used")
    assert_same_cross(read_cross(GENO, path, map=path), CROSS)


def test_sheets_in_doubt_must_be_named(tmp_path):
    path = workbook(tmp_path / "s.xlsx", raw=GENO, clean=GENO, map=MAP, pheno=PHENO)
    assert "'raw', 'clean' each hold genotypes" in failure(path)
    assert_same_cross(read_cross(f"{path}#clean", f"{path}#Pheno", map=f"{path}#map"), CROSS)
    assert "Did you mean 'clean'" in failure(f"{path}#claen")


def test_sheets_in_r_qtls_layouts(tmp_path):
    genotypes, phenotypes = split(rows := cross_rows())
    genotypes[0][0] = phenotypes[0][0] = "tag"
    path = tmp_path / "s.xlsx"
    assert_same_cross(read_cross(workbook(path, p=phenotypes, g=genotypes)), read(rows))
    assert_same_cross(read_cross(workbook(path, cross=rows, other=PHENO)), read(rows))


CELLS = ["", "NA", "A", "id", "chr", "pos", "Mb", "marker", "D1M1", "00", "1", "1.5", "X", "sex"]


@given(
    edits=st.lists(st.tuples(*(st.integers(0, n) for n in (2, 3, 3)), st.sampled_from(CELLS))),
    sizes=st.tuples(*[st.sampled_from([1, 2, 4, 20])] * 2),
    cut=st.integers(0, 3),
)
def test_damaged_tables_raise_only_input_errors(edits, sizes, cut):
    tables = [pd.DataFrame(as_rows(table[:6]), dtype=object) for table in (GENO, PHENO, MAP)]
    for table, row, column, text in edits:
        tables[table].iloc[row, column] = text
    tables = [t.iloc[: sizes[0], : sizes[1]] if n == cut else t for n, t in enumerate(tables)]
    for options in ({"map": tables[2]}, {}):
        with contextlib.suppress(InputError):
            read_cross(*tables[:2], **options)
