import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamete.core.stored_table import decode_table, encode_table

AWKWARD = ["007", "NA", "nan", "", " ", "'", "'=x", "=1+1", " =1", "-5", "@a", "a\rb", 'a,"b"\n']
TEXT = st.sampled_from(AWKWARD) | st.text(max_size=6)
INTEGERS = st.integers(-(2**63), 2**63 - 1)
VALUES = {
    "float64": st.floats(),
    "float32": st.floats(width=32),
    "int64": INTEGERS,
    "uint8": st.integers(0, 255),
    "Int64": st.none() | INTEGERS,
    "bool": st.booleans(),
    "boolean": st.none() | st.booleans(),
    "str": st.none() | TEXT,
    "string": st.none() | TEXT,
    "object": st.none() | TEXT | INTEGERS | st.booleans(),
}


@st.composite
def frames(draw):
    rows = draw(st.integers(0, 5))
    columns = [
        pd.Series(draw(st.lists(VALUES[dtype], min_size=rows, max_size=rows)), dtype=dtype)
        for dtype in draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=8))
    ]
    return pd.concat(columns, axis="columns").set_axis([draw(TEXT) for _ in columns], axis=1)


def assert_round_trip(frame):
    content, schema = encode_table(frame)
    restored = decode_table(content, json.loads(json.dumps(schema, allow_nan=False)))
    pd.testing.assert_frame_equal(restored, frame, check_exact=True, check_column_type=False)


@given(frames())
def test_any_table_comes_back(frame):
    assert_round_trip(frame)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(),
        pd.DataFrame(columns=["a", "b"]),
        pd.DataFrame({"id": AWKWARD}),
        pd.DataFrame({"id": [*AWKWARD, None]}),
        pd.DataFrame({"long": ["x" * 200_000]}),
        pd.DataFrame({"chr": pd.Categorical(["X", None, "1"], ["1", "2", "X"], ordered=True)}),
        pd.DataFrame({"k": pd.Categorical([1, None, 3])}),
        pd.DataFrame({"born": pd.to_datetime(["2020-01-31", None])}),
        pd.DataFrame({"x": [1.5, 2]}, index=["a", "b"]),
        pd.DataFrame({"id": ["007"], "k": [1], "x": [0.1]}).set_index(["id", "k"]),
    ],
)
def test_special_tables_come_back(frame):
    assert_round_trip(frame)


def test_spreadsheets_see_text_as_text_and_numbers_as_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "+a", "-b", "@c", ""], "x": [-1.5, np.nan, 0, 1, 2]})
    rows = list(csv.reader(io.StringIO(encode_table(frame)[0].decode())))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'+a", "'-b", "'@c", ""]
    assert [row[1] for row in rows[:3]] == ["x", "-1.5", ""]
