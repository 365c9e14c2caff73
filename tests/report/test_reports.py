import base64
import io
import re
import subprocess
import sys
import warnings
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

from gamete.core.errors import InputError
from gamete.core.result import Draws, Provenance
from gamete.core.sources import Source
from gamete.core.storage import read
from gamete.report.cells import MISSING, format_table
from gamete.report.document import Plot, Report, Section, Table, Text
from gamete.report.figures import draw_figure, image_uri
from gamete.report.reported import ReportedResult
from gamete.report.terminal import render_text
from gamete.report.traces import draw_traces

NAMES = ['"><script>x</script>', "$x^{$", "体重 वजन", "a\x1b[2J\x00\u202eb"]


class Toy(ReportedResult):
    kind = "toy"

    def report(self):
        name, table = self.summary["name"], self.tables["loci"]

        def draw_bars(figure):
            axes = figure.subplots()
            axes.bar([f"{name}{k}" for k in range(3)], [1, 20, 300], label=name)
            axes.set(yscale="log", title=name)
            figure.legend(loc="outside upper right")

        series = {name: self.draws.variables["x"][1]}
        blocks = [Text(name, "lead"), Text("Short run.", "warning"), Table(table, name)]
        return Report(
            name,
            name,
            [
                Section(name, [*blocks, Plot("bars", name, draw_bars)], brief=True),
                Section("Chains", [Plot("traces", "", lambda f: draw_traces(f, series))]),
                Section("Model", [Text("Small print.", "note")]),
                Section("Empty", [Table(pd.DataFrame())]),
            ],
        )


def toy(name="bp"):
    table = pd.DataFrame({name: [name, "b"], "Effect": [-1.234, np.nan]})
    draws = Draws({"x": (("chain", "draw"), np.random.default_rng(1).normal(size=(4, 5000)))})
    provenance = Provenance({name: [name]}, 12345, (Source(name, "abc123"),))
    return Toy({"name": name}, {"loci": table}, provenance, draws)


def tags_of(page):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    return tags


def svg_of(uri):
    return ElementTree.fromstring(base64.b64decode(uri.partition(",")[2]))


def test_the_terminal_shows_the_brief_sections():
    assert str(toy()).splitlines()[3:] == [
        "bp",
        "  bp",
        "",
        "  Warning: Short run.",
        "",
        "  bp  Effect",
        "  --  ------",
        "  bp   -1.23",
        f"  b        {MISSING}",
        "  bp.",
    ]


def test_the_terminal_wraps_prose_and_aligns_wide_characters(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    blocks = [Text("word " * 50), Table(pd.DataFrame({"a": ["体重", "abcd"], "b": [1, 2]}))]
    lines = render_text(Report("T", "", [Section("S", blocks, brief=True)])).splitlines()
    assert max(map(len, lines)) <= 50
    assert lines[-2:] == ["  体重  1", "  abcd  2"]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8"])
def test_any_name_prints_in_any_encoding(encoding, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    text = repr(toy(" ".join(NAMES)))
    print(text)
    assert all(line.isprintable() for line in text.split("\n"))


@pytest.mark.parametrize(
    ("values", "spec", "cells"),
    [
        ([1234567, 2], None, ["1,234,567", "2"]),
        ([0.99951, 0.25, 1e-9, 0], None, ["1.000", "0.250", "< 0.001", "0.000"]),
        ([0.5, -2e-4], None, ["0.500", "-0.000200"]),
        ([12.345, -5.0, 101.0], None, ["12.3", "-5.0", "101.0"]),
        ([12345.6, 101.0, 0.002], None, ["12,346", "101", "0.00200"]),
        ([1.234e-9, 0.0], None, ["1.23e-09", "0"]),
        ([np.inf, np.nan], None, ["∞", MISSING]),
        ([0.256, "none", None], ".0%", ["26%", "none", MISSING]),
        ([3, np.nan], "d", ["3", MISSING]),
        ([True, False], None, ["yes", "no"]),
        (pd.array([1, None], dtype="Int64"), None, ["1", MISSING]),
    ],
)
def test_cells(values, spec, cells):
    table = Table(pd.DataFrame({"x": values}), formats={"x": spec} if spec else {})
    assert format_table(table, 10)[0][0].cells == cells


@pytest.mark.parametrize(
    ("rows", "cells"),
    [
        ([(9.7, 0.088, 9.53), (0.48, 0.4, -0.3)], ["9.700 0.088 9.530", "0.480 0.400 -0.300"]),
        ([(0.3, 0.2, 0.1), (0.002, 1e-4, 0.0018)], ["0.30 0.20 0.10", "0.00200 0.00010 0.00180"]),
        ([(2.5, 0.5, 1), (3.1e-9, 2e-10, 0)], ["2.50 0.50 1.00", "3.10e-09 2.00e-10 0"]),
        ([(1234.56, 0.011, 1234.54)], ["1,234.560 0.011 1,234.540"]),
        ([(500.4, 20_000.0, 0.0312)], ["500 20,000 0.0312"]),
        ([(1.5, 0.0, 1.5), (0.25, np.nan, np.inf)], ["1.50 0 1.50", f"0.250 {MISSING} ∞"]),
    ],
)
def test_estimates_are_as_precise_as_their_own_sd(rows, cells):
    columns, _ = format_table(Table(pd.DataFrame(rows, columns=["Mean", "SD", "2.5%"])), 10)
    assert list(map(" ".join, zip(*(x.cells for x in columns), strict=True))) == cells


def test_numbers_given_as_text_line_up_and_names_do_not():
    frame = pd.DataFrame({"BF": ["> 23.6", "2.4 ± 0.1"], "Chr": ["1", "4"], "At": ["1@3.5"] * 2})
    assert [column.numeric for column in format_table(Table(frame), 9)[0]] == [True, False, False]


def test_a_long_table_says_that_it_was_cut():
    (column,), cut = format_table(Table(pd.DataFrame({"x": range(5000)})), 30)
    assert (len(column.cells), cut) == (30, "The first 30 of 5,000 rows.")


def test_names_stay_text_and_the_page_needs_nothing_else(tmp_path):
    with warnings.catch_warnings(action="error"):
        page = (toy(" ".join(NAMES)).save(tmp_path) / "report.html").read_text("utf-8")
    tags = tags_of(page)
    assert "script" not in dict(tags)
    assert "12345" in page and "abc123" in page
    anchors = {f"#{attributes.get('id')}" for _, attributes in tags}
    assert {attributes["href"] for tag, attributes in tags if tag == "a"} < anchors
    for image in (attributes["src"] for tag, attributes in tags if tag == "img"):
        text = "".join(svg_of(image).itertext())
        assert all(name in text for name in NAMES[:3])
        assert "mathdefault" not in text
    assert "://" not in page


def test_a_loaded_result_gives_the_same_bytes_under_any_user_style(tmp_path):
    first = toy().save(tmp_path / "first")
    loaded = read(first, {"toy": Toy})
    with matplotlib.rc_context({"lines.linestyle": ":", "text.usetex": True}):
        second = loaded.save(tmp_path / "second")
        assert matplotlib.rcParams["text.parse_math"]
    assert str(loaded) == str(toy())
    for name in ("report.html", "result.json"):
        assert (first / name).read_bytes() == (second / name).read_bytes()


def test_notebook_styles_do_not_leak():
    fragment = toy()._repr_html_()
    assert not {"html", "body", "nav"} & dict(tags_of(fragment)).keys()
    css = re.sub(r"/\*.*?\*/|@media[^{]*{", "", fragment.split("<style>")[1].split("</style>")[0])
    selectors = ",".join(re.findall(r"([^{}]+){", css)).split(",")
    assert all(selector.strip().startswith(".gamete-report") for selector in selectors)


def test_a_plot_can_be_shown_and_saved_later():
    result = toy(" ".join(NAMES[:3]))
    assert result.plots == ["bars", "traces"]
    figure = result.plot("bars")
    with warnings.catch_warnings(action="error"):
        figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")
    assert figure._repr_html_().startswith("<img")
    with pytest.raises(InputError, match="bars, traces"):
        result.plot("lod")


@pytest.mark.parametrize("length", [0, 1, 100_000])
def test_traces_stay_light(length):
    series = {str(k): np.arange(2 * length).reshape(2, length) for k in range(5)}
    figure = draw_figure(Plot("traces", "", lambda figure: draw_traces(figure, series)))
    assert len(figure.axes) == 5
    assert all(len(line.get_xdata()) <= 300 for line in figure.axes[0].lines)


def test_a_crowded_scatter_stays_light():
    points = np.random.default_rng(1).normal(size=(2, 20_000))

    def draw(figure):
        figure.colorbar(figure.subplots().scatter(*points, c=points[0], s=2))

    assert len(image_uri(draw_figure(Plot("crowd", "", draw)))) < 1_000_000


def test_printing_imports_nothing_heavy():
    code = (
        "import sys, gamete.report.reported, gamete.report.style, gamete.report.traces;"
        "print(*{'matplotlib', 'jinja2', 'xarray', 'h5netcdf', 'h5py'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
