"""The linear mixed model, with kinship from all chromosomes but the one being scanned."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from gamete.core.errors import InputError
from gamete.genetics.cross import Cross
from gamete.genetics.kinship import allele_sharing
from gamete.inference.golden import golden_minimum
from gamete.qtl.scan.algebra import orthonormalise, span_basis, to_lod
from gamete.qtl.scan.design import Design
from gamete.qtl.scan.linear import (
    Maxima,
    WeightedTraits,
    highest_lod,
    in_pieces,
    qtl_basis,
    unit_residuals,
)
from gamete.qtl.scan.regions import Region, Span

_MOST_INDIVIDUALS = 10_000
_GRID = np.linspace(0, 1 - 1e-8, 21)
_PRECISION = 4e-8


class Kinship:
    def __init__(self, cross: Cross, regions: list[Region], pool: Executor) -> None:
        if len(cross.chromosomes) < 2:
            raise InputError("--kinship leaves out one chromosome at a time, and needs two.")
        if len(cross) > _MOST_INDIVIDUALS:
            raise InputError(
                f"--kinship takes up to {_MOST_INDIVIDUALS:,} individuals, not {len(cross):,}."
            )
        self._cross = replace(cross, phenotypes=cross.phenotypes[[]])  # less to send to a cluster
        spans = [span for region in regions for span in region.spans]
        self._sites = sum(len(span.positions) for span in spans)
        self._total = sum(pool.map(self._sharing, spans))

    def _sharing(self, span: Span) -> np.ndarray:
        return allele_sharing(self._cross, span.chromosome.is_x, span.probabilities)

    def without(self, span: Span, rows: np.ndarray) -> np.ndarray:
        """Twice the kinship of these individuals on the other chromosomes."""
        others = (self._total - self._sharing(span))[np.ix_(rows, rows)]
        return others * (2 / (self._sites - len(span.positions)))


class MixedScan:
    """For traits without missing values. `heritability` gains each chromosome as it is scanned."""

    def __init__(self, kinship: Kinship, design: Design, values: np.ndarray) -> None:
        self._kinship, self._design = kinship, design
        self._residuals = unit_residuals(values, design.null)
        self.heritability: dict[str, np.ndarray] = {}

    def _fit_null(self, span: Span) -> tuple[np.ndarray, np.ndarray]:
        """The axes along which individuals are independent, and each trait's weights on them."""
        spectrum, axes = np.linalg.eigh(self._kinship.without(span, self._design.rows))
        spectrum = np.maximum(spectrum, 0)
        shares = restricted_maximum(spectrum, self._design.null @ axes, self._residuals @ axes)
        self.heritability[span.chromosome.name] = shares
        return axes, _weights(spectrum, shares)

    def curves(self, span: Span, rows: np.ndarray) -> dict[str, np.ndarray]:
        axes, weights = self._fit_null(span)
        residuals, null = self._residuals[rows] @ axes, self._design.null @ axes
        traits = WeightedTraits.of(residuals, weights[rows], null)
        bases = (qtl_basis(self._design, x) @ axes for x in in_pieces(span.probabilities))
        return {"lod": to_lod(np.hstack([traits.explain(basis) for basis in bases]), len(axes))}

    def permuter(self, region: Region) -> Maxima:
        """Relatives are not exchangeable; residuals are, once their correlation is taken out."""
        whitened = [self._whiten(span) for span in region.spans]

        def maxima(orders: np.ndarray) -> np.ndarray:
            found = [highest_lod(unit_residuals(y[orders], null), x) for y, null, x in whitened]
            return np.max(found, axis=0)

        return maxima

    def _whiten(self, span: Span) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        # The symmetric root keeps each residual with its individual, and so in its stratum.
        axes, weights = self._fit_null(span)
        root = (axes * np.sqrt(weights)) @ axes.T
        null = span_basis(self._design.null @ root)
        bases = [
            orthonormalise(self._design.expected(piece) @ root, null).astype(np.float32)
            for piece in in_pieces(span.probabilities)
        ]
        return unit_residuals(self._residuals @ root, null)[0], null, bases


def _weights(spectrum: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return 1 / (1 + shares[:, None] * (spectrum - 1))


def restricted_maximum(spectrum: np.ndarray, null: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each trait's REML heritability: the best of a grid, refined by golden section."""
    squares = (null[:, None] * null).reshape(-1, len(spectrum)).T

    def deviance(shares: np.ndarray) -> np.ndarray:
        weights = _weights(spectrum, shares)
        gram = (weights @ squares).reshape(-1, len(null), len(null))
        weighted = weights * values
        products = weighted @ null.T
        fitted = np.vecdot(products, np.linalg.solve(gram, products[..., None])[..., 0])
        left = np.maximum(np.vecdot(weighted, values) - fitted, np.finfo(float).tiny)
        determinants = np.linalg.slogdet(gram).logabsdet - np.log(weights).sum(axis=1)
        return (len(spectrum) - len(null)) * np.log(left) + determinants

    best = np.argmin([deviance(np.array([share])) for share in _GRID], axis=0)
    near, far = _GRID[np.clip([best - 1, best + 1], 0, len(_GRID) - 1)]
    return golden_minimum(deviance, near, far, _PRECISION)[0]
