"""Files of one column, where no separator sets the title, the header and the values apart."""

import re

_NUMBER = r"[+\-\N{MINUS SIGN}]?(?:\d+(?:[.,' ]\d{3})*(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{1,4}[-/]\d\d?(?:[-/]\d{1,4})?|\d{1,4}\. ?\d\d?\. ?\d{1,4}"
    rf"|(?:\d{{1,4}}\.?[ -])?{_MONTH}[ -](?:\d\d?,?[ -])?\d{{1,4}}"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d:?\d\d))?"
_DATE = re.compile(rf"(?:{_DAY})(?:[ t]{_TIME})?|{_TIME}", re.IGNORECASE)
_VALUE = re.compile(rf"{_NUMBER}|{_DATE.pattern}|[+-]?inf(?:inity)?", re.IGNORECASE)
_WORDS = re.compile(r"[^\W\d]")
# Such as <0.5, 12 g, about 9.2 or a spreadsheet's #DIV/0!
_MEASUREMENT = re.compile(r"[<>~=+\- ]*[\d.,]+ ?\S*|\S+ -?\d+[.,]\d+|#[A-Z/0]+[!?]")
_FEWEST_ROW_NAMES = 8


def is_value(text: str) -> bool:
    """Whether a cell is spelled as a number or a date."""
    return bool(_VALUE.fullmatch(text))


def is_one_column(lines: list[str]) -> bool:
    """Whether the commas and spaces in a file's first lines are all inside cells."""
    if 2 * sum("\t" in line for line in lines) > len(lines):  # stripping would hide blank cells
        return False
    cells = [_unquoted(line.strip()) for line in lines]
    first = next((row for row, cell in enumerate(cells) if is_value(cell)), len(cells))
    body = [line.strip() for line in lines[first:]]
    values = [line for line in body if is_value(_unquoted(line))]
    if 2 * len(values) <= len(body) or len(body) < first - 2:
        return False
    bare = [value for value in values if not value.startswith('"')]
    for mark in ", ":
        split = [v for v in bare if mark in v and (mark == "," or not _DATE.fullmatch(v))]
        if split and _could_be_columns(lines[first - 1].strip() if first else None, values, mark):
            return False
    return True


def header_row(cells: list[str], missing: list[bool]) -> int | None:
    """Of a column's first cells, the last that names something before the values start."""
    first = next((row for row, cell in enumerate(cells) if is_value(cell)), None)
    if first is None:
        return 0
    names = [
        row
        for row, cell in enumerate(cells[:first])
        if not missing[row]
        and (row == 0 or (_WORDS.search(cell) and not _MEASUREMENT.fullmatch(cell)))
    ]
    return names[-1] if names else None


def _could_be_columns(header: str | None, values: list[str], mark: str) -> bool:
    if header is not None and mark in header and _unquoted(header) == header:
        return 2 * sum(mark in value for value in values) > len(values) or all(
            mark in value for value in values[:2]
        )
    if header is None or not _WORDS.search(header):
        return all(mark in value for value in values)
    # R leaves the column of row names out of the header.
    counted = all(value.startswith(f"{row}{mark}") for row, value in enumerate(values, 1))
    return counted and len(values) >= _FEWEST_ROW_NAMES


def _unquoted(line: str) -> str:
    return line[1:-1].strip() if re.fullmatch(r'"[^"]*"', line) else line
