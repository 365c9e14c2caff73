"""Clean crosses of many kinds, and faults to plant in them.

Each planter spoils a cross in place and returns the problems that must be reported, and no others,
as a set of (kind, place).
"""

from dataclasses import replace

import numpy as np

import gamete
from gamete.qtl.simulation import Qtl, draw_cross

DESIGNS = ("bc", "f2", "ril-self", "ril-sib", "dh", "four-way")


def clean_cross(seed, design="f2", individuals=200, markers=11, chromosomes=8, **options):
    """With an X, and two QTL that explain most of the trait."""
    qtl = [Qtl("1", 40, 2.0, 1.5 * (design == "f2")), Qtl("2", 50, -1.0)]
    sizes = {"individuals": individuals, "markers": markers, "chromosomes": chromosomes}
    options = {"x_chromosome": True, "missing": 0.05, "qtl": qtl} | sizes | options
    cross = draw_cross(np.random.default_rng(seed), design=design, **options)
    own_maps = (replace(c, positions=c.positions.copy()) for c in cross.chromosomes)
    return replace(cross, chromosomes=tuple(own_maps))


def found(cross, **options):
    problems = gamete.check(cross, jobs=1, **options).problems
    return {(x["kind"], place) for x in problems for place in _places(x)}


def _places(problem):
    if problem["kind"] == "segregation distortion" and "contradicts" not in problem["message"]:
        return [problem["chr"]]
    if problem["kind"] == "misplaced marker" and "markers" in problem:
        return problem["markers"]
    return [problem["individual"] or problem["marker"] or problem["chr"]]


def _marker(cross, rng):
    chromosome = cross.chromosomes[rng.integers(len(cross.chromosomes) - 1)]
    return chromosome, rng.integers(len(chromosome.markers))


def _random_calls(cross, rng, size):
    chain = cross.design.autosome
    return rng.choice(cross.design.genotypes, size, p=chain.start)


def swap(cross, calls):
    """The calls with the alleles exchanged; in a four-way cross, both parents'."""
    genotypes = cross.design.genotypes
    return np.select([calls == x for x in genotypes], genotypes[::-1]).astype(np.uint8)


def missing_marker(cross, rng):
    chromosome, index = _marker(cross, rng)
    chromosome.calls[index, rng.random(len(cross)) < 0.7] = 0
    return {("missing genotypes", chromosome.markers[index])}


def missing_individual(cross, rng):
    who = rng.integers(len(cross))
    for chromosome in cross.chromosomes:
        chromosome.calls[rng.random(len(chromosome.markers)) < 0.7, who] = 0
    return {("missing genotypes", cross.phenotypes.index[who])}


def distorted_marker(cross, rng):
    chromosome, index = _marker(cross, rng)
    chromosome.calls[index, rng.random(len(cross)) < 0.7] = cross.design.genotypes[0]
    return {("segregation distortion", chromosome.markers[index])}


def duplicate(cross, rng):
    first, second = np.sort(rng.choice(len(cross), 2, replace=False))
    for chromosome in cross.chromosomes:
        chromosome.calls[:, second] = chromosome.calls[:, first]
    for flags in (cross.male, cross.reverse):
        if flags is not None:
            flags[second] = flags[first]
    return {("duplicate individuals", cross.phenotypes.index[second])}


def scrambled_individual(cross, rng):
    who = rng.integers(len(cross))
    for chromosome in cross.chromosomes[:-1]:
        chromosome.calls[:, who] = _random_calls(cross, rng, len(chromosome.markers))
    return {("crossover count", cross.phenotypes.index[who])}


def noisy_marker(cross, rng):
    chromosome, index = _marker(cross, rng)
    wrong = rng.random(len(cross)) < 0.5
    chromosome.calls[index, wrong] = _random_calls(cross, rng, wrong.sum())
    return {("genotyping errors", chromosome.markers[index])}


def _move(source, origin, target, index):
    """A second typing of one marker, filed as another."""
    target.calls[index] = source.calls[origin]
    return {("misplaced marker", target.markers[index])}


def wrong_chromosome(cross, rng):
    source, target = (cross.chromosomes[i] for i in rng.permutation(len(cross.chromosomes) - 1)[:2])
    origin, index = rng.integers(len(source.markers), size=2)
    return _move(source, origin, target, index)


def wrong_place(cross, rng):
    chromosome, index = _marker(cross, rng)
    far = np.flatnonzero(np.abs(chromosome.positions - chromosome.positions[index]) >= 40)
    return _move(chromosome, rng.choice(far), chromosome, index)


def swapped_marker(cross, rng):
    chromosome, index = _marker(cross, rng)
    chromosome.calls[index] = swap(cross, chromosome.calls[index])
    return {("swapped alleles", chromosome.markers[index])}


def wrong_scale(cross, rng):
    chromosome, _ = _marker(cross, rng)
    chromosome.positions[:] /= 6
    return {("map distances", chromosome.name)}


def outlier(cross, rng):
    who, values = rng.integers(len(cross)), cross.phenotypes["trait"]
    cross.phenotypes.iloc[who, 0] = values.mean() + rng.choice([-8, 8]) * values.std()
    return {("trait outlier", cross.phenotypes.index[who])}


def shows_its_sex(cross):
    """Those with several X calls that the other sex could not have."""
    x, other = cross.chromosomes[-1].calls, replace(cross, male=~cross.male)
    possible = np.bitwise_or.reduce(other.inheritance(is_x=True).genotypes)
    return ((x > 0) & (x & possible == 0)).sum(axis=0) >= 3


def wrong_sex(cross, rng):
    who = rng.choice(np.flatnonzero(shows_its_sex(cross)))
    cross.male[who] ^= True
    return {("sex against X", cross.phenotypes.index[who])}


def exchanged_markers(cross, rng):
    first, second = (cross.chromosomes[i] for i in rng.permutation(len(cross.chromosomes) - 1)[:2])
    here, there = rng.integers(len(first.markers), size=2)
    first.calls[here], second.calls[there] = second.calls[there].copy(), first.calls[here].copy()
    return {("misplaced marker", first.markers[here]), ("misplaced marker", second.markers[there])}


def swapped_run(cross, rng):
    chromosome, _ = _marker(cross, rng)
    size = max(len(chromosome.markers) // 4, 2)
    first = rng.integers(len(chromosome.markers) - size + 1)
    run = slice(first, first + size)
    chromosome.calls[run] = swap(cross, chromosome.calls[run])
    return {("swapped alleles", marker) for marker in chromosome.markers[run]}


def scattered_errors(cross, rng):
    for chromosome in cross.chromosomes[:-1]:
        wrong = rng.random(chromosome.calls.shape) < 0.06
        chromosome.calls[wrong] = _random_calls(cross, rng, wrong.sum())
    return {("genotyping errors", None)}


def selection(cross, rng):
    """Most who lack one genotype at a locus die, and fresh chromosomes take their place."""
    chromosome, index = _marker(cross, rng)
    shape = {"individuals": 6 * len(cross), "markers": len(chromosome.markers), "chromosomes": 1}
    calls = draw_cross(rng, design=cross.design.name, **shape).chromosomes[0].calls
    alive = (calls[index] == cross.design.genotypes[0]) | (rng.random(calls.shape[1]) < 0.15)
    chromosome.calls[:] = calls[:, alive][:, : len(cross)]
    return {("segregation distortion", chromosome.name)}


def parent(cross, rng):
    who = rng.integers(len(cross))
    for chromosome in cross.chromosomes[:-1]:
        chromosome.calls[:, who] = cross.design.genotypes[0]
    return {("crossover count", cross.phenotypes.index[who])}


def misplaced_run(cross, rng):
    source, target = (cross.chromosomes[i] for i in rng.permutation(len(cross.chromosomes) - 1)[:2])
    size = max(len(source.markers) // 5, 2)
    origin, first = rng.integers(len(source.markers) - size + 1, size=2)
    return set().union(*(_move(source, origin + i, target, first + i) for i in range(size)))


def inversion(cross, rng):
    chromosome, _ = _marker(cross, rng)
    size = len(chromosome.markers) // 2
    first = rng.integers(1, size)
    chromosome.calls[first : first + size] = chromosome.calls[first : first + size][::-1].copy()
    return {("misplaced marker", marker) for marker in chromosome.markers[first : first + size]}


PLANTERS = (
    *(missing_marker, missing_individual, distorted_marker, duplicate, scrambled_individual),
    *(noisy_marker, wrong_chromosome, wrong_place, swapped_marker, wrong_scale, outlier),
    *(wrong_sex, exchanged_markers, swapped_run, scattered_errors, selection, parent),
    *(misplaced_run, inversion),
)


def varied_clean_cross(seed):
    """Any design, size and map, with one of the quirks that real crosses have and is no fault."""
    rng = np.random.default_rng([seed, 1])
    design, markers = DESIGNS[seed % len(DESIGNS)], int(rng.choice([2, 4, 7, 11, 25, 70]))
    quirk = QUIRKS[seed // len(DESIGNS) % len(QUIRKS)]
    cross = clean_cross(
        seed,
        design,
        individuals=int(rng.choice([30, 60, 120, 250, 600])),
        markers=markers,
        chromosomes=int(rng.choice([2, 5] if markers > 20 else [2, 5, 12, 19])),
        length=float(rng.choice([60, 100, 160])),
        missing=float(rng.choice([0, 0.02, 0.15])),
        typed=0.4 if quirk is two_tails_typed else 1.0,
        traits=int(rng.choice([1, 3, 20])),
    )
    quirk(cross, rng)
    return cross


def two_tails_typed(cross, rng):
    """The simulator has done it."""


def one_tail_typed_densely(cross, rng):
    low = cross.phenotypes.iloc[:, 0].rank(pct=True) < 0.6
    for chromosome in cross.chromosomes:
        chromosome.calls[np.ix_(np.arange(len(chromosome.markers)) % 3 > 0, low)] = 0


def partial_calls(cross, rng):
    """A third of the markers are dominant, or in a four-way cross show one parent only."""
    classes = {"f2": [(3, 4), (1, 6)], "four-way": [(5, 10), (3, 12), (1, 6, 8)]}
    for chromosome in cross.chromosomes[:-1] if cross.design.name in classes else ():
        for calls in chromosome.calls[rng.integers(3) :: 3]:
            kinds = classes[cross.design.name]
            for call in kinds[rng.integers(len(kinds))]:
                calls[calls & call > 0] = call


def interference(cross, rng):
    """Meioses under the chi-square model with m = 10, about a mouse's."""
    meioses = {"bc": (1,), "dh": (1,), "f2": (1, 1), "four-way": (1, 2)}.get(cross.design.name)
    for chromosome in cross.chromosomes[:-1] if meioses else ():
        states = sum(weight * _meiosis(chromosome.positions, len(cross), rng) for weight in meioses)
        chromosome.calls[:] = np.array(cross.design.genotypes)[states] * (chromosome.calls > 0)


def _meiosis(positions, size, rng):
    chiasmata = rng.gamma(11, 50 / 11, (size, 30)).cumsum(axis=1) - 1000
    crossovers = np.where(rng.random(chiasmata.shape) < 0.5, chiasmata, np.inf)
    return (crossovers < positions[:, None, None]).sum(axis=2) % 2


def rough_map(cross, rng):
    """As from another cross: each distance is off by about a fifth."""
    for chromosome in cross.chromosomes:
        gaps = np.diff(chromosome.positions)
        chromosome.positions[1:] = (gaps * rng.lognormal(0, 0.2, len(gaps))).cumsum()


def skewed_traits(cross, rng):
    values = cross.phenotypes.to_numpy()
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    shapes = (np.exp, lambda x: rng.poisson(np.exp(x / 2)), lambda x: np.exp(x).clip(max=1.5))
    cross.phenotypes[:] = shapes[rng.integers(3)](values)


QUIRKS = (
    *(lambda cross, rng: None, two_tails_typed, one_tail_typed_densely, partial_calls),
    *(interference, rough_map, skewed_traits),
)
