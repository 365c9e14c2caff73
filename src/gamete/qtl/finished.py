"""Finished traits in a checkpoint: each is written once, and is not fitted again."""

from gamete.inference.chains import RunSettings
from gamete.qtl.failures import Failure
from gamete.qtl.fit import TraitFit


def recall_fit(run: RunSettings) -> TraitFit | None:
    """`run` is the trait's own part."""
    return run.checkpoint.recall() if run.checkpoint else None


def keep_fit(run: RunSettings, fit: TraitFit | Failure) -> TraitFit | Failure:
    if run.checkpoint and isinstance(fit, TraitFit):
        if fit.summary["run"]["stop"] in ("time", "interrupted"):
            run.checkpoint.cut()
        else:
            run.checkpoint.finish(fit)
    return fit
