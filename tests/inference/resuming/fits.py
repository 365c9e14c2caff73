"""A small fit by every sampler, and the means to break one off and to compare two."""

import contextlib
import itertools
import math
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd

import gamete
from gamete.inference import teams
from gamete.inference.resuming import checkpoint, records
from gamete.report.reported import ReportedResult
from tests.family.test_tails import two_valued
from tests.risk.test_modes import MODEL, diallel

SHORT = {"chains": 2, "warmup": 60, "draws": 90}
Y = np.array([0.3, -1.2, 0.8, 1.9, 0.4])


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(slices, pace=37):
    """With a checkpoint after every slice. Results are not saved, which is slow."""
    count, advance, offer = itertools.count(1), teams.Member.advance, checkpoint.Checkpoint.offer

    def advance_evenly(member, *aim):
        member.pace = pace
        advance(member, *aim)

    def offer_then_die(own, capture):
        own._due = 0
        offer(own, capture)
        if next(count) >= slices:
            raise Killed

    with (
        mock.patch.object(teams.Member, "advance", advance_evenly),
        mock.patch.object(checkpoint.Checkpoint, "offer", offer_then_die),
        mock.patch.object(checkpoint, "_SHORTEST_INTERVAL", 0),
        mock.patch.object(records.os, "fsync", int),
        mock.patch.object(ReportedResult, "save"),
    ):
        yield


def with_kills(fit, out, slices, pace=37):
    """The result, and the number of kills on the way."""
    for kills in range(200):
        with contextlib.suppress(Killed), killed_after(slices, pace):
            return fit(out=out, resume=True), kills
    raise AssertionError("It makes no progress.")


def assert_same(result, expected):
    assert result.to_dict() == expected.to_dict()
    assert result.tables.keys() == expected.tables.keys()
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(result.tables[name], table, check_exact=True)
    if expected.draws is not None:
        assert result.draws.coords == expected.draws.coords
        np.testing.assert_equal(result.draws.variables, expected.draws.variables)


def normal(size=1, **options):
    def likelihood(theta):
        return -0.5 * ((Y - theta[0]) ** 2).sum()

    def prior(theta):
        return -0.5 * theta @ theta - size * math.log(2 * math.pi) / 2

    bounds = {"x": [(-math.inf, math.inf)] * size}
    return gamete.Model(likelihood, prior, bounds, name=f"of {size}", **options)


def with_hidden_state(**options):
    latent, turns = np.zeros(1), 0

    def draw(theta, rng):
        nonlocal turns
        turns += 1
        latent[:] = 0.5 * latent + rng.normal()
        return latent + turns % 3

    model = normal(steps=[gamete.Gibbs("x", draw)])
    return gamete.sample(model, evidence="none", **SHORT | {"chains": 1} | options)


def joined(function, keyword, **options):
    small, large = normal(1), normal(2)
    jumps = [gamete.Jump(small, large, np.append, np.append, log_jacobian=0.0)]
    first = small if function is gamete.sample else [small, large]
    return function(first, **{keyword: jumps}, **SHORT | options)


def cross(traits=1):
    return gamete.simulate_cross(individuals=80, chromosomes=3, qtl=1, traits=traits).cross


def herd(**options):
    made = gamete.simulate_herd(animals=150, generations=3, **options)
    given = {"genotypes": made.genotypes} if "markers" in options else {"pedigree": made.pedigree}
    return partial(gamete.fit_mixed, made.records, formula="y ~ sex", **given)


def patched(target, value, fit, **options):
    with mock.patch(f"gamete.{target}", value):
        return fit(**options)


def bugs(body, data, **options):
    return partial(gamete.run_bugs, f"model {{ {body} }}", data, **options)


def example(function, **options):
    return partial(function, example=True, **options)


def _risk():
    fit = partial(gamete.carrier_risk, diallel(6, 7), frequency=0.3, **MODEL | SHORT)
    return partial(patched, "genetics.peeling.MOST_ENTRIES", 100, fit)


def _ising():
    fit = example(gamete.fit_ising, search=True, **SHORT)
    return partial(patched, "ising.search.edges.MOST_LISTED", 0, fit)


def _ising_draws():
    table = np.random.default_rng(0).integers(2, size=(300, 30))
    return partial(gamete.fit_ising, table, sample=8, warmup=60, draws=90)


_EDGES = "for (i in 1:12) { u[i] ~ dnorm(0, 1)  y[i] ~ dpois(u[i]) }"
_LEVELS = """m ~ dnorm(0, 0.01)  t ~ dgamma(1, 1)  s ~ dgamma(1, 1)
    for (i in 1:5) { u[i] ~ dnorm(m, t)  y[i] ~ dnorm(u[i], s) }"""
_LABELS = """p ~ dbeta(1, 1)  m ~ dt(0, 1, 4)  new ~ dgamma(2, p)
    for (i in 1:5) { z[i] ~ dbern(p)  y[i] ~ dnorm(m * z[i], 1) T(-5, ) }"""

# Each gives a function of the sampling options, so that simulating waits until a test needs it.
FITS = {
    "qtl": lambda: partial(gamete.map_qtl, cross(), **SHORT),
    "qtl one chain": lambda: partial(gamete.map_qtl, cross(), kinship=True, chains=1, warmup=60),
    "qtl traits": lambda: partial(gamete.map_qtl, cross(3), **SHORT),
    "qtl bic": lambda: example(gamete.map_qtl, method="bic", **SHORT),
    "family": lambda: example(gamete.fit_family, **SHORT),
    "family restarted": lambda: partial(gamete.fit_family, two_valued(1), chains=2, warmup=150),
    "risk": _risk,
    "mixed gibbs": lambda: partial(herd(), method="gibbs", **SHORT),
    "mixed integrated": lambda: partial(herd(), method="integrated", **SHORT),
    "mixed factorised": lambda: partial(
        patched, "mixed.integrated.sampling.MOST_RATIOS", 0, herd(), method="integrated", **SHORT
    ),
    "mixed errors": lambda: partial(
        herd(), method="gibbs", variances="genetic=1,residual=2", chains=1, draws=90
    ),
    "mixed markers": lambda: partial(herd(markers=60, qtl=3), marker_model="bayes-c", **SHORT),
    "mixed folds": lambda: partial(herd(categories=2), trait="binary", folds=2, **SHORT),
    "select": lambda: example(gamete.select_model, method="mcmc", **SHORT),
    "changepoint": lambda: example(gamete.find_changepoints, sampler="rj", **SHORT),
    **{
        f"mixture {name}": partial(example, gamete.fit_mixture, sampler=name, **SHORT)
        for name in ("collapsed", "rj", "birth-death", "marginal")
    },
    "mixture gibbs": lambda: example(gamete.fit_mixture, sampler="gibbs", components=2, **SHORT),
    "ising search": _ising,
    "ising draws": _ising_draws,
    "bugs conjugate": lambda: bugs(_LEVELS, {"y": Y}, **SHORT),
    "bugs one chain": lambda: bugs(_LEVELS, {"y": Y}, **SHORT | {"chains": 1}),
    "bugs labels": lambda: bugs(_LABELS, {"y": Y}, **SHORT),
    "bugs reserve": lambda: bugs(_EDGES, {"y": np.arange(12) == 0}, monitor="u", **SHORT),
    "sample": lambda: partial(gamete.sample, normal(2), evidence="all", **SHORT),
    "sample hidden state": lambda: with_hidden_state,
    "sample parallel": lambda: partial(gamete.sample, normal(), tempering="parallel", **SHORT),
    "sample simulated": lambda: partial(gamete.sample, normal(), tempering="simulated", **SHORT),
    "sample sintered": lambda: partial(joined, gamete.sample, "sintering"),
    "choose_model": lambda: partial(gamete.choose_model, [normal(1), normal(2)], **SHORT),
    "choose_model jumps": lambda: partial(joined, gamete.choose_model, "jumps"),
}
