"""What is on record of each individual, as the log chance of it under each genotype."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError, Problems
from gamete.formats.columns import plain_integer
from gamete.formats.pedigrees import Families
from gamete.formats.spellings import SEXES, TRUTHS
from gamete.genetics import mendel
from gamete.genetics.pedigree import MALE, UNKNOWN
from gamete.risk.children import lacks_sex
from gamete.risk.disease import EVERYONE, Disease, Numbers, read_probabilities

_BLANK = -1
_RESULTS = TRUTHS | dict.fromkeys(["1", "positive", "pos", "+"], 1)
_RESULTS |= dict.fromkeys(["0", "negative", "neg", "-"], 0)
_COPIES = {"0": 0, "1": 1, "2": 2}


class Assay(NamedTuple):
    """A test of whether someone has at least one copy."""

    column: str
    sensitivity: float
    specificity: float


class Records(NamedTuple):
    affected: np.ndarray  # 1, 0 or NaN
    status: np.ndarray  # [individual, genotype], from `affected`
    tests: np.ndarray  # likewise, from test results and known genotypes
    readings: dict[str, np.ndarray]  # by column: the cells behind `tests`

    def describe(self, member: int) -> str:
        state = {1: ["affected"], 0: ["unaffected"]}.get(self.affected[member], [])
        cells = [f"{name} {own[member]}" for name, own in self.readings.items() if own[member]]
        return ", ".join(state + cells)


def define_assays(
    test: str | Sequence[str] | None, sensitivity: Numbers | None, specificity: Numbers | None
) -> list[Assay]:
    columns = [name.strip() for name in (test.split(",") if isinstance(test, str) else test or [])]
    if len({name.casefold() for name in columns}) < len(columns):
        raise InputError(f"--test is {test!r}, which would count a result twice. Name each once.")
    rates = []
    for option, given in (("--sensitivity", sensitivity), ("--specificity", specificity)):
        if (given is None) == bool(columns):
            raise InputError(
                "--test, --sensitivity and --specificity go together: the columns of results, and "
                "how often a carrier tests positive and anyone else negative."
            )
        numbers = read_probabilities(given)
        if columns and len(numbers) not in (1, len(columns)):
            raise InputError(
                f"{option} cannot be {given!r}. Give one probability from 0 to 1, or one for each "
                "column of --test."
            )
        rates.append(np.resize(numbers, len(columns)).tolist())
    return [Assay(*each) for each in zip(columns, *rates, strict=True)]


def read_records(
    families: Families,
    disease: Disease,
    liability: str | None,
    assays: list[Assay],
    genotype: str | None,
) -> Records:
    if families.affected is None and not assays and genotype is None:
        raise InputError(
            f"{families.name} does not say who is affected. Add a column `affected` with 1, 0 or "
            "blank, or give --test or --genotype."
        )
    problems, pedigree = Problems(families.name), families.pedigree
    affected = np.full(len(pedigree), np.nan) if families.affected is None else families.affected
    has_one = (pedigree.sex == MALE) & disease.x_linked
    by_class = [
        [disease.penetrance(name, male) for male in (False, True)] for name in disease.classes
    ]
    classes = _read_classes(families, disease, liability, ~np.isnan(affected), problems)
    penetrance = np.array(by_class)[classes, 1 * has_one]
    status = np.select(
        [affected[:, None] == 1, affected[:, None] == 0], [penetrance, 1 - penetrance], 1.0
    )

    tests, readings = np.zeros(status.shape), {}
    for column, sensitivity, specificity in assays:
        advice = "Write positive or negative (1 or 0), or leave it blank."
        results, readings[column] = _read_codes(families, column, _RESULTS, advice, problems)
        negative = [specificity, 1 - sensitivity, 1 - sensitivity]
        positive = [1 - specificity, sensitivity, sensitivity]
        tests += mendel.log(np.array([negative, positive, [1, 1, 1]]))[results]
    if genotype is not None:
        advice = "Write 0, 1 or 2 copies of the disease allele, or leave it blank."
        copies, readings[genotype] = _read_codes(families, genotype, _COPIES, advice, problems)
        # Many programs write a male's one X as a homozygote.
        copies[has_one & (copies == 2)] = 1
        tests += mendel.log(np.vstack([np.eye(3), np.ones(3)]))[copies]

    records = Records(affected, mendel.log(status), tests, readings)
    for member in np.flatnonzero((pedigree.sex == UNKNOWN) & disease.x_linked).tolist():
        if known := records.describe(member):
            problems.add("unknown sexes", lacks_sex(families, member, f"has a record ({known})"))
    problems.raise_if_any()
    return records


def _read_codes(
    families: Families, column: str, codes: dict[str, int], advice: str, problems: Problems
) -> tuple[np.ndarray, np.ndarray]:
    texts = np.array(families.texts(column), object)
    found = np.array([codes.get(plain_integer(text).casefold(), _BLANK) for text in texts])
    for member in np.flatnonzero((found == _BLANK) & (texts != "")).tolist():
        who = f"{families.place(member)}: {families.pedigree.ids[member]}"
        problems.add("unreadable cells", f"{who} has {texts[member]!r} in {column}. {advice}")
    return found, texts


def _read_classes(
    families: Families, disease: Disease, column: str | None, needed: np.ndarray, problems: Problems
) -> np.ndarray:
    if (column is None) != (EVERYONE in disease.classes):
        raise InputError(
            "--liability and a --penetrance by class go together, as in --liability age_group "
            "--penetrance young=0.2,old=0.9."
        )
    if column is None:
        return np.zeros(len(needed), int)
    index = {name: code for code, name in enumerate(disease.classes)}
    if families.match(column) == "sex":
        index = {SEXES.get(name.casefold(), name): code for name, code in index.items()}
    texts = families.texts(column)
    found = np.array([index.get(plain_integer(text), _BLANK) for text in texts])
    for member in np.flatnonzero((found == _BLANK) & needed).tolist():
        has = f"the class {texts[member]!r}" if texts[member] else "no class"
        problems.add(
            "unknown liability classes",
            f"{families.place(member)}: {families.pedigree.ids[member]} has {has} in {column}, but "
            f"--penetrance has {', '.join(index)}. Give one of these, or leave `affected` blank.",
        )
    return found
