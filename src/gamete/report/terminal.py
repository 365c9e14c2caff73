"""The brief sections of a report as plain text."""

import codecs
import shutil
import sys
import textwrap
import unicodedata

from gamete.report.cells import Column, format_table, printable
from gamete.report.document import Report, Table, Text

_MOST_ROWS = 30
_WIDEST_PROSE = 100
_INDENT = "  "
_ASCII = {
    "\N{EN DASH}": "-",
    "\N{EM DASH}": "-",
    "\N{MINUS SIGN}": "-",
    "\N{MIDDLE DOT}": "-",
    "\N{MULTIPLICATION SIGN}": "x",
    "\N{PLUS-MINUS SIGN}": "+/-",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{INFINITY}": "inf",
    "\N{REPLACEMENT CHARACTER}": "?",
}


def render_text(report: Report) -> str:
    """The summary, fitted to the width and encoding of standard output."""
    width = max(40, min(shutil.get_terminal_size((_WIDEST_PROSE, 0)).columns, _WIDEST_PROSE))
    parts = ["\n".join(_wrap(report.title, width) + _wrap(report.subtitle, width))]
    for section in report.sections:
        shown = [b for b in section.blocks if isinstance(b, Text | Table)] if section.brief else []
        blocks = ["\n".join(_block_lines(block, width)) for block in shown]
        if blocks:
            parts.append("\n".join([*_wrap(section.title, width), "\n\n".join(blocks)]))
    return "\n\n".join(parts)


def _block_lines(block: Text | Table, width: int) -> list[str]:
    if isinstance(block, Text):
        label = "Warning: " if block.tone == "warning" else ""
        return _wrap(label + block.text, width, _INDENT)
    columns, caption = format_table(block, _MOST_ROWS)
    rows = zip(*map(_align, columns), strict=True)
    lines = [(_INDENT + "  ".join(row)).rstrip() for row in rows]
    return lines + _wrap(caption, width, _INDENT)


def _wrap(text: str, width: int, indent: str = "") -> list[str]:
    return textwrap.wrap(
        _displayable(text),
        width,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _align(column: Column) -> list[str]:
    """The header, a rule and the cells, all of one width."""
    texts = [_displayable(text) for text in (column.header, *column.cells)]
    width = max(map(_width, texts))
    texts.insert(1, "-" * width)
    pad = str.rjust if column.numeric else str.ljust
    return [pad(text, width + len(text) - _width(text)) for text in texts]


def _width(text: str) -> int:
    """In a terminal, East Asian characters take two places and combining marks none."""
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def _displayable(text: str) -> str:
    """`text` on one line, in characters that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    text = printable(text).replace("\n", " ").replace("\t", " ")
    if codecs.lookup(encoding).name != "utf-8":
        text = text.translate(str.maketrans(_ASCII))
    return text.encode(encoding, "backslashreplace").decode(encoding)
