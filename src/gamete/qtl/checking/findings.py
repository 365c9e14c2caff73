"""A fault that a check has found, and the evidence that it takes to report one."""

import math

import numpy as np

from gamete.report.problems import Finding

# The chance that one family of tests, such as distortion at every marker, raises a false alarm.
FALSE_ALARM = 1e-3
_RATIO_BOUND = 5e-3  # on the same for likelihood ratios, whose true rate lies far below it

MISSING_CALLS = "missing genotypes"
DISTORTION = "segregation distortion"
DUPLICATES = "duplicate individuals"
CROSSOVERS = "crossover count"
ERRORS = "genotyping errors"
MISPLACED = "misplaced marker"
SWAPPED = "swapped alleles"
MAP = "map distances"
SEX = "sex against X"
OUTLIER = "trait outlier"
KINDS = (
    *(SEX, DUPLICATES, CROSSOVERS, SWAPPED, MISPLACED),
    *(MAP, ERRORS, DISTORTION, MISSING_CALLS, OUTLIER),
)


def named_markers(findings: list[Finding]) -> set[str | None]:
    return {name for x in findings for name in (x.marker, *x.details.get("markers", ()))}


def evidence_needed(tests: float) -> float:
    """The log likelihood ratio that any of so many tests seldom reaches by chance.

    A likelihood ratio, or a mean of several, has expectation 1 in clean data of any size and
    pattern of typing. Markov's inequality then bounds its tail.
    """
    return math.log(max(tests, 1) / _RATIO_BOUND)


def lod(log_ratio: float) -> float:
    return float(log_ratio) / math.log(10)


def peaks(scores: np.ndarray, least: float, reach: int = 3) -> list[int]:
    """The markers that beat `least` and all within `reach` of them, highest first.

    A faulty marker makes its neighbours look bad too, but less so.
    """
    high = np.flatnonzero(scores > least)
    return [
        index
        for index in high[np.argsort(-scores[high], kind="stable")].tolist()
        if (low := max(index - reach, 0)) + scores[low : index + reach + 1].argmax() == index
    ]
