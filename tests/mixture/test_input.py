"""Bad data and options are refused before any sampling, by name."""

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.core.errors import InputError
from gamete.mixture import trait

VALUES = [1.5, 2.25, 4.0, 7.5, 8.0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x\n2\n2\n2\n2\n", "data.csv: the column 'x' is 2 in every row"),
        ("x\n0\n1\n1\n0\n", "has only 0 and 1"),
        ("x\n1\nNA\n2\n", "too few values: 2"),
        ("x\n1\n2\n-inf\n3\n", "data.csv: row 4, column 'x': '-inf' is not a number"),
        ("x\n1\n2\nsick\n3\n", "row 4, column 'x': 'sick' is not a number"),
        ("x\n1\n2\n1e200\n", "row 4, column 'x': 1e.200 is beyond the limit"),
        ("id,x\na,1.5\nb,2\nc,3\nd,4\nall,10.5\n", "row 6, column 'x' holds 10.5, the total"),
        ("id,x,y\na,1,2\nb,3,4\nc,5,7\n", "--column: x, y"),
    ],
)
def test_bad_data_are_named(tmp_path, text, message):
    (path := tmp_path / "data.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        gamete.fit_mixture(path)


def test_an_infinite_value_in_an_array_is_named_by_its_index():
    with pytest.raises(InputError, match=r"index 2.*'inf'"):
        gamete.fit_mixture(np.array([1, 2, np.inf, 3]))


def test_the_limit_on_size_is_stated(monkeypatch):
    monkeypatch.setattr(trait, "MOST_OBSERVATIONS", 4)
    with pytest.raises(InputError, match="5 values, past the limit of 4"):
        gamete.fit_mixture(VALUES)


def test_a_counter_of_rows_is_passed_over():
    table = pd.DataFrame({"mouse": range(10), "sex": ["f", "m"] * 5, "mass": VALUES * 2})
    assert trait.read_trait(table, None).name == "mass"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"components": 0}, "--components is 0; give a value from 1 to 100"),
        ({"components": 2.5}, "whole number"),
        ({"max_components": 101}, "from 2 to 100"),
        ({"components": 2, "max_components": 5}, "--max-components cannot go with"),
        ({"variances": "equal"}, "Add --components"),
        ({"sd": 1}, "Add --components"),
        ({"sd": "1,2", "weights": "1,2,1"}, "--sd has 2 for 3 components"),
        ({"sd": "1,2", "variances": "equal"}, "cannot go with different --sd"),
        ({"sd": "1,1", "variance_prior": "3,20"}, "cannot go with --sd"),
        ({"sd": "1e-12,1"}, "units of the data"),
        ({"weights": "1,0"}, "numbers above 0"),
        ({"weights": "1,1", "weight_prior": 2}, "cannot go with --weights"),
        ({"weight_prior": float("nan")}, "--weight-prior is nan"),
        ({"mean_prior": "20"}, "Give MEAN,SD"),
        ({"mean_prior": "1e30,1"}, "units of the data"),
        ({"resolution": -1}, "--resolution is -1"),
        ({"prior": "flat"}, "Choose from richardson-green"),
        ({"sampler": "rj", "components": 2}, "--sampler rj"),
        ({"example": True}, "either a table or --example"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        gamete.fit_mixture(VALUES, **options)
