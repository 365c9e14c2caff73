"""What a row of the table is made of."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks.measure import GAMETE


class Peer(NamedTuple):
    """`run` takes `cpu_limit`. For a sampler, `judged` picks from our parameters those it has."""

    name: str
    run: Callable
    judged: Callable | None = None


class Job(NamedTuple):
    """One piece of work, as a command that takes --out and as a call that takes `out`."""

    command: list
    call: Callable
    peer: Peer | None = None


class Analysis(NamedTuple):
    """`build` takes a folder, a count and a seed, writes the inputs, and gives the job."""

    build: Callable[..., Job]
    words: str
    small: int
    usual: int

    def count(self, place):
        return (self.small, self.usual, 10 * self.usual)[place]


def job(command, function, *files, peer=None, **options) -> Job:
    """A command's options have the names of its function's keywords."""
    words = [*GAMETE, *command.split(), *files]
    for name, value in options.items():
        words += [f"--{name.replace('_', '-')}", *[value] * (value is not True)]
    return Job(words, partial(function, *files, **options), peer)
