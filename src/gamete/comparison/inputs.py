"""The results to compare: opening them, naming them, and refusing those that cannot be compared."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gamete.core.errors import InputError
from gamete.core.manifest import MANIFEST
from gamete.core.result import Result
from gamete.core.storage import read
from gamete.inference.evidence import require_shared_flat_priors

Fit = str | os.PathLike[str] | Result
Fits = Fit | Iterable[Fit] | Mapping[str, Fit]

_WAYS_TO_EVIDENCE = {
    "select": "--score g-prior or conjugate, and --method enumerate",
    "changepoint": "--sampler exact and --dispersion 1",
    "mixture": "--components K, run until converged",
}
_CRITERIA_ONLY = ", or use --criteria-only to compare the models without Bayes factors"


class _AnyKind(dict[str, type[Result]]):
    """Opens a result of any kind as plain data, so that its analysis need not be imported."""

    def __contains__(self, kind: object) -> bool:
        return True

    def __missing__(self, kind: str) -> type[Result]:
        return type("SavedResult", (Result,), {"kind": kind})


def open_results(
    given: Sequence[Fits], out: str | os.PathLike[str] | None = None
) -> dict[str, Result]:
    """The results by distinct names, in the order given."""
    labelled = [pair for each in given for pair in _label(each)]
    if len(labelled) < 2:
        raise InputError(
            f"A comparison needs at least two results, and has {len(labelled)}. Give the folders "
            "that --out wrote, or try --example."
        )
    folders = [None if isinstance(fit, Result) else _folder(fit) for _, fit in labelled]
    for place, folder in enumerate(folders):
        if folder is not None and folder in folders[:place]:
            raise InputError(f"{labelled[place][1]} is given twice. Give each result once.")
    if out is not None and _folder(out) in folders:
        raise InputError(
            f"Saving in {out} would replace a result being compared. Name a new folder."
        )
    results = [fit if isinstance(fit, Result) else read(fit, _AnyKind()) for _, fit in labelled]
    names = _choose_names([label for label, _ in labelled], results, folders)
    return dict(zip(names, results, strict=True))


def require_comparable(results: Mapping[str, Result], criteria_only: bool) -> None:
    """Refuse results for which the comparison would mean nothing."""
    for name, result in results.items():
        if not {"evidence", "criteria"} & result.summary.keys():
            raise InputError(
                f"{name!r} is a {result.kind} result with no marginal likelihood or criteria to "
                "compare. Those come from gamete.sample, mixture and changepoint, and from select "
                "when it enumerates the subsets with a score other than bic."
            )
    require_same_data({name: result.summary.get("data") for name, result in results.items()})
    bare = [name for name, result in results.items() if not result.summary.get("criteria")]
    if not criteria_only:
        _require_bayes_factors(results, "" if bare else _CRITERIA_ONLY)
    elif bare:
        raise InputError(
            f"{bare[0]!r} has no criteria. Leave it out, or leave out --criteria-only."
        )


def _require_bayes_factors(results: Mapping[str, Result], other_way: str) -> None:
    for name, result in results.items():
        evidence = result.summary.get("evidence") or {}
        if evidence.get("log_marginal_likelihood") is None:
            skipped = (evidence.get("skipped") or {}).values()
            reasons = "".join(f" {why}" for why in dict.fromkeys(skipped))
            way = _WAYS_TO_EVIDENCE.get(result.kind, "an estimate of its evidence")
            raise InputError(
                f"{name!r} has no marginal likelihood.{reasons} Fit it again with {way}{other_way}."
            )
    flat = {name: flat_parameters(result.summary) for name, result in results.items()}
    selections = all(result.kind == "select" for result in results.values())
    require_shared_flat_priors(flat, ", or use the same --always in each" * selections + other_way)
    scales = {name: fit.summary["evidence"].get("flat_scale") for name, fit in results.items()}
    known = {name: scale for name, scale in scales.items() if scale is not None}
    if known and max(known.values()) - min(known.values()) > 1e-6:
        first, *_, last = sorted(known, key=known.__getitem__)
        raise InputError(
            f"The columns that are always in {first!r} and {last!r} differ in units or values, so "
            "their flat priors do not cancel. Use the same columns in both."
        )


def flat_parameters(summary: Mapping[str, Any]) -> list[str]:
    """Arrays count by element, since one of three values does not cancel one of two."""
    known = summary.get("parameters") or {}
    return [
        element
        for name in summary["evidence"].get("flat") or ()
        for element in [each for each in known if each.startswith(f"{name}[")] or [name]
    ]


def _label(fits: Any) -> list[tuple[str | None, Fit]]:
    pairs: list[tuple[str | None, Any]]
    if isinstance(fits, Mapping):
        pairs = [(str(name), fit) for name, fit in fits.items()]
    elif isinstance(fits, Iterable) and not isinstance(fits, str):
        pairs = [(None, fit) for fit in fits]
    else:
        pairs = [(None, fits)]
    for _, fit in pairs:
        if not isinstance(fit, str | os.PathLike | Result):
            raise InputError(
                f"Cannot compare an object of type {type(fit).__name__}. Fit each model first, "
                "and give the results or the folders that they were saved in."
            )
    return pairs


def _folder(path: str | os.PathLike[str]) -> Path:
    place = Path(os.path.realpath(Path(path).expanduser()))
    return place.parent if place.name == MANIFEST else place


def _choose_names(
    labels: Sequence[str | None], results: Sequence[Result], folders: Sequence[Path | None]
) -> list[str]:
    """The first way of naming that tells all apart: own names, folders, longer paths, numbers."""
    options = []
    for number, (label, result, folder) in enumerate(zip(labels, results, folders, strict=True), 1):
        own, numbered = result.summary.get("name"), f"model {number}"
        short, long = (folder.name, "/".join(folder.parts[-2:])) if folder else (own, own)
        ways = [str(label or way or numbered) for way in (own or short, short, long)]
        options.append([*ways, f"{ways[0]} ({number})"])
    return next(
        list(names) for names in zip(*options, strict=True) if len(set(names)) == len(names)
    )


def require_same_data(records: Mapping[str, Mapping[str, Any] | None]) -> None:
    known = {name: record for name, record in records.items() if record}
    if unknown := [name for name in records if name not in known]:
        raise InputError(
            f"There is no record of the data for {', '.join(map(repr, unknown))}, so nothing shows "
            "that the models describe the same observations. Give each Model its data= and fit it "
            "again."
        )
    (first, reference), *rest = known.items()
    for name, record in rest:
        counts = reference["observations"], record["observations"]
        if counts[0] != counts[1]:
            difference = (
                f"{counts[0]:,} and {counts[1]:,} observations. Rows with missing values may have "
                "been dropped from only one"
            )
        elif reference["sha256"] != record["sha256"]:
            difference = (
                f"both have {counts[0]:,} observations, but their values differ. The response may "
                "be another one, on another scale, or for change points in another window"
            )
        elif len({x["intervals"] for x in (reference, record) if "intervals" in x}) > 1:
            difference = "the values are the same, but their rounding is not. Use one --resolution"
        else:
            continue
        raise InputError(
            f"{first!r} and {name!r} were fitted to different data: {difference}. Fit every model "
            "to the same observations."
        )
