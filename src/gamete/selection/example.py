"""The simulated table of `gamete select --example`."""

import numpy as np
import pandas as pd

_ANIMALS = 150
_SEED = 1


def example_table() -> pd.DataFrame:
    """y depends on age, diet, snp2 and, weakly, snp6. Each SNP is linked to the one before."""
    rng = np.random.default_rng(_SEED)
    switches = rng.random((2, _ANIMALS, 8)) < [0.5, 0.3, 0.04, 0.3, 0.3, 0.3, 0.3, 0.3]
    snps = (switches.cumsum(axis=2) % 2).sum(axis=0)
    age, diet = rng.integers(40, 90, _ANIMALS), rng.integers(0, 3, _ANIMALS)
    mean = 12 + 0.1 * age + np.array([0, 2.2, -0.8])[diet] + 1.1 * snps[:, 1] - 0.6 * snps[:, 5]
    columns = {
        "id": [f"m{number:03}" for number in range(1, _ANIMALS + 1)],
        "y": rng.normal(mean, 2).round(2),
        "sex": rng.choice(["female", "male"], _ANIMALS),
        "age": age,
        "diet": np.array(["chow", "fat", "lean"])[diet],
        "litter": rng.integers(4, 11, _ANIMALS),
    }
    return pd.DataFrame(columns | {f"snp{k}": snp for k, snp in enumerate(snps.T, 1)})
