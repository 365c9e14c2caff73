"""The sections on variances, fixed effects and contrasts."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from gamete.mixed.report import plots, words
from gamete.report.columns import POSTERIOR, filled_columns
from gamete.report.document import TRUST, Block, Plot, Section, Table, Text
from gamete.report.words import listing

if TYPE_CHECKING:
    from gamete.mixed.result import MixedResult


_SHARES = ("h2", "repeatability", "share")
_MOST_LEVELS, _MOST_PANELS = 12, 6


def variances(result: "MixedResult") -> list[Section]:
    summary = result.summary
    shares = words.heritabilities(result)
    blocks: list[Block] = [*shares]
    if not result.converged:
        sentence = f'The chains have not converged, so every figure is rough: see "{TRUST}".'
        blocks.append(Text(sentence, "warning"))
    if summary["heritability"]:
        blocks.append(Text(summary["heritability"]["definition"], "note"))
    blocks += _parameter_table(summary, (*_SHARES, "var"))
    drawn = plots.list_draws(result, _SHARES, _MOST_PANELS)
    if drawn:
        draw = partial(plots.draw_shares, drawn, summary)
        caption = "The posterior of each share of the variance, with its 95% interval"
        caption += " and, dashed, the REML estimate" * bool(summary["reml"])
        blocks.append(Plot("heritability", f"{caption}.", draw, (8, 2.2 * -(-len(drawn) // 3))))
    sections = [Section("Heritability" if shares else "Variances", blocks, brief=True)]
    if correlations := _parameter_table(summary, ("cor",)):
        sections.append(Section("Correlations", correlations, brief=True))
    return sections


def fixed_effects(result: "MixedResult") -> list[Section]:
    table, parameters = result.fixed_effects, result.parameters
    is_small = table.groupby(["trait", "term"])["name"].transform("size") <= _MOST_LEVELS
    listed = table[is_small & (table["status"] == "estimated")]
    names = {"name": "Coefficient", **POSTERIOR}
    labels = listed["name"]
    if len(result.summary["traits"]) > 1:
        names, labels = {"trait": "Trait"} | names, listed["trait"] + "," + labels
    bounds: dict[str, Any] = {
        key: [parameters.get(f"b[{label}]", {}).get(key) for label in labels]
        for key in ("q2.5", "q97.5")
    }
    remarks = {
        "Set to 0 as reference: {}.": table["name"][is_small & (table["status"] == "reference")],
        "The levels of {} are in fixed_effects.csv.": table["term"][~is_small],
        "Not estimable, and left out: {}.": table["name"][table["status"] == "aliased"],
    }
    caption = " ".join(
        form.format(listing(found.unique().tolist()))
        for form, found in remarks.items()
        if len(found)
    )
    if len(listed):
        block: Block = Table(filled_columns(listed.assign(**bounds), names), caption)
    else:
        block = Text(caption or "There are none.")
    return [Section("Fixed effects", [block], brief=True)]


def contrasts(result: "MixedResult") -> list[Section]:
    if "contrasts" not in result.tables:
        return []
    table = result.contrasts
    names = {"name": "Contrast", **POSTERIOR, "positive": "P(> 0)"}
    caption = "Exact, since the posterior is normal."
    if not table["closed_form"].all():
        names["mcse"], caption = "MC error", "From the joint draws."
    frame = filled_columns(table, names)
    blocks: list[Block] = [Table(frame, caption, {"P(> 0)": ".3f"})]
    return [Section("Contrasts", blocks, brief=True)]


def _parameter_table(summary: Mapping[str, Any], stems: tuple[str, ...]) -> list[Table]:
    """With REML beside the posterior. What was given has its value only."""
    reml = summary["reml"]["estimates"] if summary["reml"] else {}
    rows = [
        {"name": name, **({"mean": own["mean"]} if words.is_fixed(own) else own)}
        | reml.get(name, {})
        for stem in stems
        for name, own in summary["parameters"].items()
        if name.partition("[")[0] == stem
    ]
    if not rows:
        return []
    names = {"name": "Parameter", **POSTERIOR, "estimate": "REML", "se": "SE"}
    frame = filled_columns(pd.DataFrame(rows), names)
    if "SD" in frame:
        caption = "A value with no SD was given, or is fixed by the model." * bool(
            frame["SD"].isna().any()
        )
    else:
        frame, caption = frame.rename(columns={"Mean": "Given"}), ""
    return [Table(frame, caption, {"Given": ".4g"})]
