"""The LOD of one trait under the models that are fitted by iteration."""

import numpy as np

from gamete.qtl.scan.algebra import orthonormalise, to_lod
from gamete.qtl.scan.linear import explain, unit_residuals
from gamete.qtl.scan.mixture import Logistic, Normal, Part, maximise

PRECISE, ROUGH = 1e-7, 1e-3  # the gain in log likelihood at which iteration stops
_CELLS_AT_ONCE = 50_000  # so that the working arrays stay in the processor's cache


class Likelihood:
    """`outcomes` get a logistic model, and `values` a normal one where they are not NaN."""

    def __init__(
        self, method: str, null: np.ndarray, outcomes: np.ndarray | None, values: np.ndarray | None
    ) -> None:
        self._method, self._outcomes, self._baseline = method, outcomes, 0.0
        self._seen = None if values is None else ~np.isnan(values)
        size = null.shape[1]
        self._covariates = null * np.sqrt(size)
        if values is not None:
            self._null = null if np.all(self._seen) else orthonormalise(null * self._seen)
            self._residuals = unit_residuals(np.nan_to_num(values)[None], self._null)
        if outcomes is not None:
            plain = Logistic(outcomes, np.ones(size), self._covariates[None, :, None])
            self._baseline = maximise([plain], np.ones((1, 1, size)), PRECISE)[0]
            self._odds = plain.odds[0]

    def lod(self, prior: np.ndarray, codes: np.ndarray, tolerance: float = PRECISE) -> np.ndarray:
        """At each site of prior[site, state, individual], for codes[column, state, individual]."""
        fit = self._by_em if self._method == "em" else self._by_regression
        pieces = np.array_split(prior, min(len(prior), 1 + prior.size // _CELLS_AT_ONCE))
        gains = np.concatenate([fit(piece, codes, tolerance) for piece in pieces]) - self._baseline
        return np.maximum(gains / np.log(10), 0)

    def _by_em(self, prior: np.ndarray, codes: np.ndarray, tolerance: float) -> np.ndarray:
        return maximise(self.parts(codes), prior, tolerance)

    def parts(self, codes: np.ndarray) -> list[Part]:
        parts: list[Part] = []
        if self._seen is not None:
            size = int(self._seen.sum())
            parts.append(Normal(self._residuals[0], self._null, codes * self._seen, size))
        if self._outcomes is not None:
            shared = self._covariates[:, None].repeat(codes.shape[1], axis=1)
            parts.append(Logistic(self._outcomes, self._odds, np.vstack([shared, codes])[None]))
        return parts

    def _by_regression(self, prior: np.ndarray, codes: np.ndarray, tolerance: float) -> np.ndarray:
        expected = np.einsum("csi,psi->cpi", codes, prior, order="C")
        sites, _, size = prior.shape
        total = np.zeros(sites)
        if self._seen is not None:
            shares = explain(self._residuals, orthonormalise(expected * self._seen, self._null))
            total += to_lod(shares[0], int(self._seen.sum())) * np.log(10)
        if self._outcomes is not None:
            basis = orthonormalise(expected, self._covariates / np.sqrt(size)) * np.sqrt(size)
            columns = np.vstack([self._covariates[:, None].repeat(sites, axis=1), basis])
            part = Logistic(self._outcomes, self._odds, columns.transpose(1, 0, 2)[:, :, None])
            total += maximise([part], np.ones((sites, 1, size)), tolerance)
        return total


def split_trait(model: str, values: np.ndarray) -> tuple[np.ndarray | None, np.ndarray | None]:
    """A trait's outcomes and values, as `Likelihood` takes them."""
    if model == "two-part":
        return values < 0, np.where(values < 0, np.nan, values)
    return (values > 0, None) if model == "binary" else (None, values)
