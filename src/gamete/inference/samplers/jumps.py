"""A user's reversible jump between two models, and the checks of its inverse and Jacobian."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Real

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.samplers.calls import Function
from gamete.inference.samplers.model import Model, require_function
from gamete.inference.samplers.steps import Draw, PairFunction
from gamete.inference.samplers.switching import Link

_CHECKED_POINTS = 10
_MOST_CHECKING_CALLS = 5000  # for each direction
_INVERSE_TOLERANCE = 1e-6
_JACOBIAN_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Auxiliary:
    """`draw(theta, rng)` returns the random numbers u, and `log_density(theta, u)` weighs them."""

    draw: Draw
    log_density: PairFunction


@dataclass(frozen=True, eq=False)
class Jump:
    """`forward(theta, u)` returns the target's parameters, then any u of the way back.

    `inverse` undoes it in the same form. `log_jacobian` is that of `forward`: a function of the
    same arguments, a constant, or None for finite differences. Auxiliaries that are needed to
    match the dimensions and not given are standard normal.
    """

    source: Model
    target: Model
    forward: PairFunction
    inverse: PairFunction
    _: KW_ONLY
    log_jacobian: PairFunction | float | None = None
    auxiliary: Auxiliary | None = None
    auxiliary_back: Auxiliary | None = None

    def __post_init__(self) -> None:
        ends = (self.source, self.target)
        if not all(isinstance(end, Model) for end in ends) or self.source is self.target:
            raise InputError("A Jump's source and target must be two different Models.")
        if any(end.whole.any() for end in ends):
            raise InputError("A Jump cannot carry whole-number parameters. Sum them out.")
        for name in ("forward", "inverse"):
            require_function(name, getattr(self, name))
        if not isinstance(self.log_jacobian, Real | None):
            require_function("log_jacobian", self.log_jacobian)

    @property
    def functions(self) -> list:
        """All that a chain calls. Finite differences are a Python function."""
        sides = [side for side in (self.auxiliary, self.auxiliary_back) if side]
        jacobian = [self.log_jacobian or _log_jacobian] * (not isinstance(self.log_jacobian, Real))
        return [
            self.forward,
            self.inverse,
            *jacobian,
            *(f for x in sides for f in vars(x).values()),
        ]


def link_models(
    models: Sequence[Model],
    names: Sequence[str],
    jumps: Sequence[Jump],
    draws: Sequence[np.ndarray],
    rng: np.random.Generator,
) -> list[Link]:
    """Both directions of each jump, checked at some of each model's `draws` [draw, parameter]."""
    links: list[Link] = []
    for jump in jumps:
        ends = [models.index(jump.source), models.index(jump.target)]
        label = f"of the jump from {names[ends[0]]} to {names[ends[1]]}"
        points = [draws[end][rng.integers(len(draws[end]), size=_CHECKED_POINTS)] for end in ends]
        there, back = _directions(jump, label, points, rng)
        for link, reverse, thetas in ((there, back, points[0]), (back, there, points[1])):
            _check(link, reverse, jump.target if link.is_forward else jump.source, thetas, rng)
        links += [there._replace(source=ends[0], target=ends[1], reverse=len(links) + 1)]
        links += [back._replace(source=ends[1], target=ends[0], reverse=len(links) - 1)]
    order = np.argsort([link.source for link in links], kind="stable")
    return [links[k]._replace(reverse=int(np.argsort(order)[links[k].reverse])) for k in order]


def _directions(
    jump: Jump, label: str, points: Sequence[np.ndarray], rng: np.random.Generator
) -> list[Link]:
    models, sides = (jump.source, jump.target), (jump.auxiliary, jump.auxiliary_back)
    draws = [
        Function(side.draw, "random", f"the draw {label}", model.show, model.size) if side else None
        for model, side in zip(models, sides, strict=True)
    ]
    totals = {
        model.size + draw(thetas[0].copy(), rng).size
        for model, draw, thetas in zip(models, draws, points, strict=True)
        if draw
    }
    total = max([*totals, *(model.size for model in models)])
    if totals - {total}:
        raise InputError(
            f"The dimensions {label} do not match: with their auxiliaries, its two ends have "
            f"{min(totals)} and {total} values. Draw more on the smaller side."
        )

    def of_pair(function: PairFunction, name: str, model: Model, count: int = 0) -> Function:
        return Function(function, "pair", f"{name} {label}", model.show, total, model.size, count)

    maps = [of_pair(jump.forward, "forward", jump.source, total)]
    maps += [of_pair(jump.inverse, "inverse", jump.target, total)]
    jacobian, constant = None, 0.0
    if isinstance(jump.log_jacobian, int | float | np.number):
        constant = float(jump.log_jacobian)
    else:
        numeric = partial(_log_jacobian, maps[0], _spreads(points[0], total))
        jacobian = of_pair(jump.log_jacobian or numeric, "log_jacobian", jump.source)
    links = []
    for model, side, draw, mapping in zip(models, sides, draws, maps, strict=True):
        count = total - model.size
        drawing = draw._replace(outputs=count) if draw else None
        density = of_pair(side.log_density, "the auxiliary's log_density", model) if side else None
        functions = [mapping, drawing, density, jacobian]
        links.append(Link(0, 0, 0, model is jump.source, count, functions, constant))
    return links


def _check(
    link: Link, reverse: Link, target: Model, thetas: np.ndarray, rng: np.random.Generator
) -> None:
    (there, draw, _, jacobian), (back, _, density_back, _) = link.functions, reverse.functions
    assert there and back
    spreads = _spreads(thetas, there.length)
    for number, theta in enumerate(thetas):
        u = draw.values(theta, rng) if draw else rng.standard_normal(link.auxiliaries)
        x = np.append(theta, u)
        y = there.values(x)
        ends, arrival = target.layout, y[: target.size]
        if ((arrival <= ends.lower) | (arrival >= ends.upper)).any():
            continue
        if density_back and density_back(y.copy()).sum() == -np.inf:
            continue
        again = back.values(y)
        if (np.abs(again - x) > _INVERSE_TOLERANCE * (np.abs(x) + spreads)).any():
            raise InputError(
                f"{back.label} does not undo the other direction: {there.show(x)} comes back as "
                f"{there.show(again)}. Correct one of the two."
            )
        if number and number * 4 * len(x) > _MOST_CHECKING_CALLS:
            continue
        sign, origin = (1, x) if link.is_forward else (-1, y)
        stated = jacobian(origin.copy()).sum() if jacobian else link.log_jacobian
        found = sign * _log_jacobian(there, spreads, theta, u)
        if not abs(stated - found) < _JACOBIAN_TOLERANCE:
            forward = there if link.is_forward else back
            raise InputError(
                f"At {forward.show(origin)}, log_jacobian is {stated:.6g}, but finite differences "
                f"of {forward.label} give {found:.6g}. Correct it, or leave it out."
            )


def _spreads(thetas: np.ndarray, length: int) -> np.ndarray:
    """How much each argument of a map varies. Auxiliaries are taken to be of size 1."""
    return np.append(np.ptp(thetas, axis=0), np.ones(length - thetas.shape[1]))


def _log_jacobian(
    mapping: Function, spreads: np.ndarray, theta: np.ndarray, u: np.ndarray
) -> float:
    x = np.append(theta, u)
    sizes = np.maximum(np.abs(x), spreads)
    slopes = np.array([_slope(mapping, x, i, size) for i, size in enumerate(sizes)])
    return float(np.linalg.slogdet(slopes)[1]) if np.isfinite(slopes).all() else math.nan


def _slope(mapping: Function, x: np.ndarray, i: int, size: float) -> np.ndarray:
    """Central differences over ever shorter steps, until two agree or else where they best do.

    A long step meets curvature or leaves the map's domain, and a short one drowns in rounding.
    """
    best = last = np.full(len(x), np.nan)
    least = math.inf
    for step in size * 10.0 ** -np.arange(3, 13):
        above, below, slope = x.copy(), x.copy(), np.full(len(x), np.nan)
        above[i], below[i] = x[i] + step, x[i] - step
        with contextlib.suppress(ArithmeticError, ValueError), np.errstate(all="ignore"):
            gap = above[i] - below[i]
            slope = (mapping(above) - mapping(below)).ravel() / gap
            change = np.abs(slope - last).max() / np.abs(slope).max()
            if change < least:
                best, least = slope, change
        if least < 1e-5:
            break
        last = slope
    return np.zeros(len(x)) if least == math.inf and not last.any() else best
