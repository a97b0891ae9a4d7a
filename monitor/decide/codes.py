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

    SIGN_SIZE = "sign_size", "SIG-1"
    SIGN_ASPECT = "sign_aspect", "SIG-1"
    SIGN_HALVES = "sign_halves", "SIG-3"
    SIGN_AREA = "sign_area", "SIG-3"
    SIGN_BALANCE = "sign_balance", "SIG-3"
    SIGN_SEPARATION = "sign_separation", "SIG-4"
    SIGN_FILL = "sign_fill", "SIG-4"
    SIGN_LEAST_TAPER = "sign_least_taper", "SIG-4"
    SIGN_MOST_TAPER = "sign_most_taper", "SIG-4"
    SIGN_ROUNDNESS = "sign_roundness", "SIG-4"
    SIGN_CONTRAST = "sign_contrast", "SIG-5"
    SIGN_FACE_LEVEL = "sign_face_level", "SIG-5"
    SIGN_BAR_BRIGHTNESS = "sign_bar_brightness", "SIG-6"
    SIGN_BAR_LEVEL = "sign_bar_level", "SIG-6"
    SIGN_HOUSING_BRIGHTNESS = "sign_housing_brightness", "SIG-6"
    SIGN_HOUSING_LEVEL = "sign_housing_level", "SIG-6"
    SIGN_ANGLE = "sign_angle", "SIG-7"

    TRACK_CONFIDENCE = "track_confidence", "GAT-4"
    TRACK_EMPTY = "track_empty", "GAT-5"
    TRACK_FULL = "track_full", "GAT-5"
    TRACK_IDENTICAL_MAPS = "track_identical_maps", "GAT-6"
