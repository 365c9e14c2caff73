import json

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.cli.main import run
from gamete.genetics import peeling
from gamete.genetics.pedigree import Pedigree
from gamete.risk.disease import MODES
from gamete.risk.example import example_family
from tests.genetics.pedigrees import enumerate_genotypes, marginals_of, random_pedigree
from tests.harness import slow
from tests.risk.tables import as_table, family

COPIES = ["copies_0", "copies_1", "copies_2"]
RARE = {"inheritance": "recessive", "frequency": 1e-12}
RARE_X = {"inheritance": "x-recessive", "frequency": 1e-12, "mutation_rate": 0}
SIBS = "dad . . M 0, mum . . F 0, case dad mum M 1, sib dad mum F 0"


def test_the_haemophilia_example_through_the_command(capsys):
    assert run(["risk", "--example", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["individuals"]["woman"]["copies"] == pytest.approx({"0": 0.8, "1": 0.2, "2": 0})
    figures = [
        found["person"][key] for key in ("prior_odds", "bayes_factor_against", "posterior_odds")
    ]
    assert figures == pytest.approx([1, 4, 0.25])
    assert "4.00 against being a carrier" in " ".join(
        repr(gamete.carrier_risk(example=True)).split()
    )


@pytest.mark.parametrize("rate", [1e-12, 1e-6])
def test_the_sister_of_an_isolated_case_at_mutation_selection_balance(rate):
    result = gamete.carrier_risk(example=True, frequency=2 * rate, mutation_rate=rate)
    assert result.person["prior_probability"] == pytest.approx(1 / 3, rel=1e-4)
    assert result.person["probability"] == pytest.approx(1 / 9, rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("mode", MODES)
def test_everyone_the_prior_and_the_next_child_equal_enumeration(mode, seed):
    rng, x_linked = np.random.default_rng(seed), mode.startswith("x")
    pedigree = random_pedigree(rng, 7)
    affected, result = rng.choice([0, 1, np.nan], (2, 7))
    classes = rng.choice(["young", "old"], 7)
    father, mother = (int(np.flatnonzero(pedigree.sex == sex)[0]) for sex in (1, 0))
    person = int(np.bincount(pedigree.mother + 1)[1:].argmax())
    found = gamete.carrier_risk(
        as_table(pedigree, affected=affected, age=classes, ck=result),
        inheritance=mode,
        frequency=0.1,
        mutation_rate=0.01,
        liability="age",
        penetrance="young=0.3,old=0.8",
        phenocopies=0.05,
        test="ck",
        sensitivity=0.7,
        specificity=0.9,
        person=pedigree.ids[person],
        couple=[pedigree.ids[mother], pedigree.ids[father]],
    )
    at_risk = (
        np.arange(3) >= np.where((pedigree.sex == 1) & x_linked | ("dom" in mode), 1, 2)[:, None]
    )
    ill = np.where(at_risk, np.where(classes == "old", 0.8, 0.3)[:, None], 0.05)
    status, tests = (
        np.nan_to_num(np.log(1 - seen[:, None] + (2 * seen[:, None] - 1) * chance))
        for seen, chance in ((affected, ill), (result, np.array([0.1, 0.7, 0.7])))
    )

    def marginals(evidence):
        links = pedigree.father, pedigree.mother, pedigree.sex
        with_son = Pedigree((*pedigree.ids, "son"), *map(np.append, links, (father, mother, 1)))
        evidence = np.vstack([evidence, np.zeros(3)])
        return marginals_of(*enumerate_genotypes(with_son, evidence, 0.1, 0.01, x_linked))

    expected = marginals(status + tests)
    np.testing.assert_allclose(found.individuals[COPIES], expected[:7], atol=1e-9)
    child = found.summary["couples"][0]["son" if x_linked else "child"]
    np.testing.assert_allclose(list(child["copies"].values()), expected[7], atol=1e-9)
    share = expected[7, 2 if mode == "recessive" else 1 :].sum()
    assert child["affected_by_class"]["young"] == pytest.approx(0.3 * share + 0.05 * (1 - share))

    below = np.zeros(8, bool)
    for _ in range(7):
        line = below | (np.arange(8) == person)
        below[:7] = line[pedigree.father] | line[pedigree.mother]
    tests[person] = 0
    prior = marginals((status + tests) * ~below[:7, None])[person]
    assert found.person["prior_odds"] == pytest.approx(1 / prior[0] - 1)
    factors = np.prod([stage["bayes_factor"] for stage in found.person["stages"][1:]])
    assert found.person["prior_odds"] * factors == pytest.approx(1 / expected[person, 0] - 1)


def test_a_healthy_sib_and_an_unrelated_partner():
    result = gamete.carrier_risk(
        family(SIBS), inheritance="recessive", frequency=1e-3, couple="sib"
    )
    assert result.individuals["carrier"]["sib"] == pytest.approx(2 / 3)
    assert result.couples["affected"][0] == pytest.approx(1e-3 / 3)


def test_every_form_of_penetrance_gives_the_same(tmp_path):
    table = family(SIBS).assign(band=[2, 2, 1, 1])
    rows = pd.DataFrame({"class": [1, 2], "0": [0, 0], "1": [0.2, 0.9], "2": [0.2, 0.9]})
    rows.to_csv(tmp_path / "classes.csv", index=False)
    forms = ["1=0.2,2=0,0.9,0.9", {1: 0.2, 2: 0.9}, rows[["class", "2"]], f"{tmp_path}/classes.csv"]
    model = {"inheritance": "dominant", "frequency": 1e-9, "liability": "band"}
    for form in forms:
        result = gamete.carrier_risk(table, penetrance=form, **model)
        assert result.individuals["carrier"]["sib"] == pytest.approx(0.8 / 1.8)


def test_known_genotypes_and_a_column_left_unused():
    table = example_family().assign(genotype=[None, None, 2, 1, None, None, None])
    result = gamete.carrier_risk(table, genotype="genotype", person="woman", **RARE_X)
    assert result.person["probability"] == 1 and not result.summary["doubts"]
    assert "decisive for" in repr(result)
    assert "--genotype" in gamete.carrier_risk(table, **RARE_X).summary["doubts"][0]


def test_an_unknown_sex_matters_on_the_x_only_with_a_record():
    table = family(f"{SIBS}, baby case partner . .")
    assert gamete.carrier_risk(table, **RARE_X).individuals["carrier"]["baby"] == pytest.approx(0.5)
    with pytest.raises(gamete.InputError, match="baby is --person but has no sex"):
        gamete.carrier_risk(table, person="baby", **RARE_X)
    with pytest.raises(gamete.InputError, match=r"baby has a record \(unaffected\) but has no sex"):
        gamete.carrier_risk(table.assign(affected=[0, 0, 1, 0, 0]), **RARE_X)


def test_impossible_records_name_the_smallest_set_and_the_way_out():
    table = family("a . . M 0, b . . F 0, c a b M ., d . . F 0, e c d F 1, f c d F 0, g a b F 0")
    with pytest.raises(gamete.InputError, match=r"--penetrance below 1.*--mutation-rate") as error:
        gamete.carrier_risk(table, inheritance="dominant", frequency=1e-3)
    assert [name for name in "abcdefg" if f" {name} (" in str(error.value)] == list("abde")
    result = gamete.carrier_risk(table, inheritance="dominant", frequency=1e-3, mutation_rate=1e-6)
    assert result.individuals["carrier"]["e"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frequency": None}, "Give --frequency"),
        ({"frequency": 0}, "1e-12"),
        ({"inheritance": None}, "Give --inheritance"),
        ({"inheritance": "x-dominant"}, "give --mutation-rate"),
        ({"penetrance": "0.1,0.2"}, "one probability, three"),
        ({"penetrance": 80}, "cannot be 80"),
        ({"penetrance": "0,0,1", "phenocopies": 0.1}, "Leave out --phenocopies"),
        ({"penetrance": "a=1,a=0.5"}, "twice"),
        ({"liability": "note"}, "go together"),
        ({"liability": "note", "penetrance": "a=1"}, "dad has the class 'maybe'"),
        ({"test": "note"}, "go together"),
        ({"test": "note", "sensitivity": 1, "specificity": 1}, "dad has 'maybe' in note"),
        ({"genotype": "notes"}, "Did you mean 'note'"),
        ({"person": "sibb"}, "Did you mean 'sib'"),
        ({"couple": "dad,case"}, "two males"),
        ({"couple": "dad,dad"}, "Give two IDs"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(gamete.InputError, match=message):
        gamete.carrier_risk(family(SIBS).assign(note=["maybe", "", "", ""]), **RARE | options)


@pytest.mark.parametrize("mode", ["recessive", slow("x-recessive")])
def test_sampling_past_the_limit_agrees_with_peeling(mode, monkeypatch):
    pedigree = random_pedigree(np.random.default_rng(3), 45, founders=6, unknown=0)
    affected = np.where(np.arange(45) % 9, 0, 1)
    table = pd.concat([as_table(pedigree, affected=affected), family(SIBS)], ignore_index=True)
    options = {"inheritance": mode, "frequency": 0.1, "mutation_rate": 1e-3, "penetrance": 0.8}
    options |= {"person": "p0", "draws": 150, "warmup": 20}
    exact = gamete.carrier_risk(table, **options)
    monkeypatch.setattr(peeling, "MOST_ENTRIES", 1000)
    sampled = gamete.carrier_risk(table, jobs=1, **options)
    error = sampled.summary["convergence"]["max_probability_mcse"]
    assert 0 < error < 0.05 and sampled.summary["pedigree"]["sampled"] == 45
    np.testing.assert_allclose(
        sampled.individuals[COPIES], exact.individuals[COPIES], atol=4 * error
    )
    assert sampled.person["prior_probability"] == pytest.approx(
        exact.person["prior_probability"], abs=4 * error
    )
    assert "Gibbs" in repr(sampled)
    assert gamete.carrier_risk(table, jobs=2, **options).to_json() == sampled.to_json()


def test_mutation_is_not_offered_for_a_lost_allele():
    with pytest.raises(gamete.InputError, match="--penetrance below 1") as error:
        gamete.carrier_risk(family("dad . . M 1, mum . . F 1, kid dad mum M 0"), **RARE)
    assert "--mutation-rate" not in str(error.value)


def test_classes_by_sex_may_be_spelled_as_in_the_file():
    short, long = (
        gamete.carrier_risk(family(SIBS), liability="sex", penetrance=own, **RARE).individuals
        for own in ("M=1,F=0.5", "male=1,female=0.5")
    )
    pd.testing.assert_frame_equal(short, long)
