"""The figures of a comparison. Each has a row for each model."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.inference.evidence import WORD_STEPS
from gamete.report.document import Plot
from gamete.report.style import BLUE, GREY, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Model = Mapping[str, Any]

_LONGEST_NAME = 30


def evidence_plot(models: Sequence[Model]) -> Plot:
    caption = (
        "Left: posterior probabilities, with the prior ones as ticks. Right: the evidence against "
        "each model, with two standard errors. Dotted lines are the steps of the scale of words."
    )
    return Plot("evidence", caption, partial(_draw_evidence, models=models), _size(models))


def elpd_plot(models: Sequence[Model]) -> Plot:
    caption = "How much worse than the best each model predicts, with two standard errors."
    return Plot("leave-one-out", caption, partial(_draw_elpd, models=models), _size(models))


def _size(models: Sequence[Model]) -> tuple[float, float]:
    return 8.0, 0.9 + 0.3 * len(models)


def _draw_evidence(figure: "Figure", models: Sequence[Model]) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    rows = _name_rows(left, models)
    left.barh(rows, _column(models, "probability"), height=0.6, color=BLUE)
    left.vlines(_column(models, "prior_probability"), rows - 0.4, rows + 0.4, color=INK)
    left.set(xlim=(0, 1), xlabel="Probability")
    for step in WORD_STEPS:
        right.axvline(step, color=GREY, linestyle=":", linewidth=1)
    _draw_estimates(right, models, "two_ln_bf")
    right.set_xlabel("2 ln BF of the best model to this one")


def _draw_elpd(figure: "Figure", models: Sequence[Model]) -> None:
    axes = figure.add_subplot()
    _name_rows(axes, models)
    axes.axvline(0, color=GREY, linewidth=1)
    _draw_estimates(axes, [model["criteria"] for model in models], "elpd_loo_difference")
    axes.set_xlabel("LOO elpd less the highest")


def _name_rows(axes: "Axes", models: Sequence[Model]) -> np.ndarray:
    rows = np.arange(len(models))
    names = (model["name"] for model in models)
    cut = [x if len(x) <= _LONGEST_NAME else f"{x[: _LONGEST_NAME - 3]}..." for x in names]
    axes.set_yticks(rows, cut)
    axes.set_ylim(len(models) - 0.5, -0.5)
    return rows


def _draw_estimates(axes: "Axes", rows: Sequence[Mapping[str, Any]], key: str) -> None:
    errors = 2 * np.nan_to_num(_column(rows, f"{key}_se"))
    axes.errorbar(_column(rows, key), range(len(rows)), xerr=errors, fmt="o", ms=6, color=BLUE)
    axes.tick_params(axis="y", length=0)


def _column(rows: Sequence[Mapping[str, Any]], key: str) -> np.ndarray:
    return np.array([row[key] for row in rows], dtype=float)
