"""MkDocs hooks. Equations become MathML here, so that the site fetches no script to show them."""

import html
import re

from latex2mathml.converter import convert

_EQUATION = re.compile(r'<(span|div) class="arithmatex">\s*\\[(\[](.*?)\\[)\]]\s*</\1>', re.DOTALL)
_PAGE_IN_DOCSTRING = re.compile(r"\bdocs/([\w-]+)\.md\b")
# latex2mathml makes identifiers of these operators, which then get no space.
_OPERATORS = {
    "<mi>&#x0007E;</mi>": "<mo>&sim;</mo>",
    "<mi>log</mi>": '<mo lspace="0.1em" rspace="0.17em">log</mo>',
}


def _mathml(equation: re.Match[str]) -> str:
    tag, tex = equation.groups()
    math = convert(html.unescape(tex), display="block" if tag == "div" else "inline")
    for identifier, operator in _OPERATORS.items():
        math = math.replace(identifier, operator)
    return f'<{tag} class="equation">{math}</{tag}>'


def on_page_content(content: str, page, **_) -> str:
    if page.file.src_uri == "api.md":
        return _PAGE_IN_DOCSTRING.sub(r'<a href="\1.html">the manual</a>', content)
    return _EQUATION.sub(_mathml, content)
