"""Whether a user's functions gain from threads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gamete.core.foreign import suits_threads
from gamete.inference.chains import RunSettings
from gamete.inference.samplers.jumps import Jump
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.slots import density_functions, step_functions, whole_model


def for_functions(
    settings: RunSettings, models: Sequence[Model], jumps: Sequence[Jump] = ()
) -> RunSettings:
    """One thread, unless every function that a chain calls can share the cores."""
    functions = [f for model in models for f in _functions(model)]
    functions += [f for jump in jumps for f in jump.functions]
    return settings if all(map(suits_threads, functions)) else replace(settings, jobs=1)


def _functions(model: Model) -> Iterator[Any]:
    rows = [step_functions(model, block) for block in whole_model(model).blocks]
    return (entry.function for row in [density_functions(model), *rows] for entry in row if entry)
