import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete import InputError
from gamete.genetics.maps import divide, fixed_grid

MARKERS = st.lists(st.integers(0, 2000), min_size=1, max_size=30).map(lambda x: np.sort(x) / 10)


@given(MARKERS, st.sampled_from([0, 0.3, 1, 7]), st.booleans())
def test_cells_tile_the_marker_span_whatever_the_density(markers, step, pin):
    required = [len(markers) // 2] * pin
    cells = divide(markers, step, required)
    sites = np.sort(np.append(markers[cells.markers], cells.between))
    assert set(required) <= set(cells.markers)
    assert (cells.edges[0], cells.edges[-1]) == (markers[0], markers[-1])
    assert np.all(cells.edges[:-1] <= sites) and np.all(sites <= cells.edges[1:])
    assert cells.lengths.sum() == pytest.approx(max(np.ptp(markers), 1))
    if step:
        assert np.diff(cells.edges).max() <= step * (1 + 1e-5)
        assert len(sites) <= 2 * np.ptp(markers) / step + 5


def test_fixed_grid_starts_at_the_first_marker_and_skips_markers():
    assert fixed_grid(np.array([2.0, 4.0, 7.5]), 1).tolist() == [3, 5, 6, 7]


@pytest.mark.parametrize("step", [-1, 1e-9, float("nan")])
def test_an_absurd_step_is_refused(step):
    with pytest.raises(InputError, match="--step"):
        divide(np.array([0.0, 100.0]), step)
