"""The report of carrier risks: the person, the next child, the pedigree and everyone in it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.genetics.pedigree import FEMALE, MALE, UNKNOWN, Pedigree
from gamete.genetics.relatives import Relatives
from gamete.report.document import MODEL, TRUST, Block, Plot, Report, Section, Table, Text
from gamete.report.words import counted
from gamete.risk.report import words
from gamete.risk.report.drawing import draw_pedigree, figure_size
from gamete.risk.report.layout import unfold

_NEAREST = (32, 24, 18, 13, 9)  # relatives, before their mates: the most that fit are drawn
_MOST_SYMBOLS = 44
_MOST_IN_ORDER = 30
_MOST_WHOLE = 48
_MOST_FAMILIES = 4
_MOST_LISTED = 200
_MOST_COUPLES = 16  # rows
_KEY = (
    "Squares are males, circles females and diamonds of unknown sex. Black is affected, ? is of "
    "unknown status, and a double line joins related mates. A dotted outline repeats someone "
    "beside a mate of another generation. Under each is the probability of at least one copy."
)


def build_report(result: Result) -> Report:
    summary, counts = result.summary, result.summary["pedigree"]
    trust = words.describe_method(summary)
    trust += [Text(doubt, "warning") for doubt in summary["doubts"]]
    trust += [Text(note, "note") for note in summary["notes"]]
    sections = [
        *_person(summary["person"]),
        Section("The next child", _next_children(result), brief=True),
        Section("The pedigree", _drawings(result)),
        Section("Copies of the disease allele", [_everyone(result)], brief=True),
        Section(TRUST, trust, brief=True),
        Section(MODEL, [Text(words.describe_model(summary))], brief=True),
    ]
    families = f" in {counts['families']:,} families" * (counts["families"] > 1)
    subtitle = (
        f"{counted(counts['individuals'], 'individual')}{families}, {counts['affected']:,} "
        f"affected; {words.MODES[summary['model']['inheritance']]}"
    )
    return Report("Carrier risk", subtitle, sections)


def _person(person: dict[str, Any] | None) -> list[Section]:
    if person is None:
        return []
    lead = (
        f"The probability that {person['id']} carries the disease allele is "
        f"{words.risk_in_words(person['probability'])}."
    )
    rows = [
        {
            "Evidence": f"and {stage['evidence']}" if k else "prior",
            "Bayes factor": words.factor_in_words(stage) if k else "",
            "Odds": words.ratio(stage["odds"]),
            "Probability": words.chance(stage["probability"]),
        }
        for k, stage in enumerate(person["stages"])
    ]
    caption = (
        "For and against carrying at least one copy. The prior has all the evidence except that "
        "of the person's descendants and own tests."
    )
    blocks: list[Block] = [Text(lead, "lead"), Text(words.describe_odds(person))]
    blocks += [Table(pd.DataFrame(rows), caption)] if len(rows) > 1 else []
    return [Section("The person", blocks, brief=True)]


def _next_children(result: Result) -> list[Block]:
    couples, summary = result.tables["couples"].head(_MOST_COUPLES), result.summary
    if not len(couples):
        text = (
            f"No parents in the pedigree have a risk of {summary['least_risk']:.0%} or more of an "
            "affected child. --couple gives the risk for any two."
        )
        return [Text(text)]
    shown = {
        "Father": couples["father"].fillna("(unrelated)"),
        "Mother": couples["mother"].fillna("(unrelated)"),
        "Child": couples["child"],
        "Affected": couples["affected"].map(words.risk_in_words),
    }
    frame = pd.DataFrame(shown | _copies(couples))
    caption = ""
    if summary["least_risk"]:
        count = counted(len(summary["couples"]), "couple")
        caption = f"The {count} with a risk of {summary['least_risk']:.0%} or more, highest first."
        caption += " couples.csv has the rest." * (len(result.tables["couples"]) > len(couples))
    if len(summary["model"]["penetrance"]) > 1:
        caption += " The child is taken to be in the liability class at highest risk."
    is_x = summary["model"]["inheritance"].startswith("x-")
    return [Table(frame if is_x else frame.drop(columns="Child"), caption.strip())]


def _copies(table: pd.DataFrame) -> dict[str, pd.Series]:
    names = ("No copy", "One copy", "Two copies")
    return {name: table[f"copies_{k}"].map(words.chance) for k, name in enumerate(names)}


def _everyone(result: Result) -> Table:
    table, caption = result.tables["individuals"], ""
    if len(table) > _MOST_IN_ORDER:
        order = np.lexsort((-table["carrier"].round(9), table["status"] == "affected"))
        caption = (
            f"The likeliest carriers not known to be affected come first. --json and "
            f"individuals.csv have all {len(table):,}."
        )
        table = table.iloc[order[:_MOST_LISTED]]
    shown = {"Individual": table["id"], "Sex": table["sex"], "Status": table["status"]}
    return Table(pd.DataFrame(shown | _copies(table)), caption)


def _drawings(result: Result) -> list[Block]:
    table, summary = result.tables["individuals"], result.summary
    index = pd.Index(table["id"])
    father, mother = (index.get_indexer(pd.Index(table[role])) for role in ("father", "mother"))
    sex = np.select([table["sex"] == "male", table["sex"] == "female"], [MALE, FEMALE], UNKNOWN)
    pedigree = Pedigree(tuple(index), father, mother, sex)
    relatives, person = Relatives(pedigree), (summary["person"] or {}).get("id")
    asked = [] if summary["least_risk"] else summary["couples"]
    interest = table["carrier"].round(6) + (table["status"] == "affected") + 8 * (index == person)
    interest += 4 * index.isin([couple[role] for couple in asked for role in ("father", "mother")])
    order = np.argsort(-interest.to_numpy(), kind="stable")
    centres = order[np.sort(np.unique(pedigree.family[order], return_index=True)[1])]
    blocks: list[Block] = []
    for number, centre in enumerate(centres[:_MOST_FAMILIES].tolist(), 1):
        chosen = np.flatnonzero(pedigree.family == pedigree.family[centre])
        caption = f"The family of {index[centre]}. " * (len(centres) > 1)
        if (size := len(chosen)) > _MOST_WHOLE:
            chosen = _nearest_that_fit(pedigree, relatives, centre)
            caption = f"The {len(chosen)} nearest to {index[centre]} in a family of {size:,}. "
        part = pedigree.subset(chosen)
        draw = partial(draw_pedigree, part, table.iloc[chosen], person)
        name = "pedigree" + f"-{number}" * (number > 1)
        blocks.append(Plot(name, (caption + _KEY * (number == 1)).strip(), draw, figure_size(part)))
    if (more := len(centres) - _MOST_FAMILIES) > 0:
        blocks.append(Text(f"Families not drawn: {more:,}. --person chooses the first.", "note"))
    return blocks


def _nearest_that_fit(pedigree: Pedigree, relatives: Relatives, centre: int) -> np.ndarray:
    for count in _NEAREST:
        chosen = _with_mates(relatives, relatives.nearest([centre], count))
        if len(unfold(pedigree.subset(chosen))[0]) <= _MOST_SYMBOLS:
            break
    return chosen


def _with_mates(relatives: Relatives, near: np.ndarray) -> np.ndarray:
    """With the other parent of each child who has one among them."""
    chosen = set(near.tolist())
    couples = (relatives.parents[member] for member in chosen)
    return np.array(sorted(chosen.union(*(own for own in couples if chosen.intersection(own)))))
