"""From a block of calls to its rows of the scan."""

import numpy as np
import pandas as pd

from gamete.family.scan.chromosomes import is_named_apart, tally_sexes
from gamete.family.scan.exact import refit
from gamete.family.scan.expectation import Expected, Expecter
from gamete.family.scan.regression import Fits, NullModel
from gamete.family.within import WithinTest
from gamete.genetics.calls import Calls
from gamete.genetics.miscalls import MISSING, call_evidence
from gamete.genetics.pedigree import Pedigree
from gamete.genetics.peeling import Peeler
from gamete.inference.cluster import Memo

TESTED, NOT_AUTOSOMAL = "tested", "not autosomal"

_STRONG = 1e-6  # a p-value. Below weaker ones, the exact likelihood could be led by a skewed trait
_FEWEST_COPIES = 0.5  # of the rarer allele, expected among everyone


class Scanner:
    """What the blocks share. No row depends on the others in its block."""

    def __init__(
        self,
        pedigree: Pedigree,
        null: NullModel,
        table: np.ndarray,
        frequency: float | None,
        within: WithinTest | None,
    ) -> None:
        self.pedigree, self.null, self.table = pedigree, null, table
        self.frequency, self.within = frequency, within
        self.memo = Memo()

    def scan(self, block: Calls) -> pd.DataFrame:
        markers, calls, likelihoods = block
        if likelihoods is None:
            expecter = self.memo.get(Expecter, self.pedigree, self.table)
        else:
            expecter = self.memo.get(self._without_table)
        expected = expecter.expect(calls, self.frequency, likelihoods)
        fits = self.null.fit(expected.copies)
        is_called = calls != MISSING if likelihoods is None else np.ptp(likelihoods, axis=2) > 0
        called, total = np.count_nonzero(is_called, axis=1), expected.copies.sum(axis=1)
        is_fixed = np.minimum(total, 2 * calls.shape[1] - total) < _FEWEST_COPIES
        if likelihoods is None:
            is_fixed |= np.count_nonzero(calls == calls.max(axis=1)[:, None], axis=1) == called
        reasons = {
            NOT_AUTOSOMAL: is_named_apart(markers["chr"]),
            "uncalled": called == 0,
            "monomorphic": is_fixed,
            "constant given the covariates": np.isnan(fits.effect),
        }
        status = np.select(list(reasons.values()), list(reasons), TESTED)
        p, exact = self.null.p_values(fits), np.zeros(len(calls), bool)
        if not self.null.heritability:
            for marker in np.flatnonzero((status == TESTED) & (p < _STRONG)).tolist():
                exact[marker] = self._refine(block, expected, fits, marker)

        rows = {
            "frequency": np.where(called > 0, expected.frequency, np.nan),
            "called": called,
            "conflicts": expected.conflicts,
            "log10_bf": fits.log10_bayes_factor,
            "effect": fits.effect * self.null.sd,
            "se": fits.se * self.null.sd,
            "p": p,
            "exact": exact,
        }
        if self.within:
            tests = self.within.run(calls).drop(columns="z")
            rows |= {f"within_{name}": tests[name].to_numpy() for name in tests}
        labels = markers.rename(columns={"name": "marker"}).reset_index(drop=True)
        rows |= {"status": status} | tally_sexes(calls, self.pedigree.sex)
        return pd.concat([labels, pd.DataFrame(rows)], axis=1)

    def _without_table(self) -> Expecter:
        return Expecter(self.pedigree)

    def _refine(self, block: Calls, expected: Expected, fits: Fits, marker: int) -> bool:
        """Replace the marker's entries in `fits`, if that is worth doing."""
        if block.log_likelihoods is None:
            evidence = call_evidence(block.calls[marker], self.table)
        else:
            evidence = block.log_likelihoods[marker].astype(float)
        frequency, effect = expected.frequency[marker], fits.effect[marker]
        peeler = self.memo.get(Peeler, self.pedigree)
        if found := refit(peeler, self.null, evidence, frequency, effect, fits.se[marker]):
            fits.effect[marker], fits.se[marker], fits.gain[marker] = found
        return found is not None
