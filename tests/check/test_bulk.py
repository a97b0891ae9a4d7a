import msgpack
import numpy as np
import pytest

from controller import build_certificate
from monitor.decode.bulk import ALWAYS_QUICK_BYTES, MOST_ITEMS, is_quick_to_decode

pytestmark = pytest.mark.requirement("SRV-3")
# Read as items, these bytes are too many. So a walk that loses its place shows.
PIXELS = msgpack.packb(bytes(ALWAYS_QUICK_BYTES))
NUMBERS = [sign * 2**bits for sign in (1, -1) for bits in (0, 7, 8, 16, 32)] + [0.5]
LENGTHS = [0, 1, 2, 3, 4, 8, 16, 31, 32, 255, 256, 65536]
ITEMS = [
    *map(msgpack.packb, [None, True, *NUMBERS]),
    *(msgpack.packb(bytes(length)) for length in LENGTHS),
    *(msgpack.packb(msgpack.ExtType(1, bytes(length))) for length in LENGTHS),
    *(msgpack.packb("\0" * length) for length in LENGTHS if length < 256),
    *(msgpack.Packer().pack_array_header(length) for length in LENGTHS),
    *(msgpack.Packer().pack_map_header(length) for length in LENGTHS),
    msgpack.packb(0.5, use_single_float=True),
    b"\xd0\x01",
    b"\xda\0\1x",
    b"\xdb\0\0\0\1x",
]


def test_each_kind_of_item_is_one_step_of_the_right_size():
    for item in ITEMS:
        assert is_quick_to_decode(item + PIXELS + bytes(MOST_ITEMS - 2)), item[:9]
        assert not is_quick_to_decode(item + PIXELS + bytes(MOST_ITEMS - 1)), item[:9]


def test_long_strings_are_not_quick():
    assert not is_quick_to_decode(PIXELS + msgpack.packb("x" * 256))
    assert not is_quick_to_decode(msgpack.packb({"x" * ALWAYS_QUICK_BYTES: 1}))


def test_short_and_truncated_bytes_are_left_to_the_decoder():
    assert is_quick_to_decode(bytes(ALWAYS_QUICK_BYTES))
    assert not is_quick_to_decode(bytes(ALWAYS_QUICK_BYTES + 1))
    assert is_quick_to_decode(PIXELS[:-1])


def test_the_most_intricate_certificate_is_quick():
    image, signs = np.zeros((600, 600), np.uint8), [("Sh0", (0.5, 0.5, 0.1, 0.1))] * 1024
    stamp = {"counter": 1, "time_us": 1, "seal": bytes(32)}
    assert is_quick_to_decode(build_certificate(image, signs, [image] * 3, **stamp))
