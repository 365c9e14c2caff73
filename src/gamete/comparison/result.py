"""The result of comparing models."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gamete.comparison.quantities import Quantity, evaluate
from gamete.core.errors import InputError, suggest
from gamete.core.result import Result
from gamete.inference.averaging import average_draws
from gamete.inference.evidence import ratio_from_log
from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class ComparisonResult(ReportedResult):
    """`models` has each model's figures, in the order given."""

    kind = "compare"
    compared: Mapping[str, Result] | None = None  # with their draws, which are not saved again

    @property
    def models(self) -> list[dict[str, Any]]:
        return self.summary["models"]

    @property
    def probabilities(self) -> dict[str, float]:
        """Each model's posterior probability, by name."""
        return self._weighed("probability")

    def bayes_factor(self, model: str, against: str) -> float:
        """How many times as probable the data are under `model` as under `against`."""
        evidence = self._weighed("log_marginal_likelihood")
        for name in (model, against):
            if name not in evidence:
                raise InputError(f"There is no model {name!r}. {suggest(str(name), evidence)}")
        return ratio_from_log(evidence[model] - evidence[against])

    def average(self, quantity: Quantity) -> dict[str, Any]:
        """The mean, sd, mcse and quantiles of a quantity over the models, each in its shape.

        `quantity` is a parameter's name, or a function from a model's draws (arrays [draw, ...] by
        name) to a value for each draw. A mapping gives one of those, or a number, for each model.
        """
        probabilities = np.array(list(self.probabilities.values()))
        errors = np.array(list(self._weighed("se").values()), dtype=float)
        if self.compared is None:
            raise InputError(
                "A saved comparison does not hold the models' draws. Call gamete.compare on their "
                "folders, and average with its result."
            )
        values = evaluate(quantity, self.compared)
        shape = values[0].shape[2:]
        elements = [
            average_draws([each[:, :, *index] for each in values], probabilities, errors)
            for index in np.ndindex(shape)
        ]
        if not shape:
            return elements[0]
        return {key: np.reshape([each[key] for each in elements], shape) for key in elements[0]}

    def report(self) -> Report:
        from gamete.comparison.sections import build_report

        return build_report(self)

    def _weighed(self, key: str) -> dict[str, Any]:
        if self.summary["best"] is None:
            raise InputError(
                "This comparison is of criteria only, so its models have no probabilities or "
                "Bayes factors. Compare them without --criteria-only."
            )
        return {model["name"]: model[key] for model in self.models}
