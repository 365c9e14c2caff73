from collections import Counter

import numpy as np
import pytest

from gamete.ising.patterns import MISSING, tally


@pytest.mark.parametrize("variables", [1, 3, 8, 9, 20, 33, 64, 70])
@pytest.mark.parametrize("lowest", [0, MISSING])
@pytest.mark.parametrize("counted", [False, True])
def test_tally_agrees_with_a_counter_in_any_order(variables, lowest, counted):
    rng = np.random.default_rng(variables)
    rows = rng.choice(rng.integers(lowest, 2, (40, variables)), 100)
    rows[0] = lowest
    counts = rng.integers(0, 3, 100).astype(float) if counted else None
    expected = Counter()
    for k, row in enumerate(rows.tolist()):
        expected[tuple(row)] += (counts[k] if counted else 1) * (max(row) != MISSING)
    found = tally(rows, counts)
    assert dict(zip(map(tuple, found.rows.tolist()), found.counts, strict=True)) == +expected
    assert (found.rows.dtype, found.counts.dtype) == (np.int8, float)
    assert np.array_equal(tally(rows[::-1], counts[::-1] if counted else None).rows, found.rows)


def test_tally_of_nothing():
    assert tally(np.empty((0, 3), np.int8)).rows.shape == (0, 3)
    assert tally(np.full((2, 70), MISSING), np.ones(2)).rows.shape == (0, 70)
