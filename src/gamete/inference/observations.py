"""The record of which observations a model was fitted to."""

import hashlib
from typing import Any

import numpy as np

from gamete.core.errors import InputError


def describe_data(observed: np.ndarray) -> dict[str, Any]:
    """The count and a checksum of the observations, whatever their order and type of number."""
    rows = as_rows(observed)
    checksum = hashlib.sha256(str(rows.shape).encode())
    checksum.update(np.sort(as_keys(rows)).tobytes())
    return {"observations": len(rows), "sha256": checksum.hexdigest()}


def as_rows(observed: np.ndarray) -> np.ndarray:
    """[observation, value], as float64 with one zero and one NaN, or else as text."""
    try:
        values = np.atleast_1d(observed)
    except ValueError as error:
        raise InputError("The data's rows differ in length. Pad them with NaN.") from error
    if values.size == 0:
        raise InputError("The data have no observations.")
    rows = values.reshape(len(values), -1)
    try:
        numbers = rows.astype(float)
    except (TypeError, ValueError):
        return np.array(rows.astype(str).tolist())  # by way of a list, to shed spare width
    return np.where(np.isnan(numbers), np.nan, numbers + 0.0)


def as_keys(rows: np.ndarray) -> np.ndarray:
    """Each row as one string of bytes, the same on any machine."""
    portable = np.ascontiguousarray(rows, dtype=rows.dtype.newbyteorder(">"))
    return portable.view(f"S{portable[0].nbytes}").ravel()
