"""A user's whole script for the pines Bayes factor. Prints its error and the CPU time of a call."""

import sys
from dataclasses import replace

from numba import njit

import gamete
from benchmarks.measure import cpu_seconds
from benchmarks.targets.rows import REFERENCE
from tests.models import classics

functions, method, draws, calls = sys.argv[1:]
jit = njit if functions == "Numba" else classics.unchanged
# Without data there is no LOO or BIC, which the peer does not work out either.
models = [replace(classics.pines(REFERENCE, x, jit), data=None) for x in classics.PINES_EVIDENCE]
jumps = [classics.pines_jump(*models, jit)] if method == "reversible jump" else None
for _ in range(int(calls)):
    seconds, result = cpu_seconds(
        lambda: gamete.choose_model(models, jumps=jumps, draws=int(draws))
    )
print(result.models[0]["two_ln_bf_se"] / 2, seconds)
