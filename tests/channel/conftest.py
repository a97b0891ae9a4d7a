from contextlib import ExitStack

import pytest

from monitor import Server, Service
from tests.channel.helpers import Camera, Clock, Ride, make_policy


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def camera(clock):
    return Camera(clock)


@pytest.fixture
def start(stack, tmp_path, clock):
    """Starts a service on the test's clock; other keywords are changes to the policy's tables.

    The watchdog's thread wakes in real time, which would make tests differ from run to run. So
    it runs only where `ticks` asks for it.
    """

    def start(folder=None, *, ticks=False, **changes):
        files = {"state": tmp_path / "state", "journal": folder}
        service = Service(make_policy(**changes), **files, clock=clock, utc=clock.utc)
        if ticks:
            service._directives.start_watchdog()
        return stack.enter_context(service)

    return start


@pytest.fixture
def service(start):
    return start()


@pytest.fixture
def ride(service):
    return Ride(service)


@pytest.fixture
def listen(stack, tmp_path):
    def listen(service, **options):
        return stack.enter_context(Server(service, tmp_path / "s", **options)).address

    return listen
