"""Saved results of every kind still open whole, and all keep to one contract."""

import copy
import csv
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.loading import Kinds
from gamete.report.document import MODEL, TRUST, Plot, Table
from tests.saved.recipes import (
    RECIPES,
    SAVED,
    TAG,
    awkward,
    awkward_cross,
    awkward_genotypes,
    save_without_report,
    table,
)

SUMMARY = {"mean", "sd", "q2.5", "q50", "q97.5"}
SIMULATED = {kind for kind in Kinds() if kind.startswith("simulated")}
# Their whole report is about how far to trust something.
VERDICTS = {"check", "pedigree-check", "coda"}
# As attributes these are the summary's dicts and lists. `tables` has them as tables.
NOT_TABLES = {"parameters", "k", "inclusion", "problems", "traits", "components", "membership"}
NOT_TABLES |= {"density"}

each_kind = pytest.mark.parametrize("kind", Kinds())


def load(kind):
    return gamete.load(SAVED / kind)


def formulas_in(folder):
    """The cells of CSV files that a spreadsheet would run."""
    for path in folder.glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        marked = (cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@")))
        yield from (x for x in marked if not re.fullmatch(r"-([\d.]+(e[+-]\d+)?|inf)?", x))


def test_every_kind_is_here():
    assert set(RECIPES) == set(Kinds()) == {path.parent.name for path in SAVED.glob("*/*.json")}


@each_kind
def test_saving_again_gives_equal_content(kind, tmp_path):
    first = load(kind)
    second = gamete.load(save_without_report(first, tmp_path))
    assert type(first) is type(second) is Kinds()[kind] and first.kind == kind
    assert first.to_dict() == second.to_dict() and str(first) == str(second)
    for path in (SAVED / kind).iterdir():
        if path.suffix not in (".nc", ".json"):  # whose bytes depend on libraries' versions
            assert (tmp_path / path.name).read_bytes() == path.read_bytes(), path.name
    if first.draws is not None:
        np.testing.assert_equal(vars(second.draws), vars(first.draws))
    assert not list(formulas_in(tmp_path))


@each_kind
def test_results_offer_the_same(kind):
    result = copy.deepcopy(load(kind))
    assert json.loads(result.to_json(), parse_constant=pytest.fail)["kind"] == kind
    assert isinstance(result.converged, bool)
    assert all(summary.keys() >= SUMMARY for summary in result.parameters.values())
    assert {*result.tables, *result.summary} <= set(dir(result))
    for name in result.tables.keys() - NOT_TABLES - ({"models"} if kind == "compare" else set()):
        assert isinstance(getattr(result, name), pd.DataFrame), name
    with pytest.raises(AttributeError, match="has no 'absent'"):
        _ = result.absent
    if result.draws is not None:
        assert result.parameters
        assert all(x.dims[:2] == ("chain", "draw") for x in result.posterior["posterior"].values())


@each_kind
def test_the_answer_comes_first_and_then_how_far_to_trust_it(kind):
    result = load(kind)
    sections = result.report().sections
    titles = [section.title for section in sections]
    assert sections[0].brief and all(section.blocks for section in sections)
    if kind not in VERDICTS | SIMULATED:
        assert titles.index(TRUST) > 0 and TRUST in str(result)
        assert MODEL not in titles[: titles.index(TRUST)]
    blocks = [block for section in sections for block in section.blocks]
    assert all(block.caption.endswith(".") for block in blocks if isinstance(block, Plot))
    headers = [name for block in blocks if isinstance(block, Table) for name in block.frame]
    assert not {"id", "mean", "sd", "se", "name", "chr"} & set(headers)
    if kind not in {"bugs", "check"} | SIMULATED:
        assert TAG in str(result)


@pytest.mark.parametrize("kind", ["qtl", "mixture", "changepoint"])
def test_a_loaded_result_plots(kind):
    result = load(kind)
    assert result.plot(result.plots[0]).axes


@pytest.mark.thorough
@each_kind
@pytest.mark.parametrize("make", [load, lambda kind: RECIPES[kind]()], ids=["saved", "new"])
def test_every_report_is_drawn_with_names_as_text(kind, make, tmp_path):
    result = make(kind)
    assert TAG not in (result.save(tmp_path) / "report.html").read_text("utf-8")
    assert not list(formulas_in(tmp_path))
    assert str(gamete.load(tmp_path)) == str(result)
    # A new version may add to a result, but takes nothing from those who read it.
    assert result.summary.keys() >= load(kind).summary.keys()
    assert result.tables.keys() >= load(kind).tables.keys()


def test_a_written_cross_keeps_names_as_text_and_numbers_as_numbers(tmp_path):
    cross = awkward_cross()
    cross.phenotypes["dose"], cross.phenotypes["genotype"] = "-1.5", "+/-"
    gamete.write_cross(cross, tmp_path / "cross.csv")
    text = (tmp_path / "cross.csv").read_text()
    assert f"'{awkward('D1M1')}" in text and ",-1.5,'+/-," in text
    assert not list(formulas_in(tmp_path))
    again = gamete.read_cross(tmp_path / "cross.csv")
    assert again.chromosomes[0].markers == cross.chromosomes[0].markers
    assert list(again.phenotypes.index) == list(cross.phenotypes.index)


def test_a_mixture_classifies_new_values():
    result = load("mixture")
    assert (
        result.membership([0.0, 5.0]).filter(like="p[").sum(axis=1).tolist()
        == [pytest.approx(1)] * 2
    )
    assert result.components()["weight"].sum() == pytest.approx(1)
    assert len(result.density([0.0])) == 1


def test_fits_predict():
    assert np.corrcoef(load("select").predict(table())["mean"], table()[awkward("y")])[0, 1] > 0.8
    predicted = load("mixed").predict(awkward_genotypes()).breeding_values
    pd.testing.assert_frame_equal(predicted, load("predict").breeding_values)


def test_an_ising_model_conditions_and_samples():
    result, given = load("ising"), {awkward("a"): 1}
    assert len(result.conditional(given)) == 2
    assert set(result.sample(5, given)[awkward("a")].astype(int)) == {1}


def test_other_methods_need_no_data():
    assert load("compare").bayes_factor(awkward("narrow"), awkward("wide")) > 1
    assert load("modes").mode[awkward("mean")] == pytest.approx(0.725, abs=0.01)
    assert load("risk").individuals.loc[awkward("d"), "carrier"] == pytest.approx(2 / 3)
    assert gamete.diagnose(SAVED / "bugs").parameters.keys() >= load("bugs").parameters.keys()
    with pytest.raises(gamete.InputError, match="Name some with `contrasts`"):
        _ = load("mixed").contrasts


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("simulated-cross", "cross.csv"),
        ("simulated-families", "families.csv"),
        ("simulated-herd", "records.csv"),
        ("mixed", "marker_draws.npy"),
    ],
)
def test_data_beside_a_result_are_checked_too(kind, name, tmp_path):
    folder = shutil.copytree(SAVED / kind, tmp_path / kind)
    (folder / name).write_bytes((folder / name).read_bytes()[:-3])
    with pytest.raises(gamete.InputError, match=f"{name} has been edited"):
        gamete.load(folder)
    (folder / name).unlink()
    with pytest.raises(gamete.InputError, match=f"{name} is missing"):
        gamete.load(folder)
