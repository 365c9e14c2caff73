"""`check` as it is used: from files, on the command line, saved, and on odd or public crosses."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gamete
from gamete.cli.main import run
from gamete.qtl.checking.likelihood import select
from tests.qtl.checking import faults
from tests.qtl.checking.faults import DESIGNS, clean_cross, found


def test_the_example_is_printed_saved_and_loaded(tmp_path, capsys):
    assert run(["check", "--example", "--json", "--out", str(tmp_path)]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [(x["kind"], x["individual"] or x["marker"]) for x in printed["problems"]] == [
        ("duplicate individuals", "120"),
        ("swapped alleles", "D2M5"),
        ("misplaced marker", "D5M4"),
        ("trait outlier", "42"),
    ]
    loaded, fresh = gamete.load(tmp_path), gamete.check(example=True, jobs=1)
    assert loaded.problems == printed["problems"]
    assert str(loaded) == str(fresh)
    assert all(x["what_to_do"] in " ".join(str(fresh).split()) for x in fresh.problems)
    for name, table in fresh.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table, check_dtype=False)
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 9


def test_the_estimated_map_mends_a_wrong_one(tmp_path):
    cross = clean_cross(0, chromosomes=3)
    faults.wrong_scale(cross, np.random.default_rng(0))
    gamete.write_cross(cross, tmp_path / "cross.csv")
    result = gamete.check(tmp_path / "cross.csv")
    assert result.problems
    assert not gamete.check(tmp_path / "cross.csv", map=result.tables["map"]).problems


@pytest.mark.parametrize("design", ["bc", "f2", "four-way"])
def test_a_file_with_wrong_sexes_is_checked_but_not_analysed(design, tmp_path):
    cross, path = clean_cross(1, design, chromosomes=2), tmp_path / "cross.csv"
    gamete.write_cross(cross, path)
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    shown = faults.shows_its_sex(cross)
    wrong = [np.flatnonzero(shown & (cross.male == male))[0] for male in (True, False)]
    frame.loc[np.add(wrong, 2), "sex"] = ["female", "male"]
    frame.to_csv(path, index=False)
    assert found(path) == {("sex against X", cross.phenotypes.index[i]) for i in wrong}
    with pytest.raises(gamete.InputError, match="gamete check"):
        gamete.read_cross(path)


@pytest.mark.parametrize("as_male", [True, False])
def test_a_lone_wrong_sex_is_not_taken_for_another_coding(as_male, tmp_path):
    """In an F2 of females with no pgm: a female recorded as male, or a male as female."""
    cross, path = clean_cross(2, chromosomes=2, individuals=400), tmp_path / "cross.csv"
    females = np.flatnonzero(~cross.male & ~cross.reverse)
    odd = np.flatnonzero(faults.shows_its_sex(cross) & (cross.male != as_male) & ~cross.reverse)[0]
    gamete.write_cross(select(cross, np.append(odd, females[females != odd])), path)
    frame = pd.read_csv(path, dtype=str, keep_default_na=False).drop(columns="pgm")
    frame.loc[2, "sex"] = "male" if as_male else "female"
    frame.to_csv(path, index=False)
    assert found(path) == {("sex against X", cross.phenotypes.index[odd])}


def test_a_wrong_direction_is_told_from_a_wrong_sex():
    cross = clean_cross(3, chromosomes=2)
    heterozygous = (cross.chromosomes[-1].calls == 2).sum(axis=0)
    cross.reverse[np.flatnonzero(heterozygous == 4)[0]] ^= True
    (problem,) = gamete.check(cross).problems
    assert "pgm" in problem["message"]


def test_a_reversed_column_of_sexes_is_one_problem():
    cross = clean_cross(3, chromosomes=2)
    result = gamete.check(replace(cross, male=~cross.male))
    assert {x["kind"] for x in result.problems} == {"sex against X"}
    (problem,) = result.problems
    assert "reversed" in problem["what_to_do"] and len(problem["individuals"]) > 50


def test_one_impossible_call_is_only_noted():
    cross = clean_cross(4, chromosomes=2)
    cross.chromosomes[-1].calls[5, cross.male.argmax()] = 2
    result = gamete.check(cross)
    assert not result.problems
    assert f"({cross.male.argmax() + 1})" in result.summary["notes"][0]


def test_too_many_females_without_a_heterozygous_call():
    cross = clean_cross(5, "bc", chromosomes=2, individuals=400)
    cross.chromosomes[-1].calls[:, np.flatnonzero(~cross.male)[:50]] = 1
    assert ("sex against X", "X") in found(cross)


def test_the_order_of_individuals_changes_no_finding():
    cross, rng = clean_cross(6, chromosomes=5), np.random.default_rng(0)
    expected = faults.wrong_place(cross, rng) | faults.scrambled_individual(cross, rng)
    assert found(select(cross, rng.permutation(len(cross)))) == expected


@given(
    seed=st.integers(0, 1000),
    design=st.sampled_from(DESIGNS),
    individuals=st.sampled_from([2, 3, 25]),
    markers=st.sampled_from([1, 2, 3, 9]),
    length=st.sampled_from([0, 1e-6, 30, 900]),
    missing=st.sampled_from([0, 0.6, 1]),
    wrong=st.sampled_from([0, 0.4]),
    error_prob=st.sampled_from([0, 1e-4, 0.4]),
    part=st.sampled_from([slice(1), slice(1, 2), slice(2)]),
)
def test_any_odd_cross_gets_a_report(seed, design, wrong, error_prob, part, **shape):
    cross = clean_cross(seed, design, chromosomes=1, qtl=[], error_prob=wrong, **shape)
    traits = cross.phenotypes.iloc[:, : seed % 2]
    cross = replace(cross, chromosomes=cross.chromosomes[part], phenotypes=traits)
    result = gamete.check(cross, error_prob=error_prob, jobs=1)
    assert len(json.loads(result.to_json())["problems"]) == len(result.tables["problems"])
    assert "Problems" in str(result)


def test_a_cross_with_nothing_in_it_can_be_drawn(tmp_path):
    cross = clean_cross(0, chromosomes=1, markers=1, individuals=2, missing=1, qtl=[])
    gamete.check(cross, out=tmp_path)
    assert gamete.load(tmp_path).tables["map"].empty


@pytest.mark.parametrize(
    "options", [["--step", "-1"], ["--error-prob", "2"], ["--map-function", "morgan"], ["no.csv"]]
)
def test_bad_options_are_refused(options, capsys):
    assert run(["check", "--example", *options]) == 2
    assert capsys.readouterr().err.startswith("Error: ")


def test_hyper_is_selectively_typed_and_has_known_faults(reference_data):
    result = gamete.check(reference_data / "crosses" / "hyper.csv")
    assert {(x["kind"], x["marker"] or x["individual"]) for x in result.problems} == {
        ("crossover count", "56"),
        ("genotyping errors", None),
        ("missing genotypes", "D14Mit48"),
    }
    assert "chosen by bp" in result.summary["notes"][0]


def test_listeria_only_lacks_calls(reference_data):
    problems = gamete.check(reference_data / "crosses" / "listeria.csv").problems
    assert {x["kind"] for x in problems} == {"missing genotypes"}
    assert problems[0]["individuals"] == [str(number) for number in range(91, 121)]


def test_iron_has_a_gap_that_its_map_lacks(reference_data):
    expected = {("map distances", "D7Nds5"), ("genotyping errors", "D9Mit17")}
    assert found(reference_data / "crosses" / "iron.zip") == expected


def bred_lines(design, spacing, lines=200, chromosomes=8):
    """Bred generation by generation, so that crossovers cluster as they do in real lines."""
    rng, markers = np.random.default_rng(0), 100 // spacing + 1
    cross = faults.clean_cross(0, design, lines, markers, chromosomes, x_chromosome=False)
    fraction = 0.5 * (1 - np.exp(-spacing / 50))

    def gamete_of(parent):
        switches = rng.random((markers, lines)) < np.r_[0.5, [fraction] * (markers - 1)][:, None]
        return np.where(switches.cumsum(axis=0) % 2, *parent)

    for chromosome in cross.chromosomes:
        pair = [(True, False)] * 2
        for _ in range(60):
            parents = pair if design == "ril-sib" else pair[:1] * 2
            pair = [tuple(map(gamete_of, parents)) for _ in pair]
        chromosome.calls[:] = np.where(pair[0][0], *cross.design.genotypes)
    return cross


@pytest.mark.parametrize("spacing", [2, 5, 10])
@pytest.mark.parametrize("design", ["ril-self", "ril-sib"])
def test_clustered_crossovers_of_inbred_lines_are_not_errors(design, spacing):
    cross = bred_lines(design, spacing)
    assert not faults.found(cross)
    for c in cross.chromosomes:
        wrong = np.random.default_rng(1).random(c.calls.shape) < 0.008 * spacing
        c.calls[wrong] = faults.swap(cross, c.calls[wrong])
    assert ("genotyping errors", None) in faults.found(cross)


def test_the_x_of_sib_mated_lines_may_favour_the_unnamed_mother():
    cross = faults.clean_cross(0, "ril-sib", individuals=400)
    x = cross.chromosomes[-1]
    x.calls[:, cross.reverse] = faults.swap(cross, x.calls[:, cross.reverse])
    assert not faults.found(replace(cross, reverse=None))
