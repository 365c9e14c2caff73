"""`gamete risk`, from a pedigree to a result."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd

from gamete.core.options import require_data_or_example
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.formats.pedigrees import Families, read_pedigree
from gamete.formats.table import TableSource
from gamete.genetics.pedigree import Pedigree
from gamete.inference.chains import RunSettings
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable
from gamete.risk import children
from gamete.risk.disease import Disease, Numbers, Penetrance, define_disease
from gamete.risk.doubts import explain_conflict, find_doubts
from gamete.risk.example import MODEL, PERSON, example_family
from gamete.risk.person import describe_person, stage_evidence
from gamete.risk.records import Records, define_assays, read_records
from gamete.risk.result import RiskResult
from gamete.risk.solving import Impossible, solve

_COPIES = ["copies_0", "copies_1", "copies_2"]


@resumable
def carrier_risk(
    pedigree: TableSource | Families | None = None,
    *,
    inheritance: str | None = None,
    frequency: float | str | None = None,
    mutation_rate: float | str | None = None,
    penetrance: Penetrance = 1.0,
    phenocopies: float | str | None = None,
    liability: str | None = None,
    test: str | Sequence[str] | None = None,
    sensitivity: Numbers | None = None,
    specificity: Numbers | None = None,
    genotype: str | None = None,
    person: str | None = None,
    couple: str | Sequence[str] | None = None,
    phenotypes: TableSource | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> RiskResult:
    """Each relative's chance of carrying a disease allele, and the risk to a next child.

    `pedigree` is a file, a DataFrame, or what `read_pedigree` returns. The keywords are the
    options of `gamete risk`, which docs/risk.md describes. Those of sampling matter only in a
    family with too many loops for an exact answer.
    """
    require_data_or_example(pedigree, example, "a pedigree file")
    model: dict[str, Any] = {
        "inheritance": inheritance,
        "frequency": frequency,
        "mutation_rate": mutation_rate,
    }
    if pedigree is None:
        pedigree, person = example_family(), PERSON if person is None else person
        model = MODEL | {name: value for name, value in model.items() if value is not None}
    disease = define_disease(**model, penetrance=penetrance, phenocopies=phenocopies)
    assays = define_assays(test, sensitivity, specificity)
    settings = read_sampling(sampling)
    check_writable(out, ["individuals", "couples"], draws=False)

    families = read_pedigree(pedigree, phenotypes=phenotypes)
    records = read_records(families, disease, liability, assays, genotype)
    open_checkpoint(settings, sources := families.sources + disease.sources)
    summary = _answer(families, records, disease, person, couple, settings)
    summary["model"] = {name: getattr(disease, name) for name in model}
    summary["model"] |= {"penetrance": disease.classes, "tests": [x._asdict() for x in assays]}
    summary["doubts"] = find_doubts(families, disease, assays, [liability, *records.readings])
    summary["notes"] = list(families.notes)

    options = summary["model"] | {"liability": liability, "genotype": genotype}
    options |= {"person": person, "couple": couple}
    options |= {} if summary["method"] == "exact" else settings.describe()
    provenance = Provenance(plain(options), settings.seed, sources)
    result = RiskResult(plain(summary), _tabulate(families.pedigree, records, summary), provenance)
    if out is not None:
        result.save(out)
    return result


def _answer(
    families: Families,
    records: Records,
    disease: Disease,
    person: str | None,
    couple: str | Sequence[str] | None,
    settings: RunSettings,
) -> dict[str, Any]:
    pedigree, count = families.pedigree, len(families)
    chosen = None if person is None else families.find(person)
    if chosen is not None and disease.x_linked:
        children.require_sex(families, chosen, "is --person")
    if couple is None:
        couples, least = children.present_couples(pedigree), children.NOTABLE
    else:
        couples, least = children.find_couple(families, couple, disease.x_linked), 0.0
    extended = children.extend(pedigree, couples, disease.x_linked)
    stages = stage_evidence(pedigree, records, chosen)
    evidence = np.pad(stages.evidence, [(0, 0), (0, len(extended.pedigree) - count), (0, 0)])
    try:
        marginals, sampled, summary = solve(extended.pedigree, evidence, disease, settings)
    except Impossible as conflict:
        raise explain_conflict(families, records, disease, conflict.members) from None
    everyone = zip(pedigree.ids, extended.of_the_living(marginals[-1], count), strict=True)
    odds = None
    if chosen is not None:
        odds = describe_person(pedigree.ids[chosen], stages.added, marginals[:, chosen])
    return summary | {
        "person": odds,
        "couples": children.describe_couples(extended, marginals[-1], disease, least),
        "least_risk": least,
        "individuals": {name: {"copies": children.by_copies(own)} for name, own in everyone},
        "pedigree": {
            "individuals": count,
            "families": pedigree.family.max() + 1,
            "affected": np.count_nonzero(records.affected == 1),
            "sampled": np.count_nonzero(sampled < count),
        },
    }


def _tabulate(
    pedigree: Pedigree, records: Records, summary: dict[str, Any]
) -> dict[str, pd.DataFrame]:
    ids = np.array([*pedigree.ids, None], object)
    copies = np.array([list(own["copies"].values()) for own in summary["individuals"].values()])
    states = np.nan_to_num(records.affected, nan=-1).astype(int)
    individuals = {
        "id": ids[:-1],
        "father": ids[pedigree.father],
        "mother": ids[pedigree.mother],
        "sex": np.array(["female", "male", "unknown"])[pedigree.sex],
        "status": np.array(["unaffected", "affected", "unknown"])[states],
        **dict(zip(_COPIES, copies.T, strict=True)),
        "carrier": np.minimum(copies[:, 1:].sum(axis=1), 1),
    }
    couples = [
        (
            own["father"],
            own["mother"],
            child,
            own[child]["affected"],
            *own[child]["copies"].values(),
        )
        for own in summary["couples"]
        for child in (("son", "daughter") if "son" in own else ("child",))
    ]
    texts = dict.fromkeys(["father", "mother"], "str")
    return {
        "individuals": pd.DataFrame(individuals).astype(texts),
        "couples": pd.DataFrame(couples, columns=[*texts, "child", "affected", *_COPIES]).astype(
            texts
        ),
    }
