"""`gamete check` for a pedigree, from what was read to a result."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import require_range
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.family.checking.excess import count_conflicts, find_excess
from gamete.family.checking.naming import name_conflicts, name_faults, tabulate_conflicts
from gamete.family.checking.result import PedigreeCheckResult
from gamete.family.checking.survey import Survey, survey_markers
from gamete.formats.pedigrees import Families, Fault
from gamete.genetics.pedigree import Pedigree
from gamete.inference.chains import DEFAULT_SEED, count_jobs
from gamete.report.problems import tabulate_problems

_TABLES = ("problems", "markers", "individuals", "conflicts", "errors")
_ERRORS_IN_JSON = 100


def check_pedigree(
    families: Families,
    faults: list[Fault],
    *,
    error_prob: float = 0.001,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    out: str | PathLike[str] | None = None,
) -> PedigreeCheckResult:
    """From what `inspect_pedigree` returns. Neither `seed` nor `jobs` changes anything."""
    require_range("--error-prob", error_prob, 1e-12, 0.25)
    count_jobs(jobs)
    check_writable(out, _TABLES, draws=False)
    pedigree, findings = families.pedigree, name_faults(faults)
    genotypes = families.genotypes()
    summary: dict[str, Any] = {
        "notes": list(families.notes),
        "error_prob": error_prob,
        "mendelian_errors": 0,
        "likely_errors": {"count": 0, "worst": []},
        "pedigree": {
            "individuals": len(pedigree),
            "founders": pedigree.founders.sum(),
            "families": pedigree.family.max() + 1,
            "generations": pedigree.generation.max() + 1,
            "typed": 0,
            "markers": 0,
        },
    }
    tables = {}
    if genotypes is not None:
        survey = survey_markers(pedigree, genotypes, error_prob)
        excess, explained = find_excess(pedigree, survey, error_prob)
        findings += excess + name_conflicts(pedigree, survey, explained)
        tables = _tabulate(pedigree, survey)
        tables["conflicts"] = tabulate_conflicts(pedigree, survey, explained)
        worst = tables["errors"].head(_ERRORS_IN_JSON).to_dict("records")
        summary["notes"] += survey.notes
        summary["mendelian_errors"] = len(survey.conflicts)
        summary["likely_errors"] = {"count": len(tables["errors"]), "worst": worst}
        summary["pedigree"] |= {"typed": (survey.typed > 0).sum(), "markers": len(survey.markers)}
    result = PedigreeCheckResult(
        plain({"problems": [finding.as_json() for finding in findings]} | summary),
        {"problems": tabulate_problems(findings)} | tables,
        Provenance({"error_prob": error_prob}, seed, families.sources),
    )
    if out is not None:
        result.save(out)
    return result


def _tabulate(pedigree: Pedigree, survey: Survey) -> dict[str, pd.DataFrame]:
    ids, names = np.array(pedigree.ids, object), survey.markers["marker"].to_numpy()
    individuals = {"id": ids, "typed": survey.typed, "wrong_calls": survey.wrong_calls}
    kinds = ("father", "mother", "both", "male_x")
    for name, errors, compared in zip(kinds, count_conflicts(survey), survey.compared, strict=True):
        individuals |= {f"{name}_compared": compared, f"{name}_errors": errors}
    errors, calls = np.bincount(survey.conflicts["marker"], minlength=len(names)), survey.doubtful
    labelled = calls.assign(individual=ids[calls["individual"]], marker=names[calls["marker"]])
    return {
        "markers": survey.markers.assign(errors=errors),
        "individuals": pd.DataFrame(individuals),
        "errors": labelled.astype({"individual": "str", "marker": "str"}),
    }
