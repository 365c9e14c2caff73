import json

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.cli.main import run
from gamete.core.errors import InputError
from tests.genetics.pedigrees import random_pedigree
from tests.mixed.genomic.panels import (
    as_frame,
    drop_genes,
    pedigree_frame,
    write_bed,
    write_csv,
    write_ped,
)

KNOWN = {"animal": 3.0, "residual": 2.0}


class Herd:
    """The young have no progeny and no records."""

    def __init__(self, seed=5):
        rng = np.random.default_rng(seed)
        pedigree = random_pedigree(rng, 260, 60, unknown=0.05)
        self.pedigree = pedigree_frame(pedigree)
        self.calls = as_frame(drop_genes(rng, pedigree, 300), pedigree.ids)
        parents = self.pedigree[["sire", "dam"]].to_numpy().ravel()
        is_young = ~self.pedigree["id"].isin(parents) & (pedigree.generation > 1)
        self.young, self.old = (list(self.pedigree["id"][x]) for x in (is_young, ~is_young))
        values = self.calls.loc[self.old].to_numpy() @ rng.normal(0, 0.15, 300)
        self.records = pd.DataFrame({"id": self.old, "y": rng.normal(values, 1.4)})
        self.old_pedigree, self.new_pedigree = self.pedigree[~is_young], self.pedigree[is_young]
        self.old_calls, self.new_calls = self.calls.loc[self.old], self.calls.loc[self.young]

    def fit(self, records=None, **options):
        records = self.records if records is None else records
        return gamete.fit_mixed(records, **{"formula": "y ~ 1", "variances": KNOWN} | options)


@pytest.fixture(scope="module")
def herd():
    return Herd()


@pytest.fixture(scope="module")
def from_table(herd):
    return herd.fit(genotypes=herd.old_calls)


@pytest.fixture(scope="module")
def from_plink(herd, tmp_path_factory):
    return herd.fit(genotypes=write_bed(tmp_path_factory.mktemp("old"), herd.old_calls))


def values(result, ids):
    return result.breeding_values.set_index("id").loc[ids]


def notes(prediction):
    return " ".join(prediction.summary["notes"])


def test_genotypes_predict_what_the_fit_gives_with_no_record(herd):
    whole = herd.fit(genotypes=herd.calls)
    found = values(whole.predict(herd.new_calls.iloc[::-1, ::-1]), herd.young)
    expected = values(whole, herd.young)
    np.testing.assert_allclose(found["mean"], expected["mean"], atol=1e-6)
    np.testing.assert_allclose(found["sd"], expected["sd"], rtol=0.2)
    assert found["reliability"].mean() == pytest.approx(expected["reliability"].mean(), abs=0.03)


def test_leaving_the_young_out_of_the_fit_only_moves_the_base(herd, from_table):
    found = values(from_table.predict(herd.new_calls), herd.young)
    expected = values(herd.fit(genotypes=herd.calls), herd.young)
    assert np.std(found["mean"] - expected["mean"]) < 0.01 * np.std(expected["mean"])


def test_single_step_predicts_nearly_as_if_the_young_were_in_it():
    """In a fit, they would also inform on their untyped parents. How much depends on the herd."""
    assert np.mean([single_step_gap(Herd(seed)) for seed in range(5, 9)]) < 0.3


def single_step_gap(herd):
    typed = herd.old_calls[40:]
    result = herd.fit(genotypes=typed, pedigree=herd.old_pedigree)
    whole = herd.fit(genotypes=pd.concat([typed, herd.new_calls]), pedigree=herd.pedigree)
    found = values(result.predict(herd.new_calls, herd.new_pedigree), herd.young)
    expected = values(whole, herd.young)
    assert found["sd"].mean() == pytest.approx(expected["sd"].mean(), rel=0.1)
    again = values(result.predict(typed), typed.index)
    np.testing.assert_allclose(again["mean"], values(result, typed.index)["mean"], atol=1e-8)
    return np.sqrt(np.mean((found["mean"] - expected["mean"]) ** 2)) / expected["mean"].std()


def test_parents_predict_what_the_fit_gives_with_no_record(herd):
    first, second = herd.young[:2]
    later = [("selfed", first, first), ("half", second, None), ("third", "selfed", "half")]
    later = pd.DataFrame(later[::-1], columns=["id", "sire", "dam"])
    prediction = herd.fit(pedigree=herd.old_pedigree).predict(
        None, pd.concat([later, herd.new_pedigree])
    )
    ids = [*later["id"], *herd.young]
    assert sorted(prediction.breeding_values["id"]) == sorted(ids)
    found = values(prediction, ids)
    expected = values(herd.fit(pedigree=pd.concat([herd.pedigree, later])), ids)
    np.testing.assert_allclose(found["mean"], expected["mean"], atol=1e-8)
    np.testing.assert_allclose(found["sd"], expected["sd"], rtol=0.06)
    np.testing.assert_allclose(found["reliability"], expected["reliability"], atol=0.08)


def test_progeny_follow_newly_genotyped_parents_in_each_trait(herd):
    records = herd.records.assign(z=1e-6 * herd.records["y"][::-1].to_numpy())
    result = herd.fit(
        records, formula="y + z ~ 1", genotypes=herd.old_calls, variances=None, draws=100
    )
    family = pd.DataFrame({"id": ["calf"], "sire": herd.young[:1], "dam": herd.old[:1]})
    found = result.predict(herd.calls, family).breeding_values.set_index(["id", "trait"])
    expected = result.breeding_values.set_index(["id", "trait"])
    for trait, unit in ("y", 1), ("z", 1e-6):
        own, fitted = (x.xs(trait, level="trait")[["mean", "sd"]] / unit for x in (found, expected))
        np.testing.assert_allclose(own["mean"][herd.old], fitted["mean"][herd.old], atol=1e-5)
        assert own["sd"][herd.old].mean() == pytest.approx(fitted["sd"].mean(), rel=0.05)
        assert own["mean"]["calf"] == pytest.approx(
            own["mean"][[herd.young[0], herd.old[0]]].mean()
        )


def test_named_alleles_are_aligned(herd, from_plink, tmp_path):
    expected, kind = from_plink.predict(herd.new_calls).breeding_values, np.arange(300) % 4
    calls = herd.new_calls.mask(
        np.broadcast_to(kind % 2 == 1, herd.new_calls.shape), 2 - herd.new_calls
    )
    alleles = np.array(["AG", "GA", "TC", "CT"]).view("U1").reshape(4, 2)[kind].T
    prediction = from_plink.predict(write_bed(tmp_path, calls, *alleles))
    pd.testing.assert_frame_equal(prediction.breeding_values, expected)
    assert "reversed: 150" in notes(prediction)
    (tmp_path / "ped").mkdir()
    alone = from_plink.predict(write_ped(tmp_path / "ped", herd.new_calls[:1]))
    assert alone.breeding_values["mean"][0] == pytest.approx(expected["mean"][0])
    with pytest.raises(InputError, match="300 with other alleles"):
        from_plink.predict(write_bed(tmp_path, calls, "A", "C"))


def test_frequencies_show_evident_reversals(herd, from_table):
    expected = from_table.predict(herd.new_calls)
    assert "reversed" not in notes(expected)
    rarest, calls = herd.old_calls.mean().idxmin(), herd.new_calls.copy()
    calls[rarest] = 2 - calls[rarest]
    for given, count in (calls, 1), (2 - herd.new_calls, 300):
        prediction = from_table.predict(given)
        pd.testing.assert_frame_equal(prediction.breeding_values, expected.breeding_values)
        assert f"reversed: {count} (" in notes(prediction)
    calls.iloc[:, ::2] = 2 - calls.iloc[:, ::2]
    with pytest.raises(InputError, match="do not show at which"):
        from_table.predict(calls)
    for name in herd.young[:10]:
        assert "reversed" not in notes(from_table.predict(herd.new_calls.loc[[name]]))


def test_absent_markers_and_calls_cost_certainty(herd, from_table):
    calls = herd.new_calls.iloc[:, 30:].copy()
    calls.iloc[0] = np.nan
    prediction = from_table.predict(calls)
    assert "30 absent" in notes(prediction)
    assert f"mean: {herd.young[0]}." in notes(prediction)
    blank = prediction.breeding_values.iloc[0]
    assert blank["mean"] == 0
    assert blank["sd"] == pytest.approx(np.sqrt(3), rel=0.1)
    with pytest.raises(InputError, match="lacks more than 20%"):
        from_table.predict(herd.new_calls.iloc[:, 70:])
    with pytest.raises(InputError, match="Code them alike"):
        from_table.predict(herd.new_calls // 2)


@pytest.mark.parametrize(
    ("sire", "message"), [("nobody", "No one in"), ("P1", "Spell the IDs alike")]
)
def test_pedigrees_that_do_not_meet_the_result_are_refused(herd, sire, message):
    result = herd.fit(pedigree=herd.pedigree)
    with pytest.raises(InputError, match=message):
        result.predict(pedigree=pd.DataFrame({"id": ["calf"], "sire": [sire], "dam": ["0"]}))
    with pytest.raises(InputError, match="already has everyone"):
        result.predict(pedigree=herd.pedigree)
    with pytest.raises(InputError, match="no marker effects"):
        result.predict(herd.new_calls)


def test_the_command_predicts_from_a_saved_result(herd, from_table, tmp_path, capsys):
    fit, out = str(from_table.save(tmp_path / "fit")), str(tmp_path / "new")
    arguments = ["predict", fit, "--genotypes", str(write_csv(tmp_path, herd.new_calls))]
    assert run([*arguments, "--json", "--out", out]) == 0
    expected = from_table.predict(herd.new_calls).breeding_values
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)["predictions"])
    pd.testing.assert_frame_equal(printed, expected)
    pd.testing.assert_frame_equal(gamete.load(out).breeding_values, expected)
    assert "mean reliability" in repr(gamete.load(out))
    assert run([*arguments, "--out", fit]) == 2
    assert run(["predict", out, *arguments[2:]]) == 2
    assert run(["predict", fit]) == 2


@pytest.mark.thorough
def test_a_marker_model_predicts_its_own_individuals(herd):
    result = herd.fit(genotypes=herd.calls, marker_model="bayes-c", variances=None, draws=500)
    found, expected = values(result.predict(herd.new_calls), herd.young), values(result, herd.young)
    np.testing.assert_allclose(found["mean"], expected["mean"], atol=1e-3)
    assert found["sd"].mean() == pytest.approx(expected["sd"].mean(), rel=0.05)


def test_the_example_runs(capsys):
    assert run(["predict", "--example"]) == 0
    assert "120 individuals" in capsys.readouterr().out
