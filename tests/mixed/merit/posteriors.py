"""Small studies whose posterior is a normal written out in full."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gamete.mixed.estimates import Effects, Estimates
from gamete.mixed.merit.assessing import assess_merit
from gamete.mixed.merit.request import read_request
from gamete.mixed.model import Component, Model, Term
from gamete.mixed.study import Coefficient, Study


class Case(NamedTuple):
    study: Study
    mean: np.ndarray  # of b, and then of each term's [level, effect]
    covariance: np.ndarray

    def split(self, flat):
        sizes = [len(self.study.coefficients)]
        shapes = [(len(t.levels), len(t.component.known)) for t in self.study.model.terms]
        fixed, *rest = np.split(flat, np.cumsum(sizes + [a * b for a, b in shapes])[:-1], axis=-1)
        lead = flat.shape[:-1]
        return Effects(
            fixed, tuple(x.reshape(*lead, *s) for x, s in zip(rest, shapes, strict=True))
        )

    @property
    def places(self):
        return self.split(np.arange(len(self.mean)))

    def sample(self, count, seed=1):
        values, vectors = np.linalg.eigh(self.covariance)
        normals = np.random.default_rng(seed).standard_normal((count, len(self.mean)))
        return self.mean + normals @ (vectors * np.sqrt(np.maximum(values, 0))).T

    def estimates(self, draws, normal=True, batch=37):
        def covariance_of(weights):
            rows = np.hstack([weights.fixed, *(x.reshape(len(x), -1) for x in weights.random)])
            return rows @ self.covariance @ rows.T

        return Estimates(
            self.split(self.mean),
            np.diag(self.covariance)[self.places.fixed],
            tuple(self.covariance[x[:, :, None], x[:, None, :]] for x in self.places.random),
            tuple(component.known for component in self.study.model.components),
            len(draws),
            lambda: (self.split(draws[k : k + batch]) for k in range(0, len(draws), batch)),
            covariance_of if normal else None,
        )

    def assess(self, draws=None, normal=True, **options):
        estimates = self.estimates(self.sample(400) if draws is None else draws, normal)
        return assess_merit(self.study, estimates, resolve(self.study, **options))


def resolve(study, merit=None, top=None, candidates=None, contrasts=None):
    request = read_request(merit=merit, top=top, candidates=candidates, contrasts=contrasts)
    return request.check(study)


def make_study(size=12, traits=("milk",), roles=("direct",), groups=0):
    """With fixed effects of sex and of an aliased pen, and a random herd. It holds no records."""
    ids = [str(k + 1) for k in range(size)]

    def term(name, kind, levels, roles):
        known = 2 * np.eye(len(roles) * len(traits))
        return Term(Component(name, known), kind, levels, (), np.ones(len(levels)), roles=roles)

    terms = (
        term("herd", "grouping", ["A", "B", "C, north"], ("direct",)),
        term("animal", "genetic", ids + [f"g{k}" for k in range(groups)], roles)._replace(
            groups=groups
        ),
    )
    residuals = (Component("residual", np.eye(len(traits))),)
    empty = np.zeros(0)
    model = Model(
        np.zeros((0, len(traits))), np.zeros(len(traits)), (), terms, residuals, empty, empty
    )
    places = np.arange(size)
    individuals = pd.DataFrame(
        {
            "id": ids,
            "records": places % 3,
            "sex": np.where(places % 2, "male", "female"),
            "inbreeding": places / size / 4,
            "genotyped": places >= size // 2,
            "cohort": 8 + 3 * places // size,
        }
    )

    def coefficients(*pairs):
        return [Coefficient(trait, *pair) for trait in traits for pair in pairs]

    estimated = [("Intercept", "Intercept"), ("sex", "sex=Male"), ("poly(x, 1)", "poly(x, 1)[1]")]
    return Study(
        model,
        list(traits),
        {},
        coefficients(*estimated),
        coefficients(("pen", "pen=2")),
        coefficients(("sex", "sex=Fem"), ("pen", "pen=1")),
        dict.fromkeys(coefficients(("pen", "pen=2")), 1.0),
        individuals,
        "generation",
        {"line": pd.Series(np.array(["x", "y", "z"])[places % 3])},
        None,
        "pedigree",
        {"id": "cow"},
        [],
        (),
    )


def make_case(seed=0, **shape):
    study, rng = make_study(**shape), np.random.default_rng(seed)
    size = len(study.coefficients)
    size += sum(len(term.levels) * len(term.component.known) for term in study.model.terms)
    root = rng.standard_normal((size, size)) / np.sqrt(size)
    return Case(study, rng.standard_normal(size), root @ root.T)


def solve_densely(study, fixed, response, owners, relationship, additive, residual):
    """One trait, with the genetic term alone."""
    design = np.hstack([fixed, np.eye(len(relationship))[owners]])
    precision = design.T @ design / residual
    count = fixed.shape[1]
    precision[count:, count:] += np.linalg.inv(relationship) / additive
    covariance = np.linalg.inv(precision)
    genetic = study.model.terms[-1]._replace(
        component=Component("animal", np.array([[additive]])),
        designs=(csr_array(design[:, count:]),),
        diagonal=np.diag(relationship),
    )
    model = study.model._replace(terms=(genetic,))
    study = study._replace(model=model, coefficients=study.coefficients[:count])
    return Case(study, covariance @ design.T @ response / residual, covariance)
