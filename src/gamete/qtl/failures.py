"""One trait's failure, kept from ending the work on the others."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from gamete.core.errors import InputError
from gamete.inference.cluster import ClusterError

Value = TypeVar("Value")


class Failure(NamedTuple):
    reason: str


def attempt(function: Callable[..., Value], *args: Any) -> Value | Failure:
    """Faults of the machine, such as a full disk, are no one trait's and still end the run."""
    try:
        return function(*args)
    except (ClusterError, MemoryError, OSError, ImportError):
        raise
    except InputError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"The fit failed ({type(error).__name__}: {error}).")
