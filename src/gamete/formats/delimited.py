"""Rows of cells from delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gamete.core.errors import InputError
from gamete.formats.files import require_size
from gamete.formats.lone_column import is_one_column

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ["\t", ";", ",", " "]
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x19]")
_QUOTED = re.compile(r'"[^"]*"')
_SYMBOL = re.compile(r"[^\w\s,;.:+-]")
_PADDED = re.compile(r"[ \xa0]*+([,;\t])[ \xa0]*+")
_FIRST_CELLS = re.compile("|".join(f"(?:[^{mark}]*{mark}){{8}}" for mark in _SEPARATORS) + "|.*")
_SAMPLE_LINES = 24
_SAMPLE_LINE_LENGTH = 1_000


class Dialect(NamedTuple):
    """What a control file says of its tables."""

    separator: str = ""
    comment: str = ""  # starts each of the lines above the header
    missing: tuple[str, ...] = ()


class DelimitedText:
    """A text file whose encoding and separator have been worked out."""

    def __init__(self, content: bytes, name: str, dialect: Dialect) -> None:
        self._name = name
        # Kept as UTF-8, since StringIO would take four bytes a character.
        self.content = decode(content, name)
        require_size(name, len(self.content))
        self.comments = self._blank_comments(dialect.comment) if dialect.comment else ""
        header = next(filter(str.strip, self._lines()), "")
        stated = dialect.separator if dialect.separator in header else ""
        self.separator = stated or (self._find_separator() if header else "")

    def rows(self) -> Iterator[list[str]]:
        """Spaces after a separator are ignored, so a run of spaces is one separator."""
        separator = self.separator or "\0"  # a single column
        reader = csv.reader(self._lines(), delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for row in reader:
                if reader.line_num > line and _swallowed_rows(row, separator):
                    raise csv.Error
                line = reader.line_num + 1
                yield row
        except csv.Error:
            raise InputError(
                f"{self._name}: a cell on line {line:,} does not end. "
                'Close or remove its quotation mark (").'
            ) from None

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.content), "utf-8")

    def _blank_comments(self, mark: str) -> str:
        """Their lines stay, so that rows keep their numbers."""
        start = re.escape(mark.encode(errors="replace"))
        found = re.match(rb'(?:"?%b[^\r\n]*+|[\r\n])*+' % start, self.content)
        if comments := found[0] if found else b"":
            self.content = re.sub(rb"[^\r\n]", b"", comments) + self.content[len(comments) :]
        return comments.decode()

    def _find_separator(self) -> str:
        # CleverCSV is slow, so it sees only the top left corner of the table.
        filled = islice(filter(str.strip, self._lines()), _SAMPLE_LINES)
        lines = [line[:_SAMPLE_LINE_LENGTH] for line in filled]
        if is_one_column(lines):
            return ""
        import clevercsv

        sample = "\n".join(map(_first_cells, lines))
        dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
        if dialect is None:
            raise InputError(
                f"{self._name}: cannot tell what separates the columns. "
                "Use one of comma, semicolon, tab or space throughout."
            )
        return str(dialect.delimiter)


def decode(content: bytes, name: str) -> bytes:
    """As UTF-8."""
    import charset_normalizer

    # Its scores are made for prose and misjudge tables of codes. Given one byte to score, it goes
    # by the byte-order mark and by which encodings are valid for the whole.
    match = charset_normalizer.from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is not None and (match.bom or match.encoding != "utf_8"):
        content = match.output()
    if match is None or _CONTROL_CHARACTER.search(content, 0, 10_000):
        raise InputError(
            f"{name} is not a table in a known format or encoding. Save it as UTF-8 CSV or xlsx."
        )
    return content.removesuffix(b"\x1a")  # old Windows programs end a file so


def _first_cells(line: str) -> str:
    """Without padding, and without symbols that CleverCSV would weigh as quotes or escapes."""
    unquoted = _PADDED.sub(r"\1", _SYMBOL.sub("x", _QUOTED.sub("text", line)))
    return str(_FIRST_CELLS.findall(" ".join(filter(None, unquoted.rstrip("\n").split(" "))))[0])


def _swallowed_rows(row: list[str], separator: str) -> bool:
    """Whether a cell of several lines holds what looks like a further row."""
    lines = (line for cell in row for line in cell.split("\n")[1:] if line)
    return any(line.count(separator) >= len(row) - 1 for line in lines)
