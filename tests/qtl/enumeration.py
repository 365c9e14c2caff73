"""The exact posterior of at most two QTL, by summing over every genotype of every individual."""

import functools
import itertools

import numpy as np

from tests.genetics.paths import joint_genotypes


def marginal_likelihoods(model, designs):
    """For designs [case, individual, column] whose effects are N(0, 1): p(y), and E[effects]."""
    priors, y = model.priors, model.arrays.trait[: len(model.trait.values)].astype(float)
    fixed = np.broadcast_to(
        model.standard.covariates.T, (len(designs), len(y), len(model.standard.covariates))
    )
    designs = np.concatenate([designs, fixed], axis=2)
    values, vectors = np.linalg.eigh(designs @ designs.transpose(0, 2, 1))
    rotated = y @ vectors
    evidence, solved = np.zeros(len(designs)), np.zeros_like(rotated)
    for variance in np.exp(np.linspace(-6, 5, 45)):  # the trapezoid rule in log variance
        spread = values + variance
        prior = variance ** (-priors.variance_freedom / 2) * np.exp(
            -model.arrays.variance_squares / 2 / variance
        )
        weight = prior * np.exp(-0.5 * (np.log(spread) + rotated**2 / spread).sum(axis=1))
        evidence += weight
        solved += weight[:, None] * rotated / spread
    means = np.einsum("cij,cik,ck->cj", designs, vectors, solved / evidence[:, None])
    return evidence, means


@functools.cache
def evidence_by_genotypes(model, kinds, interacting):
    """Over every assignment of joint genotypes to individuals, the first individual slowest."""
    size = len(model.trait.values)
    tables = [model.effect_sd[kind, 0] * model.codings[kind].values for kind in kinds]
    shape = [table.shape[1] for table in tables]
    cells = np.indices([int(np.prod(shape))] * size).reshape(size, -1).T
    states = np.unravel_index(cells, shape) if kinds else []
    parts = [table[:, state, np.arange(size)] for table, state in zip(tables, states, strict=True)]
    columns = [column for part in parts for column in part]
    if interacting:
        scale = np.sqrt(model.priors.pair_share) / model.priors.qtl_share
        first, second = (
            p[: model.codings[k].n_interacting] for p, k in zip(parts, kinds, strict=True)
        )
        columns += [scale * a * b for a in first for b in second]
    designs = np.stack(columns, axis=2) if columns else np.zeros((1, size, 0))
    evidence, means = marginal_likelihoods(model, designs)
    additive = np.cumsum([0] + [len(part) for part in parts])[:-1].astype(int)
    return evidence, means[:, additive].sum(axis=1)


def genotype_weights(model, chosen, error_prob):
    sites, cross = model.sites, model.sites.cross
    on = [cross.chromosomes[sites.genome.chromosome[site]] for site in chosen]
    if not chosen:
        return np.ones(1)
    if len(set(on)) == 1:
        joint = joint_genotypes(cross, on[0], sites.position[list(chosen)], error_prob)
    else:
        first, second = (
            joint_genotypes(cross, chromosome, sites.position[[site]], error_prob)
            for chromosome, site in zip(on, chosen, strict=True)
        )
        joint = first[:, :, None] * second[:, None, :]
    return functools.reduce(np.kron, joint.reshape(len(cross), -1))


def exact_posterior(model, error_prob):
    """Posterior means of the statistics that `sampled_statistics` takes from draws."""
    sites, priors = model.sites, model.priors
    share, expected = sites.length / sites.length.sum(), {}
    for count in range(3):
        chance = priors.interaction_probability(2) if count == 2 and priors.max_pairs else 0
        for chosen in itertools.product(range(len(share)), repeat=count):
            genotypes = genotype_weights(model, chosen, error_prob)
            prior = priors.count_probabilities()[count] * share[list(chosen)].prod()
            for interacting in range(1 + (chance > 0)):
                kinds = tuple(sites.genome.kind[list(chosen)])
                evidence, additive = evidence_by_genotypes(model, kinds, interacting)
                weights = prior * (chance if interacting else 1 - chance) * genotypes * evidence
                events = ["all", f"{count} QTL", *(f"site {site}" for site in set(chosen))]
                events += ["pair"] * interacting + ["one site twice"] * (len(set(chosen)) < count)
                for event in events:
                    expected[event] = expected.get(event, 0) + weights.sum()
                expected["additive"] = expected.get("additive", 0) + weights @ additive
    total = expected.pop("all")
    return {name: value / total for name, value in expected.items()}


def sampled_statistics(samples, n_sites):
    where = samples["sites"]
    return {
        **{f"{count} QTL": samples["n_qtl"] == count for count in range(3)},
        **{f"site {site}": (where == site).any(axis=2) for site in range(n_sites)},
        "pair": samples["n_pairs"] > 0,
        "one site twice": (where[..., 0] == where[..., 1]) & (where[..., 0] >= 0),
        "additive": samples["effects"][..., 0].sum(axis=2),
    }
