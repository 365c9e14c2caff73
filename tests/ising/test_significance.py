import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.ising.estimate import WEAK_SD


def tumours(rng, rows=1000, genes=8):
    """x1 and x2 exclude each other. So do x4 and x5, but only because x4 needs x3."""
    mutated = rng.random((rows, genes)) < 0.13
    mutated[:, 1] &= ~mutated[:, 0]
    mutated[:, 3] = mutated[:, 2] & (rng.random(rows) < 0.7)
    mutated[:, 4] &= ~mutated[:, 2]
    return mutated


@pytest.mark.parametrize("method", ["irls", "pseudo"])
@pytest.mark.parametrize("together", [0, 1])
def test_an_exclusive_pair_is_clear_unless_a_third_gene_explains_it(method, together):
    mutated = tumours(np.random.default_rng(0))
    mutated[:together, :2] = True
    result = gamete.fit_ising(mutated, method=method)
    pairs = result.couplings.set_index(["first", "second"])
    assert pairs.loc[("x1", "x2"), "p"] < 1e-4 and abs(pairs.loc[("x1", "x2"), "z"]) < 3.5
    assert pairs.loc[("x4", "x5"), "p"] > 0.05
    assert "x1 against x2" in " ".join(str(result).split())
    swapped = gamete.fit_ising(mutated ^ (np.arange(8) % 2 == 0), method=method, coding="spin")
    assert swapped.couplings["p"].tolist() == pytest.approx(pairs["p"].tolist(), rel=1e-3)


def test_p_is_near_that_of_the_ratio_from_fitting_again():
    table = pd.DataFrame(tumours(np.random.default_rng(1), genes=5)).add_prefix("g")
    whole = gamete.fit_ising(table)
    rest = gamete.fit_ising(table, edges=whole.couplings[["first", "second"]][1:])
    top, lower = (
        x.summary["log_likelihood"] - (x.couplings["estimate"] ** 2).sum() / (2 * WEAK_SD**2)
        for x in (whole, rest)
    )
    assert np.log(2 / whole.couplings["p"][0]) == pytest.approx(top - lower, rel=0.2)


def test_rare_variables_that_miss_each_other_by_chance_are_not_found_or_named_first():
    rng = np.random.default_rng(2)
    table = np.column_stack([rng.random((1000, 6)) < 0.015, tumours(rng)[:, :2]])
    result = gamete.fit_ising(table)
    assert np.flatnonzero(result.couplings["q"] < 0.05).tolist() == [27]
    assert len(result.summary["causes"]) > 6 and "Responsible: x7 and x8" in str(result)
