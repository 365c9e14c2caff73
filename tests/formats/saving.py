"""The ways in which people save a table. Each takes rows of text, and gives a file's bytes."""

import csv
import datetime
import gzip
import io
import re

import openpyxl

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def text(rows, separator=",", encoding="utf-8", end="\n", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return stream.getvalue().encode(encoding)


def workbook(rows):
    """With cells of numbers and dates, between a cover sheet and another."""
    book = openpyxl.Workbook()
    book.active.append(["Collected in spring"])
    book.active.append(["Ask before sharing"])
    sheet = book.create_sheet("data")
    for row in rows:
        sheet.append([_typed(cell) for cell in row])
    book.create_sheet("log").append(["checked", "twice"])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def _typed(cell):
    if _DATE.fullmatch(cell):
        return datetime.date.fromisoformat(cell)
    return float(cell) if _NUMBER.fullmatch(cell) else cell or None


def _each(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def respelled(rows, **spellings):
    return rows[:1] + _each(rows[1:], lambda cell: spellings.get(cell, cell))


def commas(rows):
    return _each(rows, lambda cell: cell.replace(".", ",") if _NUMBER.fullmatch(cell) else cell)


def dated(rows, form):
    """`form` is for strftime, or None for a spreadsheet's serial numbers."""

    def spell(cell):
        day = datetime.date.fromisoformat(cell)
        return day.strftime(form) if form else str((day - datetime.date(1899, 12, 30)).days)

    return _each(rows, lambda cell: spell(cell) if _DATE.fullmatch(cell) else cell)


def titled(rows):
    blank = [""] * len(rows[0])
    return [["Trial 4, spring", *blank[1:]], blank, *rows]


def gapped(rows):
    """With empty rows, and empty columns at the end."""
    blank = [""] * len(rows[0])
    return [[*row, "", ""] for row in [*rows[:-1], blank, rows[-1], blank, blank]]


def spaced(rows):
    return _each(rows, lambda cell: f" {cell}\N{NO-BREAK SPACE} ")


def shouted(rows):
    words = {word: word.upper() for word in ("female", "male", "yes", "no")}
    header = [name.upper() if name.isalpha() and name.isascii() else name for name in rows[0]]
    return [header, *respelled(rows, NA="na", **words)[1:]]


def european(rows):
    return commas(dated(respelled(rows, NA="#N/A", female="F", male="m"), "%d.%m.%Y"))


WAYS = {
    "semicolons": lambda rows: text(commas(rows), ";"),
    "tabs": lambda rows: text(rows, "\t"),
    "quotes": lambda rows: text(commas(rows), quoting=csv.QUOTE_ALL),
    "bom": lambda rows: text(rows, encoding="utf-8-sig", end="\r\n"),
    "utf-16": lambda rows: text(rows, "\t", "utf-16", "\r\n"),
    "windows-1252": lambda rows: text(rows, encoding="cp1252"),
    "gzip": lambda rows: gzip.compress(text(rows)),
    "xlsx": workbook,
    "title": lambda rows: text(titled(rows)),
    "bare title": lambda rows: b"Trial 4\n" + text(rows),
    "gaps": lambda rows: text(gapped(rows)),
    "spaces": lambda rows: text(spaced(rows)),
    "case": lambda rows: text(shouted(rows)),
    "blank, F, M": lambda rows: text(respelled(rows, NA="", female="F", male="M")),
    "n/a, slashes": lambda rows: text(dated(respelled(rows, NA="n/a"), "%m/%d/%Y")),
    "dot, months": lambda rows: text(dated(respelled(rows, NA="."), "%d %b %Y")),
    "NaN, serials": lambda rows: text(dated(respelled(rows, NA="NaN"), None)),
    "all in text": lambda rows: gzip.compress(
        text(gapped(titled(spaced(european(shouted(rows))))), ";", "cp1252", "\r\n")
    ),
    "all in UTF-16": lambda rows: text(gapped(titled(european(rows))), "\t", "utf-16"),
    "all in xlsx": lambda rows: workbook(gapped(titled(shouted(respelled(rows, NA="-"))))),
}
