"""A monitor and the train that obeys it, on a clock that only the simulation advances."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from controller.demo.train import KMH, SECOND_US, Driver, Train
from monitor import Directive, Policy, Service, Verdict

SPEED_REPORT_US = SECOND_US // 20
UTC_AT_START_US = 1_800_000_000 * SECOND_US
# Asks for all the speed that the monitor allows, as briskly as a light locomotive can.
EAGER = Driver(acceleration=1.0)


class Cab:
    """The train reacts as late, and brakes as weakly, as the policy allows."""

    def __init__(
        self, policy: Policy, *, reports: bool = True, journal: Path | None = None
    ) -> None:
        self.now_us, self._reports = 0, reports
        self._scratch = TemporaryDirectory(prefix="railcert-")
        self.service = Service(
            policy,
            state=Path(self._scratch.name) / "state",
            journal=journal,
            clock=lambda: self.now_us,
            utc=lambda: self.utc_us,
        )
        self.train = Train.under(policy, self.now_us)
        self.train.driver = EAGER
        self.directives = [self.service.directive()]  # each that differs from the one before
        self.wait(SPEED_REPORT_US)  # no picture from the start itself counts

    @property
    def utc_us(self) -> int:
        return UTC_AT_START_US + self.now_us

    @property
    def seconds(self) -> float:
        return self.now_us / SECOND_US

    @property
    def directive(self) -> Directive:
        return self.directives[-1]

    def wait(self, duration_us: int) -> None:
        until_us = self.now_us + duration_us
        while self.now_us < until_us:
            report_us = (self.now_us // SPEED_REPORT_US + 1) * SPEED_REPORT_US
            self.now_us = min(report_us, until_us)
            self.obey(self.service.directive())
            if self._reports and self.now_us == report_us:
                self.obey(self.service.report_speed(self.train.speed / KMH))

    def submit(self, certificate: bytes) -> Verdict:
        verdict, directive = self.service.submit(certificate)
        assert directive, "this is the monitor's only controller"
        self.obey(directive)
        return verdict

    def obey(self, directive: Directive) -> None:
        self.train.obey(directive)
        last = self.directive
        if (directive.cause, directive.ceiling_kmh) != (last.cause, last.ceiling_kmh):
            self.directives.append(directive)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.service.close()
        self._scratch.cleanup()
