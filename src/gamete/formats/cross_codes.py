"""What a cross's genotype codes stand for, from their spelling or from the user's list."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from gamete.core.errors import InputError
from gamete.formats.columns import plain_integer
from gamete.genetics.designs import AA, AB, BB, Design

NOT_BB, NOT_AA = AA | AB, AB | BB
CALL_ORDER = (AA, AB, BB, NOT_BB, NOT_AA)
ASK_FOR_CODES = (
    "Give --genotypes with the codes for AA, AB and BB in that order, such as --genotypes A,H,B; "
    "for a backcross, the homozygote's and then the heterozygote's"
)

_OTHER_WAY_ROUND = {AA: BB, AB: AB, BB: AA, NOT_BB: NOT_AA, NOT_AA: NOT_BB}
_HALFWAY: dict[tuple[str, ...], list[str]] = {("0", "1"): ["0.5", "0,5"], ("0", "2"): ["1"]}
_HALFWAY |= {("-1", "1"): ["0"], ("1", "3"): ["2"]}
_TWO_LETTERS = re.compile(r"(NOT)?[ _]?([A-Z])[/|: ]?([A-Z])")


class Doubt(Exception):
    """The file does not settle the design or the codes. The message says what to type."""


def standard_spelling(text: str) -> str:
    """One spelling for codes that mean the same, such as b/a and AB."""
    if pair := _TWO_LETTERS.fullmatch(text.upper()):
        return ("not " if pair[1] else "") + "".join(sorted(pair[2] + pair[3]))
    return plain_integer(text).upper()


@dataclass(frozen=True)
class Coding:
    """`calls` maps each code, as `spelling` writes it, to the genotypes that it allows."""

    calls: Mapping[str, int]
    alleles: tuple[str, ...] = ("A", "B")
    spelling: Callable[[str], str] = standard_spelling

    def call(self, text: str) -> int | None:
        return self.calls.get(self.spelling(text))

    def swapped(self) -> "Coding":
        """The same codes, with the second allele first."""
        calls = {code: _OTHER_WAY_ROUND[call] for code, call in self.calls.items()}
        return replace(self, calls=calls, alleles=self.alleles[::-1])


def split_codes(genotypes: str | Sequence[str]) -> list[str]:
    listed = genotypes.split(",") if isinstance(genotypes, str) else genotypes
    return [" ".join(str(code).split()) for code in listed]


def distinct_spelling(texts: Collection[str]) -> Callable[[str], str]:
    """Codes such as AA, Aa and aa differ by their case alone."""
    return standard_spelling if len({*map(standard_spelling, texts)}) == len(texts) else str


def numbered_coding(numbers: Mapping[str, int], design: Design, counts: Counter[str]) -> Coding:
    """From each code's number in R/qtl. In inbred lines, BB is the commoner of 2 and 3."""
    order = CALL_ORDER
    used = [sum(counts[code] for code in numbers if numbers[code] == number) for number in (2, 3)]
    if design.genotypes == (AA, BB) and used[0] >= used[1]:
        order = (AA, BB, AB, NOT_BB, NOT_AA)
    spelling = distinct_spelling(numbers)
    calls = {spelling(code): order[n - 1] for code, n in numbers.items() if n <= len(order)}
    named = AA in calls.values() and {AB, BB} & {*calls.values()}
    return Coding(calls, _spelled_alleles(calls) if named else ("A", "B"), spelling)


def with_heterozygotes(coding: Coding) -> Coding:
    """For inbred lines, whose codes seldom list the heterozygotes that remain."""
    a, b = coding.alleles
    usual = ["H", "h", "het", "Het", a + b, b + a]
    if len(coding.calls) == 2:
        usual += _HALFWAY.get(tuple(sorted(coding.calls)), [])
    more = [code for code in map(coding.spelling, usual) if code not in (*coding.calls, "AN", "NA")]
    return replace(coding, calls={**coding.calls, **dict.fromkeys(more, AB)})


def listed_coding(genotypes: str | Sequence[str], design: Design | None) -> Coding:
    """The user's codes, in R/qtl's order."""
    texts = split_codes(genotypes)
    if not 2 <= len(texts) <= len(CALL_ORDER) or len(set(filter(None, texts))) < len(texts):
        raise InputError(f"--genotypes needs two to five different codes. {ASK_FOR_CODES}.")
    spelling = distinct_spelling(texts)
    codes = [spelling(text) for text in texts]
    order = CALL_ORDER if len(codes) > 2 else _two_genotypes(codes, design)
    calls = dict(zip(codes, order, strict=False))
    return Coding(calls, _spelled_alleles(calls), spelling)


def _two_genotypes(codes: list[str], design: Design | None) -> tuple[int, ...]:
    if design is None:
        return (AA, AB) if codes[1] == "H" or _is_mixed_pair(codes[1]) else (AA, BB)
    if len(design.genotypes) > 2:
        raise InputError(f"--design {design.name} needs three codes or more. {ASK_FOR_CODES}.")
    return design.genotypes


def _is_mixed_pair(code: str) -> bool:
    return len(code) == len(set(code)) == 2 and code.isalpha()


def _spelled_alleles(calls: Mapping[str, int]) -> tuple[str, str]:
    """The letters of the codes where they name the alleles, and otherwise A and B."""
    code_of = {call: code for code, call in calls.items()}
    first = set(code_of[AA])
    second = set(code_of[BB]) if BB in code_of else set(code_of[AB]) - first
    if second == {"H"} or (BB not in code_of and len(code_of[AB]) == 1):
        second = {"A" if first == {"B"} else "B"}
    letters = "".join([*first, *second])
    if len(first) == 1 and _is_mixed_pair(letters):
        return letters[0], letters[1]
    return "A", "B"


def spelled_coding(counts: Counter[str], design: Design | None) -> Coding:
    """The scheme that most calls follow. `counts` has each text among the calls."""
    codes: Counter[str] = Counter()
    for text, count in sorted(counts.items()):
        codes[standard_spelling(text)] += count
    letters, pairs, digits = (
        Counter({code: count for code, count in codes.items() if re.fullmatch(pattern, code)})
        for pattern in ("[A-Z]", "[A-Z]{2}", "-?[0-9]")
    )
    commonest = max(letters, pairs, digits, key=Counter.total)
    if 2 * commonest.total() <= codes.total():
        raise Doubt(f"follow no known scheme. {ASK_FOR_CODES}.")
    if commonest is letters:
        return _letter_coding(letters, design)
    return _pair_coding(pairs, counts) if commonest is pairs else _digit_coding(digits, design)


def _letter_coding(codes: Counter[str], design: Design | None) -> Coding:
    """R/qtl's A, H, B, D and C, or the parents' initials with H."""
    parents = sorted([code for code, _ in codes.most_common() if code != "H"][:2])
    if "A" not in codes and len(parents) == 2:
        return Coding({parents[0]: AA, "H": AB, parents[1]: BB}, (parents[0], parents[1]))
    if design and design.name == "bc" and "H" not in codes:
        return Coding({"A": AA, "B": AB})
    return Coding(dict(zip("AHBDC", CALL_ORDER, strict=True)))


def _pair_coding(codes: Counter[str], counts: Counter[str]) -> Coding:
    copies: Counter[str] = Counter()
    for code, count in codes.items():
        for letter in code:
            copies[letter] += count
    if len(copies) < 2:
        raise Doubt(f"show only one allele. {ASK_FOR_CODES}.")
    a, b = sorted(letter for letter, _ in copies.most_common(2))
    if 4 * (copies[a] + copies[b]) < 3 * copies.total():
        raise Doubt("show more than two alleles. Recode each call by parent, as A, H or B.")
    if (a, b) == ("A", "N") and "AN" not in codes:
        raise Doubt(f"leave open whether NA is missing or the heterozygote. {ASK_FOR_CODES}.")
    spelled = (a + a, a + b, b + b, f"not {b}{b}", f"not {a}{a}")
    coding = Coding(dict(zip(spelled, CALL_ORDER, strict=True)), (a, b))
    heterozygotes = [(text.upper(), n) for text, n in counts.items() if coding.call(text) == AB]
    lead_of_b = sum(n if text.startswith(b) else -n for text, n in heterozygotes)
    return coding.swapped() if lead_of_b > 0 else coding


def _digit_coding(codes: Counter[str], design: Design | None) -> Coding:
    """Three consecutive numbers, or two where the design says what they are."""
    # A rare number is a slip, such as 9, and must not choose the scheme.
    common = sorted(int(code) for code, count in codes.items() if 50 * count > codes.total())
    if common in ([0, 1, 2], [0, 2], [-1, 0, 1], [-1, 1]):
        return _numbered(common[0], CALL_ORDER[:3])
    if common[:3] in ([1, 2, 3], [1, 3]) and common[-1] <= len(CALL_ORDER):
        return _numbered(1, CALL_ORDER)
    if common in ([0, 1], [1, 2]):
        if design is None or design.genotypes == (AA, BB):
            return _numbered(common[0], (AA, BB))
        if design.name == "bc" and common[0] == 0:
            return _numbered(0, CALL_ORDER[:3])
    raise Doubt(f"do not say which genotype each number is. {ASK_FOR_CODES}.")


def _numbered(first: int, calls: Sequence[int]) -> Coding:
    return Coding({str(number): call for number, call in enumerate(calls, first)})
