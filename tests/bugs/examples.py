"""Models of the kinds that people write in BUGS, with simulated data and no starting values.

Most have two top-level parameters, so that a grid gives their posterior once the latent nodes are
summed out by hand.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import expit


class Example(NamedTuple):
    """`exact` has posterior means and sds. Failing that, `truth` has the values simulated from."""

    model: str
    data: dict
    exact: dict | None = None
    truth: dict | None = None
    jags_inits: dict | None = None
    jags_model: str = ""

    @property
    def names(self):
        return list(self.exact or self.truth)

    @property
    def monitor(self):
        return list(dict.fromkeys(name.partition("[")[0] for name in self.names))


def grid(*ranges, points=150):
    middles = (np.arange(points) + 0.5) / points
    return np.meshgrid(*(low + (high - low) * middles for low, high in ranges), sparse=True)


def moments(log_density, **quantities):
    """Each quantity is its value at each point, or its conditional (mean, variance) there."""
    weights = np.exp(log_density - log_density.max())
    weights /= weights.sum()
    found = {}
    for name, quantity in quantities.items():
        value, variance = quantity if isinstance(quantity, tuple) else (quantity, 0)
        mean = (weights * value).sum()
        found[name] = (mean, np.sqrt((weights * ((value - mean) ** 2 + variance)).sum()))
    return found


def _presence(detections, visits):
    """The posterior when each unit is present with chance psi, and then seen with chance p."""
    psi, p = grid((0, 1), (0, 1))
    seen, hits = np.count_nonzero(detections), detections.sum()
    unseen, hidden = len(detections) - seen, psi * (1 - p) ** visits
    log_density = seen * np.log(psi) + hits * np.log(p) + (seen * visits - hits) * np.log1p(-p)
    log_density += unseen * np.log(hidden + 1 - psi)
    chance = hidden / (hidden + 1 - psi)
    total = (seen + unseen * chance, unseen * chance * (1 - chance))
    return moments(log_density, psi=psi, p=p, N=total)


def occupancy():
    model = """model {
      psi ~ dunif(0, 1)
      p ~ dunif(0, 1)
      for (i in 1:sites) {
        z[i] ~ dbern(psi)
        for (j in 1:visits) { y[i, j] ~ dbern(z[i] * p) }
      }
      N <- sum(z[])
    }"""
    rng = np.random.default_rng(1)
    y = rng.binomial(1, 0.35 * rng.binomial(1, 0.6, (80, 1)), (80, 4))
    data = {"y": y, "sites": 80, "visits": 4}
    return Example(model, data, _presence(y.sum(axis=1), 4), jags_inits={"z": np.ones(80)})


def augmentation():
    model = """model {
      psi ~ dbeta(1, 1)
      p ~ dbeta(1, 1)
      for (i in 1:M) {
        real[i] ~ dbern(psi)
        chance[i] <- real[i] * p
        captures[i] ~ dbin(chance[i], occasions)
      }
      N <- sum(real[1:M])
    }"""
    captures = np.random.default_rng(2).binomial(5, 0.25, 70)
    captures = np.append(captures[captures > 0], np.zeros(100))
    data = {"captures": captures, "M": len(captures), "occasions": 5}
    inits = {"real": np.ones(len(captures))}
    return Example(model, data, _presence(captures, 5), jags_inits=inits)


def cormack_jolly_seber():
    model = """model {
      phi ~ dunif(0, 1)
      p ~ dunif(0, 1)
      for (i in 1:animals) {
        alive[i, first[i]] <- 1
        for (t in (first[i] + 1):years) {
          alive[i, t] ~ dbern(phi * alive[i, t - 1])
          y[i, t] ~ dbern(p * alive[i, t])
        }
      }
    }"""
    rng, animals, years = np.random.default_rng(3), 60, 6
    first = rng.integers(0, 4, animals)
    age = np.arange(years) - first[:, None]
    alive = (age >= 0) & (age < rng.geometric(0.25, (animals, 1)))
    y = alive & ((age == 0) | (rng.random(age.shape) < 0.6))
    phi, p = grid((0, 1), (0, 1))
    log_density = 0
    for start, history in zip(first, y, strict=True):
        living, dead = 1, 0
        for seen in history[start + 1 :]:
            dead = 0 if seen else dead + living * (1 - phi)
            living = living * phi * (p if seen else 1 - p)
        log_density += np.log(living + dead)
    data = {"y": y, "first": first + 1, "animals": animals, "years": years}
    inits = {"alive": np.where(age > 0, 1, np.nan)}
    return Example(model, data, moments(log_density, phi=phi, p=p), jags_inits=inits)


def n_mixture():
    model = """model {
      density ~ dgamma(4, 1)
      p ~ dunif(0, 1)
      for (i in 1:sites) {
        N[i] ~ dpois(density)
        for (j in 1:3) { count[i, j] ~ dbin(p, N[i]) }
      }
    }"""
    rng = np.random.default_rng(4)
    count = rng.binomial(rng.poisson(4, (40, 1)), 0.6, (40, 3))
    density, p = grid((1, 16), (0, 1))
    sizes = np.arange(60)
    prior = stats.poisson.pmf(sizes[:, None], density)
    log_density = stats.gamma.logpdf(density, 4)
    for site in count:
        chances = stats.binom.pmf(site[:, None, None], sizes, p).prod(axis=0)
        log_density = log_density + np.log(chances @ prior)
    exact = moments(log_density, density=density, p=p)
    inits = {"N": count.max(axis=1) + 1}
    return Example(model, {"count": count, "sites": 40}, exact, jags_inits=inits)


def state_space():
    model = """model {
      drift ~ dunif(0, 3)
      noise ~ dunif(0, 3)
      level[1] ~ dnorm(0, 0.01)
      for (t in 2:years) { level[t] ~ dnorm(level[t - 1], pow(drift, -2)) }
      for (t in 1:years) { y[t] ~ dnorm(level[t], 1 / (noise * noise)) }
      last <- level[years]
    }"""
    rng = np.random.default_rng(5)
    y = rng.normal(rng.normal(0, 0.5, 60).cumsum(), 1)
    y[[10, 11, 40]] = np.nan
    drift, noise = grid((0, 3), (0, 3))
    mean, variance, log_density = 0, 100 - drift**2, 0
    for value in y:  # Kalman's filter
        variance = variance + drift**2
        if not np.isnan(value):
            total = variance + noise**2
            log_density -= (np.log(total) + (value - mean) ** 2 / total) / 2
            mean, variance = mean + variance / total * (value - mean), variance * noise**2 / total
    exact = moments(log_density, drift=drift, noise=noise, last=(mean, variance))
    return Example(model, {"y": y, "years": 60}, exact)


def survival_by_interval():
    model = """model {
      shape ~ dexp(0.5)
      rate ~ dgamma(1, 1)
      for (i in 1:N) {
        censored[i] ~ dinterval(t[i], limit[i])
        t[i] ~ dweib(shape, rate)
      }
    }"""
    rng = np.random.default_rng(6)
    t, limit = 2 * rng.weibull(1.5, 60), rng.uniform(1, 3, 60)
    censored = t > limit
    shape, rate = grid((0.3, 3.5), (0, 1.2))
    log_density = -shape / 2 - rate - rate * sum(x**shape for x in np.minimum(t, limit))
    log_density += sum(np.log(shape * rate) + (shape - 1) * np.log(x) for x in t[~censored])
    data = {"t": np.where(censored, np.nan, t), "limit": limit, "censored": censored, "N": 60}
    inits = {"t": np.where(censored, limit + 1, np.nan)}
    return Example(model, data, moments(log_density, shape=shape, rate=rate), jags_inits=inits)


def survival_by_indicator():
    """JAGS refuses this spelling, so it runs the one above."""
    model = """model {
      shape ~ dexp(0.5)
      rate ~ dgamma(1, 1)
      for (i in 1:N) { t[i] ~ dweib(shape, rate)I(t.cen[i], ) }
    }"""
    twin = survival_by_interval()
    data = twin.data | {"t.cen": twin.data["limit"] * twin.data["censored"]}
    return twin._replace(model=model, data=data, jags_model=twin.model)


def meta_analysis():
    """The studies hardly differ, which makes a funnel of `spread` and the effects."""
    model = """model {
      for (k in 1:studies) {
        estimate[k] ~ dnorm(effect[k], pow(se[k], -2))
        effect[k] ~ dnorm(mu, precision)
      }
      mu ~ dnorm(0, 1.0E-2)
      spread ~ dnorm(0, 1) T(0, )
      precision <- 1 / spread^2
      next.effect ~ dnorm(mu, precision)
    }"""
    rng = np.random.default_rng(7)
    se = rng.uniform(0.2, 0.6, 10)
    estimate = rng.normal(0.3, np.hypot(se, 0.1))
    mu, spread = grid((-2, 2.5), (0, 2.5), points=250)
    log_density = -(mu**2) / 200 - spread**2 / 2
    for value, error in zip(estimate, se, strict=True):
        log_density += stats.norm.logpdf(value, mu, np.hypot(error, spread))
    exact = moments(log_density, mu=mu, spread=spread, **{"next.effect": (mu, spread**2)})
    return Example(model, {"estimate": estimate, "se": se, "studies": 10}, exact)


def item_response():
    model = """model {
      for (i in 1:pupils) {
        ability[i] ~ dnorm(0, 1)
        for (j in 1:items) {
          logit(p[i, j]) <- slope[j] * (ability[i] - difficulty[j])
          right[i, j] ~ dbern(p[i, j])
        }
      }
      for (j in 1:items) {
        slope[j] ~ dlnorm(0, 8)
        difficulty[j] ~ dnorm(0, 1)
      }
    }"""
    rng, pupils, items = np.random.default_rng(8), 150, 5
    slope, difficulty = rng.lognormal(0, 8**-0.5, items), rng.normal(0, 1, items)
    right = rng.binomial(1, expit(slope * (rng.normal(0, 1, (pupils, 1)) - difficulty)))
    data = {"right": right, "pupils": pupils, "items": items}
    return Example(model, data, truth=_elements(slope=slope, difficulty=difficulty))


def lectures_mixture(size=300, apart=3):
    """The model as the lectures type it, on the values that they call actual if `apart` is 1.

    Those overlap so much that, under these priors, one component empties below some 5,000 rows.
    """
    model = """model
    {
      for( i in 1 : N ) {
        y[i] ~ dnorm(mu[i], tau[T[i]])
        mu[i] <- lambda[T[i]]
        T[i] ~ dcat(P[])
      }
      P[1:3] ~ ddirch(alpha[])
      lambda[3] ~ dnorm(0.0, 1.0E-6)I(lambda[2], )
      lambda[2] ~ dnorm(0.0, 1.0E-6)I(lambda[1], )
      lambda[1] ~ dnorm(0.0, 1.0E-6)
      tau[3] ~ dgamma(0.001, 0.001) sigma[3] <- 1 / sqrt(tau[3])
      tau[2] ~ dgamma(0.001, 0.001) sigma[2] <- 1 / sqrt(tau[2])
      tau[1] ~ dgamma(0.001, 0.001) sigma[1] <- 1 / sqrt(tau[1])
    }"""
    rng = np.random.default_rng(9)
    weights, means, sds = np.array([[0.18, 0.55, 0.27], [35.6, 45.8, 61.7], [4.59, 5.93, 11.89]])
    means *= apart
    component = rng.choice(3, size, p=weights)
    return Example(
        model,
        {"y": rng.normal(means[component], sds[component]), "N": size, "alpha": np.ones(3)},
        truth=_elements(P=weights, sigma=sds, **{"lambda": means}),
        jags_inits={"lambda": means, "tau": sds**-2, "P": weights, "T": component + 1},
        # Under priors this wide, the constant that T() adds is all but flat.
        jags_model=model.replace(")I(", ")T(").replace("ddirch", "ddirich"),
    )


def pedigree():
    """A recessive disease in the child of first cousins. Genotypes count its allele, from 1."""
    model = """model {
      q ~ dbeta(2, 8)
      founder[1] <- (1 - q) * (1 - q)
      founder[2] <- 2 * q * (1 - q)
      founder[3] <- q * q
      for (i in 1:4) { g[i] ~ dcat(founder[]) }
      for (i in 5:N) { g[i] ~ dcat(mendel[g[father[i]], g[mother[i]], ]) }
      for (i in 1:N) {
        affected[i] ~ dbern(penetrance[g[i]])
        carrier[i] <- equals(g[i], 2)
      }
    }"""
    father, mother = np.array([[0, 0, 0, 0, 1, 1, 5, 4, 7], [0, 0, 0, 0, 2, 2, 3, 6, 8]])
    affected, penetrance = np.array([0, 0, 0, 0, 0, 0, 0, 0, 1]), np.array([0, 0, 0.9])
    gametes = np.array([[1, 0], [0.5, 0.5], [0, 1]])
    mendel = np.array([[np.convolve(a, b) for b in gametes] for a in gametes])
    g = np.array(list(itertools.product(range(3), repeat=9)))
    chance = mendel[g[:, father[4:] - 1], g[:, mother[4:] - 1], g[:, 4:]].prod(axis=1)
    chance *= np.where(affected, penetrance[g], 1 - penetrance[g]).prod(axis=1)
    g, chance, (q,) = g[chance > 0], chance[chance > 0], grid((0, 1))
    log_density = np.log(chance)[:, None] + stats.beta.logpdf(q, 2, 8)
    log_density += stats.binom.logpmf(g[:, :4, None], 2, q).sum(axis=1)
    carriers = {f"carrier[{i}]": (g[:, i - 1, None] == 1) * 1.0 for i in range(1, 7)}
    data = {"father": father, "mother": mother, "affected": affected, "N": 9}
    data |= {"mendel": mendel, "penetrance": penetrance}
    exact = moments(log_density, q=q, **carriers)
    return Example(model, data, exact, jags_inits={"g": affected + 2})


def zero_inflation():
    model = """model {
      psi ~ dunif(0, 1)
      b ~ dnorm(0, 0.1)
      for (i in 1:N) {
        suitable[i] ~ dbern(psi)
        log(mu[i]) <- log(area[i]) + b
        y[i] ~ dpois(suitable[i] * mu[i])
      }
    }"""
    rng = np.random.default_rng(10)
    area = rng.uniform(0.5, 2, 80)
    y = rng.poisson(rng.binomial(1, 0.6, 80) * area * 1.8)
    psi, b = grid((0, 1), (-0.5, 1.5))
    log_density = -(b**2) / 20 + sum(
        np.log(psi * stats.poisson.pmf(count, size * np.exp(b)) + (1 - psi) * (count == 0))
        for count, size in zip(y, area, strict=True)
    )
    data, inits = {"y": y, "area": area, "N": 80}, {"suitable": np.ones(80)}
    return Example(model, data, moments(log_density, psi=psi, b=b), jags_inits=inits)


def random_intercepts(size=600, seed=11):
    """Logistic regression, in groups of twenty."""
    model = """model {
      for (i in 1:N) {
        y[i] ~ dbern(p[i])
        logit(p[i]) <- a + b * x[i] + u[group[i]]
      }
      for (j in 1:groups) { u[j] ~ dnorm(0, tau) }
      a ~ dnorm(0, 0.01)
      b ~ dnorm(0, 0.01)
      sigma ~ dunif(0, 10)
      tau <- pow(sigma, -2)
    }"""
    rng, groups = np.random.default_rng(seed), size // 20
    x, group, u = rng.normal(size=size), np.arange(size) % groups, rng.normal(0, 0.8, groups)
    y = rng.binomial(1, expit(-0.5 + x + u[group]))
    data = {"y": y, "x": x, "group": group + 1, "N": size, "groups": groups}
    truth = {"a": -0.5, "b": 1.0, "sigma": 0.8}
    return Example(model, data, truth=truth, jags_inits=truth | {"u": u})


def _elements(**vectors):
    return {f"{name}[{k}]": x for name, values in vectors.items() for k, x in enumerate(values, 1)}


EXAMPLES = [
    occupancy,
    augmentation,
    cormack_jolly_seber,
    n_mixture,
    state_space,
    survival_by_interval,
    survival_by_indicator,
    meta_analysis,
    item_response,
    lectures_mixture,
    pedigree,
    zero_inflation,
    random_intercepts,
]
