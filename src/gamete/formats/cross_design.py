"""Which design a cross has, judged by how often each genotype occurs on the autosomes."""

import math
from collections import Counter
from typing import NamedTuple

from gamete.formats.cross_codes import ASK_FOR_CODES, NOT_AA, NOT_BB, Doubt
from gamete.genetics.designs import AA, AB, BB, DESIGNS, Design

# Shares of the calls. Between these bounds a file is neither one design nor the other.
_MOST_STRAYS = 0.02
_FEWEST_F2_HOMOZYGOTES = 0.10
_MOST_RESIDUAL_HETEROZYGOTES = 0.15
_MOST_DISCARDED = 0.20
_DISTORTION = 0.10


class Shares(NamedTuple):
    """The share of the calls that each genotype has, dividing partial calls as in an F2."""

    aa: float
    ab: float
    bb: float

    @classmethod
    def of(cls, calls: Counter[int]) -> "Shares":
        aa = calls[AA] + calls[NOT_BB] / 3
        bb = calls[BB] + calls[NOT_AA] / 3
        total = calls.total()
        return cls(aa / total, 1 - (aa + bb) / total, bb / total)


def infer_design(calls: Counter[int], chromosome_copies: int) -> Design:
    """`chromosome_copies` is individuals times autosomes, roughly the independent calls."""
    if not calls:
        raise Doubt("are not on any autosome. Give --design bc, f2, ril-self, ril-sib or dh.")
    shares = Shares.of(calls)
    rarer = min(shares.aa, shares.bb)
    if shares.ab <= _MOST_RESIDUAL_HETEROZYGOTES and rarer > _MOST_STRAYS:
        raise Doubt(
            "show two genotypes, which several designs do. Give --design ril-self (inbred lines "
            "by selfing), ril-sib (by sib mating), dh (doubled haploids) or bc (backcross)."
        )
    half_heterozygous = abs(shares.ab - 0.5) <= _DISTORTION + 1 / math.sqrt(chromosome_copies)
    if half_heterozygous and calls[AB] and (calls[AA] or calls[BB]):
        if rarer <= _MOST_STRAYS:
            return DESIGNS["bc"]
        if rarer >= _FEWEST_F2_HOMOZYGOTES and calls[AA] and calls[BB]:
            return DESIGNS["f2"]
    raise Doubt(
        f"are {shares.ab:.0%} heterozygous, with {shares.aa:.0%} and {shares.bb:.0%} of the two "
        "homozygotes, which fits no design clearly. Give --design bc, f2, ril-self, ril-sib, dh "
        f"or four-way. If the codes were misread: {ASK_FOR_CODES}."
    )


def check_design(design: Design, calls: Counter[int], notes: list[str]) -> None:
    """Refuse a stated design that would discard much of the data, and note a poor fit."""
    if not calls or design.name == "four-way":
        return
    shares = Shares.of(calls)
    rarer = min(shares.aa, shares.bb)
    if design.name == "f2":
        if min(rarer, shares.ab) < _FEWEST_F2_HOMOZYGOTES:
            ratio = ":".join(f"{100 * share:.0f}" for share in shares)
            notes.append(f"The genotypes occur as {ratio}, far from an F2's 25:50:25.")
        return
    # A misnamed F2 has half as many of one homozygote as it has heterozygotes.
    impossible, limit = (
        (rarer, _MOST_DISCARDED / 2) if design.name == "bc" else (shares.ab, _MOST_DISCARDED)
    )
    if impossible > limit:
        raise Doubt(
            f"do not fit --design {design.name}, in which {impossible:.0%} of the calls could not "
            f"occur. Check the design. If the codes were misread: {ASK_FOR_CODES}; for inbred "
            "lines, the two homozygotes'."
        )
