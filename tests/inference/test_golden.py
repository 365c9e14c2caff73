import numpy as np
import pytest

from gamete.inference.golden import golden_minimum


@pytest.mark.parametrize("precision", [0.2, 1e-3, 1e-7])
def test_each_minimum_is_found_inside_its_bounds_or_at_them(precision):
    rng = np.random.default_rng(1)
    centres, near, far = rng.uniform(-3, 3, (3, 200))

    def lopsided(x):
        return np.maximum(x - centres, 5 * (centres - x))

    places, values = golden_minimum(lopsided, near, far, precision)
    expected = np.clip(centres, np.minimum(near, far), np.maximum(near, far))
    assert np.abs(places - expected).max() <= precision
    np.testing.assert_array_equal(values, lopsided(places))
