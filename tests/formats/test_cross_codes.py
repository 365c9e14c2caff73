import numpy as np
import pytest

from gamete.genetics.designs import AA, AB, BB, MISSING
from tests.formats.cross_files import (
    all_calls,
    assert_same_cross,
    cross_rows,
    read,
    recoded,
    refusal,
    without,
)


def autosomal(design, size=100):
    return without(cross_rows(design, size), 10, 11, 12, 13)


@pytest.mark.parametrize(
    ("design", "codes", "options", "alleles"),
    [
        ("f2", "a h b", {}, "AB"),
        ("f2", "B H D", {}, "BD"),
        ("f2", "CC CB BB", {}, "CB"),
        ("f2", "A/A A/G G/G", {}, "AG"),
        ("f2", "0 1 2", {}, "AB"),
        ("f2", "1.0 2.0 3.0", {}, "AB"),
        ("f2", "-1 0 1", {}, "AB"),
        ("f2", "AA Aa aa", {"genotypes": "AA,Aa,aa"}, "Aa"),
        ("f2", "NN NA AA", {"genotypes": ["NN", "NA", "AA"]}, "NA"),
        ("f2", "wt het mut", {"genotypes": "WT, het, mut"}, "AB"),
        ("bc", "B H A", {}, "BA"),
        ("bc", "BB AB AA", {}, "BA"),
        ("bc", "2 1 0", {"genotypes": "2,1,0"}, "AB"),
        ("bc", "A B B", {"design": "bc"}, "AB"),
        ("bc", "BB BA BA", {"genotypes": "BB,BA"}, "BA"),
        ("bc", "0 1 1", {"design": "bc"}, "AB"),
        ("dh", "0 - 1", {"design": "DH"}, "AB"),
        ("ril-self", "A - H", {"design": "ril-self", "genotypes": "A,H"}, "AB"),
        ("ril-sib", "BB - DD", {"design": "ril-sib"}, "BD"),
    ],
)
def test_codes(design, codes, options, alleles):
    rows = cross_rows(design)
    cross = read(recoded(rows, codes.split()), **options)
    assert cross.alleles == tuple(alleles)
    assert_same_cross(cross, read(rows, design=design))


@pytest.mark.parametrize(
    ("codes", "partial"), [("AHB", ["D", "C"]), (["AA", "AB", "BB"], ["not BB", "Not aa"])]
)
def test_partly_informative_calls(codes, partial):
    rows = recoded(cross_rows(), codes)
    rows[3][4:6] = partial
    assert list(all_calls(read(rows))[:2, 0]) == [AA | AB, AB | BB]


@pytest.mark.parametrize(
    ("design", "codes", "options", "way_out"),
    [
        ("dh", "A H B", {}, "--design ril-self"),
        ("bc", "A B -", {}, "bc (backcross)"),
        ("bc", "1 2 -", {"design": "bc"}, "--genotypes"),
        ("bc", "AA BB -", {"design": "bc"}, "--genotypes"),
        ("f2", "wt het mut", {}, "--genotypes"),
        ("f2", "AA Aa aa", {}, "--genotypes"),
        ("f2", "AA NA NN", {}, "whether NA is missing"),
        ("f2", "A H C", {}, "--design"),
        ("f2", "0 2 1", {}, "--genotypes"),
        ("f2", "A H B", {"design": "bc"}, "do not fit --design bc"),
        ("f2", "A H B", {"design": "dh"}, "do not fit --design dh"),
        ("f2", "A H B", {"genotypes": "A,A"}, "different codes"),
        ("f2", "- - -", {}, "every genotype is missing"),
    ],
)
def test_doubt_is_an_error_with_a_way_out(design, codes, options, way_out):
    assert way_out in refusal(recoded(autosomal(design), codes.split()), **options)


def test_stray_homozygotes_do_not_make_a_backcross_an_f2():
    rows = autosomal("bc")
    for row in rows[3:6]:
        row[9] = "B"
    cross = read(rows)
    assert cross.design.name == "bc"
    assert "Calls impossible in a backcross, set to missing: 3." in cross.notes
    for row in rows[3:33]:
        row[9] = "B"
    assert "fits no design" in refusal(rows)


def test_residual_heterozygotes_are_missing():
    rows = autosomal("ril-self")
    for row in rows[3:23]:
        row[9] = "H"
    assert "--design ril-self" in refusal(rows)
    cross = read(rows, design="ril-self")
    assert set(np.unique(all_calls(cross))) == {MISSING, AA, BB}
    assert "Residual heterozygotes, set to missing: 20 (4% of the calls)." in cross.notes
