"""The report of a joint fit: the answer first, then how far to trust it."""

from functools import partial

import pandas as pd

from gamete.core.result import Result
from gamete.family.report import plots, words
from gamete.report.columns import INTERVAL, filled_columns, select_columns
from gamete.report.document import MODEL, TRUST, Block, Plot, Report, Section, Table
from gamete.report.sampling import parameter_table
from gamete.report.traces import trace_plot
from gamete.report.words import counted

_BRIEF_TERMS, _BRIEF_MODELS = 15, 8
_EFFECTS = {
    "label": "Term",
    "counted": "Allele",
    "probability": "Probability",
    "mean": "Effect",
    "sd": "SD",
    **INTERVAL,
}
_MODELS = {
    "probability": "Probability",
    "log_evidence": "Log evidence",
    "bic": "BIC",
    "bic_probability": "By BIC",
    "terms": "Terms",
}
_WITHIN = {
    "marker": "Marker",
    "effect": "Effect",
    "se": "SE",
    "z": "z",
    "p": "p",
    "informative": "Informative",
}


def build_report(result: Result) -> Report:
    summary, effects = result.summary, result.tables["effects"]
    labels = effects["name"].where(effects["sign_identified"], effects["name"] + " (size)")
    ranked = effects.assign(label=labels).dropna(subset="probability")
    ranked = ranked.sort_values("probability", ascending=False, kind="stable")
    checks: list[Block] = [*words.trust(result), *words.scoring(result)]
    if summary["method"] == "mcmc":
        series = plots.list_traces(result, ranked)
        checks.append(trace_plot(series))
    sections = [
        Section("Markers", _answer(result, ranked), brief=True),
        *_within_families(result),
        *_models(result),
        Section(TRUST, checks, brief=True),
        Section(MODEL, words.model(result), brief=True),
        Section("The families", [_families(result, ranked)]),
        Section("Parameters", _parameters(result)),
    ]
    families = counted(summary["families"], "family", "families")
    subtitle = (
        f"{counted(summary['individuals'], 'individual')} in {families}, "
        f"{summary['observations']:,} with the trait; "
        f"{counted(len(summary['inclusion']), 'marker')}"
    )
    return Report(f"Family association for {summary['trait']}", subtitle, sections)


def _answer(result: Result, ranked: pd.DataFrame) -> list[Block]:
    summary, selects = result.summary, not result.provenance.settings["all_terms"]
    listed = ranked.head(max(_BRIEF_TERMS, (ranked["probability"] > 0.5).sum()))
    drawn = ranked.head(plots.MOST_ROWS)
    given = ", given that the term is in the model" * selects
    caption = "The likeliest terms. " * (len(listed) < len(ranked))
    caption += f"A marker's effect is per copy of the counted allele{given}."
    table = filled_columns(listed, _EFFECTS).drop(columns=[] if selects else "Probability")
    blocks: list[Block] = [words.answer(result), Table(table, caption, {"Probability": ".3f"})]
    blocks += words.signs(summary)
    size = (8, 0.9 + 0.2 * len(drawn))
    if selects:
        colours = "Markers are blue" + ", and covariates orange" * bool(
            summary["covariate_inclusion"]
        )
        blocks.append(Plot("inclusion", f"{colours}.", partial(plots.draw_inclusion, drawn), size))
    intervals = " with 95% intervals" * (summary["method"] != "em")
    draw = partial(plots.draw_effects, drawn, summary["trait"])
    return [*blocks, Plot("effects", f"Effects{intervals}{given}.", draw, size)]


def _models(result: Result) -> list[Section]:
    if result.provenance.settings["all_terms"]:
        return []
    models, method = result.tables["models"], result.summary["method"]
    models = models.assign(
        bic=models["bic"] - models["bic"].min(),
        log_evidence=models["log_evidence"] - models["log_evidence"].max(),
    )
    names = {
        key: name for key, name in _MODELS.items() if (key, method) != ("bic_probability", "em")
    }
    table = filled_columns(models.head(_BRIEF_MODELS), names)
    caption = "BIC is above that of the best subset" * ("BIC" in table)
    if caption:
        caption += ", with no polygenic term." if result.summary["polygenic"] else "."
    caption += " The evidence is the exact marginal likelihood, over the best." * (
        method == "exact"
    )
    formats = {"Probability": ".3f", "By BIC": ".3f", "BIC": ",.1f", "Log evidence": "z,.1f"}
    return [Section("Best models", [Table(table, caption, formats)], brief=True)]


def _within_families(result: Result) -> list[Section]:
    if "within_family" not in result.tables:
        return []
    tests = result.tables["within_family"].sort_values("p", kind="stable")
    caption = (
        "Each marker alone, from what Mendel's laws leave to chance, which population structure "
        "cannot mimic. A marker with no informative child has no test."
    )
    table = Table(select_columns(tests, _WITHIN), caption, {"z": ".2f", "p": ".2g"})
    return [Section("Within families", [table], brief=True)]


def _families(result: Result, ranked: pd.DataFrame) -> Plot:
    genes = ranked["name"][ranked["kind"] == "marker"].head(plots.MOST_GENES).tolist()
    sizes = result.tables["individuals"]["family"].value_counts(dropna=False)
    caption = (
        "A row for each family and a column for each member, elders first: the likeliest true "
        "genotypes beside the calls, and then what was measured. White is missing."
    )
    if len(sizes) > plots.MOST_FAMILIES or sizes.max() > plots.MOST_MEMBERS:
        caption += f" Up to {plots.MOST_FAMILIES} families of {plots.MOST_MEMBERS} are shown."
    height = 2.2 + min(0.07 * len(sizes), 4)
    return Plot("families", caption, partial(plots.draw_families, result, genes), (8, height))


def _parameters(result: Result) -> list[Block]:
    blocks: list[Block] = []
    if result.summary["method"] != "em":
        caption = "Effects here are averaged over all models, counting 0 where the term is out."
        blocks.append(parameter_table(result.tables["parameters"], caption))
    if best := result.summary["map"]:
        names = [name for name in result.summary["parameters"] if name in best]
        # EM stops a rate or a frequency just short of 0.
        is_chance = [name.startswith(("error_rate", "nu", "frequency")) for name in names]
        modes = [
            round(best[x], 6) if own else best[x] for x, own in zip(names, is_chance, strict=True)
        ]
        frame = pd.DataFrame({"Parameter": names, "Mode": modes})
        caption = (
            f"The posterior mode with {' + '.join(best['terms'])} and no polygenic term. Its log "
            f"likelihood is {best['log_likelihood']:,.2f}."
        )
        is_picked = result.provenance.settings["prior"] == "source"
        if is_picked and not all(result.summary["sign_identified"].values()):
            caption += " Only the intercept's prior picks the signs that are not identified."
        blocks.append(Table(frame, caption))
    return blocks
