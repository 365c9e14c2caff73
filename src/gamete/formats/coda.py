"""Reading CODA files: each parameter's lines by the index, and its draws by iteration number."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gamete.core.errors import InputError
from gamete.core.sources import Source
from gamete.formats.coda_chains import Chains
from gamete.formats.coda_names import chains_beside, in_order, index_in, indexes_in, side_files
from gamete.formats.coda_text import Block, Text, parse_chain, parse_index
from gamete.formats.files import read_file
from gamete.report.words import listing

Address = str | os.PathLike[str]
_SAME_RUN = "Give the index and chains of one run, or write them again."


def read_coda(files: Address | Iterable[Address], *more: Address) -> Chains:
    """A mapping from each parameter to its array [chain, draw], with `.iterations[name]`.

    Give the index and chains in any order, the index alone, or their folder. Several indexes or
    folders are runs of one model, whose chains are joined by parameter name.
    """
    paths = list_paths(files, *more)
    if not paths:
        raise InputError("Give CODA files or their folder.")
    reader = _Reader()
    paths = in_order([index_in(path) if path.is_dir() else path for path in paths])
    if skipped := side_files(paths):
        paths = [path for path in paths if path not in skipped]
        names = listing([path.name for path in skipped])
        reader.notes.append(f"Left out, as they hold no draws of single chains: {names}.")
    for place, path in enumerate(paths):
        reader.read(path)
        if any(map(path.samefile, paths[:place])):
            raise InputError(f"{path} is given twice. Give each file once.")
    runs = reader.match_chains_to_indexes()
    return _join({path: reader.cut(index, path) for index in runs for path in runs[index]}, reader)


def list_paths(files: object, *more: Address) -> list[Path]:
    """From one path or several."""
    first = files if isinstance(files, Iterable) and not isinstance(files, str) else [files]
    given = [*first, *more]
    for each in given:
        if not isinstance(each, str | os.PathLike):
            raise InputError(
                f"Expected the path of a file or folder, not an object of type "
                f"{type(each).__name__}. Put arrays [chain, draw] in a dictionary, by name."
            )
    return [Path(os.path.expanduser(each)) for each in given]  # noqa: PTH111


_Columns = dict[str, tuple[np.ndarray, np.ndarray]]  # a chain's iterations and values, by name


class _Reader:
    def __init__(self) -> None:
        self.indexes: dict[Path, dict[str, Block]] = {}
        self.chains: dict[Path, tuple[np.ndarray, np.ndarray]] = {}
        self.sources: dict[Path, Source] = {}
        self.notes: list[str] = []

    def read(self, path: Path) -> None:
        file = read_file(path)
        text = Text.of(file)
        if text.is_index():
            self.indexes[path] = parse_index(text)
        else:
            self.chains[path] = parse_chain(text)
        self.sources[path] = file.source

    def match_chains_to_indexes(self) -> dict[Path, list[Path]]:
        given = list(self.chains)
        if not self.indexes:
            for folder in dict.fromkeys(path.parent for path in given):
                for index in indexes_in(folder):
                    if set(chains_beside(index)) & set(given):
                        self.read(index)
        if len(self.indexes) == 1 and given:
            return dict.fromkeys(self.indexes, given)
        runs = {}
        for index in list(self.indexes):
            beside = chains_beside(index)
            runs[index] = [path for path in beside if path in given] or beside
            for path in runs[index]:
                if path not in given:
                    self.read(path)
            if not runs[index] or not self.chains.keys() >= set(runs[index]):
                raise InputError(f"Found no chains for the index {index}. Name each chain too.")
        if stray := [path for path in given if not any(path in run for run in runs.values())]:
            raise InputError(f"Cannot tell the index of the chain {stray[0]}. Name one index.")
        return runs

    def cut(self, index: Path, path: Path) -> _Columns:
        blocks, (iterations, values) = self.indexes[index], self.chains[path]
        # Iterations rise within a parameter and start again at the next.
        stretch = np.concatenate([[0], np.cumsum(np.diff(iterations) <= 0)])
        for name, (first, last) in blocks.items():
            place = f"{index.name} puts {name} on lines {first:,} to {last:,}"
            if last > len(values):
                raise InputError(f"{place}, but {path} has {len(values):,} lines. {_SAME_RUN}")
            if stretch[first - 1] != stretch[last - 1]:
                at = stretch.searchsorted(stretch[first - 1], "right")
                raise InputError(
                    f"{place}, but on line {at + 1:,} of {path} iteration {iterations[at]:,} "
                    f"follows {iterations[at - 1]:,}. {_SAME_RUN}"
                )
        named = sum(last - first + 1 for first, last in blocks.values())
        if named < len(values):
            share = f"{index.name} names only {named:,} of the {len(values):,} lines of"
            if len({stretch[first - 1] for first, _ in blocks.values()}) < len(blocks):
                raise InputError(f"{share} {path}, and splits a parameter in two. {_SAME_RUN}")
            self.notes.append(f"{share} a chain. Check that they are from the same run.")
        return {name: (iterations[a - 1 : b], values[a - 1 : b]) for name, (a, b) in blocks.items()}


def _join(columns: dict[Path, _Columns], reader: _Reader) -> Chains:
    (first_path, first), *rest = columns.items()
    for path, other in rest:
        if odd := sorted(first.keys() ^ other.keys()):
            raise InputError(
                f"Only one of {first_path} and {path} has {listing(odd)}. Give runs that monitor "
                "the same parameters."
            )
        for name, (iterations, _) in first.items():
            if not np.array_equal(iterations, other[name][0]):
                raise InputError(
                    f"{name} has other iterations in {first_path} ({_span(iterations)}) than in "
                    f"{path} ({_span(other[name][0])}). {_SAME_RUN}"
                )
    used = [*reader.indexes, *columns]
    return Chains(
        {name: np.array([chain[name][1] for chain in columns.values()]) for name in first},
        {name: iterations for name, (iterations, _) in first.items()},
        tuple(reader.sources[path] for path in used),
        list(dict.fromkeys(reader.notes)),
    )


def _span(iterations: np.ndarray) -> str:
    return f"{len(iterations):,} from {iterations[0]:,} to {iterations[-1]:,}"
