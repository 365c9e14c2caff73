"""A fitted model as a distribution: its conditional probabilities, and draws from it."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, require_range, suggest
from gamete.core.result import Result
from gamete.inference.chains import RunSettings
from gamete.ising.coding import SPIN, from_spins
from gamete.ising.graph import Graph
from gamete.ising.patterns import MISSING
from gamete.ising.routes import choose_route

if TYPE_CHECKING:
    from gamete.ising.gibbs import Sampled

Given = str | Mapping[str, Any] | None
Levels = Sequence[tuple[str, str]]
_MOST_DRAWN = 100_000_000  # values


class Model(NamedTuple):
    names: list[str]
    levels: Levels
    graph: Graph
    theta: np.ndarray  # in 0/1 coding

    def conditional(self, given: np.ndarray, run: RunSettings) -> pd.DataFrame:
        if engine := choose_route(self.graph).engine:
            chances, errors = engine.marginals(self.theta, given[None])[0], np.zeros(len(given))
        else:
            _, chances, errors, _ = self._run_gibbs(given, 0, run)
        high = [high for _, high in self.levels]
        table = {"variable": self.names, "high": high, "probability": chances, "mcse": errors}
        return pd.DataFrame(table)[given == MISSING].reset_index(drop=True)

    def sample(self, count: int, given: np.ndarray, run: RunSettings) -> pd.DataFrame:
        require_drawable(count, len(given))
        if engine := choose_route(self.graph).engine:
            rows = engine.draw(self.theta, given, count, np.random.default_rng(run.seed))
        else:
            rows = self._run_gibbs(given, count, run).draws
        columns = zip(self.names, self.levels, rows.T, strict=True)
        return pd.DataFrame({name: _label(pair, states) for name, pair, states in columns})

    def _run_gibbs(self, given: np.ndarray, count: int, run: RunSettings) -> "Sampled":
        from gamete.ising.gibbs import draw_by_gibbs

        sampled = draw_by_gibbs(self.graph, self.theta, given, count, run)
        if not sampled.converged:
            raise InputError(
                "The fitted model is too wide to sum over, and its Gibbs chains stay in different "
                "modes. Give the values of more variables, or fit a sparser graph with --edges."
            )
        return sampled


def model_of(result: Result) -> Model:
    fields, couplings = result.tables["fields"], result.tables["couplings"]
    index = pd.Index(fields["variable"])
    ends = [index.get_indexer(pd.Index(couplings[end])) for end in ("first", "second")]
    graph = Graph(len(index), np.column_stack(ends))
    theta = np.concatenate([fields["estimate"], couplings["estimate"]]).astype(float)
    if result.summary["coding"] == SPIN:
        theta = from_spins(graph, theta)
    return Model(list(index), list(zip(fields["low"], fields["high"], strict=True)), graph, theta)


def require_drawable(count: int, variables: int) -> None:
    if isinstance(count, bool) or not isinstance(count, int | np.integer):
        raise InputError(f"--sample is {count!r}; give a whole number of rows.")
    require_range("--sample", count, 1, _MOST_DRAWN // variables)


def read_given(given: Given, names: Sequence[str], levels: Levels) -> np.ndarray:
    """One row, MISSING where nothing is given. Values are spelt as in the data."""
    row = np.full(len(names), MISSING, np.int8)
    if isinstance(given, str):
        pairs = _split_given(given)
    elif given is None or isinstance(given, Mapping | pd.Series):
        pairs = [] if given is None else list(given.items())
    else:
        raise InputError(f"--given cannot be {given!r}. Give a dict of names and values.")
    places = {name.casefold(): place for place, name in enumerate(names)}
    places |= {name: place for place, name in enumerate(names)}
    for typed, value in pairs:
        if not (name := str(typed).strip()):
            raise InputError(f"--given cannot be {given!r}. Write NAME=VALUE,NAME=VALUE.")
        if (place := places.get(name, places.get(name.casefold()))) is None:
            raise InputError(f"--given names {name!r}, not a variable. {suggest(name, names)}")
        spellings = [_spelling(label) for label in levels[place]]
        if _spelling(value) not in spellings:
            low, high = levels[place]
            raise InputError(f"--given has {name} = {value}. Its values are {low} and {high}.")
        if row[place] != MISSING:
            raise InputError(f"--given names {name} twice. Give it one value.")
        row[place] = spellings.index(_spelling(value))
    return row


def _split_given(text: str) -> list[tuple[str, Any]]:
    """A comma before the = belongs to the name."""
    parts = (part.strip(", ") for part in re.findall(r"[^=]*=[^,]*|[^=]+", text))
    return [part.rpartition("=")[::2] for part in parts if part]


def _spelling(value: Any) -> float | str:
    text = str(value).strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text


def _label(levels: tuple[str, str], states: np.ndarray) -> Any:
    """Whole numbers stay numbers, unless they are codes such as 01."""
    if all(re.fullmatch(r"0|[+-]?[1-9][0-9]{0,8}", level) for level in levels):
        return np.array(list(map(int, levels)), np.int32)[states]
    return pd.array(levels, dtype="str").take(states)
