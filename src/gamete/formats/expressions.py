"""The calls in a formula, such as log(x) or poly(x, 2), as plain data that is never run as code.

An expression is a column's name, a number, or {"call": NAME, "of": [expressions]}. A call that
learns from the data, as scale(x) does, also has a "state", and so treats new rows the same way.
"""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gamete.core.errors import InputError
from gamete.formats.formula_tokens import Token, spell

Expression = Any

FACTOR = "C"
_MOST_TOKENS = 200
_MOST_COLUMNS = 20  # of a polynomial or a spline
_FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "I": np.positive,
    "abs": np.abs,
    **{
        f.__name__: f
        for f in (np.log, np.log2, np.log10, np.log1p, np.exp, np.sqrt, np.sin, np.cos)
    },
}
_OPERATORS: dict[str, Callable[..., np.ndarray]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mult": np.multiply,
    "Div": np.divide,
    "Pow": np.power,
    "USub": np.negative,
    "Lt": np.less,
    "LtE": np.less_equal,
    "Gt": np.greater,
    "GtE": np.greater_equal,
    "Eq": np.equal,
    "NotEq": np.not_equal,
}
_SCALINGS = ("center", "scale")
_BASES = {"poly": ("degree", 1), "bs": ("df", 3)}  # the second argument, and its least value
_FACTORS = (FACTOR, "factor", "as.factor")
_ALLOWED = (
    f"Use numbers, columns, + - * / ** and comparisons inside {', '.join(_FUNCTIONS)}, center or "
    f"scale; or C(column), poly(x, degree) or bs(x, df), with up to {_MOST_COLUMNS} columns."
)


def parse_call(tokens: Sequence[Token]) -> Expression:
    """Python's parser sees only numbers, signs and stand-ins for the names."""
    if len(tokens) > _MOST_TOKENS:
        raise InputError(f"A call in the formula has over {_MOST_TOKENS} parts. Make it a column.")
    names = {f"n{k}": token.text for k, token in enumerate(tokens)}
    words = [
        f"n{k}" if t.kind == "name" else t.text.replace("^", "**") for k, t in enumerate(tokens)
    ]
    try:
        return _convert(ast.parse(" ".join(words), mode="eval").body, names, outermost=True)
    except SyntaxError:
        raise InputError(f"A formula cannot hold {spell(tokens)}. {_ALLOWED}") from None


def _convert(node: ast.expr, names: Mapping[str, str], outermost: bool = False) -> Expression:
    def call(name: str, *arguments: ast.expr) -> Expression:
        return {"call": name, "of": [_convert(argument, names) for argument in arguments]}

    match node:
        case ast.Name(id=stand_in):
            return names[stand_in]
        case ast.Constant(value=int() | float() as number) if number < 1e300:
            return float(number)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return call("USub", operand)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            if type(op).__name__ in _OPERATORS:
                return call(type(op).__name__, left, right)
        case ast.Call(ast.Name(id=stand_in), [first, *rest], keywords):
            name = names[stand_in].removeprefix("np.")
            rest += [keyword.value for keyword in keywords]
            if not rest and (name in _FUNCTIONS or name in _SCALINGS):
                return call(name, first)
            if outermost and not rest and name in _FACTORS and isinstance(first, ast.Name):
                return call(FACTOR, first)
            if outermost and len(rest) == 1 and name in _BASES:
                (keyword, least), size = _BASES[name], _convert(rest[0], names)
                named = [names.get(given.arg or "") for given in keywords]
                if size in range(least, _MOST_COLUMNS + 1) and named in ([], [keyword]):
                    return call(name, first, *rest)
    raise SyntaxError


def columns_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, dict):
        for argument in expression["of"]:
            yield from columns_in(argument)


def is_factor(expression: Expression) -> bool:
    return isinstance(expression, dict) and expression["call"] == FACTOR


def evaluate(expression: Expression, numbers: Mapping[str, np.ndarray], rows: int) -> np.ndarray:
    """[row], or for a basis [column, row]. A call without its state learns it from these rows."""
    if isinstance(expression, str):
        return numbers[expression]
    if not isinstance(expression, dict):
        return np.full(rows, expression)
    name = expression["call"]
    arguments = [evaluate(argument, numbers, rows) for argument in expression["of"]]
    first = arguments[0]
    if not (finite := np.isfinite(arguments).all(axis=0)).all():
        return np.where(finite, 0, np.nan)  # which shows the caller the rows at fault
    if name in _BASES:
        return _basis(name, first, int(expression["of"][1]), expression.setdefault("state", {}))
    with np.errstate(all="ignore"):
        if name not in _SCALINGS:
            return (_FUNCTIONS | _OPERATORS)[name](*arguments).astype(float)
        if "state" not in expression:
            spread = first.std(ddof=1) if name == "scale" and rows > 1 else 1
            expression["state"] = {"mean": float(first.mean()), "sd": float(spread or 1)}
        return (first - expression["state"]["mean"]) / expression["state"]["sd"]


def _basis(name: str, x: np.ndarray, size: int, state: dict[str, Any]) -> np.ndarray:
    from formulaic.transforms import basis_spline, poly  # type: ignore[import-untyped]

    if not state and (distinct := len(np.unique(x))) <= size:
        raise InputError(
            f"{name}(..., {size}) needs over {size} distinct values, and has {distinct}. "
            "Ask for fewer columns, or use C()."
        )
    if name == "bs":
        splines = basis_spline(x, df=size, extrapolation="extend", _state=state)
        return np.array(list(splines.values()))
    # JSON has no whole numbers as keys, so the state holds lists.
    learnt = {key: dict(enumerate(values)) for key, values in state.items()}
    with np.errstate(all="ignore"):
        columns = np.asarray(poly(x, size, _state=learnt)).T
    state |= {key: [float(found[k]) for k in sorted(found)] for key, found in learnt.items()}
    return columns
