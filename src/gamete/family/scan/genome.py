"""`gamete family --scan`, from families to a result."""

import itertools
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, require_range
from gamete.core.result import Provenance
from gamete.family.scan.chromosomes import is_named_apart
from gamete.family.scan.expectation import cut_costly
from gamete.family.scan.markers import Scanner
from gamete.family.scan.rates import estimate_rates
from gamete.family.scan.regression import NullModel
from gamete.family.scan.result import FamilyScanResult
from gamete.family.scan.summary import describe_markers, finish_table
from gamete.family.within import WithinTest, tells_genotypes_apart
from gamete.formats.pedigrees import Families
from gamete.genetics.calls import Calls
from gamete.genetics.miscalls import FIXED, KINDS, MISSING, ErrorModel
from gamete.inference.chains import count_jobs
from gamete.inference.cluster import Pool, in_order, open_pool
from gamete.inference.progress import StatusLine

_BLOCK_CALLS = 500_000
_KEPT_BYTES = 30 << 20
_SAMPLED_CALLS, _FEWEST_SAMPLED = 200_000, 20  # the latter in markers
_MOST_SEARCHED = 40  # blocks
_TYPICAL_RATE = 0.05


def scan_families(
    families: Families,
    trait: np.ndarray,
    covariates: np.ndarray,
    *,
    errors: ErrorModel,
    frequency: float | None = None,
    polygenic: bool = True,
    within_family: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    provenance: Provenance,
    trait_name: str = "the trait",
    exclude: Collection[str] = (),
    likelihoods: bool = True,
) -> FamilyScanResult:
    """Test each marker alone. `trait` and `covariates` are as in `Study`.

    `exclude` names the columns of a table that are not markers, such as a 0/1 covariate.
    A file's genotype likelihoods replace `errors`, unless `likelihoods` is false.
    """
    threads = count_jobs(jobs)
    if frequency is not None:
        require_range("--frequency", frequency, 0, 1)
    if (genotypes := families.genotypes(exclude)) is None:
        raise InputError(f"{families.name} has no markers to scan. Give them with --genotypes.")
    blocks = genotypes.blocks(max(_BLOCK_CALLS // len(families), 1))
    if not likelihoods:
        blocks = (Calls(block.markers, block.calls) for block in blocks)
    with open_pool(threads, scheduler) as pool:
        null = NullModel(families.pedigree, trait, covariates, polygenic)
        pedigree, costly = cut_costly(families.pedigree)
        first, sample = _sample(blocks)
        if not first:
            raise InputError(f"{families.name} has no markers to scan.")
        if has_likelihoods := first[0].log_likelihoods is not None:
            errors = ErrorModel(FIXED)
        _require_signal(errors)
        rates = np.zeros(errors.rates)
        if errors.rates and len(sample):
            rates = estimate_rates(pedigree, sample, errors, frequency)
        table = errors.table(rates)
        within = WithinTest(families.pedigree, trait, covariates, table) if within_family else None
        scanner = Scanner(pedigree, null, table, frequency, within)
        rows = finish_table(_scan_blocks(scanner, itertools.chain(first, blocks), pool))

    kind = next(name for name, code in KINDS.items() if code == errors.kind)
    kind = kind if errors.rates or (table == np.eye(3)).all() else "table"
    summary = {
        "trait": trait_name,
        "individuals": int(null.chosen.sum()),
        "families": len(np.unique(families.pedigree.family[null.chosen])),
        "polygenic": polygenic,
        "heritability": null.heritability,
        "trait_sd": null.sd,
        "errors": {
            "model": "likelihoods" if has_likelihoods else kind,
            "rates": rates.tolist(),
            "table": table.tolist(),
            "markers": len(sample) if errors.rates else 0,
            "relatives": not pedigree.founders.all(),
        },
        "unpeeled": costly,
        "notes": list(families.notes),
    }
    return FamilyScanResult(summary | describe_markers(rows), {"scan": rows}, provenance)


def _require_signal(errors: ErrorModel) -> None:
    if not tells_genotypes_apart(errors.table(np.full(2, _TYPICAL_RATE))):
        raise InputError(
            "--scan needs calls that tell the genotypes apart, and under this error model two of "
            "them look alike. Choose another --error-model, or leave out --scan to fit a few "
            "--markers jointly, where the trait helps to infer the genotypes."
        )


def _sample(blocks: Iterator[Calls]) -> tuple[list[Calls], np.ndarray]:
    """The blocks read, and their first autosomal markers: the file need then be read only once."""
    read, rows, wanted = [], [], _FEWEST_SAMPLED
    for block in itertools.islice(blocks, _MOST_SEARCHED):
        read.append(block)
        if block.log_likelihoods is not None:
            break
        wanted = max(_SAMPLED_CALLS // block.calls.shape[1], _FEWEST_SAMPLED)
        highest = block.calls.max(axis=1, keepdims=True)
        varies = ((block.calls != highest) & (block.calls != MISSING)).any(axis=1)
        rows += list(block.calls[varies & ~is_named_apart(block.markers["chr"])])
        if len(rows) >= wanted:
            break
    return read, np.array(rows[:: max(len(rows) // wanted, 1)][:wanted])


def _scan_blocks(scanner: Scanner, blocks: Iterator[Calls], pool: Pool) -> pd.DataFrame:
    """Only a few blocks are read ahead, so memory does not grow with the file."""
    # Once it has freed an array this large, glibc keeps the smaller ones that each block frees.
    # Otherwise it hands them back, and faulting them in again takes a third of the scan.
    np.empty(_KEPT_BYTES, np.uint8)
    shared, done = pool.share(scanner), []
    with StatusLine("Scanning") as status:
        for rows in in_order(pool, Scanner.scan, ((shared, block) for block in blocks)):
            done.append(rows)
            status.show(f"{len(done) * len(done[0]):,} markers")
    return pd.concat(done, ignore_index=True)
