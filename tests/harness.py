"""The checks that every sampler passes. Tolerances are in Monte Carlo standard errors."""

import numpy as np
import pytest

from gamete.inference.diagnostics import summarise

LIMIT = 4.5


def slow(*values):
    """A case that only `make test-thorough` runs."""
    return pytest.param(*values, marks=pytest.mark.thorough)


def z_scores(draws, expected, expected_errors=None):
    """How far each statistic's mean over `draws[name][chain, draw]` is from its expected value."""
    scores = {}
    for name, value in expected.items():
        summary = summarise(np.atleast_2d(draws[name]).astype(float))
        # An event too rare to be seen has no spread, and counts as seen once.
        error = max(summary["mcse"], 1 / np.size(draws[name]))
        scores[name] = (summary["mean"] - value) / np.hypot(
            error, (expected_errors or {}).get(name, 0)
        )
    return scores


def assert_close(scores):
    far = {name: round(float(z), 1) for name, z in scores.items() if not abs(z) < LIMIT}
    assert scores
    assert not far, f"standard errors from the expected value: {far}"


def columns(rows):
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def joint_distribution_scores(draw_prior, update, draw_data, observe, iterations):
    """Geweke's (2004) test: alternating a sampler's update with new data must keep the prior.

    `draw_prior()` and `observe()` return the same named statistics, of an independent draw from
    the prior and of the sampler's state.
    """
    prior = columns([draw_prior() for _ in range(iterations)])
    rows = []
    for _ in range(iterations + iterations // 20):
        draw_data()
        update()
        rows.append(observe())
    means = {name: values.mean() for name, values in prior.items()}
    errors = {name: values.std() / np.sqrt(iterations) for name, values in prior.items()}
    return z_scores(columns(rows[-iterations:]), means, errors)
