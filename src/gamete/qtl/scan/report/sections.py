"""The report of a scan: the peaks first, then how far to trust them."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from gamete.core.result import Result
from gamete.qtl.scan.effects import strongest
from gamete.qtl.scan.pair_search import STATISTICS
from gamete.qtl.scan.report import plots, words
from gamete.qtl.scan.report.view import LEVEL, ScanView
from gamete.report.columns import select_columns
from gamete.report.document import TRUST, Block, Plot, Report, Section, Table, Text
from gamete.report.words import counted, skipped_notes

_TRAITS_IN_FULL = 3  # on the terminal
_PEAKS_SHOWN, _PAIRS_BY_EACH = 20, 3
_PEAK_COLUMNS = {"trait": "Trait", "chr": "Chr", "pos": "cM", "pos_mb": "Mb", "lod": "LOD"}
_PEAK_COLUMNS |= {"lod_spike": "Spike", "lod_rest": "Others", "p_value": "p"}
_PAIR_COLUMNS = dict(
    zip(STATISTICS, ("Full", "Full-1", "Interaction", "Add", "Add-1"), strict=True)
)
_LODS = ("LOD", "Spike", "Others", *_PAIR_COLUMNS.values(), "10%", "5%", "1%")
_FORMATS = {"cM": ".1f", "Mb": ".1f", "p": ".2g", "Individuals": ".0f", "In spike": ".0%"}
_FORMATS |= dict.fromkeys(_LODS, ".2f")
_CURVES = "Bars are the peaks' 95% credible intervals, and any dashed line is the 5% threshold."
_EFFECTS = {
    "normal": "Individuals by likeliest genotype, in grey where the markers leave it in doubt, and "
    "means with 95% intervals, all adjusted for any covariates. Peaks overstate their effects.",
    "binary": "Shares by genotype, with 95% intervals. Peaks overstate their effects.",
    "two-part": "Individuals outside the spike, and their means with 95% intervals. Below each "
    "genotype is its share in the spike.",
}
_PAIRS = (
    "LOD of two QTL with their interaction (Full, at the cM shown) and without (Add), and the gain "
    "of each over the best single QTL (-1)."
)
_MAP = "LOD of each pair of loci: the interaction above the diagonal, and the full model below."


def build_report(result: Result) -> Report:
    summary, traits = result.summary, result.summary["traits"]
    few = len(traits) <= _TRAITS_IN_FULL
    sections = [] if few else [_overview(result)]
    for name in strongest(traits):
        sections += _trait_sections(ScanView(result, name), brief=few, alone=len(traits) == 1)
    notes: list[Block] = [Text(" ".join(summary["cross"]["notes"]))] * bool(
        summary["cross"]["notes"]
    )
    skipped = skipped_notes(summary["skipped"])
    notes += [*words.run_warnings(result), *(Text(text, "warning") for text in skipped)]
    sections += [Section("Notes", notes, brief=True)] * bool(notes)
    subject = ScanView(result, *traits).scale if len(traits) == 1 else f"{len(traits):,} traits"
    return Report(f"Genome scan of {subject}", summary["cross"]["description"], sections)


def _overview(result: Result) -> Section:
    peaks, traits = result.tables["peaks"], result.tables["traits"]
    sound = peaks[~peaks["doubtful"]] if "doubtful" in peaks else peaks
    having = f"{sound['trait'].nunique():,} of {len(traits):,} traits"
    blocks: list[Block] = [Text(f"{having} have a peak above {words.floor(result)}.", "lead")]
    if len(peaks):
        draw = partial(plots.draw_all_peaks, result)
        highest = peaks.nlargest(_PEAKS_SHOWN, "lod")
        caption = f"The highest of {len(peaks):,} peaks, which --out and --json give in full."
        blocks.append(Plot("peaks", "Every trait's peaks.", draw, (8, 2.8)))
        blocks.append(_peaks(highest, caption * (len(highest) < len(peaks))))
    kinds = Counter(zip(traits["model"], traits["method"], strict=True))
    models = [
        f"{counted(count, 'trait')}: {words.MODELS[model]}, by {words.METHODS[method]}."
        for (model, method), count in kinds.items()
    ]
    kinship = " With kinship from the other chromosomes." * result.provenance.settings["kinship"]
    blocks.append(Text(" ".join(models) + kinship + words.covariates(result)))
    each = " Each trait is tested alone: 5% of those with no QTL pass." * ("p_value" in peaks)
    blocks.append(Text(words.permutations(result).text + each))
    odd = [
        text
        for name in traits["trait"].tolist()
        for text in words.trait_warnings(ScanView(result, name))
    ]
    blocks += odd[:1]
    if len(odd) > 1:
        others = counted(len(odd) - 1, "more trait")
        blocks.append(Text(f"For {others}, see spike and skewness in the JSON.", "warning"))
    if (shown := len(strongest(result.summary["traits"]))) < len(traits):
        curves = " --curves keeps the LOD curves too." * ("scan" not in result.tables)
        blocks.append(Text(f"The report details the {shown} strongest traits.{curves}", "note"))
    return Section("All traits", blocks, brief=True)


def _trait_sections(view: ScanView, *, brief: bool, alone: bool) -> list[Section]:
    def section(title: str, blocks: list[Block], brief: bool = False) -> list[Section]:
        titled = title if alone else f"{view.name}: {title.lower()}"
        return [Section(titled, blocks, brief)] if blocks else []

    def plot(name: str, caption: str, draw: Callable[..., None], height: float) -> list[Block]:
        name = name if alone else f"{view.name}/{name}"
        return [Plot(name, caption, partial(draw, view), (8, height))] if height else []

    curves, peaks, effects = bool(view.summary["scan"]), view.table("peaks"), view.table("effects")
    answer = [words.answer(view), *plot("lod", _CURVES, plots.draw_genome, 2.8 * curves)]
    answer += [_peaks(peaks.drop(columns="trait"))] if len(peaks) else []
    trust: list[Block] = [words.model(view), words.thresholds(view), *words.trait_warnings(view)]
    trust += words.doubts(view.summary["peaks"], "peak")

    detail: list[Block] = []
    if len(peaks):
        height = 2.2 * curves * plots.rows_of(len(plots.chromosomes_shown(view)))
        detail += plot("chromosomes", "Ticks are markers.", plots.draw_chromosomes, height)
        caption = _EFFECTS.get(view.summary["model"], _EFFECTS["normal"])
        height = 2.3 * plots.rows_of(effects["peak"].nunique())
        detail += [_markers(peaks), *plot("effects", caption, plots.draw_effects, height)]
        detail.append(_effects(effects))
    pairs: list[Block] = []
    if "pairs" in view.summary:
        pairs = [words.pairs(view), *_pairs(view), *words.doubts(view.summary["pairs"], "pair")]
        pairs += plot("pairs", _MAP, plots.draw_pairs, 6.2)
    return [
        *section("Peaks", answer, brief),
        *section(TRUST, trust, brief),
        *section("At the peaks", detail),
        *section("Pairs", pairs, brief),
        *section("Thresholds", _thresholds(view)),
    ]


def _table(frame: pd.DataFrame, names: dict[str, str], caption: str = "") -> Table:
    return Table(select_columns(frame, names), caption, _FORMATS)


def _range(frame: pd.DataFrame, low: str, high: str) -> list[Any]:
    ends = zip(frame[low].tolist(), frame[high].tolist(), strict=True)
    return [None if pd.isna(a) else f"{a:.1f} to {b:.1f}" for a, b in ends]


def _peaks(peaks: pd.DataFrame, caption: str = "") -> Table:
    peaks = peaks.assign(lo=_range(peaks, "lo", "hi"), drop=_range(peaks, "drop_lo", "drop_hi"))
    names = {"lo": "95% interval", "drop": "1.5-LOD drop", "marker": "Marker"}
    if "doubtful" in peaks and peaks["doubtful"].any():
        names["doubtful"] = "Doubtful"
    return _table(peaks, _PEAK_COLUMNS | names, caption)


def _markers(peaks: pd.DataFrame) -> Table:
    if "lo_mb" in peaks:
        peaks = peaks.assign(lo_mb=_range(peaks, "lo_mb", "hi_mb"))
    names = {"chr": "Chr", "pos": "cM", "left_marker": "From", "right_marker": "To"}
    caption = "The markers that enclose each 95% interval"
    return _table(peaks, names | {"lo_mb": "95% interval, Mb"}, caption)


def _effects(effects: pd.DataFrame) -> Table:
    names = {"peak": "Peak", "genotype": "Genotype", "n": "Individuals", "mean": "Mean", "se": "SE"}
    return _table(effects, names | {"in_spike": "In spike"}, "By genotype, at the highest peaks")


def _pairs(view: ScanView) -> list[Block]:
    """The pairs that pass the thresholds, and the best few by each gain."""
    if not (found := words.supported(view.summary["pairs"])):
        return []
    floors = {
        key: sorted(pair[key] for pair in found)[-_PAIRS_BY_EACH:][0]
        for key in ("lod_fv1", "lod_int", "lod_av1")
    }
    rows: list[dict[str, Any]] = [
        pair
        | {"chr": ", ".join(pair["chr"]), "pos": "{:.1f}, {:.1f}".format(*pair["pos"])}
        | {"verdict": view.verdict(pair)}
        for pair in found
        if view.verdict(pair) or any(pair[key] >= floor for key, floor in floors.items())
    ]
    verdict = {"verdict": "Verdict"} if "pair_thresholds" in view.summary else {}
    names = {"chr": "Chr", "pos": "cM"} | _PAIR_COLUMNS | verdict
    return [_table(pd.DataFrame(rows), names, _PAIRS)]


def _thresholds(view: ScanView) -> list[Block]:
    rows = []
    for suffix, where in (("", "Autosomes"), ("_x", "X")):
        if where == "X" or "autosomes" in view.result.summary["permutations"]:
            tests = {"lod": view.summary.get(f"thresholds{suffix}")}
            tests |= view.summary.get(f"pair_thresholds{suffix}", {})
            rows += [
                (where, _PAIR_COLUMNS.get(name, "One locus"), x["0.1"], x[LEVEL], x["0.01"])
                for name, x in tests.items()
                if x
            ]
    frame = pd.DataFrame(rows, columns=["Chromosomes", "Test", "10%", "5%", "1%"])
    return [Table(frame, "LOD for each genome-wide false positive rate", _FORMATS)] if rows else []
