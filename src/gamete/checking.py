"""`gamete check`, which tells a pedigree from a cross and loads only the checks for that."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gamete.core.errors import InputError, require_range
from gamete.inference.chains import SEED_RANGE

if TYPE_CHECKING:
    from gamete.core.options import Names
    from gamete.family.checking.result import PedigreeCheckResult
    from gamete.formats.pedigrees import Families
    from gamete.formats.table import TableSource
    from gamete.qtl.checking.result import CheckResult
    from gamete.qtl.inputs import CrossSource

_FOR_CROSSES = ("map", "design", "sex", "step", "map_function")


def check(
    data: "CrossSource | Families | None" = None,
    *,
    phenotypes: "TableSource | None" = None,
    genotypes: "Names | TableSource" = None,
    map: "TableSource | None" = None,
    design: str | None = None,
    sex: str | None = None,
    step: float | None = None,
    error_prob: float | None = None,
    map_function: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> "CheckResult | PedigreeCheckResult":
    """Look for faults in a cross or a pedigree, given as a file, a DataFrame or already read.

    The keywords are the options of `gamete check`, which docs/check.md describes. `genotypes` is a
    cross's codes, or a pedigree's file of calls.
    """
    options = {name: x for name, x in locals().items() if x is not None and x is not False}
    require_range("--seed", seed or 0, *SEED_RANGE)
    source = options.pop("data", None)
    if source is None or example:
        return _check_cross(source, options)
    from gamete.formats.pedigrees import inspect_pedigree, is_pedigree

    if not is_pedigree(source):
        return _check_cross(source, options)
    reading = {name: options[name] for name in ("phenotypes", "genotypes") if name in options}
    try:
        families, faults = inspect_pedigree(source, **reading)
    except InputError as error:
        # A cross may record its parents among the traits.
        try:
            return _check_cross(source, options)
        except InputError:
            raise error from None
    if foreign := [f"--{name.replace('_', '-')}" for name in _FOR_CROSSES if name in options]:
        raise InputError(
            f"{families.name} is a pedigree. Leave out what is for crosses: {', '.join(foreign)}."
        )
    from gamete.family.checking.checks import check_pedigree

    return check_pedigree(families, faults, **{k: options[k] for k in options.keys() - reading})


def _check_cross(source: Any, options: dict[str, Any]) -> "CheckResult":
    from gamete.qtl.checking.checks import check as check_cross

    codes = options.get("genotypes", "")
    is_file = isinstance(codes, str) and "," not in codes and Path(codes).suffix[1:].isalpha()
    if is_file or isinstance(codes, PathLike) or hasattr(codes, "columns"):
        raise InputError(
            "--genotypes is a file of calls only for a pedigree, which has the columns id, father "
            "and mother. For a cross, give its codes, such as A,H,B."
        )
    return check_cross(source, **options)
