"""Whether msgspec can be through with some bytes at once (SRV-3).

It lets no other thread run while it decodes, and millions of items or one vast string would keep
the watchdog waiting. A certificate's bulk is pixels, which it skips. This walk over the items can
only refuse: what passes is decoded as strictly as ever.
"""

ALWAYS_QUICK_BYTES = 1 << 19
MOST_ITEMS = 1 << 14  # a sign takes 10
LONGEST_STRING = 255

# For each first byte: the size of its length field, and of all else but the bytes that it counts.
_LAYOUTS = [
    *[(0, 1)] * 0xA0,  # positive fixint, fixmap, fixarray
    *[(0, size) for size in range(1, 33)],  # fixstr
    *[(0, 1)] * 4,  # nil, unused, false, true
    *[(1, 2), (2, 3), (4, 5)],  # bin
    *[(1, 3), (2, 4), (4, 6)],  # ext
    *[(0, size) for size in (5, 9, 2, 3, 5, 9, 2, 3, 5, 9)],  # float, uint, int
    *[(0, size) for size in (3, 4, 6, 10, 18)],  # fixext
    *[(1, 2), (2, 3), (4, 5)],  # str
    *[(0, 3), (0, 5)] * 2,  # array, map
    *[(0, 1)] * 32,  # negative fixint
]
_STRINGS = 0xD9, 0xDA, 0xDB


def is_quick_to_decode(data: bytes | bytearray | memoryview) -> bool:
    if len(data) <= ALWAYS_QUICK_BYTES:
        return True
    place = 0
    for _ in range(MOST_ITEMS):
        first = data[place]
        field, size = _LAYOUTS[first]
        if field:
            length = int.from_bytes(data[place + 1 : place + 1 + field])
            if first in _STRINGS and length > LONGEST_STRING:
                return False
            size += length
        place += size
        if place >= len(data):
            return True
    return False
