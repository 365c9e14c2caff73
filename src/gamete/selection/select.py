"""Choosing among the subsets of a regression's terms, from a table to a result."""

from collections.abc import Iterator, Sequence
from os import PathLike
from typing import Any, Unpack

from gamete.core.errors import choose, require_range
from gamete.core.options import Pair, require_data_or_example
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.formats.data_table import DataTable
from gamete.formats.model_matrix import code_rows
from gamete.formats.table import TableSource
from gamete.inference.observations import describe_data
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable
from gamete.selection.criteria import assess_average, require_assessable
from gamete.selection.enumerated import choose_tree, enumerate_models
from gamete.selection.example import example_table
from gamete.selection.posterior import describe_models, tabulate
from gamete.selection.prediction import predict_rows
from gamete.selection.regression import Regression, set_up
from gamete.selection.result import SelectionResult
from gamete.selection.scoring import LARGEST_G, Scored, read_scoring, score_subsets

_TABLES = ["inclusion", "coefficients", "sizes", "fitted", "models", "parameters", "covariance"]
_MOST_MODELS = 100_000


@resumable
def select_model(
    table: TableSource | None = None,
    *,
    formula: str = "y ~ .",
    always: str | Sequence[str] = (),
    score: str = "g-prior",
    g: float | None = None,
    delta: float | None = None,
    slope_prior: Pair = None,
    intercept_prior: Pair = None,
    variance_prior: Pair = None,
    model_prior: str = "beta-binomial",
    max_terms: int | None = None,
    method: str = "auto",
    models: int = 20,
    predict: TableSource | None = None,
    criteria: bool = False,
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> SelectionResult:
    """Which terms of a linear regression matter, and coefficients averaged over all its subsets.

    `table` is a file or a DataFrame. The keywords are the options of `gamete select`, which
    docs/select.md describes. Bad input raises InputError.
    """
    run = read_sampling(sampling)
    method = choose("--method", method, ("auto", "enumerate", "mcmc"))
    require_range("--models", models, 1, _MOST_MODELS)
    scoring = read_scoring(
        score, model_prior, g, delta, slope_prior, intercept_prior, variance_prior, max_terms
    )
    require_data_or_example(table, example, "a table")
    names = _TABLES + ["predictions"] * (predict is not None) + ["observations"] * criteria
    check_writable(out, names)
    data = DataTable(example_table() if table is None else table)
    always = [always] if isinstance(always, str) else [str(term) for term in always or ()]

    regression = set_up(data, formula, always)
    if criteria:
        require_assessable(regression)
    if new := None if predict is None else DataTable(predict):
        code_rows(regression.matrix.coding, regression.names[1:], new)  # fail before a long run
    sources = (data.source, new.source) if new else (data.source,)
    open_checkpoint(run, sources)
    scored = score_subsets(regression, scoring)
    if tree := choose_tree(scored.problem, method):
        posterior = enumerate_models(regression, scored, tree, run, models)
    else:
        from gamete.selection.sampled import sample_models

        posterior = sample_models(regression, scored, run, models)
    best = describe_models(regression, scored, posterior.best)
    tables = tabulate(regression, posterior, best)

    summary = {
        "inclusion": dict(zip(regression.terms, posterior.inclusion.tolist(), strict=True)),
        "models": best,
        "parameters": posterior.parameters,
        **posterior.summary,
        **_describe_input(data, regression, scored),
    }
    summary["doubts"] += _doubt_fit(regression, scored, posterior.parameters["sigma2"]["mean"])
    settings = {"formula": formula, "always": always, **scored.scoring._asdict()}
    settings |= {"method": method, "models": models, "criteria": criteria, **run.describe()}
    provenance = Provenance(plain(settings), run.seed, sources)
    result = SelectionResult(summary, tables, provenance, posterior.draws)
    if criteria:
        assessment = assess_average(result, regression)
        result.summary |= assessment.summary
        result.tables |= assessment.tables
        result.tables["observations"].insert(1, "row", regression.matrix.rows + 1)
    if new:
        result.tables["predictions"] = predictions = predict_rows(result, new)
        result.summary["predictions"] = plain(predictions.to_dict("records"))
    if out is not None:
        result.save(out)
    return result


def _doubt_fit(regression: Regression, scored: Scored, variance: float) -> Iterator[str]:
    units, g, response = scored.problem.units, scored.scoring.g, regression.matrix.response
    if ((response == response.min()) | (response == response.max())).all():
        yield (
            f"{regression.formula.response} has only two values, but the errors are taken to be "
            "normal. Trust the ranking of terms more than their probabilities."
        )
    if g and g < LARGEST_G and units.y_length**2 / (1 + g) > variance * units.freedom / 2:
        yield (
            f"At g = {g:,.10g} most of sigma2 comes from the prior, which hides small effects. "
            "Give a larger --g, or put the strongest terms in --always."
        )


def _describe_input(data: DataTable, regression: Regression, scored: Scored) -> dict[str, Any]:
    formula, matrix = regression.formula, regression.matrix
    numeric = [label for label in formula.variables if label not in matrix.coding.variables]
    counters = [
        f"{name} numbers the rows. If it is an ID, add - '{name}' to the formula."
        for name in formula.doubtful
    ]
    return {
        "response": formula.response,
        "always": regression.always,
        "most_terms": scored.most_terms,
        "rows": len(matrix.rows),
        "dropped_rows": len(data) - len(matrix.rows),
        "missing": matrix.missing,
        "skipped": formula.skipped,
        "left_out": regression.left_out,
        "collinear": [[regression.terms[term] for term in terms] for terms in scored.collinear],
        "notes": data.notes,
        "doubts": matrix.doubts + counters + data.sentinel_notes(numeric),
        "data": describe_data(matrix.response),
        "coding": plain(matrix.coding._asdict()),
    }
