"""What the usual names of a breeder's columns say of them."""

import re

from gamete.formats.spellings import plain_name

_CODE = re.compile(
    r"(herd|hys|hy|htd|herdyear(season)?|herdtestday|cg|contemporarygroup|flock|farm|pen|cage|tank"
    r"|nest|batch|block|plot|site|location|trial|breed|line|strain|sex|gender|sire|dam|family)"
    r"(id|no|code|number)?"
)
_PERHAPS_CODE = re.compile(
    r"(year|season|month|parity|lactation|group|generation|treatment|diet|rep|replicate|env"
    r"|environment|litter|region|class|type)(id|no|code|number)?|.+code"
)
_BIRTH = re.compile(
    r"(birth|hatch|b)(year|yr|date)|(year|yr|date)(of)?(birth|born)|yob|dob|born|birth|cohort"
)


def is_code(name: str) -> bool:
    """Whether whole numbers under this name label levels, beyond doubt."""
    return bool(_CODE.fullmatch(plain_name(name)))


def may_be_code(name: str) -> bool:
    return bool(_PERHAPS_CODE.fullmatch(plain_name(name)))


def is_birth_year(name: str) -> bool:
    return bool(_BIRTH.fullmatch(plain_name(name)))
