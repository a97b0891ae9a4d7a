"""An operator, who releases a hold for the sake of the signal that was looked at."""

from bench.simulation.optics import Sign
from bench.simulation.referee import Referee
from bench.simulation.scenario import Naming, Order
from bench.simulation.setups import Setup
from bench.simulation.world import STOP_FACES
from controller.demo.train import SECOND_US
from monitor.decide.conditions import ONE
from monitor.decide.holds import Hold, Origin
from monitor.decide.places import Aspect
from monitor.decide.state import Frame, Release
from monitor.decide.watch import Watch, releasable, standing


class Operator:
    def __init__(self, setup: Setup, referee: Referee) -> None:
        self.camera, self.referee = setup.camera, referee
        self.seen: list[tuple[Frame, list[Sign]]] = []
        self._number: int | None = None
        self._meant: set[int] = set()  # the signals
        self._for_all = False

    def look(self, watch: Watch, which: int) -> None:
        holds = standing(watch)
        hold = holds[which % len(holds)] if holds else None
        self._number = hold and hold.number
        self._for_all = hold is not None and hold.origin in (Origin.RESTART, Origin.TOO_MANY)
        at_stop = {
            sign.signal for _, signs in self.seen for sign in signs if sign.face in STOP_FACES
        }
        self._meant = set(self.referee.shown) if self._for_all else self._signals_of(hold) & at_stop

    def release(self, watch: Watch, order: Order, now_us: int) -> Release | None:
        """None if the service would refuse it."""
        hold = releasable(watch, None if order.naming is Naming.NO_ID else self._number, now_us)
        if hold is None or (order.naming is Naming.LOOKED_AT and self._number is None):
            return None
        duration_us = round(order.seconds * SECOND_US)
        for index in self._meant:
            # A hold that knows no signal excuses none that is seen afterwards.
            self.referee.release(index, now_us if self._for_all else now_us + duration_us)
        return Release(hold.number, duration_us)

    def _signals_of(self, hold: Hold | None) -> set[int]:
        """The signal nearest to the box by which the hold is known, if it is known as an Sh0."""
        if hold is None or hold.aspect != Aspect.STOP:
            return set()
        for frame, signs in reversed(self.seen):
            for box in (each.box for each in frame.sightings if each.spot is hold.spot):
                column = (box.left + box.right) * self.camera.width / (2 * ONE)
                row = (box.top + box.bottom) * self.camera.height / (2 * ONE)
                side = (box.right - box.left) * self.camera.width / ONE
                misfits = [
                    (sum(map(abs, (x - column, y - row, size - side))), sign.signal)
                    for sign in signs
                    for x, y, size in [sign.square]
                ]
                return {index for _, index in sorted(misfits)[:1]}
        return set()
