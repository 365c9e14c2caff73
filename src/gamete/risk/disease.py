"""How a disease is inherited, and how often each genotype shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, choose, require_range
from gamete.core.numbers import read_number, read_number_list
from gamete.core.sources import Source
from gamete.formats.columns import plain_integer
from gamete.formats.data_table import DataTable
from gamete.formats.table import TableSource
from gamete.genetics import mendel

MODES = ("recessive", "dominant", "x-recessive", "x-dominant")
EVERYONE = ""  # the one class, when there are no liability classes
Numbers = float | str | Sequence[float]
Penetrance = Numbers | Mapping[Any, Numbers] | TableSource

_RAREST = 1e-100  # whose square is still a float
_FORMS = (
    "Give one probability, three for 0, 1 and 2 copies, or those by class, as in "
    "young=0.2,old=0.9 or in a table."
)


@dataclass(frozen=True, eq=False)
class Disease:
    inheritance: str
    frequency: float
    mutation_rate: float
    classes: dict[str, np.ndarray]  # the chance of being affected with 0, 1 and 2 copies
    sources: tuple[Source, ...] = ()

    @property
    def x_linked(self) -> bool:
        return self.inheritance.startswith("x-")

    @property
    def transmission(self) -> np.ndarray:
        return mendel.transmission(self.mutation_rate)

    def penetrance(self, name: str, male: bool) -> np.ndarray:
        """By copies. A male with the allele on his X has no other, like a homozygote."""
        return self.classes[name][[0, 2, 2] if male and self.x_linked else [0, 1, 2]]


def define_disease(
    inheritance: str | None,
    frequency: float | str | None,
    mutation_rate: float | str | None,
    penetrance: Penetrance,
    phenocopies: float | str | None,
) -> Disease:
    if inheritance is None:
        raise InputError(f"Give --inheritance: one of {', '.join(MODES)}.")
    mode = choose("--inheritance", inheritance, MODES)
    if frequency is None:
        raise InputError(
            "Give --frequency, that of the disease allele in the population, since the risks turn "
            "on it. For a very rare allele, give 1e-12."
        )
    frequency = read_number("--frequency", frequency)
    if not _RAREST <= frequency < 1:
        raise InputError(
            f"--frequency is {frequency}; give a value above 0 and below 1. For a very rare "
            "allele, give 1e-12."
        )
    if mutation_rate is None and mode.startswith("x-"):
        raise InputError(
            "On the X, give --mutation-rate, since an isolated case may be a new mutation. 0 rules "
            "that out. For a lethal recessive at mutation-selection balance, it is half of "
            "--frequency."
        )
    mutation_rate = read_number("--mutation-rate", mutation_rate or 0)
    phenocopies = None if phenocopies is None else read_number("--phenocopies", phenocopies)
    require_range("--mutation-rate", mutation_rate, 0, 0.5)
    require_range("--phenocopies", phenocopies or 0, 0, 1)
    given, sources = _by_class(penetrance)
    classes = {
        name: _by_copies(name, numbers, mode, phenocopies) for name, numbers in given.items()
    }
    return Disease(mode, frequency, mutation_rate, classes, sources)


def read_probabilities(given: Any) -> np.ndarray:
    """From a number, a sequence or a list with commas. Empty if any is not a probability."""
    numbers = read_number_list(given)
    return numbers if ((numbers >= 0) & (numbers <= 1)).all() else np.empty(0)


def _by_class(given: Penetrance) -> tuple[dict[str, Any], tuple[Source, ...]]:
    if isinstance(given, pd.DataFrame | PathLike) or (isinstance(given, str) and _is_file(given)):
        table = DataTable(given)
        if len(table.names) not in (2, 4):
            raise InputError(
                f"{table.name} must have a column of liability classes, then either one of "
                "penetrances or three, for 0, 1 and 2 copies."
            )
        numbers = np.column_stack([table.numbers(name) for name in table.names[1:]])
        table.problems.raise_if_any()
        return _named(zip(table.texts(table.names[0]), numbers.tolist(), strict=True)), (
            table.source,
        )
    if isinstance(given, Mapping):
        return _named(given.items()), ()
    if not isinstance(given, str) or "=" not in given.split(",")[0]:
        return {EVERYONE: given}, ()
    listed: list[tuple[str, list[str]]] = []
    for item in given.split(","):
        name, equals, number = item.rpartition("=")
        listed += [(name, [])] if equals else []
        listed[-1][1].append(number)
    return _named(listed), ()


def _is_file(text: str) -> bool:
    suffix = Path(text.partition("#")[0]).suffix
    return "=" not in Path(text).name and suffix[1:].isalpha()


def _named(pairs: Any) -> dict[str, Any]:
    classes: dict[str, Any] = {}
    for given, numbers in pairs:
        name = plain_integer(str(given).strip())
        if not name or name in classes:
            fault = f"has the class {name!r} twice" if name else "has a class with no name"
            raise InputError(f"--penetrance {fault}. Name each class once.")
        classes[name] = numbers
    if not classes:
        raise InputError(f"--penetrance is empty. {_FORMS}")
    return classes


def _by_copies(name: str, given: Any, mode: str, phenocopies: float | None) -> np.ndarray:
    numbers, option = read_probabilities(given), "--penetrance" + f" of {name!r}" * bool(name)
    if len(numbers) not in (1, 3):
        raise InputError(f"{option} cannot be {given!r}. {_FORMS}")
    if len(numbers) == 3 and phenocopies is not None:
        raise InputError(
            f"{option} has three numbers, and the first is the rate of phenocopies. Leave out "
            "--phenocopies."
        )
    if len(numbers) == 3:
        return numbers
    return np.where([False, mode.endswith("dominant"), True], numbers[0], phenocopies or 0.0)
