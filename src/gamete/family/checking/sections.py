"""The report of a pedigree's check: the problems, the calls to score again, and a figure."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.core.result import Result
from gamete.report.document import Plot, Report, Section, Table, Text
from gamete.report.problems import problem_sections
from gamete.report.style import BLUE, RED
from gamete.report.words import counted, listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ERRORS_SHOWN = 15
_MOST_LABELS = 8
_CALL_COLUMNS = ["Individual", "Marker", "Call", "Likeliest genotype", "Probability wrong"]


def build_report(result: Result) -> Report:
    summary, counts = result.summary, result.summary["pedigree"]
    tally, *sections = problem_sections(summary["problems"])
    sections.insert(0, replace(tally, blocks=[*tally.blocks, Text(_measures(result))]))
    if counts["markers"] and len(errors := result.tables["errors"]):
        caption = (
            f"Given the relatives' calls, if {100 * summary['error_prob']:g}% of all calls are "
            "wrong. errors.csv has the list."
        )
        named = {x for own in _excess(result) for x in own.get("individuals", [own["individual"]])}
        if (known := errors["individual"].isin(named)).any():
            errors = errors.iloc[np.argsort(known.to_numpy(), kind="stable")]
            caption += (
                " Calls of the individuals whose samples or links are in doubt come last here."
            )
        frame = errors.head(_ERRORS_SHOWN).set_axis(_CALL_COLUMNS, axis=1)
        table = Table(frame, caption, {_CALL_COLUMNS[-1]: ".3f"})
        sections.append(Section("The calls most likely to be wrong", [table], brief=True))
    if notes := [Text(note) for note in summary["notes"]]:
        sections.append(Section("How the data were read", notes, brief=True))
    if summary["mendelian_errors"]:
        caption = "By child, against its parents, and by marker. Red is named as a problem."
        plot = Plot("errors", caption, partial(_draw_errors, result), (8, 4.4))
        sections.append(Section("Where the Mendelian errors lie", [plot]))
    families = counted(counts["families"], "family", "families")
    people, founders, generations = (
        counted(counts[f"{noun}s"], noun) for noun in ("individual", "founder", "generation")
    )
    subtitle = f"{people} in {families}, with {founders} and {generations}"
    return Report("Checks of the pedigree", subtitle, sections)


def _excess(result: Result) -> list[dict[str, Any]]:
    return [own for own in result.summary["problems"] if own["kind"] != "Mendelian error"]


def _measures(result: Result) -> str:
    counts = result.summary["pedigree"]
    if not counts["markers"]:
        return "There are no genotypes, so only the links were checked. --genotypes names a file."
    markers = result.tables["markers"]["marker"].tolist()
    names = f": {listing(markers)}" * (len(markers) <= _MOST_LABELS)
    return (
        f"{counted(result.summary['mendelian_errors'], 'Mendelian error')} among "
        f"{counted(counts['typed'], 'typed individual')} at "
        f"{counted(counts['markers'], 'marker')}{names}."
    )


def _draw_errors(result: Result, figure: "Figure") -> None:
    individuals, markers = result.tables["individuals"], result.tables["markers"]
    panels = {
        "individual": (individuals["id"], individuals.filter(like="_errors").sum(axis=1)),
        "marker": (markers["marker"], markers["errors"]),
    }
    excess = _excess(result)
    for axes, (unit, (names, errors)) in zip(figure.subplots(2), panels.items(), strict=True):
        named = names.isin([problem[unit] for problem in excess]).to_numpy()
        place = np.arange(1, len(names) + 1)
        axes.scatter(place, errors, 12, np.where(named, RED, BLUE), linewidths=0, clip_on=False)
        for k in errors[named].nlargest(_MOST_LABELS).index:
            point = place[k], errors[k]
            axes.annotate(
                names[k][:20], point, (4, 0), textcoords="offset points", size=8, va="center"
            )
        axes.set(
            xlabel=f"{unit.capitalize()}, in the file's order", ylabel="Errors", ylim=(0, None)
        )
        axes.locator_params(integer=True)
