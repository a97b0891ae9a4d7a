"""Whether a measured crop shows the claimed sign."""

from enum import StrEnum


class Label(StrEnum):
    SH0 = "Sh0"
    SH1 = "Sh1"
    WN7 = "Wn7"
