"""Plain tables, formulas and their columns."""

import json
import subprocess
import sys

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamete import InputError
from gamete.formats import model_matrix
from gamete.formats.data_table import DataTable
from gamete.formats.formula import parse_formula, term_name
from gamete.formats.model_matrix import Coding, build_matrix, code_rows


def table():
    rng = np.random.default_rng(0)
    numbers = {name: rng.uniform(1, 9, 40) for name in ("y", "a", "b", "c")}
    factors = {"f": np.resize(["g10", "g2", "g1"], 40), "h": np.resize(["u", "v"], 40)}
    return pd.DataFrame(numbers | factors)


FRAME, DATA = table(), DataTable(table())


def terms_of(text, frame=FRAME, also=()):
    return [term_name(term) for term in parse_formula(text, DataTable(frame), also).terms]


def matrix_of(text, frame=FRAME):
    data = DataTable(frame)
    formula = parse_formula(text, data)
    return build_matrix(formula, formula.terms, data)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y ~ .", "a b c f h"),
        ("log(y/a) ~ . - c", "b f h"),
        ("y~b*a+1", "b a b:a"),
        ("y ~ a:b + b:a + c", "c a:b"),
        ("y ~ (a + b + c)^2 - a:c", "a b c a:b b:c"),
        ("y ~ (. - f - h - c)**2", "a b a:b"),
        ("Y ~ C(F) + . - C - h - f", "C(f) a b"),
        ("y ~ f/a", "f f:a"),
        ("y ~ I(a ^ 2) + np.log(b) - np.log( b )", "I(a^2)"),
    ],
)
def test_terms(text, expected):
    assert terms_of(text) == expected.split()


@given(
    st.recursive(
        st.sampled_from("abcfh"),
        lambda part: (
            st.builds("({} {} {})".format, part, st.sampled_from("+-*:"), part)
            | st.builds("({})**2".format, part)
        ),
        max_leaves=4,
    ).flatmap(lambda first: st.sampled_from([first, f"{first} - a:b + c", f"a * h - {first}"]))
)
def test_terms_are_those_of_formulaic(right):
    expected = {frozenset(map(str, term.factors)) for term in formulaic.Formula(right)}
    found = parse_formula(f"y ~ {right}", DATA).terms
    assert set(map(frozenset, [["1"], *found])) == expected


@pytest.mark.parametrize(
    "right",
    ["a*f", "f*h*a", "f/a", "f:h", "a:f", "f + f:h", "poly(a, 3) + scale(b):h", "bs(a, df=5)"],
)
def test_columns_span_what_formulaic_gives(right):
    ours = np.vstack([np.ones(40), matrix_of(f"y ~ {right}").columns]).T
    theirs = formulaic.model_matrix(right, FRAME).to_numpy(float)
    ranks = [np.linalg.matrix_rank(x) for x in (ours, theirs, np.hstack([ours, theirs]))]
    assert ranks == [theirs.shape[1]] * 3


def test_calls_have_their_values_and_levels_their_natural_order():
    found = matrix_of("sqrt(y) ~ I(-a**2 / (1 + b)) + I(c >= 5) + center(log10(a)) + f")
    y, a, b, c, f, _ = FRAME.to_numpy().T
    logs = np.log10(a.astype(float))
    expected = [-(a**2) / (1 + b), c >= 5, logs - logs.mean(), f == "g2", f == "g10"]
    np.testing.assert_allclose(found.columns, np.array(expected, float))
    np.testing.assert_allclose(found.response**2, y.astype(float))
    assert (found.names[-2:], found.widths) == (["f=g2", "f=g10"], [1, 1, 1, 2])


def test_new_rows_are_coded_as_the_old_were_after_a_trip_through_json():
    found = matrix_of("y ~ poly(a, 2) * f + bs(b, 4) + scale(c) + C(h)")
    coding = Coding(**json.loads(json.dumps(found.coding._asdict())))
    columns, rows = code_rows(coding, found.names, DataTable(FRAME.iloc[[7, 4]].drop(columns="y")))
    np.testing.assert_allclose(columns, found.columns[:, [7, 4]])
    assert rows.tolist() == [0, 1]
    with pytest.raises(InputError, match=r"index 0, column 'f'.*without the level 'g3'"):
        code_rows(coding, found.names, DataTable(FRAME.assign(f="g3")))


def test_awkward_names():
    frame = FRAME.set_axis(["body weight", "M.F", "IL-6", "größe", "2nd", "class"], axis=1)
    text = "log(body weight) ~ M.F*`IL-6` + I('IL-6' - größe) + 2nd + C(class)"
    assert terms_of(text, frame) == ["M.F", "IL-6", "I(IL-6-größe)", "2nd", "C(class)", "M.F:IL-6"]


def test_no_name_or_cell_is_ever_run(tmp_path):
    trap = tmp_path / "ran"
    code = f"open({str(trap)!r}, 'w')"
    frame = FRAME.rename(columns={"a": code, "b": f"{{{code}}}"}).assign(h=[code, "v"] * 20)
    assert f"{code}:h=v" in matrix_of("y ~ .^2", frame).names
    assert f"log({code})" in matrix_of(f"y ~ log(`{code}`)", frame).names
    for text in (code, f"I({code})", f"{{{code}}}", f"Q({code})", "I(a.__class__)", "I(a[0])"):
        with pytest.raises(InputError):
            matrix_of(f"y ~ {text}")
    assert not trap.exists()


PIECES = [*"yabf.+-*:/^~(),=<'` 0129", "**", "I(", "log(", "C(", "poly(", "bs(", "df=", "1e9"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=9))
def test_any_text_gives_finite_columns_or_an_input_error(right):
    try:
        formula = parse_formula(f"y ~ {right}", DATA)
        found = build_matrix(formula, formula.terms, DATA)
    except InputError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert found.columns.shape == (len(found.names), 40)
        assert np.isfinite(found.columns).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y", "RESPONSE ~ TERMS"),
        ("z ~ .", "no column 'z'.*Name the response"),
        ("y ~ IL-6", "no column 'IL'.*quotes"),
        ("y ~ a +", "term is missing"),
        ("y ~ a^2", r"I\(x\*\*2\)"),
        ("y ~ (a", "brackets"),
        ("y ~ a | f", "cannot hold random effects"),
        ("y + a ~ b", "not one column"),
        ("y ~ log(y)", "both sides"),
        ("f ~ a", "'f' is not a column of numbers"),
        ("y ~ log(f)", "needs numbers, but f holds text"),
        ("y ~ sqrt(2 - a)", "not a finite number in the row with index 0, where a is"),
        ("y ~ poly(I(a > 5), 2)", "distinct values"),
        ("y ~ poly(a, 99)", "up to 20"),
        ("y ~ .^8", "past the limit"),
    ],
)
def test_bad_formulas(text, message):
    with pytest.raises(InputError, match=message):
        matrix_of(text)


def test_too_many_cells_are_refused_before_they_are_made(monkeypatch):
    monkeypatch.setattr(model_matrix, "MOST_CELLS", 200)
    with pytest.raises(InputError, match=r"40 rows by 6 columns.*widest term is f"):
        matrix_of("y ~ .")


def test_a_dot_passes_over_ids_and_doubts_a_count():
    numbers = np.random.default_rng(0).permutation(40)
    ids = {"ID": numbers, "herd_id": numbers % 3, "mouse": [f"m{k}" for k in numbers]}
    frame = FRAME.assign(**ids, sample=7 * numbers, note=np.nan, day=numbers, acid=numbers % 7)
    formula = parse_formula("y ~ .", DataTable(frame.rename_axis("cage")))
    assert list(formula.skipped) == ["cage", *ids, "sample", "note"]
    assert formula.terms[-2:] == [("day",), ("acid",)]
    assert formula.doubtful == ["day"]
    named = parse_formula("y ~ . + C(herd_id) + day", DataTable(frame))
    assert "herd_id" not in named.skipped
    assert not named.doubtful


def test_incomplete_rows_go_with_the_levels_that_only_they_have():
    frame = FRAME.assign(a=FRAME["a"].where(FRAME["f"] != "g1"), c=np.nan)
    found = matrix_of("y ~ a + f", frame)
    assert (found.names, found.missing, len(found.rows)) == (["a", "f=g10"], {"a": 13}, 27)
    with pytest.raises(InputError, match=r"no complete row.*c \(40\)"):
        matrix_of("y ~ c", frame)


def test_a_categorical_of_numbers_is_a_factor():
    frame = FRAME.assign(a=pd.Categorical([10, 9] * 20), b=[2.0, 1.0] * 20)
    assert matrix_of("y ~ a + C(b)", frame).names == ["a=10", "C(b)=2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("y,a\n1,2\n3,4\n5,6x\n", "t.csv: row 4, column 'a': '6x' is not a number"),
        ("y,a,a\n1,2,3\n", "'a' is also at row 1, column 2"),
        ("y,a\n", "no data"),
        ("y,a\n1,2\n3,4\n5,6\n7\n", "row 5 has 1 cell"),
    ],
)
def test_bad_files(content, message, tmp_path):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        matrix_of("y ~ .", tmp_path / "t.csv")


def test_row_names_are_no_predictor(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", sep=";", decimal=",")
    found, expected = matrix_of("y ~ .", tmp_path / "t.csv"), matrix_of("y ~ .")
    np.testing.assert_allclose(found.columns, expected.columns)


def test_sums_of_columns_and_calls_load_neither_formulaic_nor_numba():
    code = (
        "import sys, gamete; gamete.select_model(example=True, formula='log(y) ~ . - sex');"
        "print({'formulaic', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
