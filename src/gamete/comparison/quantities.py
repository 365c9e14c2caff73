"""Quantities to average over the models: those that they share, and any that the user defines."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gamete.core.elements import name_elements
from gamete.core.errors import InputError, suggest
from gamete.core.result import Draws, Result
from gamete.inference.averaging import average_summaries, mixture_quantiles

Formula = Callable[[Mapping[str, np.ndarray]], Any] | str | float
Quantity = Formula | Mapping[str, Formula]


def average_shared(
    results: Sequence[Result], probabilities: np.ndarray, errors: np.ndarray
) -> dict[str, dict[str, float]]:
    """The parameters that every model has. Quantiles need every model's draws."""
    summaries = [result.summary.get("parameters") or {} for result in results]
    draws = [_elements(result.draws) for result in results]
    averaged: dict[str, dict[str, float]] = {}
    if len({result.summary.get("reported_k") for result in results}) > 1:
        return averaged  # the first of two components is not the first of three
    for name in summaries[0]:
        if all(name in each for each in summaries):
            averaged[name] = average_summaries([x[name] for x in summaries], probabilities, errors)
            if all(name in each for each in draws):
                averaged[name] |= mixture_quantiles([x[name] for x in draws], probabilities)
    return averaged


def evaluate(quantity: Quantity, results: Mapping[str, Result]) -> list[np.ndarray]:
    """The quantity under each model, as [chain, draw, ...] with the same further axes."""
    formulas = quantity if isinstance(quantity, Mapping) else dict.fromkeys(results, quantity)
    if formulas.keys() != results.keys():
        raise InputError(
            f"The quantity is given for {', '.join(map(str, formulas)) or 'no model'}. Give it for "
            f"each of {', '.join(results)}; a number will do where a model fixes it."
        )
    values = [_evaluate(formulas[name], name, result.draws) for name, result in results.items()]
    shapes = {each.shape[2:] for each in values if each.size > 1} or {()}
    if len(shapes) > 1:
        raise InputError(f"The quantity must have one shape in all models, but has {shapes}.")
    (shape,) = shapes
    return [each if each.size > 1 else np.full((1, 1, *shape), each.item()) for each in values]


def _elements(draws: Draws | None) -> dict[str, np.ndarray]:
    if draws is None:
        return {}
    elements: dict[str, np.ndarray] = {}
    for name, (dims, values) in draws.variables.items():
        elements |= name_elements(name, dims, values, draws.coords)
    return elements


class _PooledDraws(dict[str, np.ndarray]):
    """One model's draws as [draw, ...], by the name of an array or of one of its elements."""

    def __init__(self, model: str, draws: Draws) -> None:
        arrays = {name: values for name, (_, values) in draws.variables.items()}
        for name, values in (_elements(draws) | arrays).items():
            self[name] = values.reshape(-1, *values.shape[2:])
            self[name].flags.writeable = False
        self.model = model
        self.chains, self.length = next(iter(arrays.values())).shape[:2]

    def __missing__(self, name: str) -> np.ndarray:
        raise InputError(
            f"The model {self.model!r} has no parameter {name!r}. {suggest(str(name), self)} "
            "If the models differ in it, give a mapping with the quantity for each model."
        )


def _evaluate(formula: Formula, model: str, draws: Draws | None) -> np.ndarray:
    answer: Any = formula
    if callable(formula) or isinstance(formula, str):
        if draws is None:
            raise InputError(f"The result {model!r} has no draws to average. Fit it with draws.")
        pooled = _PooledDraws(model, draws)
        answer = formula(pooled) if callable(formula) else pooled[formula]
        if np.ndim(answer) and len(answer) == pooled.chains * pooled.length:
            values = _as_numbers(answer, model)
            return values.reshape(pooled.chains, pooled.length, *values.shape[1:])
        # A lone number is more likely a sum over the draws by mistake than a constant.
        raise InputError(
            f"The quantity has shape {np.shape(answer)} under {model!r}, whose draws number "
            f"{pooled.chains * pooled.length:,}. Return a value for each draw along the first axis."
        )
    if np.ndim(answer):
        raise InputError(f"Give the quantity for {model!r} as a function, a name or one number.")
    return _as_numbers(answer, model).reshape(1, 1)


def _as_numbers(answer: Any, model: str) -> np.ndarray:
    try:
        values = np.asarray(answer, dtype=float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if not np.isfinite(values).all():
        raise InputError(f"The quantity is not a finite number at every draw of {model!r}.")
    return values
