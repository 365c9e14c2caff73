"""The tree of links, on chromosomes too long to enumerate."""

import numpy as np
import pytest

from gamete.genetics.hmm import MarkerModel
from gamete.qtl.sampler.linkage import genotype_prior
from gamete.qtl.sampler.state import Block, State
from gamete.qtl.simulation import draw_cross
from gamete.qtl.sites import build_sites


def joint_by_products(genome, sites):
    """P(genotypes at these sites) for each individual, crossing every link in turn."""
    order = np.argsort(sites, kind="stable")
    ordered = np.array(sites)[order]
    joint = genome.probabilities[ordered[0]].T.astype(float)
    for start, end in zip(ordered, ordered[1:], strict=False):  # noqa: RUF007
        across = np.eye(joint.shape[1])[None]
        for link in genome.links[start:end]:
            across = across @ link.transpose(2, 0, 1)
        across = np.broadcast_to(across, (len(joint), *across.shape[1:]))
        joint = np.einsum("i...s,ist->i...st", joint, across)
    return joint.transpose(0, *(1 + np.argsort(order)))


@pytest.mark.parametrize("missing", [0.0, 0.7])
@pytest.mark.parametrize("members", [1, 2])
def test_conditioning_on_other_qtl_equals_the_full_joint(members, missing):
    rng = np.random.default_rng(members)
    cross = draw_cross(rng, individuals=4, chromosomes=2, markers=15, missing=missing)
    genome = build_sites(cross, MarkerModel(), 2.0).genome
    genome = genome._replace(
        probabilities=genome.probabilities[..., :4], links=genome.links[..., :4]
    )
    assert missing or (genome.reach - np.arange(len(genome.reach))).max() < 40
    for _ in range(40):
        sites = rng.integers(0, rng.choice([6, 60, len(genome.reach)]), members + 3)
        joint = joint_by_products(genome, sites)
        drawn = [rng.choice(x.size, p=x.ravel() / x.sum()) for x in joint]
        genotypes = np.array(np.unravel_index(drawn, joint.shape[1:]))
        state = State(np.array([len(sites)]), sites, genotypes.astype("f4"), *[None] * 9)
        block = Block(np.array([members]), np.array([0, 1 if members == 2 else -1]), sites, 0, 0)
        found = np.zeros((3**members, 4), "f4")
        genotype_prior(genome, state, block, block, found, np.zeros((15, 4), "f4"))
        for i in range(4):
            expected = joint[i][(..., *genotypes[members:, i])].T.ravel()
            np.testing.assert_allclose(found[:, i], expected / expected.sum(), atol=1e-5)
