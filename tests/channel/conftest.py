from contextlib import ExitStack

import pytest

from monitor import Server, Service
from tests.channel.helpers import Clock, make_policy


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def start(stack, tmp_path, clock):
    """Starts a service on the test's clock; keywords are changes to the policy's tables."""

    def start(folder=None, **changes):
        files = {"state": tmp_path / "state", "journal": folder}
        service = Service(make_policy(**changes), **files, clock=clock, utc=clock.utc)
        return stack.enter_context(service)

    return start


@pytest.fixture
def service(start):
    return start()


@pytest.fixture
def listen(stack, tmp_path):
    def listen(service, **options):
        return stack.enter_context(Server(service, tmp_path / "s", **options)).address

    return listen
