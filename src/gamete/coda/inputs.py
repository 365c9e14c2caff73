"""The chains to diagnose, from files, a saved result or objects."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gamete.core.errors import InputError
from gamete.core.manifest import MANIFEST, read_manifest
from gamete.core.result import Result, as_source
from gamete.core.storage import POSTERIOR
from gamete.formats.coda import Address, list_paths, read_coda
from gamete.formats.coda_chains import Chains, as_chains
from gamete.formats.coda_names import indexes_in
from gamete.loading import load

Given = Address | Iterable[Address] | Result | Mapping[str, Any]


def open_chains(given: Given, more: tuple[Address, ...], out: Address | None) -> Chains:
    if isinstance(given, Result | Mapping) and not more:
        return (
            _of_result(given, f"{given.kind} result")
            if isinstance(given, Result)
            else as_chains(given)
        )
    paths = list_paths(given, *more)
    saved = [folder for folder in map(_saved_folder, paths) if folder]
    if not saved:
        return read_coda(paths)
    if len(paths) > 1:
        raise InputError(f"{saved[0]} is a saved result. Give it alone.")
    if out is not None and Path(out).expanduser().resolve() == saved[0].resolve():
        raise InputError(f"Saving in {out} would replace the result there. Name a new folder.")
    return _of_result(load(saved[0]), saved[0].resolve().name)


def _saved_folder(path: Path) -> Path | None:
    if path.name in (MANIFEST, POSTERIOR):
        return path.parent
    if not (path / MANIFEST).is_file():
        return None
    # An earlier diagnosis saved among CODA files must not hide them: they may be newer.
    is_diagnosis = indexes_in(path) and read_manifest(path / MANIFEST)["kind"] == "coda"
    return None if is_diagnosis else path


def _of_result(result: Result, name: str) -> Chains:
    chains = as_chains(result)
    if not result.converged and result.kind != "coda":
        chains.notes.append("The fit had not converged on the quantities that it reports.")
    return replace(chains, sources=(as_source(result, name),))
