"""The options on merit, read before any file and checked before the fit."""

from numbers import Integral
from typing import NamedTuple

from gamete.core.errors import InputError
from gamete.mixed.merit.candidates import Candidates, Choice, Given, choose_candidates, read_choice
from gamete.mixed.merit.contrasts import Contrast, Contrasts, Written, read_contrasts
from gamete.mixed.merit.index import Index, Merit, Weights, read_merit, resolve_index
from gamete.mixed.merit.labels import list_effects, name_effect
from gamete.mixed.merit.polynomials import Polynomial
from gamete.mixed.merit.references import resolve_contrasts
from gamete.mixed.study import Study


class Resolved(NamedTuple):
    """Without breeding values there is no index, and there are no candidates."""

    merit: Index | None
    is_default: bool
    candidates: Candidates | None
    contrasts: Contrasts | None


class Request(NamedTuple):
    merit: Polynomial | Weights | None
    top: int | None
    candidates: Choice | None
    contrasts: list[Contrast]

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of the user's tables that `candidates` refers to."""
        return self.candidates.columns if self.candidates else ()

    def check(self, study: Study) -> Resolved:
        contrasts = resolve_contrasts(self.contrasts, study) if self.contrasts else None
        if study.model.genetic is None:
            if any(option is not None for option in (self.merit, self.top, self.candidates)):
                raise InputError(
                    "--merit, --top and --candidates need breeding values. Give --pedigree or "
                    "--genotypes, or leave them out."
                )
            return Resolved(None, True, None, contrasts)
        term = study.model.terms[study.model.genetic]
        effects = [name_effect(*effect) for effect in list_effects(study, term)]
        index = resolve_index(self.merit, effects, len(study.traits))
        candidates = choose_candidates(self.candidates, self.top, study)
        return Resolved(index, self.merit is None, candidates, contrasts)


def read_request(
    *, merit: Merit, top: int | None, candidates: Given, contrasts: Written
) -> Request:
    if top is not None and (not isinstance(top, Integral) or top < 1):
        raise InputError(f"--top is {top!r}. Give how many to select, a whole number from 1.")
    return Request(read_merit(merit), top, read_choice(candidates), read_contrasts(contrasts))
