"""The slow, obvious twin of the HMM: a sum over every path of genotypes."""

import numpy as np

HALDANE = lambda distance: (1 - np.exp(-distance / 50)) / 2  # noqa: E731


def joint_genotypes(cross, chromosome, points, error_prob):
    """P(states at `points` | calls), as [individual, state at the first point, ...]."""
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    states = len(inheritance.chain.start)
    positions = np.union1d(chromosome.positions, points)
    transitions = inheritance.chain.transitions(HALDANE(np.diff(positions)))
    if chromosome.male_positions is not None:
        male = np.interp(positions, chromosome.positions, chromosome.male_positions)
        fractions = zip(HALDANE(np.diff(male)), HALDANE(np.diff(positions)), strict=True)
        transitions = [np.kron(*([[1 - r, r], [r, 1 - r]] for r in pair)) for pair in fractions]
    paths = np.indices([states] * len(positions)).reshape(len(positions), -1)
    prior = np.array(inheritance.chain.start)[paths[0]]
    for step, table in enumerate(transitions):
        prior = prior * table[paths[step], paths[step + 1]]

    joint = np.zeros((len(cross), *[states] * len(points)))
    wanted = tuple(paths[np.searchsorted(positions, points)])
    for individual, genotypes in enumerate(inheritance.genotypes.T):
        weight = prior.copy()
        for position, call in zip(
            chromosome.positions, chromosome.calls[:, individual], strict=True
        ):
            if call:
                codes = np.array([1, 2, 4, 8]) if cross.design.name == "four-way" else genotypes
                wrong = error_prob / (len(codes) - 1)
                read_as = np.where(genotypes[:, None] == codes, 1 - error_prob, wrong)
                weight *= (read_as @ (codes & call > 0))[
                    paths[np.searchsorted(positions, position)]
                ]
        np.add.at(joint[individual], wanted, weight / weight.sum())
    return joint
