"""The plain model's data and prior, in the units that EM works in."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gamete.family.sampler.setting import COVARIATE_SCALE, MARKER_SCALE
from gamete.family.study import Assumptions, Study
from gamete.family.units import SOURCE_VARIANCE, Regression, prepare_regression
from gamete.genetics.miscalls import MISSING
from gamete.genetics.peeling import Peeler
from gamete.genetics.shapes import with_mates


class Point(NamedTuple):
    """Views of an array [case, parameter]."""

    coefficients: np.ndarray  # [case, column]: its genes, every covariate, and the intercept
    log_variance: np.ndarray  # [case]
    rates: np.ndarray  # [case, rate]
    frequencies: np.ndarray  # [case, marker]

    def joined(self) -> np.ndarray:
        return np.column_stack(self)


class Cases(NamedTuple):
    """Fits that advance together. All have the same number of genes."""

    genes: np.ndarray  # [case, gene]: indices of markers
    kept: np.ndarray  # [case, column]: which covariates are in, and the intercept
    points: np.ndarray  # [case, parameter]

    def take(self, chosen: np.ndarray | slice) -> "Cases":
        return Cases(self.genes[chosen], self.kept[chosen], self.points[chosen])


@dataclass(frozen=True, eq=False)
class Problem:
    study: Study  # with any unknown mates added, as their alleles count toward the frequencies
    assumptions: Assumptions
    regression: Regression
    peelers: dict[int, Peeler]

    @classmethod
    def build(cls, study: Study, assumptions: Assumptions) -> "Problem":
        study = _pad_for_mates(study)
        return cls(study, assumptions, prepare_regression(study, assumptions.source_prior), {})

    def peeler(self, loci: int) -> Peeler:
        if loci not in self.peelers:
            self.peelers[loci] = Peeler(self.study.pedigree, loci=loci)
        return self.peelers[loci]

    @cached_property
    def called(self) -> np.ndarray:
        """[marker, individual, call]: 1 for the call that was made."""
        return 1.0 * (self.study.calls[..., None] == np.arange(3))

    def split(self, points: np.ndarray) -> Point:
        frequencies = points.shape[1] - len(self.study.calls)
        rates = frequencies - self.assumptions.errors.rates
        return Point(
            points[:, : rates - 1],
            points[:, rates - 1],
            points[:, rates:frequencies],
            points[:, frequencies:],
        )

    def shrinkage(self, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each coefficient's log prior and ridge, from its square over the residual variance.

        A Cauchy prior is a normal of unknown precision, and its ridge is that precision's mean.
        """
        if self.assumptions.source_prior:
            return -squares / (2 * SOURCE_VARIANCE), np.full(squares.shape, 1 / SOURCE_VARIANCE)
        scales = np.full(squares.shape[1], MARKER_SCALE)
        scales[-len(self.regression.columns) :] = COVARIATE_SCALE
        logs, ridge = -np.log1p(squares / scales**2), 2 / (scales**2 + squares)
        logs[:, -1] = ridge[:, -1] = 0
        return logs, ridge


def _pad_for_mates(study: Study) -> Study:
    whole = with_mates(study.pedigree)
    added = len(whole) - len(study.pedigree)
    if not added:
        return study
    rows, likelihoods = ((0, 0), (0, added)), study.log_likelihoods
    return Study(
        whole,
        np.pad(study.trait, (0, added), constant_values=np.nan),
        np.pad(study.covariates, rows),
        study.covariate_terms,
        np.pad(study.calls, rows, constant_values=MISSING),
        None if likelihoods is None else np.pad(likelihoods, (*rows, (0, 0))),
    )
