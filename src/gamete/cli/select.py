"""gamete select"""

from pathlib import Path

import gamete
from gamete.cli.options import Output, Sampling, call


def select(
    table: Path | None = None,
    /,
    *,
    formula: str | None = None,
    always: str | None = None,
    score: str | None = None,
    g: float | None = None,
    delta: float | None = None,
    slope_prior: str | None = None,
    intercept_prior: str | None = None,
    variance_prior: str | None = None,
    model_prior: str | None = None,
    max_terms: int | None = None,
    method: str | None = None,
    models: int | None = None,
    predict: Path | None = None,
    criteria: bool = False,
    sampling: Sampling | None = None,
    output: Output | None = None,
) -> int:
    """Find which terms of a regression matter, and average over its subsets.

    Parameters
    ----------
    table
        The data, with a header row: CSV or a workbook.
    formula
        The response and the terms to choose from ("y ~ ."). A dot is every other column.
    always
        Terms that are in every model, separated by commas.
    score
        g-prior (the default), conjugate or bic.
    g
        How wide the prior of the effects is (the number of rows).
    delta
        For bic, the factor on its penalty (1).
    slope_prior
        For conjugate, MEAN,PRECISION: each effect has the residual variance over PRECISION.
    intercept_prior
        For conjugate, MEAN,PRECISION of the mean response, likewise. Flat by default.
    variance_prior
        For conjugate, SHAPE,RATE of the residual precision's gamma prior. Vague by default.
    model_prior
        beta-binomial (the default: every size equally likely) or uniform (every subset).
    max_terms
        Largest number of terms in a model (500, or for bic what the rows allow).
    method
        auto (the default) enumerates up to 30 terms and samples beyond; or enumerate, or mcmc.
    models
        Number of best models to keep (20).
    predict
        A table of new rows to predict.
    criteria
        Add DIC, WAIC and leave-one-out for the model average, for gamete compare.
    """
    return call(gamete.select_model, locals())
