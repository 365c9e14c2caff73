"""The two-locus scan against a fit at every pair of sites."""

from itertools import combinations

import numpy as np
import pytest

import gamete
from gamete.genetics.hmm import MarkerModel, genotype_posterior
from gamete.qtl.simulation import Pair, Qtl, draw_cross
from tests.qtl.scan import twins

STEP = 15


def every_pair(cross, method, binary):
    """The best full and additive LOD for each pair of chromosomes, adjusted for age."""
    values, age = cross.phenotypes[["trait", "age"]].to_numpy().T
    kept, loci, best = ~np.isnan(values + age), [], {}
    for chromosome in cross.chromosomes:
        grid = np.arange(0, 41.0, STEP)
        posterior = genotype_posterior(cross, chromosome, MarkerModel(), np.arange(0), grid)
        groups = np.eye(3)[cross.inheritance(is_x=chromosome.is_x).membership][kept]
        loci += [(chromosome.name, posterior, site, groups) for site in range(len(grid))]
    for (name, one, site, groups), (other_name, other, later, other_groups) in combinations(
        loci, 2
    ):
        joint = np.einsum("ai,bi->iab", one.probabilities[site], other.probabilities[later])
        if one is other:
            joint = np.einsum("ai,ab->iab", one.probabilities[site], np.eye(joint.shape[1]))
            for link in one.links[site:later]:
                joint = joint @ link.transpose(2, 0, 1)
        a, b = (x.ravel() for x in np.indices(joint.shape[1:]))

        def codes(state, groups):
            cells = np.einsum("sk,ig->iskg", np.eye(state.max() + 1)[state], groups)
            return cells.reshape(len(groups), len(state), -1)

        mains = np.concatenate([codes(a, groups), codes(b, other_groups)], axis=2)
        null = np.c_[other_groups, age[kept]]
        prior = joint[kept].reshape(kept.sum(), -1)
        found = [
            twins.lod(values[kept], null, prior, columns, method, binary)
            for columns in (codes(np.arange(len(a)), other_groups), mains)
        ]
        best[name, other_name] = np.maximum(best.get((name, other_name), 0), found)
    return best


@pytest.mark.parametrize(
    ("design", "method", "binary"),
    [
        ("f2", "hk", False),
        ("f2", "em", False),
        ("four-way", "hk", False),
        ("bc", "em", True),
        ("bc", "hk", True),
    ],
)
def test_best_pairs(design, method, binary):
    cross = twins.small_cross(design, individuals=300)
    cross = twins.as_binary(cross) if binary else cross
    options = {"pheno": "trait", "covar": "age", "method": method, "step": STEP}
    found = gamete.scan_genome(cross, pairs=True, **options).pairs.set_index(["chr1", "chr2"])
    expected = every_pair(cross, method, binary)
    assert set(found.index) == set(expected)
    for pair, lods in expected.items():
        assert found.loc[pair, ["lod_full", "lod_add"]].tolist() == pytest.approx([*lods], abs=1e-4)


@pytest.mark.parametrize("method", ["em", "hk"])
def test_a_pair_without_main_effects_is_found(method):
    planted = {"qtl": [Qtl("1", 30, 0), Qtl("3", 60, 0)], "pairs": [Pair(1, 2, 1.0)]}
    cross = draw_cross(np.random.default_rng(0), chromosomes=3, **planted)
    result = gamete.scan_genome(cross, pairs=True, step=10, permutations=40, method=method)
    summary = result.traits["trait"]
    best = summary["pairs"][0]
    assert best["chr"] == ["1", "3"] and best["pos"] == pytest.approx([30, 60], abs=10)
    assert best["lod_int"] > summary["pair_thresholds"]["lod_int"]["0.05"] > 3
    assert best["p_int"] == pytest.approx(1 / 41)
    assert "1 interacting" in str(result)
