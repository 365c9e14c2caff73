"""The result of running a BUGS model. Opening a saved one imports none of the engine."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.core.errors import InputError
from gamete.core.result import Provenance, plain
from gamete.report.document import Report
from gamete.report.reported import ReportedResult

if TYPE_CHECKING:
    import xarray as xr

    from gamete.bugs.assessing.fit import Fit
    from gamete.bugs.judging import Judged
    from gamete.bugs.monitors import Monitors
    from gamete.bugs.nodes import Model
    from gamete.bugs.planning import Plan
    from gamete.bugs.sampling import Sampled


class BugsResult(ReportedResult):
    """The posterior of a BUGS model, with its samplers, deviance and marginal likelihood."""

    kind = "bugs"
    dic: dict[str, Any] | None
    """With the keys "dic", "mcse", "mean_deviance", "pd" and "method". None without data."""
    samplers: list[dict[str, Any]]
    evidence: dict[str, Any] | None
    # Neither is saved: the first would differ between equal runs, and the second holds the model.
    sampling_seconds: float | None = None
    _fit: "Fit | None" = None

    def log_likelihood(self, draws: int | None = None) -> "xr.DataArray":
        """[chain, draw, observation], by name, at up to `draws` stored states of the chains."""
        import xarray as xr

        from gamete.bugs.assessing.deviance import pointwise_log_likelihood
        from gamete.bugs.assessing.records import observation_table

        fit = self._require_fit()
        values = pointwise_log_likelihood(fit, draws)
        names = observation_table(fit.model, fit.observations)["name"].tolist()
        return xr.DataArray(values, {"observation": names}, ("chain", "draw", "observation"))

    def loo(self) -> dict[str, float]:
        """The criteria, with LOO and WAIC, which the report and `gamete.compare` then have too."""
        if "elpd_loo" not in (self.summary["criteria"] or {}):
            from gamete.bugs.assessing.deviance import assess_deviance

            found = assess_deviance(self._require_fit(), leave_out=True)
            self.summary |= plain(found.summary | {"predictive": self.summary["predictive"]})
            self.tables |= found.tables
        return self.summary["criteria"]

    def posterior_predictive(self, draws: int | None = None) -> dict[str, np.ndarray]:
        """New values [chain, draw, ...] of each observed variable, given its parents' draws."""
        from gamete.bugs.assessing.predictions import posterior_predictive

        return posterior_predictive(self._require_fit(), draws)

    def prior_predictive(self, draws: int | None = None) -> dict[str, np.ndarray]:
        """Values [draw, ...] of every stochastic variable, the observed too, from the prior."""
        from gamete.bugs.assessing.predictions import prior_predictive

        return prior_predictive(self._require_fit(), draws)

    def report(self) -> Report:
        from gamete.bugs.report.sections import bugs_report

        return bugs_report(self)

    def __getstate__(self) -> dict[str, Any]:
        """The model's graph holds addresses, which mean nothing to another process."""
        return self.__dict__ | {"_fit": None}

    def _require_fit(self) -> "Fit":
        if self._fit is None:
            raise InputError(
                "A saved result has only the monitored draws, and not the model. Call this on "
                "what gamete.run_bugs returns."
            )
        if not self._fit.states.size:
            raise InputError("The run ended before it stored a whole state. Allow a longer one.")
        return self._fit


def build_result(
    model: "Model",
    plan: "Plan",
    monitors: "Monitors",
    sampled: "Sampled",
    judged: "Judged",
    *,
    notes: list[str],
    provenance: Provenance,
    evidence: bool | None,
    seed: int,
) -> BugsResult:
    """`evidence` None estimates the marginal likelihood if that is quick. True also adds LOO."""
    from gamete.bugs.assessing.fit import Fit
    from gamete.bugs.assessing.observations import find_observations
    from gamete.bugs.assessing.summary import describe_run
    from gamete.bugs.monitors import label_draws

    observations = find_observations(model.graph, plan.data, plan.nodes)
    fit = Fit(model, plan, observations, sampled.roots, sampled.states, seed)
    summary, tables = describe_run(fit, monitors, sampled, judged, evidence)
    draws = label_draws(monitors, sampled.values, model.graph.values)
    result = BugsResult(plain(summary | {"notes": notes}), tables, provenance, draws)
    result._fit = fit
    return result
