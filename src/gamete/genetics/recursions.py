"""The HMM's recursions. Individuals are the last axis, so each loop is a vector loop."""

import numpy as np

from gamete.core.jit import inner, kernel


@kernel
def condition(
    calls: np.ndarray,
    group_offset: np.ndarray,
    marker: np.ndarray,
    is_site: np.ndarray,
    start: np.ndarray,
    transitions: np.ndarray,
    emissions: np.ndarray,
    paths: np.ndarray,
    scratch: np.ndarray,
    probabilities: np.ndarray,
    links: np.ndarray,
) -> None:
    # ahead[s, t] is proportional to P(the calls from here on, state t at the next site | s here).
    ahead, spare = paths[0], paths[1]
    total, weight = scratch[0], scratch[1]
    states, size, site = len(start), len(total), len(links)
    for s in range(states):
        for t in range(states):
            for i in range(size):
                ahead[s, t, i] = 1.0

    for point in range(len(marker) - 1, -1, -1):
        if is_site[point]:
            for s in range(states):
                _sum_rows(ahead[s], total)
                for t in range(states):
                    if site < len(links):
                        for i in range(size):
                            links[site, s, t, i] = ahead[s, t, i] / total[i]
                    for i in range(size):
                        ahead[s, t, i] = total[i] * (s == t)
            site -= 1
        if marker[point] >= 0:
            # Rescaling by one state's sum is enough, as transitions keep the sums within reach.
            _sum_rows(ahead[0], total)
            for s in range(states):
                for i in range(size):
                    weight[i] = emissions[s, group_offset[i] + calls[marker[point], i]] / total[i]
                for t in range(states):
                    for i in range(size):
                        ahead[s, t, i] *= weight[i]
        if point > 0:
            _step_back(transitions[point - 1], ahead, spare)
            ahead, spare = spare, ahead

    for s in range(states):
        for i in range(size):
            spare[0, s, i] = start[s]
    step_forward(spare[0], ahead, probabilities[0])
    _sum_rows(probabilities[0], total)
    for s in range(states):
        for i in range(size):
            probabilities[0, s, i] /= total[i]
    for site in range(len(links)):
        step_forward(probabilities[site], links[site], probabilities[site + 1])


@inner
def _sum_rows(rows: np.ndarray, total: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] = rows[0, i] + rows[1, i]
    for row in range(2, len(rows)):
        for i in range(len(total)):
            total[i] += rows[row, i]


@inner
def _step_back(transition: np.ndarray, ahead: np.ndarray, out: np.ndarray) -> None:
    states, _, size = ahead.shape
    for s in range(states):
        for t in range(states):
            first, second = transition[s, 0], transition[s, 1]
            for i in range(size):
                out[s, t, i] = first * ahead[0, t, i] + second * ahead[1, t, i]
            for u in range(2, states):
                further = transition[s, u]
                for i in range(size):
                    out[s, t, i] += further * ahead[u, t, i]


@inner
def step_forward(here: np.ndarray, link: np.ndarray, out: np.ndarray) -> None:
    """Carry each individual's state probabilities across one link."""
    states, _, size = link.shape
    for t in range(states):
        for i in range(size):
            out[t, i] = here[0, i] * link[0, t, i] + here[1, i] * link[1, t, i]
        for s in range(2, states):
            for i in range(size):
                out[t, i] += here[s, i] * link[s, t, i]
