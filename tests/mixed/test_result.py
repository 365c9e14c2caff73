import io

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.core.errors import InputError
from gamete.core.storage import save


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    herd, folder = gamete.simulate_herd(animals=80, markers=40), tmp_path_factory.mktemp("fit")
    options = {"formula": "y ~ sex", "variances": "1,1", "contrasts": "b[sex=male], b[Intercept]"}
    tables = {"pedigree": herd.pedigree, "genotypes": herd.genotypes}
    return gamete.fit_mixed(herd.records, **tables, **options, out=folder), folder, herd


def test_a_saved_result_comes_back_whole(saved):
    result, folder, herd = saved
    loaded = gamete.load(folder)
    assert loaded.to_json() == result.to_json() and repr(loaded) == repr(result)
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table, obj=name)
    np.testing.assert_array_equal(loaded.marker_draws, result.marker_draws)
    assert repr(loaded.predict(herd.genotypes)) == repr(result.predict(herd.genotypes))


def test_a_table_that_is_absent_says_how_to_get_it(saved):
    with pytest.raises(InputError, match=r"no table 'random_effects'.*Name some terms"):
        _ = saved[0].random_effects


def test_marker_draws_are_checked_and_never_unpickled(saved, tmp_path):
    stream = io.BytesIO()
    np.save(stream, np.array([{}]), allow_pickle=True)
    save(saved[0], tmp_path, {"marker_draws.npy": stream.getvalue()})
    with pytest.raises(InputError, match="not an array of numbers"):
        gamete.load(tmp_path)
    np.save(tmp_path / "marker_draws.npy", np.zeros(3))
    with pytest.raises(InputError, match="edited or damaged"):
        gamete.load(tmp_path)


def test_a_stray_file_is_not_taken_for_marker_draws(saved, tmp_path):
    save(saved[0], tmp_path)
    np.save(tmp_path / "marker_draws.npy", np.zeros(3))
    assert gamete.load(tmp_path).marker_draws is None
