"""How the answer depends on the prior number of QTL."""

from typing import Any

import numpy as np

from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.summary import Posterior, label


def prior_sensitivity(model: TraitModel, posterior: Posterior) -> list[dict[str, Any]]:
    """The answer with the prior count halved and doubled, which reweights a draw by 2 ** k."""
    counts = posterior.draws.parameters["n_qtl"].astype(float)
    answers = []
    for factor in (0.5, 1.0, 2.0):
        weights = factor ** (counts - counts.mean())
        weights /= weights.sum()
        answers.append(
            {
                "expected_qtl": factor * model.priors.expected_qtl,
                "mean_n_qtl": float((weights * counts).sum()),
                "loci": {
                    label(locus.summary): float(np.average(locus.present, weights=weights))
                    for locus in posterior.loci
                },
                "effective_draws": float(1 / (weights**2).sum()),
            }
        )
    return answers
