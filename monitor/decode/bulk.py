"""Whether msgspec can be through with some bytes at once (SRV-3).

It lets no other thread run while it decodes, and millions of items or one vast string would keep
the watchdog waiting. A certificate's bulk is pixels, which it skips. This walk over the items can
only refuse: what passes is decoded as strictly as ever.
"""

from typing import NamedTuple

ALWAYS_QUICK_BYTES = 1 << 19  # whatever they hold, so few take only milliseconds
MOST_ITEMS = 1 << 14  # a sign takes 10
LONGEST_STRING = 255  # far longer than any key or label


class Layout(NamedTuple):
    """What follows an item's first byte. The members of a map or array are items of their own."""

    fixed_bytes: int = 0
    length_bytes: int = 0  # the size of a field that counts further bytes
    is_string: bool = False


# By first byte, in the order of the msgpack specification's table of formats.
_LAYOUTS = [
    *[Layout()] * 0xA0,  # positive fixint, fixmap, fixarray
    *[Layout(fixed_bytes=n) for n in range(32)],  # fixstr
    *[Layout()] * 4,  # nil, unused, false, true
    *[Layout(length_bytes=n) for n in (1, 2, 4)],  # bin
    *[Layout(fixed_bytes=1, length_bytes=n) for n in (1, 2, 4)],  # ext, with its type
    *[Layout(fixed_bytes=n) for n in (4, 8)],  # float
    *[Layout(fixed_bytes=n) for n in (1, 2, 4, 8)] * 2,  # uint, int
    *[Layout(fixed_bytes=1 + n) for n in (1, 2, 4, 8, 16)],  # fixext, with its type
    *[Layout(length_bytes=n, is_string=True) for n in (1, 2, 4)],  # str
    *[Layout(fixed_bytes=n) for n in (2, 4)] * 2,  # array, map
    *[Layout()] * 32,  # negative fixint
]
# The walk unpacks a plain tuple three times as fast.
_PLAIN_LAYOUTS = [(*layout,) for layout in _LAYOUTS]


def is_quick_to_decode(data: bytes | bytearray | memoryview) -> bool:
    if len(data) <= ALWAYS_QUICK_BYTES:
        return True
    place = 0
    for _ in range(MOST_ITEMS):
        fixed_bytes, length_bytes, is_string = _PLAIN_LAYOUTS[data[place]]
        place += 1
        if length_bytes:
            length = int.from_bytes(data[place : place + length_bytes])
            if is_string and length > LONGEST_STRING:
                return False
            place += length_bytes + length
        place += fixed_bytes
        if place >= len(data):
            return True
    return False
