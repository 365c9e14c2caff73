import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete.core.errors import InputError
from gamete.formats.pedigrees import inspect_pedigree, is_pedigree, read_pedigree
from gamete.genetics.pedigree import UNKNOWN
from tests.formats.pedigree_files import all_calls, notes, parents, write

nan = np.nan


@pytest.fixture
def read(tmp_path):
    def read(text, **more):
        others = {role: write(tmp_path / f"{role}.csv", rows) for role, rows in more.items()}
        return read_pedigree(write(tmp_path / "p.csv", text), **others)

    return read


@pytest.mark.parametrize("name", ["ped.txt", "asreml.ped"])
@pytest.mark.parametrize("rows", ["1 0 0|2 0 0|3 1 2", "  3   1  2|  1   0  0", "c,a,b|a,*,*|b,,"])
def test_three_columns_need_no_header(tmp_path, name, rows):
    path = write(tmp_path / name, rows)
    families = read_pedigree(path)
    assert set(parents(families).values()) - {(None, None)} in ({("1", "2")}, {("a", "b")})
    assert len(families) == 3
    assert "animal, sire, dam" in notes(families)
    assert is_pedigree(path)


@pytest.mark.parametrize("rows", ["Tier,Vater,Mutter|1,0,0|3,1,0", "1,7,20.5|2,8,21.5"])
def test_other_tables_of_three_columns_are_no_pedigrees(read, rows):
    with pytest.raises(InputError, match="first row"):
        read(rows)


def test_only_exact_repeats_of_a_row_count_once(read):
    families = read("id,sire,dam,y|a,0,0,1|b,a,0,2|a,0,0,1")
    assert families.numbers("y").tolist() == [1, 2]
    assert "counted once: 1, such as row 4" in notes(families)
    with pytest.raises(InputError, match="also at row 2"):
        read("id,sire,dam,y|a,0,0,1|b,a,0,2|a,0,0,3")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [("A,U,", [1, 0, nan]), ("a,N,u", [1, 0, nan]), ("Yes,NO,?", [1, 0, nan]), ("Y,U,", None)],
)
def test_affection_in_letters_and_words(read, cells, expected):
    rows = "id,sire,dam,affected|a,0,0,{}|b,0,0,{}|c,a,b,{}".format(*cells.split(","))
    if expected:
        np.testing.assert_array_equal(read(rows).affected, expected)
    else:
        with pytest.raises(InputError, match="'U' does not say who is affected"):
            read(rows)


def test_blupf90_snp_file(read):
    trio = "007 0 0|7 0 0|c 007 7"
    families = read(trio, genotypes="7    00125|007  21005")
    expected = [[2, 1, 0, 0, -1], [0, 0, 1, 2, -1], [-1] * 5]
    assert all_calls(families.genotypes())[1].T.tolist() == expected
    with pytest.raises(InputError, match=r"(?s)line 2 .* '3' at marker 2.*line 3 is not an ID"):
        read(trio, genotypes="7 00125|007 23005|c 012")


@st.composite
def pedigrees(draw):
    """Even individuals are male. Each may have parents among those before it."""
    size = draw(st.integers(1, 12))
    spelling = draw(st.sampled_from(["{}", "00{}", "p {}", "1000000{}"]))
    ids = [spelling.format(k + 1) for k in range(size)]
    return {
        name: tuple(draw(st.sampled_from([None, *ids[role:k:2]])) for role in (0, 1))
        for k, name in enumerate(ids)
    }


@given(pedigrees(), st.sampled_from(["", "0", "NA", "*", "."]), st.randoms(use_true_random=False))
def test_any_order_and_spelling_gives_the_same_links(tmp_path_factory, truth, nobody, random):
    rows = [f"{m or nobody},{name},{f or nobody}" for name, (f, m) in truth.items()]
    random.shuffle(rows)
    path = write(tmp_path_factory.getbasetemp() / "any.csv", "|".join(["Dam,Animal,Sire", *rows]))
    assert parents(read_pedigree(path)) == truth


@given(st.lists(st.tuples(*[st.integers(0, 6)] * 3, st.sampled_from("MF ")), min_size=1))
def test_inspection_always_leaves_a_sound_pedigree(rows):
    frame = pd.DataFrame(rows, columns=["id", "father", "mother", "sex"])
    frame["id"] += 1
    families, faults = inspect_pedigree(frame)
    pedigree = families.pedigree
    assert len(set(pedigree.ids)) == len(pedigree)
    assert (pedigree.generation != UNKNOWN).all()
    assert 0 not in pedigree.sex[pedigree.father[pedigree.father != UNKNOWN]]
    assert 1 not in pedigree.sex[pedigree.mother[pedigree.mother != UNKNOWN]]
    assert all(set(fault.individuals) <= set(pedigree.ids) for fault in faults)


def test_parents_with_no_row_become_founders(read):
    families = read("id,father,mother,y|c,a,b,1.5|d,a,,2")
    assert families.pedigree.ids == ("c", "d", "a", "b")
    assert families.has_row.tolist() == [True, True, False, False]
    assert families.pedigree.sex.tolist() == [-1, -1, 1, 0]
    np.testing.assert_equal(families.numbers("Y"), [1.5, 2, nan, nan])
    assert families.place(3) == "a parent in row 2 of p.csv"
    assert read_pedigree(families) is families


def test_ids_are_text(read):
    assert parents(read("id,sire,dam|007,,|7,,|8,007,7"))["8"] == ("007", "7")
    frame = pd.DataFrame({"id": [1.0, 2.0], "sire": [nan, 1.0], "dam": nan})
    expected = {"1": (None, None), "2": ("1", None)}
    assert parents(read_pedigree(frame)) == expected
    assert parents(read_pedigree(frame.set_index("id"))) == expected
    assert parents(read("id,sire,dam|1,,0.0|2,1.0,0.0")) == expected
    assert parents(read("id,sire,dam|0,,|1,0,"))["1"] == ("0", None)


def test_ids_take_their_family_only_where_they_repeat(read):
    families = read("family,id,father,mother|A,1,,|A,2,1,|B,2,1,|B,3,,")
    assert parents(families)["B/2"] == ("B/1", None)
    assert families.family_labels.tolist() == ["A", "A", "B", "B", "B"]
    assert families.find("3") == families.find("B/3") == 3
    with pytest.raises(InputError, match="in 2 families"):
        families.find("2")
    assert parents(read("family,id,father,mother|A,1,,|B,2,1,"))["2"] == ("1", None)


@pytest.mark.parametrize(
    ("rows", "kind", "named"),
    [
        ("a,c,,|b,a,,|c,b,,|d,a,,", "cycles", {"a", "b", "c"}),
        ("a,a,,", "cycles", {"a"}),
        ("a,,,|b,,,|a,b,,", "duplicate IDs", {"a"}),
        ("a,,,F|b,a,,", "parents of the wrong sex", {"a", "b"}),
        ("a,,,|b,a,,M|c,a,,|d,,a,", "parents in both roles", {"a", "d"}),
        ("007,,,|8,7,,", "IDs spelled in two ways", {"007", "7"}),
    ],
)
def test_faults_are_returned_or_raised(tmp_path, rows, kind, named):
    path = write(tmp_path / "p.csv", f"id,father,mother,sex|{rows}")
    (fault,) = inspect_pedigree(path)[1]
    assert (fault.kind, set(fault.individuals)) == (kind, named)
    with pytest.raises(InputError) as error:
        read_pedigree(path)
    assert str(error.value) == f"p.csv: {fault.message}"


def test_plants_may_be_selfed(read):
    assert parents(read("id,father,mother|a,,|b,a,a|c,b,a"))["b"] == ("a", "a")
    with pytest.raises(InputError, match="is male, but is the mother"):
        read("id,father,mother,sex|a,,,M|b,a,a,")


@pytest.mark.parametrize(
    ("written", "expected", "note"),
    [
        ("M f Male Fem", [1, 0], ""),
        ("1 2 2 0", [0, -1], ""),
        ("1 0 0 1", [0, 1], ""),
        ("2 1 1 2", [0, 1], "roles show"),
        ("0 1 1 0", [0, 1], "roles show"),
        ("NA NA 1 2", [1, 0], "ambiguous"),
        ("1 NA 0 1", [0, 1], "ambiguous"),
        ("0 0 0 0", [-1, -1], ""),
    ],
)
def test_roles_settle_the_coding_of_sex(read, written, expected, note):
    families = read("id,father,mother,sex|a,,,{}|b,,,{}|c,a,b,{}|d,a,b,{}".format(*written.split()))
    assert families.pedigree.sex.tolist() == [1, 0, *expected]
    assert note in notes(families) if note else not families.notes


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("1 0 NA 0", [1, 0, nan, 0]),
        ("yes No ? affected", [1, 0, nan, 1]),
        ("2 1 0 -9", [1, 0, nan, nan]),
        ("2 1 1 NA", [1, 0, 0, nan]),
        ("1 0 0 2", "ambiguous"),
        ("1 0 NA 2", "ambiguous"),
        ("1 1 -9 1", "ambiguous"),
        ("1 0 maybe 1", "row 4 .* 'maybe'"),
    ],
)
def test_one_coding_of_affection_is_never_taken_for_the_other(read, written, expected):
    text = "id,father,mother,affected|a,,,{}|b,,,{}|c,a,b,{}|d,a,b,{}".format(*written.split())
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read(text)
    else:
        np.testing.assert_equal(read(text).affected, expected)


def test_columns(read):
    families = read("id,sire,dam,sex,y,pen,z|a,,,M,1,p10,-9|b,,,F,2,p2,1|c,a,b,,tall,,2.5")
    assert families.names == ["y", "pen", "z"]
    assert families.factor("pen").levels == ["p2", "p10"]
    assert families.is_factor("SEX") and families.texts("sex") == ["male", "female", ""]
    assert "z has -9" in notes(families)
    with pytest.raises(InputError, match=r"row 4 \(individual 'c'\), column 'y': 'tall'"):
        families.numbers("y")
    with pytest.raises(InputError, match="Did you mean 'pen'"):
        families.match("pens")


def test_markers_among_the_columns(read):
    families = read(
        "id,sire,dam,g,pair,gt,smoker,age,land,slip|a,,,0,A/G,0/1,1,11,UK,2|b,,,2,A/A,1/1,0,12,UK,0"
        "|c,a,b,NA,./.,0/0,0,11,UK,1|d,a,b,-9,A/A,./.,0,11,UK,1|e,a,b,1,G/A,0/1,0,11,UK,3"
    )
    genotypes = families.genotypes(exclude=["Smoker"])
    markers, calls = all_calls(genotypes)
    assert markers["name"].tolist() == ["g", "pair", "gt"]
    assert markers["counted"].tolist() == ["", "G", "1"]
    assert calls.tolist() == [[0, 2, -1, -1, 1], [1, 0, -1, 0, 1], [1, 2, 0, -1, 1]]
    assert genotypes.choose(["smoker", "G"]).calls[:, 0].tolist() == [1, 0]
    assert "slip has '3'" in notes(families)
    with pytest.raises(InputError, match=r"row 6 .* '3' is not a genotype"):
        genotypes.choose(["slip"])


def test_n_and_a_dash_are_alleles_only_beside_another(read):
    families = read("id,sire,mn,snp,indel|a,,MM,AA,A/A|b,,MN,AG,A/-|c,,NN,NN,-/-|d,,MM,--,A/A")
    assert all_calls(families.genotypes())[1].tolist() == [
        [0, 1, 2, 0],
        [0, 1, -1, -1],
        [0, 1, 2, 0],
    ]


def test_the_ids_are_the_column_that_the_parents_are_in(read):
    assert parents(read("id,animal,sire|1,a,|2,b,a")) == {"a": (None, None), "b": ("a", None)}


def test_files_are_joined_by_id(read):
    families = read(
        "id,sire,dam|a,,|c,a,b", phenotypes="y,id|3,c|9,z|2,b", genotypes="name,g|b,2|a,1"
    )
    np.testing.assert_equal(families.numbers("y"), [nan, 3, 2])
    assert all_calls(families.genotypes())[1].tolist() == [[1, -1, 2]]
    assert "left out: 1" in notes(families) and "missing genotypes: 1" in notes(families)
    assert len(families.sources) == 3


def test_the_same_id_in_another_family_is_someone_else(read):
    families = read("family,id,sire|A,1,|A,2,1", phenotypes="family,id,y|A,1,5|B,2,6")
    np.testing.assert_equal(families.numbers("y"), [5, nan])


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("id,y|a,1", {}, "no column for the parents"),
        ("1,0,0,5|2,0,0,6|3,1,2,7", {}, "has no header"),
        ("id,sire,dam", {}, "no data"),
        ("id,sire,dam|a,,|,a,", {}, "row 3: the ID is missing"),
        ("id,sire,dam|0,0,0|1,0,0", {}, "also stands for an unknown parent"),
        ("id,sire,dam,sex|a,,,W", {}, "'W' is not a sex"),
        ("id,sire,dam|a,,", {"phenotypes": "id,y|b,1"}, "No ID is in both"),
        ("id,sire,dam|a,,", {"phenotypes": "id,y|a,1|a,2"}, "row 3: the ID 'a' is also at row 2"),
        ("id,sire,dam|07,,|a,,", {"genotypes": "id,g|7,1|a,2"}, "Spell it alike"),
        ("family,id,sire|A,1,|B,1,", {"phenotypes": "id,y|1,1"}, "give the family too"),
    ],
)
def test_bad_input(read, text, more, message):
    with pytest.raises(InputError, match=message):
        read(text, **more)


def test_a_pedigree_is_told_from_a_cross(tmp_path):
    assert is_pedigree(write(tmp_path / "a.csv", "id,sire,dam|a,,"))
    assert is_pedigree(pd.DataFrame({"id": [1], "father": [0]}))
    assert not is_pedigree(write(tmp_path / "b.csv", "id,dam,y,m1,m2|,,,1,1|a,d,1,A,H|b,d,2,H,H"))
    assert not is_pedigree(tmp_path / "absent.csv") and not is_pedigree(tmp_path)


def test_the_matlab_layout_equals_its_table(reference_data):
    stem = reference_data / "pedigrees" / "family_printed_table" / "familyTreeData2"
    arrays, table = (read_pedigree(stem.with_suffix(suffix)) for suffix in (".mat", ".csv"))
    assert parents(arrays) == parents(table) and parents(table)["7/4"] == ("7/1", "7/2")
    assert arrays.names == table.names == ["x", "y", "o1", "o2"]
    for name in table.names:
        np.testing.assert_equal(arrays.numbers(name), table.numbers(name))
    assert "members 1 and 2" in notes(table)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"Y": np.ones((2, 4)), "O": np.zeros((2, 4, 2))}, r"O\(1, 1, 1\) is 0"),
        ({"Y": np.ones((2, 4)), "O": np.ones((3, 4))}, "do not fit together"),
        ({"Y": "text", "O": np.ones((3, 4))}, "plain numeric arrays"),
        ({"Z": 1}, "holds Z"),
    ],
)
def test_bad_matlab_files(tmp_path, arrays, message):
    from scipy.io import savemat

    savemat(tmp_path / "f.mat", arrays)
    with pytest.raises(InputError, match=message):
        read_pedigree(tmp_path / "f.mat")


def test_blue_tits(reference_data):
    folder = reference_data / "pedigrees"
    families = read_pedigree(folder / "BTped.csv", phenotypes=folder / "BTdata.csv")
    assert (len(families), families.pedigree.founders.sum()) == (1040, 212)
    assert np.isfinite(families.numbers("tarsus")).sum() == 828
