import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete.inference.subsets.counting import log_counts


def margins_of(terms):
    return [[k for k, part in enumerate(terms) if set(part) < set(term)] for term in terms]


@given(st.lists(st.frozensets(st.integers(0, 3), min_size=1), min_size=1, max_size=9, unique=True))
def test_any_terms_are_counted_exactly(terms):
    margins, counts = margins_of(terms), np.zeros(len(terms) + 1)
    for size in range(len(terms) + 1):
        for subset in itertools.combinations(range(len(terms)), size):
            counts[size] += all(set(margins[term]) <= set(subset) for term in subset)
    assert np.exp(log_counts(margins, len(terms))) == pytest.approx(counts)


def test_all_pairs_of_many_columns_are_counted_exactly():
    terms = [term for order in (1, 2) for term in itertools.combinations(range(20), order)]
    exact = [
        sum(math.comb(20, m) * math.comb(math.comb(m, 2), size - m) for m in range(size + 1))
        for size in range(41)
    ]
    assert log_counts(margins_of(terms), 40)[:41] == pytest.approx(list(map(math.log, exact)))
