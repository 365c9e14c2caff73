"""A report as plain data. Analyses build one; the terminal, notebook and HTML render it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# Every analysis gives its answer, and then sections with these titles.
TRUST = "How far to trust it"
MODEL = "The model"


@dataclass(frozen=True)
class Text:
    """A paragraph. "lead" is the answer, "note" small print, "warning" a reason for doubt."""

    text: str
    tone: Literal["plain", "lead", "note", "warning"] = "plain"


@dataclass(frozen=True, eq=False)
class Table:
    """A frame whose columns have display names; its index is not shown.

    `formats` maps a column to a format spec for its numbers, such as ".2f" or ".0%". Without
    one, columns such as "Mean" and "2.5%" are as precise as their row's "SD" or "SE".
    """

    frame: "pd.DataFrame"
    caption: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Plot:
    """A figure, drawn only on demand: `draw` adds axes to an empty figure of `size` inches."""

    name: str
    caption: str
    draw: "Callable[[Figure], None]"
    size: tuple[float, float] = (8.0, 3.0)


Block = Text | Table | Plot


@dataclass(frozen=True)
class Section:
    """A titled run of blocks. The text and tables of `brief` sections are the terminal summary."""

    title: str
    blocks: Sequence[Block]
    brief: bool = False


@dataclass(frozen=True)
class Report:
    """Everything there is to show about one result."""

    title: str
    subtitle: str
    sections: Sequence[Section]

    @property
    def plots(self) -> dict[str, Plot]:
        """The plots by name, in order."""
        blocks = (block for section in self.sections for block in section.blocks)
        return {block.name: block for block in blocks if isinstance(block, Plot)}
