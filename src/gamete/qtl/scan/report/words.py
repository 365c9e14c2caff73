"""A scan's answer, and how far to trust it, in sentences."""

from typing import Any

from gamete.core.result import Result
from gamete.qtl.scan.effects import label
from gamete.qtl.scan.engine import DEFAULT_FLOOR
from gamete.qtl.scan.report.view import LEVEL, ScanView
from gamete.report.document import Text
from gamete.report.words import counted, first_few

MODELS = {
    "normal": "normal model",
    "binary": "binary (logistic) model",
    "rank": "rank-based model",
    "two-part": "two-part model",
}
METHODS = {
    "em": "EM interval mapping",
    "hk": "Haley-Knott regression",
    "kruskal-wallis": "the Kruskal-Wallis statistic",
}
_FEWEST_PERMUTATIONS = 200
_NAMED_PEAKS = 8
_SKEWED = 1.0


def floor(result: Result) -> str:
    settings = result.provenance.settings
    if settings["min_lod"] is not None:
        return f"LOD {settings['min_lod']:g}"
    return "the 5% threshold" if settings["permutations"] else f"LOD {DEFAULT_FLOOR:g}"


def supported(found: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each for each in found if not each.get("doubtful")]


def doubts(found: list[dict[str, Any]], noun: str) -> list[Text]:
    if not (number := len(found) - len(supported(found))):
        return []
    text = (
        f"Left aside as doubtful: {counted(number, noun)} where regression finds under half of "
        "EM's LOD, which then comes from the trait's shape and not from the markers. Try "
        "--transform, another --trait, or --method hk."
    )
    return [Text(text, "warning")]


def answer(view: ScanView) -> Text:
    peaks = sorted(supported(view.summary["peaks"]), key=lambda peak: -peak["lod"])
    if view.summary["peaks"] and not peaks:
        return Text(f"No peak that the markers support is above {floor(view.result)}.", "lead")
    if not peaks:
        top = view.summary["highest"]
        highest = f"The highest LOD is {top['lod']:.2f}, at {label(top)}."
        return Text(f"No peak is above {floor(view.result)}. {highest}", "lead")
    named = first_few([f"{label(peak)} (LOD {peak['lod']:.1f})" for peak in peaks], _NAMED_PEAKS)
    return Text(f"{counted(len(peaks), 'peak')} above {floor(view.result)}: {named}.", "lead")


def model(view: ScanView) -> Text:
    summary = view.summary
    text = f"A {MODELS[summary['model']]} of {view.scale} in {summary['n']:,} individuals, by "
    text += METHODS[summary["method"]]
    if shares := summary.get("heritability"):
        low, high = min(shares.values()), max(shares.values())
        text += f", with kinship from the other chromosomes (heritability {low:.2f} to {high:.2f})"
    if summary["model"] == "two-part":
        spike = summary["spike"]
        text += f": being among the {spike['count']:,} at {spike['value']:g}, and the others' mean"
    return Text(f"{text}.{covariates(view.result)}")


def covariates(result: Result) -> str:
    settings = result.provenance.settings
    lists = {"Covariates": settings["covar"], "Interacting with the QTL": settings["interact"]}
    return "".join(f" {title}: {', '.join(names)}." for title, names in lists.items() if names)


def thresholds(view: ScanView) -> Text:
    summary, counts = view.summary, view.result.summary["permutations"]
    if not summary["thresholds"]:
        return permutations(view.result)
    text = f"The genome-wide 5% threshold is LOD {summary['thresholds'][LEVEL]:.2f}"
    if len(counts) == 2:
        text += f" on the autosomes and {summary['thresholds_x'][LEVEL]:.2f} on the X"
    return Text(f"{text}. {permutations(view.result).text}")


def permutations(result: Result) -> Text:
    counts, strata = list(result.summary["permutations"].values()), result.summary["typing_strata"]
    if not counts[0]:
        return Text("Significance is not tested: add --permutations 1000 for thresholds.")
    text = f"Thresholds and p-values come from {counted(counts[0], 'permutation')}"
    text += f" ({counts[1]:,} for the X)" if len(counts) == 2 else ""
    if len(strata) > 1:
        text += f", within the groups of {_sizes(strata)} individuals who were typed alike"
    return Text(f"{text}.")


def _sizes(strata: list[int]) -> str:
    return f"{', '.join(f'{size:,}' for size in strata[:-1])} and {strata[-1]:,}"


def run_warnings(result: Result) -> list[Text]:
    settings, strata = result.provenance.settings, result.summary["typing_strata"]
    found = []
    if result.summary["selective_typing"] and "hk" in set(result.tables["traits"]["method"]):
        remedy = "--kinship" if settings["kinship"] else "--method hk"
        found.append(
            f"Typing is selective: groups of {_sizes(strata)} individuals differ both in the share "
            "of markers typed and in how extreme they are. Regression then overstates the LOD, "
            f"and EM does not. Leave out {remedy}."
        )
    if 0 < settings["permutations"] < _FEWEST_PERMUTATIONS:
        found.append("Thresholds from so few permutations are rough. Give 1000 or more.")
    return [Text(text, "warning") for text in found]


def trait_warnings(view: ScanView) -> list[Text]:
    spike = view.summary.get("spike")
    if not spike and abs(skewness := view.summary.get("skewness", 0)) > _SKEWED:
        text = (
            f"{view.scale} is skewed ({skewness:.1f}), which can raise false peaks, and the "
            "thresholds, where markers are sparse. Try --transform log or rank."
        )
        return [Text(text, "warning")]
    if not spike or view.summary["model"] != "normal":
        return []
    text = (
        f"{spike['count']:,} of {view.summary['n']:,} individuals have {view.name} = "
        f"{spike['value']:g}, which a normal model does not expect, and which can raise false "
        "peaks where markers are sparse. Try --trait two-part or --trait rank."
    )
    return [Text(text, "warning")]


def pairs(view: ScanView) -> Text:
    found = supported(view.summary["pairs"])
    if found and "pair_thresholds" not in view.summary:
        best = max(found, key=lambda pair: pair["lod_int"])
        places = " and ".join(
            label({"chr": name, "pos": pos})
            for name, pos in zip(best["chr"], best["pos"], strict=True)
        )
        text = f"The strongest interaction is between {places} (LOD {best['lod_int']:.1f})."
        return Text(f"{text} Without --permutations, its significance is unknown.", "lead")
    verdicts = [verdict for pair in found if (verdict := view.verdict(pair))]
    if not found:
        return Text("The markers support no pair of loci.", "lead")
    if not verdicts:
        return Text("No pair of loci passes the 5% thresholds.", "lead")
    kinds = ", ".join(f"{verdicts.count(kind):,} {kind}" for kind in dict.fromkeys(verdicts))
    return Text(f"{counted(len(verdicts), 'pair')} of loci at the 5% thresholds: {kinds}.", "lead")
