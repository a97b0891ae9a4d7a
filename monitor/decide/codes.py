"""The stable reason codes, each tied to the requirement in spec/ whose breach it reports."""

from enum import StrEnum


class Code(StrEnum):
    requirement: str

    def __new__(cls, name: str, requirement: str = "") -> "Code":
        code = str.__new__(cls, name)
        code._value_ = name
        code.requirement = requirement
        return code

    MALFORMED = "malformed", "CER-1"
    OVER_LIMIT = "over_limit", "CER-2"
    NO_CLAIM = "no_claim", "CER-4"
    INTERNAL_ERROR = "internal_error", "CER-5"
