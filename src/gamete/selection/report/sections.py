"""The report of a selection: the answer first, then how far to trust it."""

from dataclasses import replace
from functools import partial

import pandas as pd

from gamete.core.result import Result
from gamete.report.assessment import assessment_sections
from gamete.report.columns import INTERVAL, MOMENTS, POSTERIOR, select_columns
from gamete.report.document import MODEL, TRUST, Block, Plot, Report, Section, Table, Text
from gamete.report.sampling import parameter_table
from gamete.report.traces import CHAINS
from gamete.report.words import counted, listing
from gamete.selection.report import plots, words

_BRIEF_MODELS, _BRIEF_COEFFICIENTS, _BRIEF_PREDICTIONS = 5, 20, 20
_MOST_MODEL_TERMS = 10  # named in a row of the table
_COEFFICIENTS = {"name": "Term", "probability": "Probability", **MOMENTS}
_AVERAGED = "Coefficients are averaged over all models, counting 0 where the term is out."
_INCLUSION = "A term's probability is the sum of those of the models that hold it."


def build_report(result: Result) -> Report:
    summary, response = result.summary, result.summary["response"]
    ranked = result.tables["inclusion"].sort_values("probability", ascending=False, kind="stable")
    terms, coefficients = ranked["term"].head(plots.MOST_BARS).tolist(), _coefficients(result)
    size, shown = (8, plots.height(len(terms))), coefficients.head(plots.MOST_BARS)
    listed = coefficients.head(max(_BRIEF_COEFFICIENTS, (coefficients["probability"] > 0.5).sum()))
    is_all = len(listed) == ranked["columns"].sum()
    caption = _AVERAGED if is_all else f"The likeliest terms. {_AVERAGED}"
    which = f"The {len(terms)} likeliest terms." if len(terms) < len(ranked) else ""

    answer: list[Block] = [
        words.answer(result),
        Table(select_columns(listed, _COEFFICIENTS | INTERVAL), caption, {"Probability": ".3f"}),
        Plot(
            "inclusion",
            f"{which} {_INCLUSION}".strip(),
            partial(plots.draw_inclusion, ranked),
            size,
        ),
    ]
    if len(terms) < len(ranked):
        answer.append(Plot("terms", "Every term.", partial(plots.draw_all_terms, result), (8, 2.2)))
    effects = "Averaged coefficients with 95% intervals, on a common scale."
    draw = partial(plots.draw_coefficients, shown, response)
    answer.append(Plot("coefficients", effects, draw, (8, plots.height(len(shown)))))
    grid = "The best models from left to right, with their terms in blue."
    models: list[Block] = [
        _model_table(result),
        Plot("models", grid, partial(plots.draw_models, result, terms), size),
        Plot("sizes", "The size of the model.", partial(plots.draw_sizes, result), (8, 2.2)),
    ]
    residuals = "A curve, a fan or a long tail here means that no subset fits well."
    checks: list[Block] = [
        *words.trust(result),
        Plot("residuals", residuals, partial(plots.draw_residuals, result)),
    ]
    if summary["method"] == "sampling":
        checks.append(Plot("traces", CHAINS, partial(plots.draw_chains, result), (8, 4.5)))
    sections = [
        Section("Terms", answer, brief=True),
        Section("Best models", models, brief=True),
        *_predictions(result),
        Section(TRUST, checks, brief=True),
        Section(MODEL, words.model(result), brief=True),
        # The evidence alone matters only beside that of another result.
        *(
            replace(part, brief=part.brief and "criteria" in summary)
            for part in assessment_sections(result)
        ),
        Section("Parameters", [parameter_table(result.tables["parameters"])]),
    ]
    subtitle = f"{summary['rows']:,} rows, {counted(len(ranked), 'term')} to choose from"
    return Report(f"Regression subsets for {response}", subtitle, sections)


def _coefficients(result: Result) -> pd.DataFrame:
    """Those of the terms to choose from that have intervals, likeliest first."""
    table, parameters = result.tables["coefficients"], result.tables["parameters"]
    table = table[table["term"].isin(result.summary["inclusion"].keys())]
    labelled = table.assign(label="beta[" + table["name"] + "]")
    joined = labelled.join(parameters.set_index("name")[list(INTERVAL)], "label", how="inner")
    return joined.sort_values("probability", ascending=False, kind="stable")


def _model_table(result: Result) -> Table:
    models = result.summary["models"][:_BRIEF_MODELS]
    # What all of several long models share is said once, so that their differences show.
    shared: list[str] = []
    if len(models) > 1 and max(len(model["terms"]) for model in models) > _MOST_MODEL_TERMS:
        shared = [x for x in models[0]["terms"] if all(x in model["terms"] for model in models)]
    rows = []
    for model in models:
        own = [term for term in model["terms"] if term not in shared]
        more = f" + {len(own) - _MOST_MODEL_TERMS} more" * (len(own) > _MOST_MODEL_TERMS)
        score = (
            {"BIC": model["bic"]} if "bic" in model else {"2 ln BF": 2 * model["log_bayes_factor"]}
        )
        terms = " + ".join(["..."] * bool(shared) + own[:_MOST_MODEL_TERMS]) + more
        rows.append({"Probability": model["probability"], **score, "Terms": terms or "(none)"})
    caption = f"{next(iter(score))} is against the model with no terms."
    if shared:
        caption += f" The dots stand for {listing(shared)}."
    if models[0]["probability"] is None:
        caption += (
            " These are the best that were seen; their probabilities are too small to measure."
        )
    formats = {"Probability": ".3f", "BIC": ",.1f", "2 ln BF": ",.1f"}
    return Table(pd.DataFrame(rows), caption, formats)


def _predictions(result: Result) -> list[Section]:
    if "predictions" not in result.tables:
        return []
    table = result.tables["predictions"]
    shown = table.iloc[:_BRIEF_PREDICTIONS, :-3].rename(columns=POSTERIOR)
    caption = f"For a new value of {result.summary['response']}, averaged over all models."
    if len(shown) < len(table):
        caption += f" All {len(table):,} rows are in predictions.csv, which --out writes."
    blocks: list[Block] = [Table(shown, caption)]
    if gaps := int(table["mean"].isna().sum()):
        blocks.append(Text(f"No prediction for {counted(gaps, 'incomplete row')}.", "warning"))
    return [Section("Predictions", blocks, brief=True)]
