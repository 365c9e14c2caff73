from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from gamete import InputError
from gamete.inference.subsets.enumeration import enumerate_subsets
from gamete.inference.subsets.fit import COLUMNS, UNTRIED, empty_fit, log_weight, push, remove
from gamete.inference.subsets.problem import subset_problem
from gamete.inference.subsets.search import search_subsets
from tests.inference.subsets.dense import CASES, Case, grouped, linked, run, subsets_of


def weights(case):
    return enumerate_subsets(case.problem()).log_weights


@given(st.lists(st.integers(0, 6), max_size=30), st.sampled_from(["groups", "uncached groups"]))
def test_the_updated_factor_is_that_of_a_fresh_fit(toggles, name):
    case = CASES[name]
    design, subset = case.problem().design, []
    fit = empty_fit(design)
    for term in toggles:
        if term in subset:
            remove(design, fit, term)
            subset.remove(term)
        else:
            assert push(design, fit, term, UNTRIED)
            subset.append(term)
    first, size = case.fixed.shape[1], fit.counts[COLUMNS]
    triangle = np.linalg.qr(case.columns(subset))[1][first:, first:]
    expected = (triangle * np.sign(np.diag(triangle))[:, None] / np.linalg.norm(triangle, axis=0)).T
    assert fit.terms[: len(subset)].tolist() == subset
    np.testing.assert_allclose(np.tril(fit.factor[:size, :size]), expected, atol=1e-6)
    assert log_weight(design, fit) == pytest.approx(case.log_weight(subset), abs=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_enumeration_matches_dense_least_squares(name):
    expected = CASES[name].log_weights()
    values = np.array(list(expected.values()))
    tolerance = 1e-5 if "uncached" in name else 1e-8
    listed = enumerate_subsets(CASES[name].problem())
    np.testing.assert_allclose(listed.log_weights, values, atol=tolerance)

    best, order = listed.best(1000), np.argsort(-values)[: np.isfinite(values).sum()]
    np.testing.assert_allclose(best.probability, softmax(values)[order], atol=tolerance)
    named = [expected[subset] for subset in subsets_of(best.terms)]
    np.testing.assert_allclose(named, values[order], atol=tolerance)
    assert len(set(subsets_of(best.terms))) == len(order)
    np.testing.assert_array_equal(listed.best(3).log_weight, best.log_weight[:3])


@pytest.mark.parametrize("name", ["groups", "duplicates", "uncached duplicates"])
@pytest.mark.parametrize("scale", [1e-60, -3, 1e60])
def test_scale_and_shift_change_no_weight(name, scale):
    case = CASES[name]
    factors = scale * 10.0 ** np.arange(case.candidates.shape[1])
    moved = replace(
        case,
        y=(case.y + 1e5) / scale,
        candidates=(case.candidates - 1e4) * factors,
        covariates=(case.covariates + 1e3) * scale,
    )
    np.testing.assert_allclose(weights(moved), weights(case), atol=1e-5)


@given(st.sampled_from(["groups", "duplicates", "nearly redundant"]), st.integers(0, 1000))
def test_the_order_of_terms_changes_no_weight(name, seed):
    case = CASES[name]
    order = np.random.default_rng(seed).permutation(len(case.widths))
    columns = np.column_stack([case.terms[term][:, ::-1] for term in order])
    moved = replace(case, candidates=columns, widths=case.widths[order])
    one, other = (enumerate_subsets(x.problem()).best(1000) for x in (case, moved))
    renamed = [tuple(sorted(order[list(subset)])) for subset in subsets_of(other.terms)]
    expected = dict(zip(subsets_of(one.terms), one.log_weight, strict=True))
    assert dict(zip(renamed, other.log_weight, strict=True)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("dtype", [np.int8, np.float32, bool])
def test_the_type_and_layout_of_candidates_change_no_weight(dtype):
    case = linked()
    other = replace(case, candidates=np.asfortranarray(case.candidates, dtype))
    np.testing.assert_allclose(weights(other), weights(case), atol=1e-10)


def test_a_term_loses_its_redundant_columns_and_not_its_chance():
    plain = grouped()
    (a, b), rest = plain.terms[0].T, plain.candidates[:, 2:]
    columns = np.column_stack([plain.covariates[:, 0], a, 1 - 2 * a, b, rest])
    padded = replace(plain, candidates=columns, widths=np.append(4, plain.widths[1:]))
    np.testing.assert_allclose(weights(padded), weights(plain), atol=1e-9)

    expected, found = (run(search_subsets(x.problem()).start, 50) for x in (plain, padded))
    holds = expected["terms"][..., 0] == 0
    assert holds.any()
    np.testing.assert_allclose(
        found["effects"][holds][:, [1, 3]], expected["effects"][holds][:, :2]
    )
    assert not found["effects"][holds][:, [0, 2]].any()


def test_a_term_with_nothing_left_is_impossible():
    case = linked()
    columns = np.column_stack([np.ones((len(case.y), 2)), case.candidates[:, 1]])
    best = enumerate_subsets(Case(case.y, columns, np.array([2, 1])).problem()).best(10)
    assert set(subsets_of(best.terms)) == {(), (1,)}


def test_the_smallest_exact_fit_wins():
    x = linked().candidates
    best = enumerate_subsets(Case(x[:, 2] - 3 * x[:, 6], x).problem()).best(1)
    assert subsets_of(best.terms) == [(2, 6)]


def test_subsets_leave_enough_freedom_for_a_variance():
    rng = np.random.default_rng(0)
    case = Case(rng.normal(size=9), rng.normal(size=(9, 12)), np.full(6, 2), options={"cap": 6})
    assert max(map(len, subsets_of(enumerate_subsets(case.problem()).best(99).terms))) == 2


def test_the_default_cap_keeps_well_short_of_saturation():
    rng = np.random.default_rng(0)
    assert Case(rng.normal(size=50), rng.normal(size=(50, 24))).problem().cap == 24
    assert Case(rng.normal(size=50), rng.normal(size=(50, 400))).problem().cap == 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.full(60, 0.1)}, "response is constant"),
        ({"covariates": linked().y[:, None]}, "covariates explain all"),
        ({"covariates": linked().candidates[:, [0, 1, 0]]}, "Covariate column 3"),
        ({"covariates": np.eye(60)[:, :56]}, "at least 61 rows"),
        ({"candidates": np.zeros((60, 0)), "widths": np.zeros(0, int)}, "no terms"),
        ({"options": {"delta": -1}}, "--delta"),
        ({"options": {"delta": np.nan}}, "--delta"),
        ({"options": {"cap": 0}}, "most terms"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        replace(linked(), **change).problem()


@pytest.mark.parametrize("spoilt", range(3))
def test_missing_values_are_refused(spoilt):
    case = grouped()
    arrays = [case.y, case.fixed, case.candidates]
    arrays[spoilt].flat[-1] = np.nan
    with pytest.raises(ValueError, match="Missing"):
        subset_problem(*arrays)
