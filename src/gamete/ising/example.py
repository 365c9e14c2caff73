"""The simulated table of `gamete ising --example`. The genes are real, and the numbers are not."""

import numpy as np
import pandas as pd

# In 0/1 coding.
TRUE_FIELDS = {
    "TP53": -0.2,
    "KRAS": -0.6,
    "EGFR": -0.9,
    "STK11": -2.2,
    "KEAP1": -2.1,
    "RB1": -2.6,
    "CDKN2A": -1.0,
    "PIK3CA": -1.8,
}
TRUE_COUPLINGS = {
    ("TP53", "RB1"): 1.6,
    ("KRAS", "EGFR"): -2.2,
    ("KRAS", "STK11"): 1.9,
    ("STK11", "KEAP1"): 2.3,
    ("RB1", "CDKN2A"): -1.5,
}
INDIRECT_PAIR = ("KRAS", "KEAP1")  # associated only through STK11

_TUMOURS = 1500
_SEED = 1


def example_table() -> pd.DataFrame:
    """Exact draws of which genes are mutated in each tumour."""
    genes = list(TRUE_FIELDS)
    cells = np.arange(2 ** len(genes))[:, None] >> np.arange(len(genes)) & 1
    energies = cells @ np.array(list(TRUE_FIELDS.values()))
    for (first, second), coupling in TRUE_COUPLINGS.items():
        energies += coupling * cells[:, genes.index(first)] * cells[:, genes.index(second)]
    weights = np.exp(energies)
    rows = np.random.default_rng(_SEED).choice(cells, _TUMOURS, p=weights / weights.sum())
    table = pd.DataFrame(rows, columns=genes)
    table.insert(0, "tumour", [f"t{number:04}" for number in range(1, _TUMOURS + 1)])
    return table
