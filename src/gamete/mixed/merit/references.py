"""Finding the coefficient or level that a contrast names, such as b[sex=Male] or animal[milk,7]."""

import functools
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.sparse import csr_array

from gamete.core.errors import InputError, suggest
from gamete.mixed.merit.combinations import Combinations
from gamete.mixed.merit.contrasts import FORMS, Contrast, Contrasts
from gamete.mixed.merit.labels import MOST_SEARCHED, match_label
from gamete.mixed.model import DIRECT
from gamete.mixed.study import Coefficient, Study
from gamete.report.words import listing

_FIXED = "b"
_CANCELLED = 1e-6


def resolve_contrasts(contrasts: list[Contrast], study: Study) -> Contrasts:
    finder, fixed = _Finder(study), [*study.coefficients, *study.aliased]
    find = functools.cache(finder.find)
    entries: dict[int, list[tuple[int, int, float]]] = {}
    for row, contrast in enumerate(contrasts):
        totals: dict[tuple[int, int], float] = {}
        for reference, weight in contrast.weights.items():
            try:
                place = find(reference)
            except LookupError as error:
                raise InputError(f"In the contrast {contrast.name!r}, {error}") from None
            if place is not None:
                totals[place] = totals.get(place, 0.0) + weight
        on_fixed = {fixed[k]: weight for (block, k), weight in totals.items() if block == 0}
        _require_estimable(contrast.name, on_fixed, study.drift)
        # The solution holds aliased coefficients at 0.
        totals = {place: x for place, x in totals.items() if place[1] < finder.size(place[0])}
        if not any(totals.values()):
            raise InputError(
                f"The contrast {contrast.name!r} is a constant: its weights cancel, or are on "
                f"reference levels, which are 0. {FORMS}"
            )
        for (block, column), weight in totals.items():
            entries.setdefault(block, []).append((row, column, weight))
    blocks = {}
    for block, found in entries.items():
        rows, columns, weights = zip(*found, strict=True)
        blocks[block] = csr_array((weights, (rows, columns)), (len(contrasts), finder.size(block)))
    return Contrasts(
        [contrast.name for contrast in contrasts],
        Combinations(blocks),
        np.array([contrast.constant for contrast in contrasts]),
    )


def _require_estimable(
    name: str, weights: dict[Coefficient, float], drift: Mapping[Coefficient, float]
) -> None:
    changes = np.array([weight * drift.get(key, 0.0) for key, weight in weights.items()])
    if abs(changes.sum()) > _CANCELLED * np.abs(changes).sum():
        terms = list(dict.fromkeys(coefficient.term for coefficient in drift))
        raise InputError(
            f"The contrast {name!r} is not estimable: the data cannot tell it from other fixed "
            f"effects, among {listing(terms)}. Compare levels that share the other terms' levels, "
            "or drop one of the overlapping terms or move it to --random."
        )


class _Finder:
    """A LookupError ends the sentence that says what is wrong."""

    def __init__(self, study: Study) -> None:
        self._study, self._terms = study, study.model.terms
        self._levels = functools.cache(self._index_levels)
        # By name: the term, and the role in it.
        self._owners = {
            (term.component.name if role == DIRECT else role): (k, place)
            for k, term in enumerate(self._terms)
            for place, role in enumerate(term.roles)
        }

    def size(self, block: int) -> int:
        if block == 0:
            return len(self._study.coefficients)
        term = self._terms[block - 1]
        return len(term.levels) * len(term.roles) * len(self._study.traits)

    def find(self, reference: str) -> tuple[int, int] | None:
        """The block and the column of `Combinations`; None for a level that the coding makes 0.

        Aliased coefficients are numbered after the last column.
        """
        genetic = self._study.model.genetic
        is_bare = "[" not in reference or not reference.endswith("]")
        if genetic is not None and (is_bare or reference in self._levels(genetic)):
            return self._find_level(self._terms[genetic].component.name, reference)
        name, _, inside = reference.removesuffix("]").partition("[")
        name, known = name.strip().strip("'\"`"), [_FIXED, *self._owners]
        if (owner := match_label(name, known)) is None:
            raise LookupError(f"there is no term {name!r}. {suggest(name, known)}")
        return (
            self._find_coefficient(inside) if owner == _FIXED else self._find_level(owner, inside)
        )

    def _find_coefficient(self, inside: str) -> tuple[int, int] | None:
        study = self._study
        everything = [*study.coefficients, *study.aliased, *study.references]
        for trait, name in self._readings(_FIXED, inside):
            own = {c.name: k for k, c in enumerate(everything) if c.trait == study.traits[trait]}
            if (found := match_label(name, own)) is None:
                continue
            is_reference = own[found] >= len(everything) - len(study.references)
            return None if is_reference else (0, own[found])
        names = list(own)[:MOST_SEARCHED]
        raise LookupError(f"there is no coefficient {name!r}. {suggest(name, names)}")

    def _find_level(self, owner: str, inside: str) -> tuple[int, int]:
        (term, role), traits = self._owners[owner], len(self._study.traits)
        levels, roles = self._levels(term), len(self._terms[term].roles)
        for trait, level in self._readings(owner, inside):
            if level in levels:
                return term + 1, (levels[level] * roles + role) * traits + trait
        near = suggest(level, levels) if len(levels) <= MOST_SEARCHED else "Check its spelling."
        raise LookupError(f"{owner} has no level {level!r}. {near}")

    def _readings(self, owner: str, inside: str) -> Iterator[tuple[int, str]]:
        """At least one trait and label that this could mean. The trait comes first or last."""
        traits = self._study.traits
        readings = [(0, inside)] * (len(traits) == 1)
        for comma in (place for place, char in enumerate(inside) if char == ","):
            before, after = inside[:comma], inside[comma + 1 :]
            for name, label in ((before, after), (after, before)):
                if (trait := match_label(name, traits)) is not None:
                    readings.append((traits.index(trait), label))
        if not readings:
            label = inside.rpartition(",")[2].strip()
            raise LookupError(
                f"{owner}[{inside}] needs one of the traits {', '.join(traits)}, as in "
                f"{owner}[{traits[0]},{label}]."
            )
        return ((trait, label.strip()) for trait, label in readings)

    def _index_levels(self, term: int) -> dict[str, int]:
        return {level: place for place, level in enumerate(self._terms[term].levels)}
