"""Each planted fault is found, in the right place, and nothing else is; clean crosses pass."""

from dataclasses import replace

import numpy as np
import pytest

import gamete
from tests.qtl.checking import faults
from tests.qtl.checking.faults import DESIGNS, PLANTERS, clean_cross, found, varied_clean_cross

SHAPES = {
    "usual": {"individuals": 200, "chromosomes": 8, "markers": 16},
    "sparse and large": {"individuals": 1000, "chromosomes": 12, "markers": 8},
    "dense and small": {"individuals": 70, "chromosomes": 8, "markers": 70},
}


def plant(planter, seed, design, shape):
    cross = clean_cross(seed, design, **SHAPES[shape])
    return cross, planter(cross, np.random.default_rng(seed))


def designs_for(planter):
    return ("bc", "f2", "four-way") if planter is faults.wrong_sex else DESIGNS


@pytest.mark.parametrize("planter", PLANTERS, ids=lambda planter: planter.__name__)
def test_a_planted_fault_is_the_only_problem(planter):
    seed, designs = PLANTERS.index(planter), designs_for(planter)
    for design in (designs[seed % 3], designs[-1 - seed % 2]):
        cross, expected = plant(planter, seed, design, "usual")
        assert found(cross) == expected, design


@pytest.mark.thorough
@pytest.mark.parametrize("shape", SHAPES)
def test_faults_are_found_in_every_design(shape):
    cases = [(planter, design) for planter in PLANTERS for design in designs_for(planter)]
    missed, blamed = [], []
    for seed, (planter, design) in enumerate(cases, 100):
        cross, expected = plant(planter, seed, design, shape)
        problems = found(cross)
        missed += [(planter.__name__, design)] * bool(expected - problems)
        blamed += [(planter.__name__, design, problems - expected)] * bool(problems - expected)
    print(f"{shape}: of {len(cases)}, missed {missed}, blamed {blamed}")
    assert len(missed) <= 0.08 * len(cases)
    assert len(blamed) <= 0.03 * len(cases)


def test_faults_together_do_not_hide_each_other():
    cross, expected = clean_cross(5, chromosomes=14), set()
    together = (faults.wrong_chromosome, faults.swapped_marker, faults.noisy_marker)
    together += (faults.duplicate, faults.scrambled_individual, faults.wrong_sex, faults.outlier)
    for seed, planter in enumerate(together):
        expected |= planter(cross, np.random.default_rng(seed))
    assert found(cross) == expected


@pytest.mark.parametrize("design", ["bc", "f2", "four-way"])
def test_two_neighbours_in_the_wrong_order(design):
    cross = clean_cross(1, design)
    calls = cross.chromosomes[2].calls
    calls[[4, 5]] = calls[[5, 4]]
    assert set() < found(cross) <= {("misplaced marker", "D3M5"), ("misplaced marker", "D3M6")}


def test_a_misplaced_marker_is_told_its_place():
    cross = clean_cross(2)
    cross.chromosomes[0].calls[3] = cross.chromosomes[4].calls[7]
    result = gamete.check(cross)
    (problem,) = result.problems
    assert (problem["best_chr"], problem["best_pos"]) == ("5", pytest.approx(70, abs=2))
    assert "D1M4" not in set(result.tables["map"]["marker"])


@pytest.mark.parametrize("factor", [0.01, 5])
def test_a_map_in_the_wrong_units_is_one_problem(factor):
    cross = clean_cross(3, chromosomes=4)
    scaled = (replace(c, positions=c.positions * factor) for c in cross.chromosomes)
    (problem,) = gamete.check(replace(cross, chromosomes=tuple(scaled))).problems
    assert problem["kind"] == "map distances"
    assert problem["stretch"] == pytest.approx(1 / factor, rel=0.15)


def test_wrong_calls_are_listed_and_their_rate_estimated():
    truth = clean_cross(4, chromosomes=4, markers=80, error_prob=0)
    cross = clean_cross(4, chromosomes=4, markers=80, error_prob=0)
    faults.scattered_errors(cross, np.random.default_rng(0))
    pairs = zip(truth.chromosomes, cross.chromosomes, strict=True)
    wrong = {
        (a.markers[marker], str(individual + 1))
        for a, b in pairs
        for marker, individual in np.argwhere((a.calls != b.calls) & (a.calls > 0))
    }
    result = gamete.check(cross)
    errors = result.tables["errors"]
    listed = set(zip(errors["marker"], errors["individual"], strict=True))
    assert len(listed & wrong) > 0.7 * len(wrong)
    assert len(listed & wrong) > 0.9 * len(listed)
    assert result.summary["error_prob"] == pytest.approx(len(wrong) / (400 * 190), rel=0.3)


@pytest.mark.parametrize("seed", range(0, 42, 5))
def test_a_clean_cross_has_no_problems(seed):
    assert found(varied_clean_cross(seed)) == set()


@pytest.mark.thorough
def test_false_alarms_are_rare():
    alarms = {seed: x for seed in range(1000, 1504) if (x := found(varied_clean_cross(seed)))}
    print(f"{len(alarms)} of 504: {alarms}")
    assert len(alarms) <= 7
