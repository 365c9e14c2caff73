"""CPU time and peak memory to read large pedigree and genotype files, each in a new process."""

import sys

import numpy as np
import pandas as pd

from benchmarks.measure import process
from benchmarks.targets.rows import row

ROWS, PEOPLE, MARKERS, SITES = 1_000_000, 4_000, 100_000, 1_000
_READ = """
import sys, time
from gamete import read_pedigree
began = time.process_time()
found = read_pedigree(sys.argv[1], genotypes=sys.argv[2] or None).genotypes()
for _ in found.blocks(500) if found else ():
    pass
print(time.process_time() - began)
"""


def write_files(folder):
    rng, order = np.random.default_rng(0), np.arange(ROWS)
    sire, dam = (2 * (rng.random(ROWS) * (order // 2)).astype(int) + k for k in (1, 2))
    herd = pd.DataFrame({"id": order + 1, "sire": sire, "dam": dam})
    herd.loc[:999, ["sire", "dam"]] = 0
    herd.sample(frac=1, random_state=0).to_csv(folder / "numbers.csv", index=False)
    named = ("HOL" + herd.astype(str)).where(herd > 0)
    named.sample(frac=1, random_state=0).to_csv(folder / "names.csv", index=False)
    ids = [f"p{k}" for k in range(PEOPLE)]
    (folder / "set.fam").write_text("".join(f"F {name} 0 0 0 -9\n" for name in ids))
    (folder / "set.bim").write_text("".join(f"1 rs{k} 0 {k} A G\n" for k in range(MARKERS)))
    (folder / "set.bed").write_bytes(b"\x6c\x1b\x01" + rng.bytes(MARKERS * PEOPLE // 4))
    (folder / "alone.fam").write_bytes((folder / "set.fam").read_bytes())
    calls = " ".join(rng.choice(["0/0:0,30,99", "0/1:40,0,50", "1/1:99,20,0"], PEOPLE))
    rows = [
        "##fileformat=VCFv4.2",
        f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {' '.join(ids)}",
    ]
    rows += [f"1 {k + 1} . A G . . . GT:PL {calls}" for k in range(SITES)]
    (folder / "set.vcf").write_text("\n".join(rows).replace(" ", "\t") + "\n")


def run(folder):
    write_files(folder)
    for name in ("set.vcf", "set.bed", "numbers.csv", "names.csv"):
        files = (folder / "alone.fam", folder / name) if "vcf" in name else (folder / name, "")
        cost = process(sys.executable, "-c", _READ, *files)
        yield row(f"Reading {name}, CPU", f"{float(cost.output):.1f} s, {cost.gigabytes:.2f} GB")
