"""Trait values that lie too far from the rest, on the scale that suits the trait."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from gamete.core.errors import InputError
from gamete.qtl.checking.findings import FALSE_ALARM, OUTLIER, Finding
from gamete.qtl.failures import Failure, attempt

_FEWEST_VALUES, _FEWEST_DISTINCT = 10, 4
_SPIKE = 0.25  # a share of equal values, such as survivors or zeros, that is set aside
# More distant values than one in 25 may be a genotype class.
_MOST_OUTLIERS, _ONE_IN = 10, 25
_TAIL = 40  # values
# A tail is short if a normal sample would have this many values beyond its last.
_SHORT_TAIL, _FAR_PAST_SHORT_TAIL = 0.3, 7.0  # the latter in standard deviations
_CLEARLY = 2.0  # the gain in log likelihood that shows a trait to be skewed


def find_outliers(traits: pd.DataFrame) -> tuple[list[Finding], dict[str, str]]:
    """With the reason for each trait that could not be searched."""
    findings, skipped = [], {}
    for name, values in zip(traits.columns, traits.to_numpy(float).T, strict=True):
        usable = np.flatnonzero(np.isfinite(values))
        found = attempt(_outliers, values[usable], FALSE_ALARM / traits.shape[1])
        if isinstance(found, Failure):
            skipped[name] = found.reason
            continue
        far = usable[found]
        rest = np.delete(values, far) if len(far) else values
        findings += [
            Finding(
                OUTLIER,
                f"Individual {traits.index[i]} has {name} = {values[i]:g}, where the rest lie from "
                f"{np.nanmin(rest):g} to {np.nanmax(rest):g}.",
                "Check the record. If it is right, analyse with --transform rank.",
                individual=traits.index[i],
                trait=name,
                details={"value": values[i]},
            )
            for i in far.tolist()
        ]
    return findings, skipped


def _outliers(values: np.ndarray, level: float) -> np.ndarray:
    distinct, counts = np.unique(values, return_counts=True)
    if len(values) < _FEWEST_VALUES:
        raise InputError(f"It has {len(values)} values, too few to look for outliers.")
    if len(distinct) == 1:
        raise InputError("It has one value throughout.")
    if len(distinct) <= _FEWEST_DISTINCT:
        return np.empty(0, np.intp)
    spiked = counts.max() > _SPIKE * len(values) and len(distinct) > _FEWEST_VALUES
    kept = np.flatnonzero(values != distinct[counts.argmax()] if spiked else np.ones(len(values)))
    values = values[kept] / np.abs(values).max()
    far = _extreme_deviates(values, level)
    for sign in (1, -1):
        far = far[_far_despite_skew(sign * values, far, level)] if len(far) else far
    return kept[far]


def _extreme_deviates(values: np.ndarray, level: float) -> np.ndarray:
    """Rosner's test: peel off the furthest values, and keep all up to the last significant one."""
    if len(values) < _FEWEST_VALUES:
        return np.empty(0, np.intp)
    centred = values - np.median(values)
    order = np.argsort(np.abs(centred))
    centred = centred[order]
    # Each of the last few is compared with the `size` values before it.
    size = np.arange(len(values) - min(max(len(values) // _ONE_IN, 1), _MOST_OUTLIERS), len(values))
    mean = centred.cumsum()[size - 1] / size
    variance = ((centred**2).cumsum()[size - 1] - size * mean**2) / (size - 1)
    t = np.abs(centred[size] - mean) / np.sqrt(np.where(variance > 0, variance, np.inf))
    significant = size[2 * (size + 1) * stdtr(size - 1, -t / np.sqrt(1 + 1 / size)) < level]
    return order[significant.min(initial=len(values)) :][::-1]


def _far_despite_skew(values: np.ndarray, far: np.ndarray, level: float) -> np.ndarray:
    """Which stay outliers once any long upper tail of the rest is drawn in by a logarithm."""
    rest = np.delete(values, far)
    shifts = rest.std() * np.geomspace(0.003, 10, 12) - rest.min()
    logs = np.log(rest + shifts[:, None])
    gains = len(rest) * (np.log(rest.std() / logs.std(axis=1)) - logs.mean(axis=1))
    if gains.max() < _CLEARLY:
        return np.ones(len(far), bool)
    z = (values - rest.mean()) / rest.std()
    # A large QTL skews a trait without giving it a tail.
    short = len(rest) * ndtr(-np.delete(z, far).max()) > _SHORT_TAIL
    short |= gains.max() < 2 * _CLEARLY
    plain = (z[far] < 0) | (short & (z[far] > _FAR_PAST_SHORT_TAIL))
    # The strongest transform that the rest allow, as the tail is what they say least about.
    strongest, likeliest = (
        np.log(np.maximum(values, rest.min()) + shifts[index])
        for index in (np.argmax(gains > gains.max() - _CLEARLY), gains.argmax())
    )
    centre, spread = np.delete(strongest, far).mean(), np.delete(strongest, far).std(ddof=1)
    p = 2 * len(values) * stdtr(len(rest) - 1, (centre - strongest[far]) / spread)
    return plain | (np.minimum(p, _gap_p(likeliest, far)) < level / 2)


def _gap_p(values: np.ndarray, far: np.ndarray) -> np.ndarray:
    """The chance of such a gap above the rest, if their upper tail is exponential.

    It looks at that tail alone, and so sees past the skew that a large QTL gives.
    """
    rest = np.sort(np.delete(values, far))
    count = min(len(rest) // 4, _TAIL)
    excess = (rest[-count:] - rest[-count - 1]).sum() + len(far) * (rest[-1] - rest[-count - 1])
    return (excess / (excess + (values[far] - rest[-1]).clip(1e-300))) ** count
