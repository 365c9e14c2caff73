"""The priors of the multi-QTL model. Variances are shares of the trait's, after covariates."""

import math
from dataclasses import dataclass

import numpy as np

from gamete.core.errors import require_range
from gamete.qtl.sites import Sites


@dataclass(frozen=True)
class Priors:
    expected_qtl: float = 3.0
    max_qtl: int = 60
    max_pairs: int = 30  # 0 turns epistasis off
    qtl_share: float = 0.1  # expected of one additive effect
    pair_share: float = 0.05  # expected of one additive-by-additive effect
    covariate_sd: float = 10.0
    liability_sd: float = 3.0  # of covariates and cuts, for a trait in categories
    polygenic_sd: float = 0.5  # the scale of a half-normal prior on the polygenic sd
    variance_freedom: float = 6.0
    variance_squares: float = 3.0  # in units of the variance that the obvious QTL leave

    def __post_init__(self) -> None:
        require_range("--max-qtl", self.max_qtl, 1, 200)
        require_range("--expected-qtl", self.expected_qtl, 0.001, 200)

    def count_probabilities(self) -> np.ndarray:
        """P(k QTL): Poisson, cut off at `max_qtl`."""
        counts = np.arange(self.max_qtl + 1)
        log_factorials = np.cumsum(np.log(np.maximum(counts, 1)))
        weights = np.exp(counts * math.log(self.expected_qtl) - log_factorials - self.expected_qtl)
        return weights / weights.sum()

    def probability_of_any(self, sites: Sites, first: int, end: int) -> float:
        """Of at least one QTL in this run of sites."""
        share = min(sites.length[first:end].sum() / sites.length.sum(), 1)
        return float(1 - self.count_probabilities() @ (1 - share) ** np.arange(self.max_qtl + 1))

    @staticmethod
    def interaction_probability(count: float) -> float:
        """That two given QTL of `count` interact, so that there is about one pair to four QTL."""
        return 0.5 / max(count, 2)

    def log_structure(self) -> np.ndarray:
        """[k, m]: log of P(k) k! P(one given set of m pairs | k), up to a constant."""
        table = np.full((self.max_qtl + 1, self.max_pairs + 1), -np.inf)
        for count in range(self.max_qtl + 1):
            possible = math.comb(count, 2)
            chance = self.interaction_probability(count)
            pairs = np.arange(min(possible, self.max_pairs) + 1)
            log_odds = pairs * math.log(chance / (1 - chance))
            total = np.exp(log_odds) @ [float(math.comb(possible, m)) for m in pairs]
            table[count, pairs] = count * math.log(self.expected_qtl) + log_odds - math.log(total)
        return table
