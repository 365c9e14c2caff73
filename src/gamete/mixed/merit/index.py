"""An individual's merit, c + m'u + u'Qu, where u holds its breeding values."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, suggest
from gamete.mixed.merit.labels import match_label
from gamete.mixed.merit.polynomials import Polynomial, read_polynomial, write_polynomial
from gamete.report.words import counted

Merit = str | Mapping[str, float] | pd.Series | Sequence[Any] | np.ndarray | None

_FORMS = (
    'Write it like "2*milk - 0.5*fat + 0.1*milk*fat", "milk=2,fat=-0.5" or "2,-0.5", with quotes '
    "round a name that holds other characters, as in 2*'IL-6'."
)


class Weights(NamedTuple):
    """m and Q, given by position."""

    linear: np.ndarray
    quadratic: np.ndarray


class Index(NamedTuple):
    text: str
    constant: float
    linear: np.ndarray  # [effect]
    quadratic: np.ndarray  # [effect, effect], symmetric

    @property
    def is_linear(self) -> bool:
        return not self.quadratic.any()

    def of(self, values: np.ndarray) -> np.ndarray:
        """The merits, less the constant, of breeding values [..., effect]."""
        # Column by column, since einsum is slow on so short an axis and BLAS rounds clones apart.
        merits = np.zeros(values.shape[:-1], values.dtype)
        for effect in np.flatnonzero(self.linear):
            merits += float(self.linear[effect]) * values[..., effect]
        for row, column in np.argwhere(np.triu(self.quadratic)):
            weight = float(self.quadratic[row, column] * (1 if row == column else 2))
            merits += weight * values[..., row] * values[..., column]
        return merits

    def moments(self, mean: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, less the constant, and the sd. Only a quadratic's sd assumes normality."""
        slopes = self.linear + 2 * mean @ self.quadratic
        variance = np.einsum("ia,iab,ib->i", slopes, errors, slopes)
        expected = self.of(mean.astype(float))
        if not self.is_linear:
            product = errors @ self.quadratic
            expected += np.einsum("iaa->i", product)
            variance += 2 * np.einsum("iab,iba->i", product, product)
        return expected, np.sqrt(np.maximum(variance, 0))


def read_merit(merit: Merit) -> Polynomial | Weights | None:
    if merit is None:
        return None
    try:
        if isinstance(merit, str):
            return _read_text(merit)
        if isinstance(merit, Mapping | pd.Series):
            return _read_named(list(merit.items()))
        return _read_weights(merit)
    except ValueError as error:
        shown = f" {merit!r}" * isinstance(merit, str)
        raise InputError(f"Cannot use the merit{shown}: {error}. {_FORMS}") from None


def resolve_index(merit: Polynomial | Weights | None, effects: list[str], traits: int) -> Index:
    """`effects` names the breeding values: the traits' own come first."""
    if isinstance(merit, Weights):
        merit = _name_weights(merit, effects, traits)
    constant, linear, quadratic = 0.0, np.zeros(len(effects)), np.zeros((len(effects),) * 2)
    spelled: Polynomial = {}
    for names, weight in ({(effects[0],): 1.0} if merit is None else merit).items():
        places = tuple(sorted(_find(name, effects) for name in names))
        key = tuple(effects[place] for place in places)
        spelled[key] = spelled.get(key, 0.0) + weight
        if not places:
            constant += weight
        else:
            (linear if len(places) == 1 else quadratic)[places] += weight
    if not (linear.any() or quadratic.any()):
        raise InputError(f"The merit gives no weight to any trait, so it ranks nobody. {_FORMS}")
    return Index(write_polynomial(spelled), constant, linear, (quadratic + quadratic.T) / 2)


def _read_text(text: str) -> Polynomial | Weights:
    parts = text.split(",")
    if all("=" in part for part in parts):
        pairs = (part.rpartition("=") for part in parts)
        return _read_named([(name.strip().strip("'\"`"), weight) for name, _, weight in pairs])
    try:
        numbers = [float(part) for part in parts]
    except ValueError:
        return read_polynomial(text, degree=2)
    return _read_weights(numbers)


def _read_named(pairs: list[tuple[Any, Any]]) -> Polynomial:
    weights = _numbers([weight for _, weight in pairs])
    polynomial: Polynomial = {(str(name),): x for (name, _), x in zip(pairs, weights, strict=True)}
    if len(polynomial) < len(pairs) or weights.ndim != 1:
        raise ValueError("each trait must have one weight")
    return polynomial


def _read_weights(merit: Any) -> Weights:
    is_pair = isinstance(merit, tuple | list) and len(merit) == 2 and hasattr(merit[1], "__len__")
    if is_pair and any(isinstance(part, pd.Series | pd.DataFrame) for part in merit):
        raise ValueError("(m, Q) goes by position and would ignore labels, so give plain arrays")
    linear = np.atleast_1d(_numbers(merit[0] if is_pair else merit))
    quadratic = _numbers(merit[1]) if is_pair else np.zeros((len(linear),) * 2)
    if linear.ndim != 1 or quadratic.shape != linear.shape * 2:
        raise ValueError("m must be one row of weights, and Q square and of the same length")
    return Weights(linear, quadratic)


def _numbers(given: Any) -> np.ndarray:
    try:
        numbers = np.array(given, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise ValueError("its weights must be finite numbers")
    return numbers


def _name_weights(weights: Weights, effects: list[str], traits: int) -> Polynomial:
    if (given := len(weights.linear)) not in (traits, len(effects)):
        raise InputError(
            f"The merit has {counted(given, 'weight')}. Give one for each of "
            f"{', '.join(effects)}, in that order, or name them as in {effects[0]}=2."
        )
    names = effects[:given]
    polynomial: Polynomial = {(name,): x for name, x in zip(names, weights.linear, strict=True)}
    return polynomial | {(names[i], names[j]): x for (i, j), x in np.ndenumerate(weights.quadratic)}


def _find(name: str, effects: list[str]) -> int:
    if (found := match_label(name, effects)) is None:
        raise InputError(
            f"The merit names {name!r}, which has no breeding values in this model. "
            f"{suggest(name, effects)} {_FORMS}"
        )
    return effects.index(found)
