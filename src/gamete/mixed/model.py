"""y = Xb + Zu + e, as plain arrays in the traits' own units."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

if TYPE_CHECKING:
    from gamete.mixed.markers.model import MarkerModel

Kind = Literal["genetic", "maternal", "permanent", "grouping", "matrix"]
DIRECT, MATERNAL = "direct", "maternal"


class InverseWishart(NamedTuple):
    """In MCMCglmm's notation: the scale matrix is `belief * centre`."""

    centre: np.ndarray  # V
    belief: float  # nu


class Component(NamedTuple):
    """A covariance matrix among effects, of which effect `role * traits + trait` is a row."""

    name: str
    known: np.ndarray  # NaN where estimated. Covariances are known only if everything is
    size: float = 1.0  # the variance that a typical record gets from one unit of this
    prior: InverseWishart | None = None  # None is the default, which scales with the trait


class Term(NamedTuple):
    """Random effects [level, effect], with covariance (relationship of levels) x (component).

    One of `precision`, `relationship` and `markers` gives the relationship.
    """

    component: Component
    kind: Kind  # at most one term is "genetic": its levels are the individuals
    levels: Sequence[str]
    designs: tuple[csr_array, ...]  # [record, level], one for each role
    diagonal: np.ndarray  # of the relationship, such as 1 + F
    precision: csr_array | None = None  # the inverse, both triangles, positive definite
    log_determinant: float = 0.0  # of the inverse of `precision`
    relationship: Callable[[], np.ndarray] | None = None  # a new dense array, perhaps singular
    markers: "MarkerModel | None" = None
    roles: tuple[str, ...] = (DIRECT,)
    groups: int = 0  # how many of the last levels are groups of unknown parents


class Model(NamedTuple):
    """Every record has at least one trait. Its residual covariance is its group's over its weight.

    The coefficients b are those of the first trait's `fixed`, then the second's, and so on.
    """

    response: np.ndarray  # [record, trait], NaN where missing; categories are 0, 1, ...
    categories: np.ndarray  # [trait]: how many, or 0 for a normal trait
    fixed: tuple[csr_array, ...]  # by trait: of full rank, and empty in records without it
    terms: tuple[Term, ...]
    residuals: tuple[Component, ...]  # by group; a categorical trait's variance is known to be 1
    group: np.ndarray  # [record]
    weights: np.ndarray  # [record]

    @property
    def traits(self) -> int:
        return self.response.shape[1]

    @property
    def components(self) -> tuple[Component, ...]:
        return (*(term.component for term in self.terms), *self.residuals)

    @property
    def trait_kinds(self) -> list[str]:
        return [{0: "normal", 2: "binary"}.get(x, "ordinal") for x in self.categories.tolist()]

    @property
    def estimates_variances(self) -> bool:
        return any(np.isnan(component.known).any() for component in self.components)

    @property
    def random_effects(self) -> int:
        """How many values u has."""
        return sum(len(term.levels) * len(term.component.known) for term in self.terms)

    @property
    def genetic(self) -> int | None:
        """The index of the term that holds the breeding values."""
        return next((k for k, term in enumerate(self.terms) if term.kind == "genetic"), None)
