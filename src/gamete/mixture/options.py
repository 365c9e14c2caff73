"""The options that choose the model: checked, and then put in standard units."""

import math
from typing import Any, NamedTuple

import numpy as np

from gamete.core.errors import InputError, choose, require_range
from gamete.core.numbers import Numbers, read_number_list
from gamete.core.options import Pair, read_pair
from gamete.mixture.model import NOT_KNOWN, Model
from gamete.mixture.units import Units

MOST_COMPONENTS = 100
DEFAULT_PRIOR = "richardson-green"

_WIDEST_RATIO = 1e7  # between a stated scale and the range of the data


class MeanPrior(NamedTuple):
    mean: float
    sd: float


class VariancePrior(NamedTuple):
    shape: float
    rate: float


class Choices(NamedTuple):
    """In the trait's units."""

    components: int | None
    max_components: int | None  # None if `components` is given
    prior: str
    variances: str
    sd: np.ndarray
    weights: np.ndarray
    mean_prior: MeanPrior | None
    variance_prior: VariancePrior | None
    weight_prior: float | None


def read_choices(
    components: int | None,
    max_components: int | None,
    prior: str,
    variances: str,
    sd: Numbers,
    weights: Numbers,
    mean_prior: Pair,
    variance_prior: Pair,
    weight_prior: float | None,
) -> Choices:
    variances = choose("--variances", variances, ("unequal", "equal"))
    sds, shares = _read_positive("--sd", sd), _read_positive("--weights", weights)
    if components is None:
        components = len(shares) or (len(sds) if len(sds) > 1 else None)
    if components is None:
        if len(sds) or variances == "equal":
            option = "--sd" if len(sds) else "--variances equal"
            raise InputError(f"{option} needs a fixed number of components. Add --components K.")
        most = Model().most if max_components is None else max_components
        max_components = _read_count("--max-components", most, 2)
    else:
        components = _read_count("--components", components, 1)
        sds = np.repeat(sds, components) if len(sds) == 1 else sds
        for option, known in (("--sd", sds), ("--weights", shares)):
            if len(known) not in (0, components):
                raise InputError(
                    f"{option} has {len(known)} for {components} components. Give one for each."
                )
    for clash, option, other in (
        (components and max_components is not None, "--max-components", "a fixed number"),
        (len(sds) and variance_prior is not None, "--variance-prior", "--sd"),
        (len(set(sds)) > 1 and variances == "equal", "--variances equal", "different --sd"),
        (len(shares) and weight_prior is not None, "--weight-prior", "--weights"),
    ):
        if clash:
            raise InputError(f"{option} cannot go with {other}. Leave one of them out.")
    if weight_prior is not None:
        require_range("--weight-prior", weight_prior, 0.01, 1000)
    return Choices(
        components,
        max_components,
        choose("--prior", prior, (DEFAULT_PRIOR,)),
        "known" if len(sds) else variances,
        sds,
        shares / shares.sum() if len(shares) else shares,
        read_pair("--mean-prior", mean_prior, MeanPrior),
        read_pair("--variance-prior", variance_prior, VariancePrior),
        weight_prior,
    )


def build_model(choices: Choices, units: Units) -> Model:
    most = choices.components or choices.max_components
    assert most is not None
    model = Model(
        fewest=choices.components or 1,
        most=most,
        concentration=float(choices.weight_prior or Model().concentration),
        equal=choices.variances == "equal",
        weights=choices.weights,
        sds=np.array([_standard_scale("--sd", sd, units) for sd in choices.sd]),
    )
    if means := choices.mean_prior:
        centre = (means.mean - units.midrange) / units.range
        _standard_scale("--mean-prior", units.range * max(abs(centre), 1), units)
        spread = _standard_scale("--mean-prior", means.sd, units)
        model = model._replace(centre=centre, spread=spread)
    if variances := choices.variance_prior:
        if variances.shape < 0.1:
            raise InputError(
                f"--variance-prior has shape {variances.shape:g}. So vague a prior gives an empty "
                "component an sd beyond any number, and makes Bayes factors for k meaningless. "
                "Give a shape of 0.1 or more, or leave the option out."
            )
        require_range("The shape in --variance-prior", variances.shape, 0.1, 10**6)
        typical = math.sqrt(variances.rate / variances.shape)
        rate = variances.shape * _standard_scale("--variance-prior", typical, units) ** 2
        model = model._replace(shape=variances.shape, rate=rate)
    return model


def describe_prior(model: Model, units: Units) -> dict[str, Any]:
    """In the trait's units. What the model lacks is None."""
    precisions = {"shape": model.shape, "rate": model.rate * units.range**2 or None}
    if not model.rate:
        precisions["rate_shape"] = model.hyper_shape
        precisions["rate_rate"] = model.hyper_rate / units.range**2
    return {
        "k": [model.fewest, model.most],
        "weights": None if len(model.weights) else {"concentration": model.concentration},
        "means": {
            "mean": units.midrange + units.range * model.centre,
            "sd": units.range * model.spread,
        },
        "precisions": None if len(model.sds) else precisions,
    }


def _read_count(option: str, count: float, fewest: int) -> int:
    if isinstance(count, str) or count % 1:
        raise InputError(f"{option} cannot be {count!r}. Give a whole number.")
    require_range(option, count, fewest, MOST_COMPONENTS)
    return int(count)


def _read_positive(option: str, given: Numbers) -> np.ndarray:
    if given is None:
        return NOT_KNOWN
    # Weights may also be typed as a ratio, such as 1:2:1.
    values = read_number_list(given.replace(":", ",") if isinstance(given, str) else given)
    if not len(values) or np.ndim(given) > 1 or not ((values > 1e-100) & (values < 1e100)).all():
        raise InputError(
            f"{option} cannot be {given!r}. Give numbers above 0, with commas between."
        )
    return values


def _standard_scale(option: str, scale: float, units: Units) -> float:
    if not 1 / _WIDEST_RATIO <= scale / units.range <= _WIDEST_RATIO:
        raise InputError(
            f"{option} implies a scale of {scale:.3g}, but the data span {units.range:.3g}. Give "
            "it in the units of the data."
        )
    return float(scale / units.range)
