"""From a user's models, through the sampler and the saved folders, to their comparison."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.cli.main import run
from gamete.core.storage import save


def pines_model(pines, predictor):
    y, x = pines["strength"].to_numpy(), (pines[predictor] - pines[predictor].mean()).to_numpy()

    def log_normal(deviation, variance):
        return -(math.log(2 * math.pi * variance) + deviation**2 / variance) / 2

    def log_prior(theta):
        a, b, variance = theta
        spread = 3 * math.log(180_000) - math.log(2) - 4 * math.log(variance) - 180_000 / variance
        return log_normal(a - 3000, 1e6) + log_normal(b - 185, 1e4) + spread

    return gamete.Model(
        lambda theta: log_normal(y - theta[0] - theta[1] * x, theta[2]),
        log_prior,
        {"a": (None, None), "b": (None, None), "variance": (0, None)},
        name=predictor,
        data=y,
        replicate=lambda theta, rng: rng.normal(theta[0] + theta[1] * x, math.sqrt(theta[2])),
    )


def test_pines_give_the_known_bayes_factor(reference_data, tmp_path, capsys):
    pines = pd.read_csv(reference_data / "classics" / "pines.csv")
    fits = [gamete.sample(pines_model(pines, name)) for name in ("density", "adjusted_density")]
    folders = [str(save(fit, tmp_path / str(number))) for number, fit in enumerate(fits)]
    assert run(["compare", *folders, "--prior", "0.9995,0.0005", "--json"]) == 0
    first, second = json.loads(capsys.readouterr().out)["models"]
    assert (first["name"], first["words"]) == ("density", "very strong support")
    assert first["two_ln_bf"] == pytest.approx(2 * math.log(4862.1), abs=4 * first["two_ln_bf_se"])
    exact = 1 / (1 + 1999 / 4862.1)
    assert second["probability"] == pytest.approx(exact, abs=4 * second["probability_mcse"])
    assert (
        first["criteria"]["elpd_loo_difference"] < 0 < first["criteria"]["elpd_loo_difference_se"]
    )


def test_a_flat_array_is_shared_only_if_it_has_one_length():
    y = np.array([0.3, -0.4, 1.2, 0.8])

    def fit(groups):
        def log_likelihood(means):
            return -((y - means[groups]) ** 2) / 2

        bounds = {"mean": [(None, None)] * (max(groups) + 1)}
        model = gamete.Model(log_likelihood, lambda _: 0.0, bounds, data=y, flat=["mean"])
        return gamete.sample(model, evidence="laplace", draws=200)

    halves, alternate, thirds = fit([0, 0, 1, 1]), fit([0, 1, 0, 1]), fit([0, 0, 1, 2])
    comparison = gamete.compare(halves, alternate)
    squares = [(a - b) ** 2 / 2 for a, b in [y[:2], y[2:], y[::2], y[1::2]]]
    exact = squares[2] + squares[3] - squares[0] - squares[1]
    assert comparison.models[1]["two_ln_bf"] == pytest.approx(exact, abs=0.01)
    assert "q50" in comparison.summary["parameters"]["mean[2]"]
    with pytest.raises(gamete.InputError, match=r"flat prior on mean\[3\]\."):
        gamete.compare(halves, thirds)
