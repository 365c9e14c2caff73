"""The sections on candidates, the genetic trend and cross-validation."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from gamete.mixed.merit.labels import name_effect
from gamete.mixed.report import plots, words
from gamete.report.columns import POSTERIOR, filled_columns
from gamete.report.document import Block, Plot, Section, Table, Text

if TYPE_CHECKING:
    from gamete.mixed.result import MixedResult

_LISTED, _DRAWN, _MOST_PANELS = 10, 30, 6
_SCORES = {"predictive_ability": "Predictive ability", "accuracy": "Accuracy", "slope": "Slope"}


def candidates(result: "MixedResult") -> list[Section]:
    merit = result.summary["merit"]
    if not merit:
        return []
    best, drawn = result.merit.head(_LISTED), result.merit.head(_DRAWN)
    ranges = zip(best["rank_q2.5"], best["rank_q97.5"], strict=True)
    chance = f"P(top {merit['top']:,})"
    names = {"rank": "Rank", "id": "ID", **POSTERIOR, "mean": "Merit", "ranks": "True rank"}
    names |= {"top_probability": chance, "inbreeding": "Inbreeding"}
    frame = filled_columns(
        best.assign(ranks=[f"{low:,} to {high:,}" for low, high in ranges]), names
    )
    caption = "The true rank is a 95% interval."
    caption += " All the candidates are in merit.csv." * (len(best) < merit["candidates"])
    table = Table(frame, caption, {chance: ".2f", "Inbreeding": ".3f"})
    caption = "The best candidates, with 95% intervals. Those selected are dark."
    draw = partial(plots.draw_candidates, drawn, merit)
    lead, *rest = words.selection(result.summary)
    plot = Plot("candidates", caption, draw, (8, 1 + 0.18 * len(drawn)))
    return [Section("Candidates", [lead, table, *rest, plot], brief=True)]


def trend(result: "MixedResult") -> list[Section]:
    if "trend" not in result.tables:
        return []
    cohort = result.summary["cohort"]
    series = {
        name_effect(own["effect"].iloc[0], own["trait"].iloc[0]): own
        for _, own in result.trend.groupby(["effect", "trait"], sort=False)
    }
    changes = [
        f"{words.interval(*own.iloc[-1][['change', 'change_q2.5', 'change_q97.5']])} in {name}"
        for name, own in series.items()
    ]
    first, last = (plots.name_cohort(x) for x in result.trend["cohort"].iloc[[0, -1]])
    sentence = (
        f"From {cohort} {first} to {last} the mean breeding value changed by {'; '.join(changes)}."
    )
    drawn = dict(list(series.items())[:_MOST_PANELS])
    caption = "The mean breeding value of each cohort, with 95% intervals from the joint draws."
    size = (8, 2.6 * -(-len(drawn) // 3))
    plot = Plot("trend", caption, partial(plots.draw_trend, drawn, cohort), size)
    return [Section("Genetic trend", [Text(sentence), plot], brief=True)]


def validation(result: "MixedResult") -> list[Section]:
    if not (checked := result.summary.get("validation")):
        return []
    rows = [
        {"Trait": trait, "Individuals": scores["individuals"], "Score": label}
        | {"Estimate": scores[key]["estimate"], "SE": scores[key]["se"]}
        for trait, scores in checked["traits"].items()
        for key, label in _SCORES.items()
        if scores[key]
    ]
    caption = (
        f"{checked['folds']} folds. {checked['method']} Predictive ability is the correlation with "
        "the corrected records, and accuracy that with the true breeding values. A slope below 1 "
        "means that the predictions are spread too widely."
    )
    blocks: list[Block] = []
    if rows:
        blocks.append(Table(pd.DataFrame(rows), caption, {"Estimate": ".3f", "SE": ".3f"}))
        table = result.tables["validation"]
        panels = {str(name): own for name, own in table.groupby("trait", sort=False)}
        drawn = dict(list(panels.items())[:_MOST_PANELS])
        caption = "Each individual, predicted without its own records. The line has slope 1."
        size = (8, 3.0 * -(-len(drawn) // 3))
        blocks.append(Plot("validation", caption, partial(plots.draw_validation, drawn), size))
    for trait, scores in checked["traits"].items():
        if not scores["predictive_ability"]:
            reason = "too few were held out, or their predictions do not differ"
            blocks.append(Text(f"{trait} has no score: {reason}."))
    if not checked["complete"]:
        blocks.append(Text("Some folds were cut short, so the scores are rough.", "warning"))
    return [Section("Cross-validation", blocks, brief=True)]
