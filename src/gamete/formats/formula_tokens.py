"""The words of a formula. Anything that is not one of them is refused."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from gamete.core.errors import InputError

QUOTING = "Put quotes round a name that holds other characters, as in y ~ 'IL-6'."
_TOKEN = re.compile(
    r"""\s*(?:
      (?P<quoted> `[^`]*` | '[^']*' | "[^"]*" )
    | (?P<number> (?:[0-9]+\.?[0-9]* | \.[0-9]+) (?:[eE][+-]?[0-9]+)? (?![\w.] | [ ]+[\w.]) )
    | (?P<name> [\w.]+ (?:[ ]+[\w.]+)* )
    | (?P<sign> \*\* | [<>=!]= | [-+*/:^~(),=<>] )
    | (?P<other> \S )
    )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: Literal["name", "number", "sign"]
    text: str


OPEN, CLOSE, DOT = Token("sign", "("), Token("sign", ")"), Token("sign", ".")


def tokenize(text: str) -> list[Token]:
    tokens, depth = [], 0
    for match in _TOKEN.finditer(text.rstrip()):
        if match["other"] == "|":
            raise InputError(
                f"A formula cannot hold random effects: for (1|a), write C(a). {QUOTING}"
            )
        if match["other"]:
            raise InputError(f"A formula cannot hold a bare {match['other']}. {QUOTING}")
        if match["name"] == ".":
            tokens.append(DOT)
        elif match["sign"]:
            tokens.append(Token("sign", match["sign"]))
        elif match["number"]:
            tokens.append(Token("number", match["number"]))
        else:  # the table reader tidies spaces in the same way
            tokens.append(Token("name", " ".join((match["name"] or match["quoted"][1:-1]).split())))
        if (depth := depth + nesting(tokens[-1])) < 0:
            break
    if depth:
        raise InputError(f"The brackets in {text!r} do not match. Add or remove one.")
    return tokens


def nesting(token: Token) -> int:
    return (token == OPEN) - (token == CLOSE)


def split(tokens: Sequence[Token], signs: Collection[str]) -> Iterator[tuple[str, list[Token]]]:
    """The runs between those of `signs` that are outside brackets, each with the sign before it."""
    sign, start, depth = "", 0, 0
    for place, token in enumerate(tokens):
        depth += nesting(token)
        if not depth and token.kind == "sign" and token.text in signs:
            yield sign, list(tokens[start:place])
            sign, start = token.text, place + 1
    yield sign, list(tokens[start:])


def spell(tokens: Sequence[Token]) -> str:
    return "".join(", " if token == Token("sign", ",") else token.text for token in tokens)
