"""The simulated inputs of the table and of the targets. Default seeds are the targets'."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import gamete
from gamete.genetics.pedigree import MALE, UNKNOWN, Pedigree

# From plain to barely detectable, with two linked and two dominant.
QTL = "1:30:0.4,1:75:0.3,3:52:-0.35:0.2,5:20:0.25,8:64:0.2:0.2,11:40:-0.2,14:85:0.15,17:10:0.12"
FREQUENCY = 0.2  # of the disease allele
THREE_NORMALS = ([0.18, 0.55, 0.27], [35.6, 45.8, 61.7], [4.59, 5.93, 11.89])  # weights, means, sds
THREE_CHANGES = ([0, 0.3, 0.5, 0.8, 1], [1, 2, 1.5, 0.7])  # the segments' edges and heights


def saved(table, folder):
    table.to_csv(folder / "table.csv", index=False, float_format="%.6g")
    return folder / "table.csv"


def f2_file(folder: Path, individuals=1000, markers=100, seed=2) -> Path:
    """By default the dense F2: 1,000 individuals by 2,000 markers on 20 chromosomes."""
    path = folder / f"f2-{individuals}-{markers}-{seed}.csv"
    if not path.exists():
        sizes = {"individuals": individuals, "chromosomes": 20, "markers": markers}
        simulated = gamete.simulate_cross(qtl=QTL, missing=0.02, seed=seed, **sizes)
        gamete.write_cross(simulated.cross, path)
    return path


def loop_free_family(members, rng):
    """One family, in which every mate is a new founder, and its genotypes. Rows are shuffled."""
    rows = [(UNKNOWN, UNKNOWN, MALE)]
    while len(rows) < members:
        member, mate = rng.integers(len(rows)), len(rows)
        parents = (member, mate) if rows[member][2] == MALE else (mate, member)
        rows.append((UNKNOWN, UNKNOWN, 1 - rows[member][2]))
        rows += [(*parents, sex) for sex in rng.integers(2, size=rng.integers(1, 5))]
    copies = np.zeros(members, int)
    for member, (father, mother, _) in enumerate(rows[:members]):
        chances = FREQUENCY if father == UNKNOWN else copies[[father, mother]] / 2
        copies[member] = (rng.random(2) < chances).sum()
    ids, order = tuple(f"p{number}" for number in range(len(rows))), rng.permutation(members)
    return Pedigree(ids, *np.array(rows).T).subset(order), copies[order]


def recessive_file(folder, members, seed):
    pedigree, copies = loop_free_family(members, np.random.default_rng(seed))
    ids = np.array([*pedigree.ids, ""])
    table = {"id": ids[:-1], "father": ids[pedigree.father], "mother": ids[pedigree.mother]}
    table |= {"sex": np.array(["F", "M"])[pedigree.sex], "affected": 1 * (copies == 2)}
    return saved(pd.DataFrame(table), folder)


def family_scan_files(folder, families, markers, seed=1865):
    """The calls and the traits, of families of four. Marker g400 has an effect."""
    truth = {"effects": "g400:0.3", "heritability": 0.5, "error_rate": 0.05, "missing": 0.02}
    gamete.simulate_families(families=families, markers=markers, seed=seed, out=folder, **truth)
    return folder / "families.bed", folder / "phenotypes.csv"


def regression(rows, count, effects=5, share=0.5, correlation=0.5, seed=4):
    """The effects explain this share of the variance, and neighbouring terms are correlated."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, rows))
    for column in range(1, count):
        x[column] = correlation * x[column - 1] + np.sqrt(1 - correlation**2) * x[column]
    signal = rng.choice([-1.0, 1.0], effects) @ x[rng.choice(count, effects, replace=False)]
    y = np.sqrt(share / max(effects, 1)) * signal + np.sqrt(1 - share) * rng.normal(size=rows)
    return pd.DataFrame(np.vstack([y, x]).T, columns=["y", *(f"x{k}" for k in range(count))])


def mixture_file(folder, count, shape, seed=6):
    rng, (weights, means, sds) = np.random.default_rng(seed), map(np.array, shape)
    labels, path = rng.choice(len(weights), count, p=weights), folder / "values.csv"
    pd.DataFrame({"y": rng.normal(means[labels], sds[labels])}).to_csv(path, index=False)
    return path


def events(count, edges, heights, seed=4):
    expected = np.append(0, np.cumsum(np.diff(edges) * heights))
    return np.interp(np.random.default_rng(seed).uniform(0, expected[-1], count), expected, edges)


def spins(graph, rows, seed=1):
    """The last states of many Gibbs chains, with couplings of about 0.5 on the graph's edges."""
    rng, size = np.random.default_rng(seed), graph.variables
    weights = np.zeros((size, size))
    weights[tuple(graph.edges.T)] = rng.normal(0, 0.5, len(graph.edges))
    weights += weights.T
    fields = rng.normal(0, 0.3, size) - weights.sum(axis=1) / 2
    states = rng.integers(2, size=(size, rows)).astype(float)
    for place in np.tile(np.arange(size), 20):
        near = np.flatnonzero(weights[place])
        states[place] = (
            rng.logistic(size=rows) < fields[place] + weights[place, near] @ states[near]
        )
    return pd.DataFrame(states.T.astype(int)).add_prefix("x")


def coda_files(folder, draws, parameters, seed=1):
    """Four chains of autoregressions, to five decimals, about as long as JAGS's six digits."""
    rng = np.random.default_rng(seed)
    chains = {
        f"p{number}": lfilter([1], [1, -memory], rng.standard_normal((4, draws))).round(5)
        for number, memory in enumerate(np.linspace(0, 0.9, parameters))
    }
    return gamete.write_coda(chains, folder / "coda")[0].parent
