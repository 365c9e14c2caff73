import json

import numpy as np
import pandas as pd
import pytest

from gamete.core.errors import InputError
from gamete.formats.pedigrees import read_pedigree
from gamete.mixed.inputs.reading import read_study

PARENTS = ["id", "sire", "dam"]


def covariance(term):
    return (
        np.linalg.inv(term.precision.toarray())
        if term.relationship is None
        else term.relationship()
    )


def among_records(term, role=0):
    design = term.designs[role].toarray()
    return design @ covariance(term) @ design.T


def test_mrode(reference_data):
    file = reference_data / "pedigrees" / "mrode_3_1_data.csv"
    study = read_study(file, formula="wwg ~ 0 + sex", variances="animal=20,residual=40")
    model, term = study.model, study.model.terms[0]
    design = np.hstack([model.fixed[0].toarray(), term.designs[0].toarray()])
    equations = design.T @ design
    equations[2:, 2:] += 2 * term.precision.toarray()
    solutions = np.linalg.solve(equations, design.T @ model.response[:, 0])
    assert solutions[:3] == pytest.approx([3.40443, 4.35850, 0.09844], abs=1e-5)
    assert study.individuals["records"].tolist() == [0, 0, 0, 1, 1, 1, 1, 1]
    assert not study.notes
    json.dumps(study.settings, allow_nan=False)


def test_blue_tits(reference_data):
    data, pedigree = (reference_data / "pedigrees" / f"BT{x}.csv" for x in ("data", "ped"))
    study = read_study(data, formula="tarsus + back ~ sex", pedigree=pedigree, random="fosternest")
    assert [len(term.levels) for term in study.model.terms] == [1040, 104]
    assert study.cohort == "generation"
    assert read_study(data, formula="tarsus", random="dam").relationship == "none"
    with pytest.raises(InputError, match="dam groups the records just as the families do"):
        read_study(data, formula="tarsus", pedigree=pedigree, random="dam")


def test_records_join_the_pedigree_by_id(herd, kinship):
    pedigree = herd[PARENTS].sample(frac=1, random_state=0).rename(columns={"id": "calf"})
    table = herd[["id", "y"]].sample(100, random_state=1)
    study = read_study(table, pedigree=pedigree)
    assert list(study.model.terms[0].levels) == pedigree["calf"].tolist()
    expected = kinship.loc[table["id"], table["id"]].to_numpy()
    assert among_records(study.model.terms[0]) == pytest.approx(expected)
    assert study.model.terms[0].component.size == pytest.approx(expected.diagonal().mean())


def test_families_may_be_the_table(herd, kinship):
    study = read_study(read_pedigree(herd), formula="y ~ sex")
    assert among_records(study.model.terms[0]) == pytest.approx(kinship.to_numpy())
    assert study.model.response[:, 0].tolist() == herd["y"].tolist()


def test_ids_are_text(tmp_path):
    (tmp_path / "p.csv").write_text("id,sire,dam\n007,0,0\n8,0,0\n9,007,8\n")
    options = {"pedigree": tmp_path / "p.csv", "variances": [1, 2]}
    study = read_study(pd.DataFrame({"id": [9.0, 8.0], "y": [1.5, 2]}), **options)
    assert study.individuals["id"].tolist() == ["007", "8", "9"]
    with pytest.raises(InputError, match="'007' for '7': spell them alike"):
        read_study(pd.DataFrame({"id": [9, 7], "y": [1.5, 2]}), **options)
    with pytest.raises(InputError, match=r"1 record with no row in the pedigree p\.csv: '5' \(the"):
        read_study(pd.DataFrame({"id": [9, 5], "y": [1.5, 2]}), **options)


def test_the_column_of_ids(herd):
    table, pedigree = herd[["id", "y"]].rename(columns={"id": "ring"}), herd[PARENTS]
    assert read_study(table, pedigree=pedigree).settings["id"] == "ring"
    assert (
        read_study(table.assign(id=range(120)), id="RING", pedigree=pedigree).settings["id"]
        == "ring"
    )
    assert read_study(herd.rename(columns={"id": "ring"}), formula="y").settings["id"] == "ring"
    with pytest.raises(InputError, match=r"has animal and id\. Name the column"):
        read_study(herd.assign(animal=herd["id"][::-1].to_numpy()), formula="y", pedigree=pedigree)
    assert read_study(herd.drop(columns="id"), formula="y", pedigree="none").individuals is None


def test_ids_that_repeat_between_families():
    family = pd.DataFrame({"id": [1, 2, 3, 4], "sire": [0, 0, 1, 1], "dam": [0, 0, 2, 2]})
    table = pd.concat([family.assign(family=name) for name in "abc"], ignore_index=True)
    study = read_study(table.assign(y=np.sin(np.arange(12))))
    assert study.individuals["id"].tolist()[3:5] == ["a/4", "b/1"]
    assert study.settings["random"] == ["animal"]


def test_repeated_records(herd, kinship):
    table = pd.concat(
        [herd.assign(sire=None, dam=None), herd.assign(y=herd["z"])], ignore_index=True
    )
    genetic, permanent = read_study(table, formula="y").model.terms
    assert among_records(genetic) == pytest.approx(np.tile(kinship, (2, 2)))
    assert among_records(permanent) == pytest.approx(np.tile(np.eye(120), (2, 2)))
    for variances, count in [("1,2", 1), ("a=1,e=2", 1), ("pe=0", 1), ("1,2,3", 2), ("e=2", 2)]:
        assert len(read_study(table, formula="y", variances=variances).model.terms) == count
    copied = read_study(table.assign(cow=table["id"]), formula="y", random="cow", variances="pe=2")
    assert [(t.component.name, t.kind) for t in copied.model.terms[1:]] == [("cow", "permanent")]
    table.loc[100, "sire"] = "a0"
    with pytest.raises(InputError, match="index 100: the sire of 'a100' is 'a0', but"):
        read_study(table, formula="y")


def test_unknown_dams_are_all_different(herd, kinship):
    genetic, dam = read_study(herd, formula="y", random="maternal, dam").model.terms
    assert among_records(genetic) == pytest.approx(kinship.to_numpy())
    maternal, dams = among_records(genetic, 1), herd["dam"][30:]
    assert maternal[30:, 30:] == pytest.approx(kinship.loc[dams, dams].to_numpy())
    assert maternal[:30, :30] == pytest.approx(np.eye(30))
    with_own_dam = genetic.designs[0] @ covariance(genetic) @ genetic.designs[1].T
    assert with_own_dam.diagonal()[:30] == pytest.approx(0.5)
    assert among_records(dam)[:30, :30].tolist() == np.eye(30).tolist()
    from_pedigree = read_study(herd[["id", "y"]], pedigree=herd[PARENTS], random="dam")
    assert among_records(from_pedigree.model.terms[1]).tolist() == among_records(dam).tolist()


@pytest.mark.parametrize(
    "random",
    ["pen:sex", "animal, pen : SEX", "~id + pen:sex", "(1|pen:sex)", ["additive", "pen:sex"]],
)
def test_groupings(herd, random):
    herd.loc[:1, "pen"] = None
    _, term = read_study(herd, formula="y", random=random).model.terms
    cells = (herd["pen"] + herd["sex"]).fillna(herd["id"]).to_numpy(object)
    assert among_records(term).tolist() == (cells[:, None] == cells).tolist()


def test_parent_groups(herd, kinship):
    herd["origin"] = ["import"] * 4 + [None] * 4 + ["local"] * 22 + ["ignored"] * 90
    study = read_study(herd, formula="y", parent_groups="origin")
    # A founder's genes in an animal are their relationship.
    shares = kinship.iloc[:, :30].T.groupby(herd["origin"][:30].fillna("(none)").to_numpy()).sum().T
    others = shares.drop(columns=shares.sum().idxmax())
    term = study.model.terms[0]
    assert list(term.levels[120:]) == [f"group {name}" for name in others]
    assert among_records(term) == pytest.approx(
        (kinship + 1e4 * others @ others.T).to_numpy(), abs=1e-5
    )
    both = read_study(herd, formula="y", parent_groups="origin", random="maternal").model.terms[0]
    assert among_records(both) == pytest.approx(among_records(term), abs=1e-5)


@pytest.mark.parametrize("form", ["{}", "{}-03-14", "14.03.{}", "3/14/{}", "{}0314"])
def test_cohorts_are_years(herd, form):
    years = 2000 + np.arange(120) // 40
    pedigree = herd[PARENTS].assign(born=[form.format(year) for year in years])
    study = read_study(herd[["id", "y", "pen"]][::-1], pedigree=pedigree, columns=["PEN", "none"])
    assert (study.cohort, study.individuals["cohort"].tolist()) == ("born", years.tolist())
    assert study.candidate_columns["PEN"].tolist() == herd["pen"].tolist()


def test_gblup_keeps_candidates_and_needs_genotypes(herd, markers):
    table = herd[["id", "y"]]
    study = read_study(table[20:], genotypes=markers[::-1])
    assert (study.relationship, study.individuals["records"].sum()) == ("genomic", 100)
    calls = markers.iloc[:, 1:].to_numpy(float)
    calls = calls - calls.mean(axis=0)
    expected = (calls @ calls.T / calls.var(axis=0).sum())[20:, 20:]
    assert among_records(study.model.terms[0]) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InputError, match=r"1 record with no genotypes: 'a0'.*--pedigree"):
        read_study(table, genotypes=markers[1:])


def test_single_step_adds_genotyped_founders(herd, markers):
    markers.loc[119, "id"] = "bought"
    study = read_study(herd, formula="y", genotypes=markers[60:])
    assert study.relationship == "single-step"
    assert study.individuals["genotyped"].tolist() == [False] * 60 + [True] * 59 + [False, True]
    with pytest.raises(InputError, match="Only 0 of the 120"):
        read_study(herd, formula="y", genotypes=markers.assign(id="x" + markers["id"]))


def test_marker_models(herd, markers):
    study = read_study(herd, formula="y", genotypes=markers[::-1], marker_model="BayesC")
    assert study.relationship == "bayes-c"
    assert study.model.terms[0].markers is not None
    assert study.individuals["sire"][0] == herd["sire"][119]
    for options in ({"formula": "y + z"}, {"formula": "y", "random": "maternal"}):
        with pytest.raises(InputError, match="gblup"):
            read_study(herd, genotypes=markers, marker_model="bayes-r", **options)


def test_slips_are_pointed_out(herd):
    table = herd.drop(columns="sire").replace("p1", "north")
    table.loc[0, ["pen", "dam", "sex"]] = "North", "a5", "F"
    notes = read_study(table, formula="y", pedigree=herd[PARENTS], random="pen,maternal").notes
    assert any("both 'North' and 'north'" in note for note in notes)
    assert any("such as 'a0'. Check for swapped parents" in note for note in notes)
    assert any("not the pedigree's dam in 1 record" in note for note in notes)
    herd.loc[120, ["id", "y"]] = "Total", herd["y"].sum()
    with pytest.raises(InputError, match="sums up the rows"):
        read_study(herd, formula="y")
