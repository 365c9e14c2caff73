"""What results and options call the effects."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gamete.formats.data_table import DataTable
from gamete.formats.spellings import match_name
from gamete.mixed.model import DIRECT, Term
from gamete.mixed.study import Study

MOST_SEARCHED = 5000  # names, for one like a mistyped one


def list_effects(study: Study, term: Term) -> list[tuple[str, str]]:
    """The role and the trait of each of a term's effects, in order."""
    return [(role, trait) for role in term.roles for trait in study.traits]


def name_effect(role: str, trait: str) -> str:
    """As `merit` spells it."""
    return trait if role == DIRECT else f"{role}({trait})"


def match_label(name: str, known: Iterable[str]) -> str | None:
    """The known name that this spells, in any case and spacing if that leaves no doubt."""
    return match_name(name, list(known), _fold)


def sort_levels(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Codes, -1 where missing, into the rising values. Text goes as a factor does: F2, then F10."""
    codes, distinct = pd.factorize(column, sort=True)
    if pd.api.types.is_numeric_dtype(column) or distinct.empty:
        return codes, distinct.tolist()
    texts = pd.DataFrame({"row": range(len(distinct)), "level": distinct})
    order = np.argsort(DataTable(texts).factor("level").codes, kind="stable")
    return np.append(np.argsort(order), -1)[codes], distinct[order].tolist()


def _fold(name: str) -> str:
    return "".join(name.split()).casefold()
