"""Scans by iteration: EM interval mapping, and the binary and two-part models."""

from collections.abc import Callable

import numpy as np

from gamete.qtl.scan.design import Design
from gamete.qtl.scan.likelihood import ROUGH, Likelihood, split_trait
from gamete.qtl.scan.linear import Maxima, explain, in_pieces, single_bases, unit_residuals
from gamete.qtl.scan.quick_em import QuickEm
from gamete.qtl.scan.regions import Region, Span

# Where the markers leave under this share of the genotype's variance, regression is close to the
# full fit. There, a site with under _HOPELESS of the best regression's fit cannot be the maximum.
_WELL_TYPED = 0.2
_HOPELESS = 0.4
_SUPPORTED, _WIDE_GAP = 0.5, 2.0  # a share of the LOD by EM, and a LOD


def well_typed(prior: np.ndarray) -> np.ndarray:
    """For each site of prior[site, state, individual]."""
    doubt = 1 - np.einsum("psi,psi->p", prior, prior) / prior.shape[-1]
    return doubt < _WELL_TYPED * (1 - (prior.mean(axis=2) ** 2).sum(axis=1))


def hopeful(regression: np.ndarray, typed: np.ndarray) -> np.ndarray:
    """Where the full fit might be highest, given the regression's at the same places."""
    return ~typed | (regression >= _HOPELESS * regression.max(where=typed, initial=0))


def is_doubtful(by_em: np.ndarray, by_regression: np.ndarray) -> np.ndarray:
    """Between markers, a mixture can gain by fitting the trait's shape. Regression cannot."""
    return (by_regression < _SUPPORTED * by_em) & (by_em - by_regression > _WIDE_GAP)


class FittedScan:
    """For one trait, without missing values."""

    def __init__(self, model: str, method: str, design: Design, values: np.ndarray) -> None:
        self._model, self._method, self._design = model, method, design
        (self._values,) = unit_residuals(values, design.null) if model == "normal" else values
        outcomes, rest = split_trait(model, self._values)
        self._fits = {"lod": Likelihood(method, design.null, outcomes, rest)}
        self._excess = 0.0
        if model == "two-part":
            # As in R/qtl, this null model takes the sample variance, a little off its maximum.
            size = np.count_nonzero(self._values >= 0)
            self._excess = (size * np.log(size / (size - 1)) - 1) / (2 * np.log(10))
            # Each part's LOD is what the whole model gains over a QTL in the other part alone.
            self._fits["lod_spike"] = Likelihood(method, design.null, None, rest)
            self._fits["lod_rest"] = Likelihood(method, design.null, outcomes, None)

    def curves(self, span: Span, rows: np.ndarray) -> dict[str, np.ndarray]:
        prior = self._design.take(span.probabilities)
        codes = self._design.codes(prior.shape[1])
        lods = {name: fit.lod(prior, codes)[None][rows] for name, fit in self._fits.items()}
        whole = lods.pop("lod")
        curves = {"lod": whole} | {name: np.maximum(whole - x, 0) for name, x in lods.items()}
        return {name: x + self._excess * (name != "lod_spike") for name, x in curves.items()}

    def regression_lod(self, probabilities: np.ndarray) -> np.ndarray:
        prior = self._design.take(probabilities)
        fit = Likelihood("hk", self._design.null, *split_trait(self._model, self._values))
        return fit.lod(prior, self._design.codes(prior.shape[1])) if len(prior) else np.empty(0)

    def screener(self) -> Callable[[Span], np.ndarray]:
        """Gives the highest LOD on a chromosome roughly, or else infinity."""

        def screen(span: Span) -> np.ndarray:
            if self._model != "normal":
                return np.full(1, np.inf)
            fit = self._rough_fit(self._design.take(span.probabilities))
            return fit(self._values, np.arange(len(span.positions))).max(keepdims=True)

        return screen

    def _rough_fit(self, prior: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """Gives the LOD of some values at some sites."""
        null, codes = self._design.null, self._design.codes(prior.shape[1])
        if self._model == "normal":
            quick, single = QuickEm(null, codes), prior.astype(np.float32)
            return lambda y, sites: quick.lod(unit_residuals(y[None], null)[0], single, sites)

        def fit(values: np.ndarray, sites: np.ndarray) -> np.ndarray:
            likelihood = Likelihood(self._method, null, *split_trait(self._model, values))
            return likelihood.lod(prior[sites], codes, ROUGH) + self._excess

        return fit

    def permuter(self, region: Region) -> Maxima:
        prior = self._design.take(region.probabilities)
        bases, fit = single_bases(self._design, region.probabilities), self._rough_fit(prior)
        typed = np.concatenate([well_typed(piece) for piece in in_pieces(prior)])

        def maxima(orders: np.ndarray) -> np.ndarray:
            permuted = self._values[orders]
            sites = (np.flatnonzero(hopeful(x, typed)) for x in self._regress(permuted, bases))
            return np.array([fit(*each).max() for each in zip(permuted, sites, strict=True)])

        return maxima

    def _regress(self, permuted: np.ndarray, bases: list[np.ndarray]) -> np.ndarray:
        """Roughly in proportion to the LOD: [permutation, site]."""
        outcomes, values = split_trait(self._model, permuted)
        parts = [] if outcomes is None else [outcomes * 1.0]
        if values is not None:
            parts.append(np.nan_to_num(values - np.nanmean(values[0])))
        single = [unit_residuals(part, self._design.null).astype(np.float32) for part in parts]
        return np.hstack([sum(explain(part, basis) for part in single) for basis in bases])
