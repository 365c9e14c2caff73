"""Lists and counts in sentences."""

from collections.abc import Mapping, Sequence

_MOST_NAMES = 12
_MOST_SKIPPED = 5


def listing(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMES:
        return f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def skipped_notes(skipped: Mapping[str, str]) -> list[str]:
    """From the reason for each trait that was left out."""
    notes = [f"Skipped {name}: {why}" for name, why in skipped.items()]
    if (more := len(notes) - _MOST_SKIPPED) > 0:
        notes[_MOST_SKIPPED:] = [f"Skipped {more:,} more, which the JSON lists under skipped."]
    return notes


def short(name: str, most: int = 24) -> str:
    """For a label on a plot."""
    return name if len(name) <= most else f"{name[: most - 1]}\N{HORIZONTAL ELLIPSIS}"
