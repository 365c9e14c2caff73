"""A report as HTML: one page that works offline, or a fragment for a notebook."""

import functools
import json
from typing import Any

import jinja2
from markupsafe import Markup

from gamete.core.result import Provenance
from gamete.report.cells import format_table, printable
from gamete.report.document import Plot, Report, Table, Text

_MOST_ROWS = 200


def render_page(report: Report, provenance: Provenance) -> str:
    """The whole of report.html."""
    return _render("page.html", report, provenance)


def render_fragment(report: Report, provenance: Provenance) -> str:
    """The report for a notebook. Every rule of its style applies inside it only."""
    return _render("report.html", report, provenance)


def _render(template: str, report: Report, provenance: Provenance) -> str:
    return _environment().get_template(template).render(report=report, run=provenance.as_json())


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gamete.report"),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["text"] = lambda block: isinstance(block, Text)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.filters["formatted"] = lambda table: format_table(table, _MOST_ROWS)
    environment.filters["image"] = _image
    environment.filters["setting"] = _setting
    return environment


def _image(plot: Plot) -> str:
    from gamete.report.figures import draw_figure, image_uri

    return image_uri(draw_figure(plot))


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_setting, value)) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{name} {_setting(item)}".strip() for name, item in value.items())
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
