"""Scans by iteration: EM interval mapping, and the binary and two-part models."""

import numpy as np

from gamete.qtl.scan.design import Design
from gamete.qtl.scan.likelihood import ROUGH, Likelihood, split_trait
from gamete.qtl.scan.linear import Maxima, explain, in_pieces, single_bases, unit_residuals
from gamete.qtl.scan.regions import Region, Span

# Where the markers leave under this share of the genotype's variance, regression is close to the
# full fit. There, a site with under _HOPELESS of the best regression's fit cannot be the maximum.
_WELL_TYPED = 0.2
_HOPELESS = 0.4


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

    def curves(self, span: Span) -> dict[str, np.ndarray]:
        prior = self._design.take(span.probabilities)
        codes = self._design.codes(prior.shape[1])
        lods = {name: fit.lod(prior, codes)[None] for name, fit in self._fits.items()}
        whole = lods.pop("lod")
        curves = {"lod": whole} | {name: np.maximum(whole - x, 0) for name, x in lods.items()}
        return {name: x + self._excess * (name != "lod_spike") for name, x in curves.items()}

    def permuter(self, region: Region) -> Maxima:
        design, prior = self._design, self._design.take(region.probabilities)
        bases, codes = single_bases(design, region), design.codes(prior.shape[1])
        typed = np.concatenate([_well_typed(piece) for piece in in_pieces(prior)])

        def maxima(orders: np.ndarray) -> np.ndarray:
            permuted = self._values[orders]
            rough = self._regress(permuted, bases) * typed
            hopeful = ~typed | (rough >= _HOPELESS * rough.max(axis=1, keepdims=True))
            found = np.empty(len(orders))
            for index, values in enumerate(permuted):
                fit = Likelihood(self._method, design.null, *split_trait(self._model, values))
                found[index] = fit.lod(prior[hopeful[index]], codes, ROUGH).max()
            return found + self._excess

        return maxima

    def _regress(self, permuted: np.ndarray, bases: list[np.ndarray]) -> np.ndarray:
        """Roughly in proportion to the LOD: [permutation, site]."""
        outcomes, values = split_trait(self._model, permuted)
        parts = [] if outcomes is None else [outcomes * 1.0]
        if values is not None:
            parts.append(np.nan_to_num(values - np.nanmean(values[0])))
        single = [unit_residuals(part, self._design.null).astype(np.float32) for part in parts]
        return np.hstack([sum(explain(part, basis) for part in single) for basis in bases])


def _well_typed(prior: np.ndarray) -> np.ndarray:
    doubt = 1 - np.einsum("psi,psi->p", prior, prior) / prior.shape[-1]
    return doubt < _WELL_TYPED * (1 - (prior.mean(axis=2) ** 2).sum(axis=1))
