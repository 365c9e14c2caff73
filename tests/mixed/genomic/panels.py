"""Genotypes for tests: dropped through a pedigree, and written in each format."""

import numpy as np
import pandas as pd

from gamete.genetics.pedigree import UNKNOWN
from gamete.mixed.genomic.reading import read_genotypes


def random_calls(rng, count, markers, missing=0.0):
    """[individual, marker], NaN where missing."""
    calls = rng.binomial(2, rng.uniform(0.1, 0.9, markers), (count, markers)).astype(float)
    calls[rng.random(calls.shape) < missing] = np.nan
    return calls


def drop_genes(rng, pedigree, markers):
    frequency, calls = rng.uniform(0.1, 0.9, markers), np.zeros((len(pedigree), markers))
    for child in np.argsort(pedigree.generation, kind="stable"):
        for parent in pedigree.father[child], pedigree.mother[child]:
            chance = frequency if parent == UNKNOWN else calls[parent] / 2
            calls[child] += rng.random(markers) < chance
    return calls


def as_frame(calls, ids=None):
    ids = [f"a{k}" for k in range(len(calls))] if ids is None else list(ids)
    names = [f"m{k}" for k in range(calls.shape[1])]
    return pd.DataFrame(calls, pd.Index(ids, name="id"), names)


def read(source, notes=None, **filters):
    source = as_frame(source) if isinstance(source, np.ndarray) else source
    return read_genotypes(source, notes=[] if notes is None else notes, **filters)[0]


def centre(calls):
    return np.nan_to_num(calls - np.nanmean(calls, axis=0))


def dense_genomic(calls):
    centred = centre(calls)
    return centred @ centred.T / centred.var(axis=0).sum()


def write_bed(folder, frame, counted="A", other="G"):
    from bed_reader import to_bed

    count = frame.shape[1]
    properties = {
        "iid": list(frame.index),
        "sid": list(frame.columns),
        "chromosome": [1 + int(name[1:]) // 50 for name in frame.columns],
        "bp_position": [1 + 200_000 * (int(name[1:]) % 50) for name in frame.columns],
        "allele_1": np.broadcast_to(counted, count),
        "allele_2": np.broadcast_to(other, count),
    }
    to_bed(folder / "panel.bed", frame.to_numpy(copy=True), properties)
    return folder / "panel.bed"


def write_vcf(folder, frame):
    spelled = frame.T.map(lambda copies: {0: "0/0", 1: "0|1", 2: "1/1"}.get(copies, "./."))
    fixed = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"
    lines = ["##fileformat=VCFv4.2", "\t".join([*fixed.split(), *frame.index])]
    for place, (name, calls) in enumerate(spelled.iterrows(), 1):
        lines.append("\t".join(["1", str(place), name, "G", "A", ".", ".", ".", "GT", *calls]))
    (folder / "panel.vcf").write_text("\n".join(lines) + "\n")
    return folder / "panel.vcf"


def write_ped(folder, frame):
    spelled = frame.map(lambda copies: {0: "G G", 1: "A G", 2: "A A"}.get(copies, "0 0"))
    rows = [f"f {name} 0 0 0 -9 {' '.join(calls)}\n" for name, calls in spelled.iterrows()]
    (folder / "panel.ped").write_text("".join(rows))
    (folder / "panel.map").write_text("".join(f"1 {name} 0 0\n" for name in frame.columns))
    return folder / "panel.ped"


def write_csv(folder, frame):
    frame.to_csv(folder / "panel.csv", float_format="%d", na_rep="NA")
    return folder / "panel.csv"


def pedigree_frame(pedigree):
    names = np.array([*pedigree.ids, None], object)
    return pd.DataFrame(
        {"id": names[:-1], "sire": names[pedigree.father], "dam": names[pedigree.mother]}
    )
