"""A user's whole script for `gamete.sample`: a logistic regression in NumPy. FILE --out FOLDER"""

import sys

import numpy as np

import gamete
from gamete.cli.options import NOT_CONVERGED


def fit(path, out):
    x, y = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    signs = 1 - 2 * y
    model = gamete.Model(
        lambda theta: -np.logaddexp(0, signs * (theta[0] + theta[1] * x)),
        lambda theta: -(theta**2 / 25 + np.log(50 * np.pi)) / 2,
        {"a": (None, None), "b": (None, None)},
        data=y,
    )
    return gamete.sample(model, out=out)


if __name__ == "__main__":
    sys.exit(0 if fit(sys.argv[1], sys.argv[3]).converged else NOT_CONVERGED)
