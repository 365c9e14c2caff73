import json

import numpy as np
import pytest

import gamete
from gamete.core.errors import InputError
from gamete.family.scan import expectation, genome
from gamete.genetics.miscalls import call_evidence
from tests.family.scan.studies import scan
from tests.harness import slow


@pytest.mark.parametrize(
    ("model", "rate"),
    [("allele", 0.05), ("allele", 0.1), slow("adjacent", 0.1)],
)
def test_effects_are_unbiased_where_regression_on_calls_is_not(model, rate):
    simulated = gamete.simulate_families(
        families=12_000, markers=6, effects=[0.5] * 6, error_model=model, error_rate=rate
    )
    result = scan(simulated, model)
    assert result.summary["errors"]["rates"] == pytest.approx(
        [rate] * (1 + (model != "allele")), rel=0.15
    )
    assert result.scan["effect"].mean() == pytest.approx(0.5, abs=0.02)
    assert np.mean([np.polyfit(x, simulated.people["y"], 1)[0] for x in simulated.calls]) < 0.46


def test_the_polygenic_term_stops_inflation_and_structure_is_named():
    options = {"families": 60, "children": 4, "markers": 3000, "effects": 0, "heritability": 0.7}
    simulated = gamete.simulate_families(**options)
    assert scan(simulated, "none", polygenic=False).summary["inflation"] > 1.3
    assert scan(simulated).summary["inflation"] == pytest.approx(1, abs=0.12)
    mixed = gamete.simulate_families(**options, trait_gap=2, frequency_gap=0.4)
    result = scan(mixed, within_family=True)
    assert "population structure" in " ".join(str(result).split())
    assert (result.scan["within_p"] < 0.05).mean() == pytest.approx(0.05, abs=0.015)


def test_threads_units_and_the_counted_allele_change_nothing(monkeypatch):
    monkeypatch.setattr(genome, "_BLOCK_CALLS", 1000)
    simulated = gamete.simulate_families(families=30, markers=50, missing=0.1, heritability=0.5)
    first = scan(simulated, jobs=1, within_family=True).scan
    assert first.equals(scan(simulated, jobs=3, within_family=True).scan)
    simulated.people["y"] = 1e4 + 1e-3 * simulated.people["y"]
    simulated.calls = np.where(simulated.calls < 0, simulated.calls, 2 - simulated.calls)
    second = scan(simulated).scan
    assert np.allclose(first["log10_bf"], second["log10_bf"], atol=1e-4)
    assert np.allclose(first["effect"], -1e3 * second["effect"], atol=1e-4)


def test_likelihoods_stand_in_for_the_error_table():
    simulated = gamete.simulate_families(markers=10, missing=0.1, error_rate=0.05)
    called = scan(simulated)
    likelihoods = call_evidence(simulated.calls, np.array(called.summary["errors"]["table"]))
    result = scan(simulated, likelihoods=likelihoods)
    assert result.summary["errors"]["model"] == "likelihoods"
    assert np.allclose(result.scan["log10_bf"], called.scan["log10_bf"], atol=0.01)


def test_awkward_markers_are_named_and_the_result_saves(tmp_path):
    simulated = gamete.simulate_families(markers=12, error_model="none", frequency=0.4)
    calls, is_male = simulated.calls, simulated.people["sex"] == "male"
    calls[1], calls[2], calls[3, :4] = -1, 0, [0, 0, 2, 2]
    calls[6:9, is_male] = 2 * (calls[6:9, is_male] > 0)
    simulated.people["x"] = calls[4].astype(float)
    chromosomes = [*"11122", "chrX", "23", "23", "23", "24", "25", "26"]
    result = scan(simulated, "none", chromosomes, within_family=True)
    document = json.loads(result.to_json())
    assert {reason: own["count"] for reason, own in document["skipped"].items()} == {
        "uncalled": 1,
        "monomorphic": 1,
        "constant given the covariates": 1,
        "not autosomal": 6,
    }
    assert document["conflicts"] == {"markers": 1, "families": 1, "first": ["g4"]}
    assert sorted(row["marker"] for row in document["scan"]) == ["g1", "g11", "g4"]
    assert str(gamete.load(result.save(tmp_path))) == str(result)


def test_a_high_numbered_autosome_is_scanned():
    assert scan(gamete.simulate_families(), "none", ["23", "24", "26"]).summary["tested"] == 3


def test_with_nothing_to_test_there_is_still_a_report(tmp_path):
    result = scan(gamete.simulate_families(frequency=0, error_model="none"))
    assert "No marker could be tested" in (result.save(tmp_path) / "report.html").read_text("utf-8")


def test_costly_families_are_named_and_still_scanned(monkeypatch):
    monkeypatch.setattr(expectation, "_MOST_ENTRIES_EACH", 1)
    result = scan(gamete.simulate_families(families=50, effects=1.5))
    assert len(result.summary["unpeeled"]) == 50
    assert result.summary["scan"][0]["marker"] == "g1"
    assert "f1_1" in str(result)


def test_refusals():
    simulated = gamete.simulate_families(families=10)
    with pytest.raises(InputError, match="two of them look alike"):
        scan(simulated, "homozygote-blind")
    simulated.people["y"] = 2 * simulated.people["x"]
    with pytest.raises(InputError, match="does not vary"):
        scan(simulated)
    with pytest.raises(InputError, match="at least 7 individuals"):
        scan(gamete.simulate_families(families=1))


def test_a_file_in_the_way_is_refused_before_the_scan(tmp_path, monkeypatch):
    monkeypatch.setattr(genome, "scan_families", lambda *_, **__: pytest.fail("It scanned."))
    (tmp_path / "scan.csv").write_text("mine")
    with pytest.raises(InputError, match=r"scan\.csv.*will not overwrite"):
        gamete.fit_family(example=True, scan=True, out=tmp_path)
