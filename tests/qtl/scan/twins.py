"""Slow, obvious versions of the scans, and the crosses that they are tried on."""

from dataclasses import replace

import numpy as np
from scipy import optimize, stats
from scipy.special import expit

import gamete
from gamete.qtl.simulation import Qtl, draw_cross

LN10 = np.log(10)


def small_cross(design="f2", seed=0, **options):
    """Two autosomes and an X, a trait with gaps, and the covariates `age` and `diet`."""
    rng = np.random.default_rng(seed)
    sizes = {"individuals": 120, "chromosomes": 2, "markers": 3, "length": 40, "missing": 0.1}
    cross = draw_cross(
        rng, design=design, x_chromosome=True, qtl=[Qtl("1", 15, 0.7)], **(sizes | options)
    )
    table = cross.phenotypes.assign(
        age=rng.normal(50, 5, len(cross)), diet=rng.choice(["hay", "oats"], len(cross))
    )
    trait = table.columns[0]
    table[trait] += 0.1 * table["age"] + (0 if cross.male is None else cross.male)
    for name in (trait, "age"):
        table[name] = table[name].mask(rng.random(len(cross)) < 0.06)
    return replace(cross, phenotypes=table)


def with_traits(cross, **columns):
    return replace(cross, phenotypes=cross.phenotypes.assign(**columns))


def as_binary(cross):
    trait = cross.phenotypes["trait"]
    return with_traits(cross, trait=(trait > trait.median()).astype(float).where(trait.notna()))


def covariate_matrix(cross, names):
    table = cross.phenotypes.assign(sex=cross.male, diet=cross.phenotypes["diet"] == "oats")
    return np.column_stack([np.ones(len(cross)), table[list(names)].to_numpy(float)])


def times(left, right):
    return (left[:, :, None] * right[:, None]).reshape(len(left), -1)


def sites(cross, covar=(), interact=(), step=10):
    """At each site: the chromosome, trait, null, genotype probabilities and what they multiply."""
    additive, factors = (covariate_matrix(cross, x) for x in ([*covar, *interact], interact))
    values = cross.phenotypes["trait"].to_numpy()
    kept = ~np.isnan(values + additive.sum(axis=1))
    for name, chances in gamete.genotype_probabilities(cross, step=step).items():
        groups = np.eye(3)[cross.inheritance(is_x=name == "X").membership]
        null = np.hstack([additive, times(groups, factors)])
        for prior in chances.to_numpy().transpose(2, 0, 1):
            yield name, values[kept], null[kept], prior[kept], factors[kept]


def least_squares(values, columns):
    """The maximum log likelihood."""
    residuals = values - columns @ np.linalg.lstsq(columns, values, rcond=1e-10)[0]
    return stats.norm.logpdf(residuals, scale=np.sqrt(np.mean(residuals**2))).sum()


def mixture(values, prior, columns, binary=False):
    """The maximum log likelihood, by EM on columns[individual, genotype, column]."""
    long, repeated = columns.reshape(-1, columns.shape[-1]), values.repeat(prior.shape[1])
    weights, fitted, reached = prior, np.zeros(len(long)), -np.inf
    while True:
        spread = expit(fitted) * expit(-fitted) + 1e-300 if binary else 1
        working = fitted + (repeated - expit(fitted)) / spread if binary else repeated
        roots = np.sqrt(weights.ravel() * spread)
        fitted = long @ np.linalg.lstsq(long * roots[:, None], working * roots, rcond=1e-9)[0]
        if binary:
            density = expit(np.where(repeated, fitted, -fitted))
        else:
            variance = weights.ravel() @ (repeated - fitted) ** 2 / len(values)
            density = np.exp(-((repeated - fitted) ** 2) / variance / 2) / np.sqrt(
                2 * np.pi * variance
            )
        weights = prior * density.reshape(prior.shape)
        totals = weights.sum(axis=1, keepdims=True)
        weights, before, reached = weights / totals, reached, np.log(totals).sum()
        if abs(reached - before) < 1e-9:
            return reached


def lod(values, null, prior, codes, method, binary=False):
    """For the QTL's codes[individual, genotype, column]."""
    certain = np.ones((len(values), 1))
    if method == "hk":
        prior, codes = certain, np.einsum("ig,igc->ic", prior, codes)[:, None]
    columns = np.concatenate([null[:, None].repeat(prior.shape[1], axis=1), codes], axis=2)
    full = mixture(values, prior, columns, binary)
    return (full - mixture(values, certain, null[:, None], binary)) / LN10


def scan(cross, method, covar=(), interact=(), binary=False):
    lods = []
    for _, values, null, prior, factors in sites(cross, covar, interact):
        codes = np.einsum("gh,if->ighf", np.eye(prior.shape[1]), factors)
        lods.append(lod(values, null, prior, codes.reshape(*prior.shape, -1), method, binary))
    return np.array(lods)


def mixed_lod(values, null, columns, kinship):
    """Generalised least squares at the null model's REML heritability, which is also returned."""
    left, singular, _ = np.linalg.svd(null)
    contrasts = left[:, (singular > 1e-8).sum() :]

    def covariance(share):
        return share * kinship + (1 - share) * np.eye(len(values))

    def deviance(share):
        matrix, rest = contrasts.T @ covariance(share) @ contrasts, contrasts.T @ values
        return (
            len(rest) * np.log(rest @ np.linalg.solve(matrix, rest)) + np.linalg.slogdet(matrix)[1]
        )

    share = optimize.minimize_scalar(deviance, bounds=(0, 1), options={"xatol": 1e-9}).x
    whiten = np.linalg.inv(np.linalg.cholesky(covariance(share)))
    fits = [least_squares(whiten @ values, whiten @ x) for x in (np.hstack([null, columns]), null)]
    return (fits[0] - fits[1]) / LN10, share
