"""The error rates that all markers share, from a sample of them."""

import functools

import numpy as np
from scipy.optimize import brentq

from gamete.family.scan.frequency import RAREST, guess_frequency, settle
from gamete.genetics.miscalls import MISSING, ErrorModel, call_evidence
from gamete.genetics.pedigree import Pedigree
from gamete.genetics.peeling import Peeler
from gamete.genetics.shapes import with_mates

_LOWEST, _HIGHEST = 1e-5, 0.4
_TOLERANCE = 0.01  # of a rate's logarithm


def estimate_rates(
    pedigree: Pedigree, calls: np.ndarray, errors: ErrorModel, frequency: float | None
) -> np.ndarray:
    """Their posterior mode: where EM would leave them, which a root search finds much sooner."""
    whole = with_mates(pedigree)
    peeler, founders = Peeler(whole), whole.founders
    calls = np.pad(calls, [(0, 0), (0, len(whole) - len(pedigree))], constant_values=MISSING)
    is_call = (calls.reshape(-1, 1) == np.arange(3)).astype(float)
    marginals, alleles = np.empty((*calls.shape, 3)), 2 * int(founders.sum())

    def step_rates(rates: np.ndarray) -> np.ndarray:
        table = errors.table(rates)
        evidence = call_evidence(calls, table)

        def step(which: np.ndarray, trial: np.ndarray) -> np.ndarray:
            marginals[which] = own = peeler.peel(evidence[which], trial, marginals=True).marginals
            return (founders @ own) @ np.arange(3.0) / alleles

        if frequency is None:
            settle(step, guess_frequency(calls, table), alleles)
        else:
            step(np.arange(len(calls)), np.full(len(calls), np.clip(frequency, RAREST, 1 - RAREST)))
        return errors.best_rates(marginals.reshape(-1, 3).T @ is_call, rates)

    def solve(held: tuple[float, ...]) -> np.ndarray:
        """The remaining rates, given the first ones."""
        if len(held) == errors.rates:
            return np.array(held)
        rest = functools.cache(lambda log: solve((*held, float(np.exp(log)))))

        @functools.cache
        def growth(log: float) -> float:
            return float(step_rates(rest(log))[len(held)] / np.exp(log) - 1)

        # Upwards, since at rates near a half every call is noise and EM stands still again.
        rungs = np.log([_LOWEST, 0.003, 0.03, 0.15, _HIGHEST]).tolist()
        for low, high in zip([None, *rungs], rungs, strict=False):
            if growth(high) <= 0:
                return rest(high if low is None else brentq(growth, low, high, xtol=_TOLERANCE))
        return rest(rungs[-1])

    return solve(())
