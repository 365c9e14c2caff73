"""Each marker's frequency, and everyone's expected genotype given all the calls in the family."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from gamete.family.scan.frequency import RAREST, guess_frequency, settle
from gamete.genetics.miscalls import call_evidence
from gamete.genetics.pedigree import Pedigree
from gamete.genetics.peeling import Peeler
from gamete.genetics.shapes import complete_trios, group_by_shape, with_mates

_MOST_ENTRIES_EACH = 3000  # a member: past it, 100,000 markers take seconds for each individual
_MOST_TABULATED = 6  # members
_PATTERNS_A_COPY = 256  # beyond, a table costs more than it is likely to save
_NODES = np.linspace(logit(RAREST), -logit(RAREST), 193)  # logits of the frequency, for the tables


def cut_costly(pedigree: Pedigree) -> tuple[Pedigree, list[str]]:
    """With families too costly to peel at every marker as unrelated; and a member of each."""
    peeler = Peeler(pedigree)
    costly = peeler.too_costly | (
        peeler.entries > _MOST_ENTRIES_EACH * np.bincount(pedigree.family)
    )
    cut, alone = costly[pedigree.family], pedigree.unrelated()
    father, mother = pedigree.father.copy(), pedigree.mother.copy()
    father[cut], mother[cut] = alone.father[cut], alone.mother[cut]
    firsts = np.unique(pedigree.family, return_index=True)[1][costly]
    return Pedigree(pedigree.ids, father, mother, pedigree.sex), [pedigree.ids[i] for i in firsts]


class Expected(NamedTuple):
    """A family whose calls are impossible counts as uncalled at that marker."""

    frequency: np.ndarray  # [marker]
    copies: np.ndarray  # [marker, individual]
    conflicts: np.ndarray  # [marker]: such families


class _Peeled:
    """Families peeled at every marker."""

    def __init__(self, pedigree: Pedigree, members: np.ndarray) -> None:
        self.members, self.peeler = members, Peeler(pedigree.subset(members))

    def expect(self, evidence: np.ndarray, frequency: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The copies [marker, member], and whether each [marker, family] is impossible."""
        peeled = self.peeler.peel(evidence, frequency, marginals=True)
        copies = peeled.marginals[..., 1] + 2 * peeled.marginals[..., 2]
        impossible = np.isinf(peeled.log_likelihoods)
        if impossible.any():
            unknown = impossible[:, self.peeler.pedigree.family]
            copies = np.where(unknown, 2 * frequency[:, None], copies)
        return copies, impossible


class _Tabulated:
    """Small families of one shape: every pattern of calls is peeled once, at each of `_NODES`."""

    def __init__(self, pedigree: Pedigree, members: np.ndarray, table: np.ndarray) -> None:
        self.members, size = members.T, len(members)  # [copy, member]
        patterns = np.arange(4**size)[:, None] // 4 ** np.arange(size) % 4 - 1
        evidence = np.tile(call_evidence(patterns, table), (len(_NODES), 1, 1))
        one = _Peeled(pedigree, members[:, 0])
        self.copies, impossible = one.expect(evidence, expit(_NODES).repeat(len(patterns)))
        self.founders = self.copies @ one.peeler.pedigree.founders
        self.impossible = impossible[: len(patterns), 0]

    def encode(self, calls: np.ndarray) -> np.ndarray:
        """[marker, copy]: the patterns' numbers."""
        codes = np.zeros((len(calls), len(self.members)), np.int16)
        for member in self.members.T[::-1]:
            codes = 4 * codes + 1 + calls[:, member]
        return codes

    def look_up(self, values: np.ndarray, codes: np.ndarray, frequency: np.ndarray) -> np.ndarray:
        place = np.interp(logit(frequency), _NODES, np.arange(len(_NODES)))
        node = np.minimum(place.astype(int), len(_NODES) - 2)
        rows = codes + len(self.impossible) * node[:, None]
        below, above = values.take(rows, axis=0), values.take(rows + len(self.impossible), axis=0)
        above -= below
        above *= (place - node).reshape(-1, *[1] * values.ndim)
        return below + above


class Expecter:
    """With a `table`, calls in small families are looked up. Without, all are peeled."""

    def __init__(self, pedigree: Pedigree, table: np.ndarray | None = None) -> None:
        self.count, self.table, self.pedigree = len(pedigree), table, with_mates(pedigree)
        self.tabulated: list[_Tabulated] = []
        left = np.ones(len(self.pedigree), bool)
        for _, members in group_by_shape(complete_trios(self.pedigree, x_linked=False)):
            size, copies = members.shape
            is_worthwhile = size <= _MOST_TABULATED and 4**size <= _PATTERNS_A_COPY * copies
            if table is not None and is_worthwhile:
                self.tabulated.append(_Tabulated(self.pedigree, members, table))
                left[members] = False
        self.rest = _Peeled(self.pedigree, np.flatnonzero(left)) if left.any() else None

    def expect(
        self,
        calls: np.ndarray,
        frequency: float | None,
        evidence: np.ndarray | None = None,
    ) -> Expected:
        """`evidence` stands in for the table. The frequencies are estimated unless given."""
        added = len(self.pedigree) - self.count
        calls = np.pad(calls, [(0, 0), (0, added)], constant_values=-1)
        codes = [part.encode(calls) for part in self.tabulated]
        copies, conflicts = np.empty(calls.shape), np.zeros(len(calls), int)
        if self.rest and self.table is not None:
            evidence = call_evidence(calls[:, self.rest.members], self.table)
        elif self.rest and evidence is not None:
            evidence = np.pad(evidence, [(0, 0), (0, added), (0, 0)])

        def step(which: np.ndarray, trial: np.ndarray) -> np.ndarray:
            """EM's. The families that it peels are left as they are at this frequency."""
            total = np.zeros(len(which))
            for part, own in zip(self.tabulated, codes, strict=True):
                total += part.look_up(part.founders, own[which], trial).sum(axis=1)
            if self.rest and evidence is not None:
                peeled, impossible = self.rest.expect(evidence[which], trial)
                copies[np.ix_(which, self.rest.members)] = peeled
                conflicts[which] = impossible.sum(axis=1)
                total += peeled @ self.rest.peeler.pedigree.founders
            return total / alleles

        alleles = 2 * int(self.pedigree.founders.sum())
        if frequency is None:
            found = settle(step, guess_frequency(calls, self.table), alleles)
        else:
            found = np.full(len(calls), np.clip(frequency, RAREST, 1 - RAREST))
            step(np.arange(len(calls)), found)
        for part, own in zip(self.tabulated, codes, strict=True):
            copies[:, part.members] = part.look_up(part.copies, own, found)
            conflicts += part.impossible[own].sum(axis=1)
        return Expected(found, copies[:, : self.count], conflicts)
