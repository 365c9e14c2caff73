import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdata.conversion.to_r import build_r_list, build_r_object
from rdata.parser import RObjectType

from gamete.formats import files
from gamete.formats.cross_writer import write_cross
from gamete.formats.crosses import read_cross
from gamete.qtl.probabilities import genotype_probabilities
from tests.formats.cross_files import (
    BYTE_EDITS,
    all_calls,
    assert_same_cross,
    failure,
    has_note,
    read_damaged,
)
from tests.formats.r_files import factor, r, r_cross, r_numbers, save_r
from tests.formats.simulated import DESIGNS, map_table, simulated
from tests.genetics.four_way import four_way_cross


@given(
    design=st.sampled_from(DESIGNS),
    seed=st.integers(0, 100),
    workspace=st.booleans(),
    compression=st.sampled_from([None, "gzip", "bzip2", "xz"]),
    file_format=st.sampled_from(["xdr", "ascii"]),
)
def test_every_form_gives_the_same_cross(folder, design, seed, workspace, **saving):
    cross = simulated(design, seed)
    value = r_cross(cross, alleles=["C", "B"])
    found = read_cross(
        save_r(folder / "x", {"n": 1.0, "x": value} if workspace else value, **saving)
    )
    assert_same_cross(found, cross)
    assert found.alleles == ("C", "B")


@pytest.mark.parametrize("two_maps", [False, True])
def test_four_way(tmp_path, two_maps):
    cross = four_way_cross(partial=0.3, two_maps=two_maps)
    assert_same_cross(read_cross(save_r(tmp_path / "x.rds", r_cross(cross))), cross)


def test_other_cross_types(tmp_path):
    def saved(design, crosstype, **attributes):
        return save_r(tmp_path / "x.rds", r_cross(simulated(design), crosstype, **attributes))

    assert_same_cross(read_cross(saved("dh", "haploid")), simulated("dh"))
    assert_same_cross(read_cross(saved("f2", "bcsft", scheme=[0.0, 2.0])), simulated("f2"))
    assert_same_cross(read_cross(saved("bc", "bcsft", scheme=[1.0, 0.0])), simulated("bc"))
    assert "'BC2F3' is not supported" in failure(saved("f2", "bcsft", scheme=[2.0, 3.0]))
    assert "multi-parent" in failure(saved("dh", "ri8sib"))
    assert_same_cross(read_cross(saved("ril-self", "bc"), design="ril-self"), simulated("ril-self"))


@pytest.mark.parametrize(("second", "heterozygote"), [(2, 3), (3, 2)])
def test_residual_heterozygotes(tmp_path, second, heterozygote):
    def numbers(cross, chromosome):
        found = np.array([0, 1, second])[r_numbers(cross, chromosome)]
        found[0, 0], chromosome.calls[0, 0] = heterozygote, 0
        return found

    cross = simulated("ril-self")
    found = read_cross(save_r(tmp_path / "x.rds", r_cross(cross, numbers=numbers)))
    assert_same_cross(found, cross)
    assert has_note(found, "Residual heterozygotes, set to missing: 3 ")


def test_columns_keep_their_kind(tmp_path):
    cross = simulated()
    columns = {
        "cage": factor("12" * 20, ["2", "1"]),
        "alive": np.ma.masked_array([True, False] * 20, [True] + [False] * 39),
        "note": ["é"] * 40,
        "both": r(np.zeros(80), dim=np.int32([40, 2])),
        "pgm": factor(np.where(cross.reverse, "ba", "ab"), ["ab", "ba"]),
        "id": 1e5 + np.arange(40),
    }
    found = read_cross(save_r(tmp_path / "x.rds", r_cross(cross, columns=columns)))
    assert list(found.phenotypes.index[:2]) == ["100000", "100001"]
    assert found.phenotypes.iloc[1, 2:].to_dict() == {"cage": "2", "alive": 0, "note": "é"}
    assert np.isnan(found.phenotypes["alive"].iloc[0])
    assert has_note(found, "both is a matrix")
    np.testing.assert_array_equal(all_calls(found), all_calls(cross))


def test_no_sex_means_females_unless_told(tmp_path):
    path = save_r(tmp_path / "x.rds", r_cross(simulated("bc"), columns={"sex": None}))
    assert not read_cross(path).male.any()
    assert has_note(read_cross(path), "taken as female")
    assert read_cross(path, sex="male").male.all()


def test_further_tables_join_an_object(tmp_path):
    cross = simulated()
    ages = pd.DataFrame({"id": cross.phenotypes.index[::-1], "age": range(40)})
    physical = map_table(cross).drop(columns="cM")
    found = read_cross(save_r(tmp_path / "x.rds", r_cross(cross)), ages, map=physical)
    assert found.phenotypes["age"].iloc[0] == 39
    np.testing.assert_array_equal(found.chromosomes[1].megabases, cross.chromosomes[1].megabases)


def test_choice_among_objects(tmp_path):
    one, other = simulated("bc"), simulated("f2")
    path = save_r(tmp_path / "x.RData", {"one": r_cross(one), "all": {"b": r_cross(other)}})
    assert "several crosses: one, all.b. Name one, as in x.RData#one" in failure(path)
    assert_same_cross(read_cross(f"{path}#one"), one)
    assert_same_cross(read_cross(f"{path}#all.b"), other)
    assert "Did you mean 'one'" in failure(f"{path}#on")
    assert "no R/qtl cross among its objects (y)" in failure(save_r(path, {"y": 1.0}))
    assert "R/qtl2 object" in failure(save_r(path, r({"geno": 1.0}, class_=["cross2"])))


def test_size_limits(tmp_path, monkeypatch):
    name = build_r_object(RObjectType.SYM, value=r(["compact_intseq"]).value[0])
    parts = (build_r_list([name]), r([2e9, 1.0, 1.0]), r(None))
    path = save_r(tmp_path / "x.rds", build_r_object(RObjectType.ALTREP, value=parts))
    assert "size or depth" in failure(path)
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    assert "limit" in failure(save_r(path, r(np.zeros(10_000)), compression="xz"))


@given(BYTE_EDITS)
def test_damaged_files_raise_only_input_errors(folder, edits):
    path = save_r(folder / "x.rds", r_cross(simulated(size=4)), compression=None)
    read_damaged(path, edits)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "making",
    [
        "data(hyper); x <- hyper",
        "data(listeria); x <- listeria",
        "data(multitrait); x <- multitrait",
        "data(fake.4way); x <- fake.4way",
        "data(fake.f2); x <- fake.f2; x$pheno$pgm <- rep(0:1, 100)",
        'x <- sim.cross(sim.map(c(50, 70), 6), type = "risib", missing.prob = 0.1)',
        'x <- sim.cross(sim.map(50, 6, include.x = FALSE), type = "bc"); class(x)[1] <- "dh"',
    ],
)
def test_objects_saved_by_r_give_its_probabilities(tmp_path, run_r, making):
    run_r(
        f"""
        set.seed(1); {making}
        x$pheno$id <- as.character(seq_len(nind(x)))
        x <- calc.genoprob(x, error.prob = 1e-4)
        tidy <- function(a) a + 1; fit <- lm(x$pheno[[1]] ~ 1)
        save(x, tidy, fit, file = "x.RData"); saveRDS(x, "x.rds", compress = "xz", version = 2)
        sorted <- lapply(x$geno, function(g) apply(g$prob, 1:2, max))
        write.csv(do.call(cbind, sorted), "best.csv", row.names = FALSE)
        """,
        tmp_path,
    )
    cross = read_cross(tmp_path / "x.RData")
    assert_same_cross(read_cross(tmp_path / "x.rds"), cross)
    best = [found.max("genotype") for found in genotype_probabilities(cross, step=0).values()]
    np.testing.assert_allclose(np.hstack(best), pd.read_csv(tmp_path / "best.csv"), atol=1e-5)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("design", "more"), [("f2", ""), ("bc", ""), ("f2", ", F.gen = 2"), ("bc", ", BC.gen = 1")]
)
def test_r_reads_our_csv_into_an_object_that_reads_back(tmp_path, run_r, design, more):
    write_cross(cross := simulated(design), tmp_path / "x.csv")
    run_r(f'saveRDS(read.cross("csv", file = "x.csv"{more}), "x.rds")', tmp_path)
    found = read_cross(tmp_path / "x.rds")
    found.phenotypes.index = "0" + found.phenotypes.index  # R reads IDs as numbers
    assert_same_cross(found, cross)
