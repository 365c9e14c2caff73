"""The options of `gamete family` that need reading, and those that cannot go together."""

from collections.abc import Mapping

import numpy as np

from gamete.core.errors import InputError
from gamete.core.numbers import Numbers, read_number_list
from gamete.genetics.miscalls import FIXED, KINDS, ErrorModel

_ROUNDING = 0.005  # by which a row of an error table may miss 1
_ONE_AT_A_TIME = "a scan fits one marker at a time, by its own method"
_CLASHES = {
    ("--scan", "--markers"): "a scan covers every marker",
    ("--scan", "--calls-as-true"): _ONE_AT_A_TIME,
    ("--scan", "--all-terms"): _ONE_AT_A_TIME,
    ("--scan", "--method em"): _ONE_AT_A_TIME,
    ("--scan", "--prior source"): _ONE_AT_A_TIME,
    ("--calls-as-true", "--error-model"): "true calls have no errors",
    ("--calls-as-true", "--method em"): "with true calls the posterior is exact",
    ("--calls-as-true", "--within-family"): "that test needs a model of the calls' errors",
    ("--ignore-pedigree", "--within-family"): "that test needs the pedigree",
}


def refuse_clashes(given: Mapping[str, object]) -> None:
    for (first, second), reason in _CLASHES.items():
        if given[first] and given[second]:
            raise InputError(f"{first} cannot go with {second}: {reason}. Leave one out.")


def read_error_model(given: Numbers) -> tuple[str, ErrorModel]:
    """By name, or as a table of nine numbers with a row for each true genotype."""
    name = "allele" if given is None else str(given).strip().casefold()
    if name in KINDS:
        return name, ErrorModel(KINDS[name])
    table = read_number_list(given)
    if table.size != 9:
        raise InputError(
            f"--error-model cannot be {given!r}. Choose from {', '.join(KINDS)}, or give nine "
            "numbers: the chances of calling 0, 1 and 2 for a true 0, then a true 1, then a true 2."
        )
    table = table.reshape(3, 3)
    for truth, row in enumerate(table):
        if not ((row >= 0).all() and abs(row.sum() - 1) <= _ROUNDING):
            chances = ", ".join(f"{chance:g}" for chance in row)
            raise InputError(
                f"--error-model gives a true {truth} the chances {chances}. Give three that are "
                "not negative and sum to 1."
            )
    if np.allclose(table, table[0]):
        raise InputError(
            "--error-model has three equal rows, so calls would say nothing of genotypes. Give a "
            "row for each true genotype."
        )
    return "table", ErrorModel(FIXED, table / table.sum(axis=1, keepdims=True))


def read_frequencies(given: Numbers, markers: int) -> np.ndarray | None:
    """[marker], from one for all or one each."""
    if given is None:
        return None
    values = read_number_list(given)
    if values.size not in (1, markers) or not ((values > 0) & (values < 1)).all():
        each = f", or one for each of the {markers} markers" * (markers > 1)
        raise InputError(
            f"--frequency cannot be {given!r}. Give one number above 0 and below 1{each}; or "
            "leave it out to have it estimated."
        )
    return np.broadcast_to(values, markers).copy()
