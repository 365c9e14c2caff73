"""Reading NAME:PART,PART from the command line."""

import sys


def choose(requests, names, parts_of):
    """Pairs of a name and one of its parts. Where none is named, all are meant."""
    chosen = []
    for request in requests or names:
        name, _, listed = request.partition(":")
        _require([name], names)
        parts = listed.split(",") if listed else list(parts_of(name))
        _require(parts, parts_of(name))
        chosen += [(name, part) for part in parts]
    return chosen


def _require(given, known):
    if unknown := [name for name in given if name not in known]:
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from {', '.join(known)}.")
