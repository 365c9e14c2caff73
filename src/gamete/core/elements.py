"""The names of the single quantities in an array of draws."""

import itertools
from collections.abc import Mapping

import numpy as np

# Along this dimension of `Draws`, each label is a parameter's whole name.
WHOLE_NAMES = "parameter_name"


def name_elements(
    name: str, dims: tuple[str, ...], values: np.ndarray, coords: Mapping[str, list]
) -> dict[str, np.ndarray]:
    """[chain, draw] for each element, named as in a summary: b, m[2,3], beta[g3]."""
    if values.ndim == 2:
        return {name: values}
    own = zip(dims[2:], values.shape[2:], strict=True)
    labels = itertools.product(*(coords.get(dim, range(1, size + 1)) for dim, size in own))
    names = (",".join(map(str, label)) for label in labels)
    if dims[2] != WHOLE_NAMES:
        names = (f"{name}[{label}]" for label in names)
    return dict(zip(names, np.moveaxis(values.reshape(*values.shape[:2], -1), 2, 0), strict=True))
