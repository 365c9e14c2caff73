"""The standard normal distribution between two bounds, either of which may be infinite."""

import math

import numpy as np

from gamete.core.jit import inner


@inner
def log_mass_between(low: float, high: float) -> float:
    if low + high < 0:  # the upper tail is where erfc keeps its precision
        low, high = -high, -low
    mass = 0.5 * (math.erfc(low * math.sqrt(0.5)) - math.erfc(high * math.sqrt(0.5)))
    return math.log(mass) if mass > 0 else -math.inf


@inner
def draw_between(rng: np.random.Generator, low: float, high: float) -> float:
    """By rejection from a normal, a uniform or an exponential, whichever fits the interval."""
    sign = 1.0
    if low + high < 0:
        low, high, sign = -high, -low, -1.0
    nearest = low if low > 0 else 0.0
    rate = (nearest + math.sqrt(nearest * nearest + 4)) / 2
    while True:
        if (high - low) * rate < 1.5:
            x = low + (high - low) * rng.random()
            cost = (x * x - nearest * nearest) / 2
        elif low < 0:
            x, cost = rng.standard_normal(), 0.0
        else:
            x = low + rng.standard_exponential() / rate
            cost = (x - rate) * (x - rate) / 2
        # Worded so that NaN bounds end the loop.
        if not (x < low or x > high or (cost > 0 and rng.standard_exponential() < cost)):
            return sign * x
