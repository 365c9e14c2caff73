"""The model's covariance matrices, and the names that options may call them by."""

import re
from typing import NamedTuple

from gamete.core.errors import InputError, suggest
from gamete.formats.spellings import match_name, plain_name
from gamete.mixed.model import MATERNAL

ANIMAL, PERMANENT, RESIDUAL, COVARIANCE = "animal", "permanent", "residual", "cov"

_SYNONYMS = {
    ANIMAL: "animal additive genetic additivegenetic direct polygenic a g u va vg vara sigma2a id",
    MATERNAL: "maternal maternalgenetic mat m vm",
    COVARIANCE: "cov covariance covanimalmaternal animalmaternal directmaternal covam am",
    PERMANENT: "permanent permanentenvironment permanentenvironmental perm pe vpe",
    RESIDUAL: "residual residuals resid res error units e r ve vr vare sigma2e",
}
_MEANINGS = {word: name for name, words in _SYNONYMS.items() for word in words.split()}
_WRAPPED = re.compile(r"var[\[(](.*)[\])]")
_GROUP = re.compile(r"(\w+?)\s*[\[(:,.]\s*(.*?)[\])]?")


def meaning(name: str) -> str | None:
    return _MEANINGS.get(plain_name(name))


class Layout(NamedTuple):
    traits: list[str]
    terms: list[str]  # the genetic one first
    has_maternal: bool
    residuals: list[str]  # "residual", or "residual,GROUP" for each group
    synonyms: dict[str, str]  # those that hold in this model, from the general names

    def effects(self, component: str) -> list[str]:
        if component != ANIMAL or not self.has_maternal:
            return self.traits
        return [*self.traits, *(f"{MATERNAL} {trait}" for trait in self.traits)]

    def resolve(self, option: str, name: str) -> list[str]:
        """The components that a name stands for; or the maternal part, or its covariance."""
        if wrapped := _WRAPPED.fullmatch(name):
            name = wrapped[1]
        known = [*self.terms, *[MATERNAL, COVARIANCE] * self.has_maternal, *self.residuals]
        spellings = [name, self.synonyms.get(name.casefold(), meaning(name) or "")]
        spellings.append(self.synonyms.get(spellings[-1], ""))
        if (group := _GROUP.fullmatch(name)) and meaning(group[1]) == RESIDUAL:
            spellings.append(f"{RESIDUAL},{group[2]}")
        for spelling in spellings:
            if spelling == RESIDUAL:
                return self.residuals
            if (found := match_name(spelling, known)) is not None:
                return [found]
        if plain_name(name) in ("h2", "heritability"):
            raise InputError(
                f"{option} takes variances, not {name}. With h2 = 0.3 and a phenotypic variance of "
                "60, write animal=18,residual=42."
            )
        raise InputError(
            f"{option} names {name!r}, which is not in the model. {suggest(name, known)} "
            "--random adds terms, and --pedigree or --genotypes the genetic one."
        )
