"""How people spell sexes, yes and no, IDs, and the names of columns that hold IDs or dates."""

import re
from collections.abc import Callable, Collection

# All in lower case.
FEMALE_WORDS = ("f", "fem", "female", "woman", "girl", "\N{FEMALE SIGN}")
MALE_WORDS = ("m", "male", "man", "boy", "\N{MALE SIGN}")
SEXES = dict.fromkeys(FEMALE_WORDS, "female") | dict.fromkeys(MALE_WORDS, "male")
SEX_NAMES = ("sex", "gender")
TRUTHS = dict.fromkeys(["yes", "y", "true", "t"], 1) | dict.fromkeys(["no", "n", "false", "f"], 0)

# As `plain_name` gives them, the likeliest first.
_INDIVIDUALS = ("animal", "individual", "indiv", "ind", "person", "subject", "sample")
ID_NAMES = ("id", "iid", *(x + end for x in _INDIVIDUALS for end in ("", "id")), "member", "name")
KINDS_OF_INDIVIDUAL = ("patient", "case", "mouse", "cow", "calf", "tree", "plant", "bird", "tag")
LINE_NAMES = ("line", "strain", "ril", "genotype", "gid", "taxa", "accession", "variety", "clone")

_PUNCTUATION = re.compile(r"[\W_]")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id([\W_].*)?|[fi]id)|.*[a-z](ID|Id)")
_LABEL_NAME = re.compile(
    rf"({'|'.join(ID_NAMES + KINDS_OF_INDIVIDUAL)})(ids?|name|no|number)?|tumou?r(id|name|no)"
    r"|ids|index|row(names?)?|obs|no|.*barcode"
)
_LINE_NAME = re.compile(rf"({'|'.join(LINE_NAMES)})(ids?|name|no|number)?")
_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(birth|hatch|event|b)?(dates?|datum|dob)(ofbirth)?(?![a-z])|^(born|birth)$)"
    r"|[a-z]Date"
)
_EXPONENT = re.compile(r"[1-9](\.\d{1,14})?e\+?(0?\d|1[0-4])")


def plain_name(name: str) -> str:
    return _PUNCTUATION.sub("", name).casefold()


def match_name(
    name: str, known: Collection[str], fold: Callable[[str], str] = str.casefold
) -> str | None:
    """The known name that this spells, in any letter case if that leaves no doubt."""
    if name in known:
        return name
    folded = fold(name)
    alike = [other for other in known if fold(other) == folded]
    return alike[0] if len(alike) == 1 else None


def names_ids(name: str) -> bool:
    """Whether a column of this name holds IDs, whatever its values."""
    return bool(_ID_NAME.fullmatch(name))


def may_name_ids(name: str, *, of_lines: bool = False) -> bool:
    """Whether it does if its values fit. `of_lines` is for data with one row to an inbred line."""
    plain = plain_name(name)
    is_label = _LABEL_NAME.fullmatch(plain) or (of_lines and _LINE_NAME.fullmatch(plain))
    return bool(is_label) or name == "#" or names_ids(name)


def names_dates(name: str) -> bool:
    return bool(_DATE_NAME.search(name))


def loosely(id: str) -> str:
    """What survives a careless typist, and programs that take 007 for 7 and 100000 for 1e+05."""
    text = id.casefold()
    if "e" in text and _EXPONENT.fullmatch(text):
        text = str(float(text))
    return text.removesuffix(".0").lstrip("0")
