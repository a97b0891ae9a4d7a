"""Keeps the fuzzer's targets working, and its findings fixed."""

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz import decoder, protocol

pytestmark = pytest.mark.requirement("PRO-1", "SRV-9")


@pytest.mark.parametrize("target", [decoder, protocol])
@given(data=st.data())
def test_changed_seeds(target, data):
    seed = bytearray(data.draw(st.sampled_from(target.seeds())))
    place, patch = data.draw(st.integers(0, len(seed))), data.draw(st.binary(max_size=2))
    seed[place : place + len(patch)] = patch
    target.run(bytes(seed))


@pytest.mark.parametrize("height", [2**53 + 1, 2**64 - 1])
def test_a_vast_size_reads_back_as_it_was_reported(height):
    image = {"width": 1, "height": height, "channels": 1, "data": b""}
    decoder.run(msgpack.packb({"v": 1, "image": image}))
