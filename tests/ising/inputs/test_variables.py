import numpy as np
import pandas as pd
import pytest

from gamete.core.errors import InputError
from gamete.formats.data_table import DataTable
from gamete.ising.example import INDIRECT_PAIR, TRUE_COUPLINGS, TRUE_FIELDS, example_table
from gamete.ising.inputs.variables import read_variables
from gamete.ising.patterns import tally

ROWS = np.array([[1, 0, 1], [0, 0, 1], [1, 1, 0], [0, 1, 1], [0, 0, 0], [1, 0, 1]])
FRAME = pd.DataFrame(ROWS, columns=["a", "b", "c"])


def assert_rows(variables, rows, counts=None):
    for found, expected in zip(variables.patterns, tally(rows, counts), strict=True):
        np.testing.assert_array_equal(found, expected)


def refusal(table, **options):
    with pytest.raises(InputError) as caught:
        read_variables(table, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    "levels",
    "-1|+1 1|2 0|2 9|10 0.25000|0.50000 No|yes n|Y F|T false|TRUE -|+ absent|present neg|pos "  # noqa: SIM905
    "control|case unaffected|affected wild-type|mutant WT|V600E A|B AA|AB Aa|aa F|M none|some "
    "wt|null C|T cat|Dog".split(),
)
def test_codings_in_either_order_of_rows(levels):
    zero, one = levels.split("|")
    frame = FRAME.assign(a=[one, zero, one, zero, "NA", f" {one} "])
    rows = ROWS.copy()
    rows[4, 0] = -1
    for table in (frame, frame[1:].iloc[::-1]):
        found = read_variables(table)
        assert found.levels[0] == (zero, one)
        assert_rows(found, rows[table.index])


@pytest.mark.parametrize(
    "cells",
    [
        ["1.0", "0", "1", "0.00", "0", "+1"],
        ["Yes", "no", "y", "N", "NO", "YES"],
        ROWS[:, 0] == 1,
        ROWS[:, 0] * 0.5,
        pd.array(ROWS[:, 0], "Int64"),
        pd.Categorical.from_codes(ROWS[:, 0], ["mild", "bad"], ordered=True),
        pd.Categorical.from_codes(1 - ROWS[:, 0], ["z", "k"]),
    ],
)
def test_types_and_mixed_spellings(cells):
    assert_rows(read_variables(FRAME.assign(a=cells)), ROWS)


def test_every_kind_of_source_gives_the_same(tmp_path):
    rng = np.random.default_rng(1)
    rows = rng.integers(-1, 2, (60, 5))
    frame = pd.DataFrame(np.where(rows < 0, np.nan, rows), columns=list("abcde"))
    frame.to_csv(path := tmp_path / "t.csv")
    for source in (frame, frame.to_numpy(), frame.astype(object), path, DataTable(path)):
        assert_rows(read_variables(source), rows)
    assert read_variables(ROWS).names == ("x1", "x2", "x3")
    assert "unnamed first column" in read_variables(path).notes[0]


def test_counts():
    counts = np.array([3, 0, 2, 1, 7, 4.0])
    assert_rows(read_variables(FRAME.assign(Freq=counts), count="freq"), ROWS, counts)
    grouped = FRAME.groupby(["a", "b", "c"]).size().to_frame("n")
    assert_rows(read_variables(grouped, count="n"), ROWS)
    assert "Did you mean 'Freq'" in refusal(FRAME.assign(Freq=counts), count="frq")
    message = refusal(FRAME.assign(n=[1, -2, np.nan, 0.5, 1, 1]), count="n")
    assert all(f"index {row}, column 'n'" in message for row in (1, 2, 3))
    assert "count above 0" in refusal(FRAME.assign(n=[1, 1, 0, 0, 1, 1]), count="n")


@pytest.mark.parametrize("name", ["count", "Freq", "n"])
@pytest.mark.parametrize("counts", [[3, 5, 2, 1, 7, 4], [1, 2, 2, 2, 2, 1]])
def test_counts_are_never_taken_for_a_variable(name, counts):
    assert f"--count {name}" in refusal(FRAME.assign(**{name: counts}))


def test_ids_and_columns():
    assert read_variables(FRAME.assign(Sample=list("uvwxyz"))).names == ("a", "b", "c")
    assert read_variables(FRAME.assign(k=range(6)), id="K", columns="C,a").names == ("a", "c")
    assert "ID" in read_variables(FRAME.assign(ID=[0, 1, 1, 1, 1, 1])).names
    assert "9 means missing" in refusal(FRAME.assign(case=[0, 1, 9, 1, 1, 1]))
    assert "the ID 'u' is also at" in refusal(FRAME.assign(id=list("uvwxyu")))
    assert "--count" in refusal(FRAME.assign(count=range(6)), columns=["a", "b"])


def test_all_faults_in_one_error():
    message = refusal(
        FRAME.assign(
            k=1, e=np.nan, same=FRAME.a, anti=1 - FRAME.b, t=[0, 1, -9, 0, 1, 1],
            w=["none", "mild", "bad"] * 2, x=["x", "X", ""] * 2,
        )
    )  # fmt: skip
    for part in (
        "'k' is always '1'",
        "'e' has no values",
        "'a' and 'same' are the same",
        "'b' and 'anti' are opposites",
        "'-9', is at the row with index 2. If -9 means missing",
        "'w' has 3 values",
        "'x' is always",
        "--columns a,b,c",
    ):
        assert part in message


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("a,b\n", "no rows"),
        ("a\n0\n1\n", "only one variable"),
        ("0,1\n1,1\n0,0\n", "no header"),
        ("a,a,b\n0,1,1\n1,1,0\n0,0,0\n", "both named 'a'"),
    ],
)
def test_faulty_files(tmp_path, text, part):
    (path := tmp_path / "t.csv").write_text(text)
    assert part in refusal(path)


def test_the_example_has_an_indirect_association():
    table = example_table()
    assert read_variables(table).names == tuple(TRUE_FIELDS)
    assert INDIRECT_PAIR not in TRUE_COUPLINGS
    assert np.corrcoef(table[list(INDIRECT_PAIR)].T)[0, 1] * len(table) ** 0.5 > 4
