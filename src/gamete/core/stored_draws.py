"""Draws as netCDF, in the layout that ArviZ and xarray open.

The file is built in memory, because HDF5 does not recover from a full disk, and without xarray,
which takes longer to import than the file does to write.
"""

import io
import json

import h5netcdf
import h5py  # type: ignore[import-untyped]
import numpy as np

from gamete.core.result import Draws, Provenance, netcdf_name

# The attribute that holds what netCDF cannot: the original names, and which arrays are boolean.
_LAYOUT = "gamete_layout"


def encode_draws(draws: Draws, provenance: Provenance) -> bytes:
    """The content of posterior.nc."""
    stored = draws.as_netcdf()
    labels = {dim: ((dim,), np.asarray(values)) for dim, values in stored.coords.items()}
    if clashes := labels.keys() & stored.variables.keys():
        raise ValueError(f"Draws cannot have the names of dimensions: {sorted(clashes)}.")
    layout = {
        "variables": {name: [dims, x.dtype.name] for name, (dims, x) in draws.variables.items()},
        "coords": list(draws.coords),
    }
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:
        group = file.create_group("posterior")
        group.attrs.update(provenance.as_attributes() | {_LAYOUT: json.dumps(layout)})
        for name, (dims, values) in (labels | stored.variables).items():
            _write_array(group, name, dims, values)
    return content.getvalue()


def decode_draws(content: bytes) -> Draws:
    """The draws that `encode_draws` was given."""
    with h5netcdf.File(io.BytesIO(content), "r", decode_vlen_strings=True) as file:
        group = file["posterior"]
        layout = json.loads(group.attrs[_LAYOUT])
        variables = {
            name: (tuple(dims), group[netcdf_name(name)][...].astype(dtype, copy=False))
            for name, (dims, dtype) in layout["variables"].items()
        }
        coords = {dim: group[netcdf_name(dim)][...].tolist() for dim in layout["coords"]}
    return Draws(variables, coords)


def _write_array(
    group: h5netcdf.Group, name: str, dims: tuple[str, ...], values: np.ndarray
) -> None:
    for dim, size in zip(dims, values.shape, strict=True):
        if dim not in group.dimensions:
            group.dimensions[dim] = size
    if values.dtype.kind in "UO":
        group.create_variable(name, dims, dtype=h5py.string_dtype(), data=values.astype(object))
    else:
        group.create_variable(name, dims, data=values)
