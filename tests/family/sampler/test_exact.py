"""The sampler against enumeration, and through the shared harness."""

import itertools

import numpy as np
import pytest

from gamete.family.kinship import decompose
from gamete.family.sampler import setting as settings
from gamete.family.sampler.chain import FamilyChain
from gamete.family.study import Assumptions, Study
from gamete.genetics.miscalls import ADJACENT, ALLELE, FIXED, HOMOZYGOTE_BLIND, ErrorModel
from gamete.genetics.miscalls import call_evidence as evidence_of
from gamete.genetics.pedigree import Pedigree
from tests.family.sampler.studies import draw, drop_genes, miscall, relationships
from tests.genetics.pedigrees import enumerate_genotypes, random_pedigree, side_by_side
from tests.harness import assert_close, joint_distribution_scores, slow, z_scores

# The last is the child of the father and his daughter.
INBRED = Pedigree(
    tuple("fmdi"), np.array([-1, -1, 0, 0]), np.array([-1, -1, 1, 2]), np.array([1, 0, 0, 1])
)
TABLE = np.array([[0.7, 0.2, 0.1], [0.15, 0.8, 0.05], [0.2, 0.1, 0.7]])
FREQUENCIES = np.array([0.3, 0.55])
STUDY = Study(
    INBRED,
    np.array([0.3, 2.9, -1.2, 1.4]),
    np.array([[0.1, 0.3, -0.1, 0.05]]),
    np.zeros(1, int),
    np.array([[0, 2, 1, -1], [1, 1, 0, 2]], np.int8),
)


def test_the_rotation_diagonalises_the_relationships():
    rng = np.random.default_rng(0)
    pedigree = side_by_side([random_pedigree(rng, size, selfing=0.1) for size in (30, 3, 3, 3, 8)])
    chosen = rng.random(len(pedigree)) < 0.7
    rotation, related = decompose(pedigree, chosen), relationships(pedigree)[np.ix_(chosen, chosen)]
    vectors = rotation.rotate(np.eye(len(related)))
    assert (vectors * rotation.values) @ vectors.T == pytest.approx(related)


def enumerate_posterior():
    """Under the source's prior, with h2 on a grid."""
    each = [
        enumerate_genotypes(INBRED, evidence_of(x, TABLE), q)
        for x, q in zip(STUDY.calls, FREQUENCIES, strict=True)
    ]
    each = [(genotypes[chances > 0], chances[chances > 0]) for genotypes, chances in each]
    first, second = np.indices([len(x[1]) for x in each]).reshape(2, -1)
    genotypes = np.stack([each[0][0][first], each[1][0][second]], axis=1)
    design = np.concatenate([genotypes, np.tile(STUDY.covariates, (len(first), 1, 1))], axis=1)
    sums, total = {}, 0
    for included, h2 in itertools.product(
        itertools.product([0, 1], repeat=3), np.arange(0.0125, 1, 0.025)
    ):
        own = design * np.array(included)[:, None]
        covariance = 100 * (own.transpose(0, 2, 1) @ own + 1) + h2 * relationships(INBRED)
        covariance += (1 - h2) * np.eye(4)
        solved = np.linalg.solve(covariance, STUDY.trait)
        weights = each[0][1][first] * each[1][1][second] / np.sqrt(np.linalg.det(covariance))
        weights *= (0.01 + solved @ STUDY.trait / 2) ** -2.01
        beta = 100 * np.einsum("aci,ai->ca", own, solved)
        found = {"h2": h2, "unknown": genotypes[:, 0, 3]} | {
            f"in {j}": included[j] for j in range(3)
        }
        for name, values in (found | {f"beta {j}": beta[j] for j in range(3)}).items():
            sums[name] = sums.get(name, 0) + (weights * values).sum()
        total += weights.sum()
    return {name: value / total for name, value in sums.items()}


@pytest.mark.parametrize("draws", [20_000, slow(300_000)])
def test_against_enumeration(draws):
    assumptions = Assumptions(ErrorModel(FIXED, TABLE), FREQUENCIES, source_prior=True)
    samples, expected = draw(STUDY, assumptions, draws), enumerate_posterior()
    assert samples["genotypes"][0, 3] @ [0, 1, 2] == pytest.approx(
        expected.pop("unknown"), abs=0.03
    )
    found = {f"in {j}": samples["included"][..., j] for j in range(3)}
    found |= {f"beta {j}": samples["beta"][..., j] for j in range(3)} | {"h2": samples["h2"]}
    assert_close(z_scores(found, expected))


def statistics(genotypes, frequency, rates, included, beta, variance, h2):
    effects = np.arctan(beta / np.sqrt(variance))
    found = {"h2": h2, "h2 squared": h2**2, "variance": np.log(variance), "in": included[:3].sum()}
    found |= {"all in": included[:3].all(), "factor in": included[3], "frequency": frequency.std()}
    found |= {
        "effect": effects[0],
        "size": np.abs(effects[:3]).sum(),
        "intercept": effects[-1] ** 2,
    }
    found |= {
        "heterozygous": (genotypes == 1).mean(),
        "aligned": genotypes[0].mean() * frequency[0],
    }
    return found | {f"rate {j}": np.log(rate) for j, rate in enumerate(rates)}


def joint_scores(kind, iterations, *, with_data=True, believed_shape=4.0):
    rng, errors = np.random.default_rng(1), ErrorModel(kind)
    pedigree = side_by_side([INBRED, random_pedigree(rng, 7, unknown=0.1)])
    size, trait = len(pedigree), np.append(np.nan, rng.normal(size=len(pedigree) - 1))
    study = Study(
        pedigree, trait, rng.normal(size=(2, size)), np.zeros(2, int), np.full((3, size), -1)
    )
    setting = settings.prepare(study, Assumptions(errors))
    scales = np.array([0.4, 0.4, 0.4, 0.2, 0.2, 1.0])
    setting = setting._replace(
        prior=setting.prior._replace(shape=believed_shape, rate=3.0, scales=scales)
    )
    chain, data = FamilyChain(rng, setting, None), setting.data
    chain.adapt(1.0)
    state, called = chain.state, (rng.random((3, size)) < 0.7) & with_data

    def draw_prior():
        frequency, variance = rng.random(3), 3 / rng.gamma(4.0)
        included = np.append(rng.random(3) < rng.random(), rng.random() < 0.5)
        beta = np.append(rng.standard_cauchy(5) * included[[0, 1, 2, 3, 3]], rng.normal())
        rest = included, beta * scales * np.sqrt(variance), variance, rng.random()
        return statistics(
            drop_genes(rng, pedigree, frequency), frequency, rng.beta(1, 20, errors.rates), *rest
        )

    def draw_data():
        data.calls[:, :size] = np.where(
            called, miscall(rng, state.genotypes[:, :size], state.table), -1
        )
        h2, noise = state.h2[0], np.sqrt(state.variance[0]) * rng.normal(size=(2, size - 1))
        state.residual[:] = np.sqrt(1 - h2) * noise[0]
        state.columns[-1] = (
            state.beta @ state.columns[:-1] + np.sqrt(h2 * data.eigenvalues) * noise[1]
        )
        state.columns[-1] += setting.rotation.rotate(state.residual)

    def observe():
        rest = state.included, state.beta, state.variance[0], state.h2[0]
        return statistics(state.genotypes[:, :size], state.frequency, state.rates, *rest)

    return joint_distribution_scores(
        draw_prior, lambda: chain.sample(1, 1), draw_data, observe, iterations
    )


@pytest.mark.parametrize("iterations", [5000, slow(100_000)])
@pytest.mark.parametrize(
    ("kind", "blocks"), [(ALLELE, False), (ADJACENT, True), (HOMOZYGOTE_BLIND, False)]
)
def test_the_joint_distribution_is_kept(kind, blocks, iterations, monkeypatch):
    if blocks:
        plan_sweep = settings.plan_sweep
        monkeypatch.setattr(
            settings, "plan_sweep", lambda peeler, *_: plan_sweep(peeler, 0, 1 + (peeler.loci == 1))
        )
    assert_close(joint_scores(kind, iterations))


def test_without_calls_the_prior_of_the_genotypes_is_recovered():
    assert_close(joint_scores(ALLELE, 4000, with_data=False))


def test_the_harness_catches_a_wrong_prior():
    with pytest.raises(AssertionError):
        assert_close(joint_scores(ALLELE, 4000, believed_shape=5.0))
