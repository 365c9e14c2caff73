"""The multi-QTL prior, drawn directly, beside a chain whose data are redrawn between sweeps."""

from itertools import combinations

import numpy as np

from gamete.qtl.censoring import sides
from gamete.qtl.chain import QtlChain
from gamete.qtl.proposals import plan_proposals
from gamete.qtl.sampler.state import ABOVE, BELOW, EXACT, LOCI, RESIDUAL, TERMS
from tests.genetics.paths import joint_genotypes
from tests.harness import joint_distribution_scores


class JointDistribution:
    def __init__(self, model, sampled_model=None):
        self.model, self.rng = model, np.random.default_rng(11)
        sampled_model = sampled_model or model
        self.chain = QtlChain(sampled_model, plan_proposals(sampled_model), self.rng)
        self.observed = np.flatnonzero(model.trait.observed)
        sites, self.sums, self.shapes = model.sites, [], []
        for index, chromosome in enumerate(sites.cross.chromosomes):
            points = sites.position[sites.genome.chromosome == index]
            joint = joint_genotypes(sites.cross, chromosome, points, sites.marker_model.error_prob)
            self.sums.append(joint.reshape(len(joint), -1).cumsum(axis=1))
            self.shapes.append(joint.shape[1:])

    def draw_prior(self):
        model, rng, priors, arrays = self.model, self.rng, self.model.priors, self.model.arrays
        count = rng.choice(priors.max_qtl + 1, p=priors.count_probabilities())
        share = model.sites.length / model.sites.length.sum()
        sites = np.array([*model.pinned_sites, *rng.choice(len(share), count, p=share)], int)
        paths = [(sums < rng.random((len(sums), 1))).sum(axis=1) for sums in self.sums]
        genome = np.concatenate(list(map(np.unravel_index, paths, self.shapes)))
        pairs = np.inf
        while pairs > priors.max_pairs:
            pairs = priors.max_pairs and rng.binomial(count * (count - 1) // 2, 0.5 / max(count, 2))

        effects = np.zeros((len(sites), arrays.coding.shape[1]))
        for slot, ends in enumerate(arrays.options[model.sites.genome.kind[sites]]):
            present = np.append(True, (rng.random(len(ends) - 1) < 0.5) & (slot >= arrays.n_pinned))
            effects[slot, : ends[-1]] = np.repeat(present, np.diff(ends, prepend=0))
        effects *= rng.normal(size=effects.shape)
        variance = arrays.variance_squares / rng.chisquare(arrays.variance_freedom)
        unit = np.sqrt(variance) if model.response.levels else 1
        covariate_sd = priors.liability_sd if model.response.levels else priors.covariate_sd
        effects[: arrays.n_pinned] *= unit * covariate_sd / np.sqrt(priors.qtl_share)

        polygenic_sd = abs(rng.normal(0, priors.polygenic_sd)) * (model.polygenic is not None)
        cuts = np.zeros(max(len(model.response.levels) - 1, 0))
        for side, part in ((-1, cuts[: arrays.fixed_cut - 1][::-1]), (1, cuts[arrays.fixed_cut :])):
            part[:] = side * np.sort(abs(rng.normal(0, unit * priors.liability_sd, len(part))))
        return self.statistics(
            sites,
            genome[sites],
            effects,
            rng.normal(0, np.sqrt(priors.pair_share) / priors.qtl_share, pairs),
            rng.normal(0, unit, len(model.standard.covariates)),
            cuts,
            (variance, polygenic_sd**2),
            polygenic_sd * rng.normal(0, np.sqrt(arrays.eigenvalues)) @ arrays.eigenvectors,
            rng.normal(0, np.sqrt(variance), len(self.observed)),
        )

    def draw_data(self):
        state, arrays, rows = self.chain.state, self.model.arrays, self.observed
        noise = self.rng.normal(0, np.sqrt(state.variances[RESIDUAL]), len(rows))
        state.trait[rows] += noise - state.residual[rows]
        state.residual[rows] = noise
        if self.model.response.levels:
            arrays.category[rows] = np.searchsorted(state.cuts, state.trait[rows]) - 1
        elif arrays.latent:  # the model's trait holds each individual's limit, upper or lower
            above = state.trait[rows] > arrays.trait[rows]
            side = np.where(rows % 2, ABOVE, BELOW)
            arrays.category[rows] = np.where(above == (side == ABOVE), side, EXACT)

    def update(self):
        self.record = {name: values[0] for name, values in self.chain.sample(1, 1).items()}

    def observe(self):
        state, record = self.chain.state, self.record
        count, arrays, rows = state.counts[LOCI], self.model.arrays, self.observed
        latent, category = state.trait[rows], arrays.category[rows]
        if self.model.response.levels:
            assert (state.cuts[category] - 1e-4 < latent).all()
            assert (latent < state.cuts[category + 1] + 1e-4).all()
        elif arrays.latent:
            assert (sides(category) * (latent - arrays.trait[rows]) > -1e-4).all()
        assert len({*map(tuple, state.terms[: state.counts[TERMS]])}) == state.counts[TERMS]
        return self.statistics(
            state.sites[:count],
            state.genotypes[:count, : len(self.model.trait.observed)],
            record["effects"][:count],
            record["pair_effects"][: record["n_pairs"], 0, 0],
            record["coefficients"],
            record["cuts"],
            record["variances"],
            state.polygenic,
            state.residual[self.observed],
        )

    def statistics(
        self, sites, genotypes, effects, pair_effects, beta, cuts, variances, polygenic, noise
    ):
        chromosome, first = self.model.sites.genome.chromosome[sites], effects[:, 0]
        options = self.model.arrays.options[self.model.sites.genome.kind[sites]]
        pairs = combinations(range(len(sites)), 2)
        linked = [(a, b) for a, b in pairs if chromosome[a] == chromosome[b]]
        return {
            "QTL": len(sites),
            "QTL squared": len(sites) ** 2,
            "on X": chromosome.sum(),
            "positions": self.model.sites.position[sites].sum(),
            "linked": len(linked),
            "distance": sum(abs(sites[a] - sites[b]) for a, b in linked),
            "genotypes": genotypes.sum(),
            "recombinants": sum((genotypes[a] != genotypes[b]).sum() for a, b in linked),
            "effects present": np.count_nonzero(effects),
            "options": np.count_nonzero(effects) - options[:, [0, -1]].mean(axis=1).sum(),
            "first effects": first.sum(),
            "effects squared": (effects**2).sum(),
            "linked effects": sum(first[a] * first[b] for a, b in linked),
            "pairs": len(pair_effects),
            "pair effects squared": pair_effects @ pair_effects,
            "coefficients squared": beta @ beta,
            "cuts": cuts.sum(),
            "cuts squared": cuts @ cuts,
            "log variance": np.log(variances[0]),
            "polygenic sd": np.sqrt(variances[1]),
            "polygenic values": np.sqrt(polygenic @ polygenic),
            "signed residuals": noise @ (-1) ** self.observed,
            "residuals": noise @ noise / variances[0],
        }

    def scores(self, iterations):
        steps = self.draw_prior, self.update, self.draw_data, self.observe
        return joint_distribution_scores(*steps, iterations)
