import contextlib
import json
import os
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gamete.core.errors import InputError
from gamete.formats import files
from gamete.formats.crosses import read_cross
from gamete.qtl.probabilities import genotype_probabilities
from tests.formats.cross_files import (
    BYTE_EDITS,
    assert_same_cross,
    failure,
    has_note,
    read_damaged,
    save,
)
from tests.formats.r_files import R_CLASSES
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


def describe(cross, seed=0):
    """The settings, and the table of each file."""
    inbred = cross.design.name not in ("bc", "f2")
    settings = {
        "crosstype": R_CLASSES.get(cross.design.name, cross.design.name),
        "genotypes": {"NN": 1, "YY": 2} if inbred else {"NN": 1, "NY": 2, "YY": 3},
        "alleles": ["N", "Y"],
        "x_chr": "X",
        "na.strings": ["-", "NA"],
    }
    markers = map_table(cross)
    covariates = phenotype_table(cross).drop(columns=cross.phenotypes.columns)
    if cross.male is not None:
        covariates["gender"] = covariates.pop("sex").map({"f": 2, "m": 1})
        settings["sex"] = {"covar": "gender", "2": "female", "1": "male"}
    if cross.reverse is not None:
        covariates["way"] = covariates.pop("pgm").map({0: "NxY", 1: "YxN"})
        settings["cross_info"] = {"covar": "way", "NxY": 0, "YxN": 1}
    tables = {
        "geno": genotype_table(cross, ["NN", "NY", "YY"]),
        "gmap": shuffled(markers[["marker", "chr"]].assign(pos=markers["cM"]), seed),
        "pmap": shuffled(markers[["marker", "chr"]].assign(pos=markers["Mb"]), seed + 1),
        "pheno": shuffled(cross.phenotypes.reset_index(), seed),
    }
    if covariates.shape[1] > 1:
        tables["covar"] = shuffled(covariates, seed + 1)
    return {key: f"{key}.csv" for key in tables} | settings, tables


def write(folder, settings, tables, name="cross.yaml", turned=()):
    for key, table in tables.items():
        save(folder / f"{key}.csv", as_rows(table, turned=key in turned), settings.get("sep", ","))
    settings = settings | {f"{key}_transposed": True for key in turned}
    (folder / name).write_text((json.dumps if name.endswith("json") else yaml.dump)(settings))
    return folder / name


def read_traits_only(path):
    cross = read_cross(path)
    return replace(cross, phenotypes=cross.phenotypes.drop(columns=list(cross.covariates)))


def zipped(folder, prefix="", method=zipfile.ZIP_DEFLATED):
    members = sorted(folder.iterdir())
    with zipfile.ZipFile(folder / "cross.zip", "w", method) as archive:
        for path in members:
            archive.write(path, prefix + path.name)
            archive.writestr(f"__MACOSX/{prefix}._{path.name}", b"\0\5")
    return folder / "cross.zip"


def test_iron_gives_the_reference_probabilities(reference_data):
    cross = read_cross(reference_data / "crosses" / "iron.zip")
    assert (cross.design.name, cross.alleles, len(cross)) == ("f2", ("S", "B"), 284)
    assert list(cross.phenotypes) == ["liver", "spleen", "cross_direction"]
    assert cross.chromosomes[0].megabases[0] == 52.418656
    found = genotype_probabilities(cross)
    path = reference_data / "crosses" / "iron_genoprob.csv"
    expected = pd.read_csv(path, dtype={"id": str, "chr": str})
    for (mouse, name, genotype), rows in expected.groupby(["id", "chr", "genotype"]):
        ours = {"BS": "SB rev", "BB": "BB rev"}.get(genotype, genotype) if name == "X" else genotype
        curve = found[name].sel(id=mouse, genotype=ours)
        curve = curve.sel(pos=rows["pos"].to_numpy(), method="nearest", tolerance=1e-6)
        np.testing.assert_allclose(curve, rows["prob"], atol=1e-8)


@given(
    design=st.sampled_from(DESIGNS),
    seed=st.integers(0, 100),
    name=st.sampled_from(["cross.yaml", "cross.json"]),
    separator=st.sampled_from(",\t|;"),
    turned=st.sets(st.sampled_from(["geno", "gmap", "pheno", "covar"])),
    given_as=st.sampled_from(["file", "folder", "zip", "zip with a folder"]),
)
def test_every_form_gives_the_same_cross(
    tmp_path_factory, design, seed, name, separator, turned, given_as
):
    cross, folder = simulated(design, seed), tmp_path_factory.mktemp("qtl2")
    settings, tables = describe(cross, seed)
    path = write(folder, settings | {"sep": separator}, tables, name, turned)
    if given_as != "file":
        path = folder if given_as == "folder" else zipped(folder, "data/" * (given_as != "zip"))
    found = read_traits_only(path)
    assert_same_cross(found, cross)
    assert_same_megabases(found, cross)
    assert found.alleles == ("N", "Y")


def test_several_files_of_each_kind(tmp_path):
    cross = simulated()
    settings, tables = describe(cross)
    geno, gmap, pheno = tables["geno"], tables["gmap"], tables["pheno"]
    tables |= {
        "geno": geno.iloc[:, :6],
        "g2": shuffled(geno.drop(columns=geno.columns[1:6])[1:], 1),
    }
    tables |= {"gmap": gmap[:4], "m2": gmap[4:]}
    tables |= {"pheno": pheno[["id", "trait1"]], "p2": shuffled(pheno[["id", "trait2"]], 5)}
    for key, second in (("geno", "g2"), ("gmap", "m2"), ("pheno", "p2")):
        settings[key] = [f"{key}.csv", f"{second}.csv"]
    for chromosome in cross.chromosomes[1:]:
        chromosome.calls[:, 0] = 0
    assert_same_cross(read_traits_only(write(tmp_path, settings, tables)), cross)
    tables["g2"].loc[2, "D2M3"] = "Q"
    assert "row 4, column 4 of g2.csv (marker D2M3" in failure(write(tmp_path, settings, tables))


def test_sex_and_direction_in_their_own_files_and_covariates_apart(tmp_path):
    cross = simulated()
    settings, tables = describe(cross)
    own = phenotype_table(cross)
    tables |= {"s": own[["id", "sex"]], "d": own[["id", "pgm"]], "covar": own[["id"]].assign(age=7)}
    settings |= {"sex": {"file": "s.csv", "f": "female", "m": "male"}, "cross_info": "d.csv"}
    found = read_cross(write(tmp_path, settings | {"phenocovar": "about.csv"}, tables))
    assert found.covariates == ("age",)
    assert (found.phenotypes.pop("age") == 7).all()
    assert_same_cross(found, cross)


def test_comments_missing_strings_and_an_x_by_another_name(tmp_path):
    cross = simulated()
    settings, tables = describe(cross)
    tables["geno"], tables["pheno"] = tables["geno"].replace("-", "U"), tables["pheno"].fillna(-99)
    for key in ("gmap", "pmap"):
        tables[key] = tables[key].replace({"chr": {"X": "20"}})
    tables["pmap"]["pos"] *= 1e6
    settings |= {"na.strings": ["U", -99], "comment.char": "%", "x_chr": 20}
    path, geno = write(tmp_path, settings, tables), tmp_path / "geno.csv"
    geno.write_text(f"% Typed in May; a, b, c\n% nrow 40\n{geno.read_text()}")
    found = read_traits_only(path)
    assert [(c.name, c.is_x) for c in found.chromosomes][1:] == [("2", False), ("20", True)]
    pd.testing.assert_frame_equal(found.phenotypes, cross.phenotypes)
    np.testing.assert_array_equal(found.chromosomes[2].calls, cross.chromosomes[2].calls)
    assert_same_megabases(found, cross)
    geno.write_text("".join(geno.read_text().splitlines(keepends=True)[:-5]))
    assert "35 rows, where its comment says nrow 40" in failure(path)


@pytest.mark.parametrize("changes", [{}, {"na.strings": ["-", "H"]}, {"crosstype": "haploid"}])
def test_residual_heterozygotes(tmp_path, changes):
    cross = simulated("dh")
    settings, tables = describe(cross)
    tables["geno"].loc[:2, "D1M1"] = ["H", "NY", "het"]
    cross.chromosomes[0].calls[0, :3] = 0
    found = read_cross(write(tmp_path, settings | changes, tables))
    assert_same_cross(found, cross)
    assert has_note(found, "Residual heterozygotes, set to missing: 3 ")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"crosstype": "do"}, "multi-parent"),
        ({"crosstype": "riself8"}, "multi-parent"),
        ({"crosstype": None}, "no crosstype"),
        ({"gmap": None}, "positions in cM"),
        ({"geno": "gen.csv"}, "Did you mean 'geno.csv'"),
        ({"geno": {"a": "b"}}, "one value or a list"),
        ({"genotypes": {"NN": 0}}, "number from 1 to 5"),
        ({"genotypes": {"NN": 1, "NY": 2}}, "unknown genotype code 'YY'"),
        ({"alleles": ["N"]}, "two different names"),
        ({"sep": "||"}, "one character"),
        ({"sex": {"covar": "gendre"}}, "Did you mean 'gender'"),
        ({"sex": {"covar": "gender", "1": "male", "0": "female"}}, "'2' is not a sex"),
        ({"sex": None}, "needs each individual's sex"),
        ({"cross_info": {"covar": "way", "NxY": 7}}, "Write 0 or 1"),
        ({"geno_transposed": "maybe"}, "true or false"),
    ],
)
def test_faulty_settings(tmp_path, changes, message):
    settings, tables = describe(simulated())
    path = write(tmp_path, settings, tables)
    path.write_text(yaml.dump(settings | changes))
    assert message in failure(path)


def test_every_files_fault_is_reported_at_once(tmp_path):
    path = write(tmp_path, *describe(simulated()))
    (tmp_path / "pheno.csv").unlink()
    (tmp_path / "covar.csv").write_text("")
    with (tmp_path / "gmap.csv").open("a") as stream:
        stream.write("extra,1\n")
    message = failure(path)
    for part in ["3 problems", "no file 'pheno.csv'", "covar.csv is empty", "row 17 has 2 cells"]:
        assert part in message


@pytest.mark.parametrize("way", ["../private.csv", "..\\private.csv", "absolute", "link.csv"])
def test_files_outside_the_folder_are_not_read(tmp_path, way):
    (private := tmp_path / "private.csv").write_text("id,x\nsecret,1\n")
    (inside := tmp_path / "study").mkdir()
    if way == "link.csv":
        (inside / way).symlink_to(private)
    settings, tables = describe(simulated())
    path = write(inside, settings | {"pheno": str(private) if way == "absolute" else way}, tables)
    for source in [path] if way == "link.csv" else [path, zipped(inside)]:
        assert "is outside" in failure(source)
        assert "secret" not in failure(source)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(7))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.yaml", LAUGHS, "aliases expand"),
        ("c.yaml", "geno: &a [*a]", "nested more than"),
        ("c.yaml", "geno: " + "[" * 50_000, "nested more than"),
        ("c.json", "[" * 50_000, "nested more than"),
        ("c.yaml", "#" * 300_000, "too long"),
        ("c.yaml", "crosstype: !!python/name:os.getcwd ''", "no crosstype"),
        ("c.yaml", "geno: a\ngeno: b", "set twice"),
        ("c.yaml", "geno: a\n\tgmap: b", "line 2"),
        ("c.json", '{"geno": "a",\n}', "line "),
        ("c.json", '{"traits": 1}', "not an R/qtl2 control file"),
    ],
    ids=range(10),
)
def test_unusable_control_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in failure(tmp_path / name)


def test_choice_of_control_file(tmp_path):
    assert "no R/qtl2 control file" in failure(tmp_path)
    cross = simulated()
    for name in ("a.yaml", "a.json"):
        write(tmp_path, *describe(cross), name)
    (tmp_path / "notes.json").write_text("{}")
    assert_same_cross(read_traits_only(tmp_path), cross)
    write(tmp_path, *describe(cross), "b.yaml")
    archive = zipped(tmp_path)
    assert "cross.zip#NAME" in failure(archive)
    assert_same_cross(read_traits_only(f"{archive}#b.yaml"), cross)


def test_archive_is_limited_by_its_unpacked_size(tmp_path, monkeypatch):
    write(tmp_path, *describe(simulated()))
    (tmp_path / "geno.csv").write_text("A," * 100_000)
    monkeypatch.setattr(files, "MAX_BYTES", 50_000)
    assert "more than the limit" in failure(zipped(tmp_path))


VALUES = st.recursive(
    st.sampled_from(
        ["", "geno.csv", "covar.csv", "gmap.csv", ".", "1", "NN", "file", "\0", 2, None]
    ),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["covar", "file", "NN", ""]), inner, max_size=2)
    ),
    max_leaves=3,
)
KEYS = ["geno", "gmap", "pmap", "pheno", "covar", "genotypes", "alleles", "sex", "cross_info"]
KEYS += ["x_chr", "sep", "na.strings", "comment.char"]


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, min_size=1, max_size=2))
def test_odd_settings_raise_only_input_errors(folder, changes):
    settings, tables = describe(simulated(size=8))
    path = write(folder, settings, tables)
    path.write_text(yaml.dump(settings | changes))
    with contextlib.suppress(InputError):
        read_cross(path)


@given(BYTE_EDITS)
def test_damaged_archives_raise_only_input_errors(tmp_path_factory, edits):
    write(folder := tmp_path_factory.mktemp("zip"), *describe(simulated(size=8)))
    read_damaged(zipped(folder), edits)


@pytest.mark.thorough
@pytest.mark.parametrize("design", DESIGNS)
def test_r_qtl2_finds_the_same_probabilities_in_these_files(tmp_path, design):
    if not (rscript := os.environ.get("GAMETE_QTL2_RSCRIPT")):
        pytest.skip("Set GAMETE_QTL2_RSCRIPT to an Rscript that has R/qtl2.")
    settings, tables = describe(simulated(design))
    if design in ("ril-self", "dh"):
        del settings["x_chr"]
    path = write(tmp_path, settings, tables, "cross.json", ["geno"])
    code = """p <- qtl2::calc_genoprob(qtl2::read_cross2("cross.json"), error_prob = 1e-4)
        write.csv(cbind(p[["1"]][, 1, ], p[["X"]][, 1, ]), "first.txt")"""
    subprocess.run([rscript, "-e", code.replace("\n", ";")], cwd=tmp_path, check=True)
    found = genotype_probabilities(path, step=0)
    ours = np.hstack([found[c].reindex(genotype=["NN", "NN rev"]).sum("genotype") for c in "1X"])
    np.testing.assert_allclose(ours, pd.read_csv(tmp_path / "first.txt", index_col=0), atol=1e-9)
