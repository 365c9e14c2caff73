"""With no QTL, 5% of simulated crosses must pass a 5% threshold."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gamete
from gamete.genetics.designs import MISSING
from gamete.qtl.scan.permutations import Null, shuffle
from gamete.qtl.selective import typing_strata
from gamete.qtl.simulation import draw_cross
from tests.qtl.scan.twins import with_traits

CROSSES, CROSSES_FOR_LOGISTIC = 1000, 400
# With so few, most counts round the level down. This one gives 5.0% over autosomes and X.
PERMUTATIONS = 105


def null_cross(seed, selective=False, covariates=False, shape=None):
    rng, size = np.random.default_rng(seed), 150
    cross = draw_cross(
        rng, individuals=size, chromosomes=3, markers=4, length=60, x_chromosome=True
    )
    age, trait = rng.normal(size=size), rng.normal(size=size) + 0.8 * cross.male
    if covariates:
        trait += age
    if selective:
        for chromosome in cross.chromosomes:
            chromosome.calls[:, np.argsort(trait)[size // 5 : -size // 5]] = MISSING
    trait = {"binary": 1.0 * (trait > 0.5), "floor": np.maximum(trait, 0)}.get(shape, trait)
    return with_traits(cross, trait=trait, age=age)


def false_positives(crosses, data, options):
    options = {"pheno": "trait", "permutations": PERMUTATIONS, "step": 10, "jobs": 1} | options
    results = (gamete.scan_genome(null_cross(k, **data), seed=k, **options) for k in range(crosses))
    return sum(len(result.peaks) > 0 for result in results)


HK, ADJUSTED = {"method": "hk"}, {"covar": "age,sex"}
SELECTIVE, COVARIATES = {"selective": True}, {"covariates": True}
CASES = {
    "plain": ({}, HK),
    "selective, EM": (SELECTIVE, {}),
    "selective, HK": (SELECTIVE, HK),
    "covariates": (COVARIATES, ADJUSTED),
    "selective with covariates, EM": (SELECTIVE | COVARIATES, ADJUSTED),
    "selective with covariates, HK": (SELECTIVE | COVARIATES, ADJUSTED | HK),
    "interaction": (COVARIATES, HK | {"interact": "age"}),
    "binary with covariates": (COVARIATES | {"shape": "binary"}, HK | ADJUSTED),
    "rank": (SELECTIVE, {"trait": "rank"}),
    "two-part": ({"shape": "floor"}, HK | {"trait": "two-part"}),
    "kinship": (COVARIATES, ADJUSTED | {"kinship": True}),
}


@pytest.mark.thorough
@pytest.mark.parametrize("case", CASES)
def test_five_percent(case):
    crosses = CROSSES_FOR_LOGISTIC if "shape" in CASES[case][0] else CROSSES
    count = false_positives(crosses, *CASES[case])
    print(f"{case}: {count} of {crosses}")
    assert stats.binomtest(count, crosses, 0.05).pvalue > 0.002


def test_without_strata_selective_typing_would_fail(monkeypatch):
    assert false_positives(40, SELECTIVE, HK) <= 6
    monkeypatch.setattr("gamete.qtl.scan.genome.typing_strata", lambda x: np.zeros(len(x), int))
    assert false_positives(40, SELECTIVE, HK) > 12


@pytest.mark.parametrize(("missing", "typed", "sizes"), [(0.3, 1, [250]), (0.1, 0.4, [150, 100])])
def test_typing_strata(missing, typed, sizes):
    cross = draw_cross(np.random.default_rng(0), missing=missing, typed=typed)
    assert np.bincount(typing_strata(cross)).tolist() == sizes


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40))
def test_shuffles_stay_in_strata(labels):
    labels = np.array(labels)
    strata = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    for order in shuffle(strata, 3, np.random.default_rng(0)):
        assert sorted(order) == list(range(len(labels))) and (labels[order] == labels).all()


@pytest.mark.parametrize("share", [1, 0.9, 0.1])
def test_a_threshold_is_where_the_p_value_reaches_its_level(share):
    null = Null(np.arange(999.0), share)
    threshold = null.threshold(0.05)
    assert null.p_values(threshold + 0.5) <= 0.05 + 1e-12 < null.p_values(threshold - 0.5)
