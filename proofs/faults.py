"""Planted faults that take one rule out of the supervisor. Several theorems share some of them."""

from proofs.theorem import Fault

CEILING = "monitor.decide.ceiling"
DIRECTIVE = "monitor.decide.directive"
HOLDS = "monitor.decide.holds"
ODOMETER = "monitor.decide.odometer"
PLACES = "monitor.decide.places"
ROOM = "monitor.decide.room"
STATE = "monitor.decide.state"
SUPERVISOR = "monitor.decide.supervisor"
WATCH = "monitor.decide.watch"

ALWAYS_STOPS = Fault(SUPERVISOR, "if state.streak < rules.frames_to_proceed:", "if True:")
NEVER_STORES_A_HOLD = Fault(
    SUPERVISOR,
    "_replace(ceiling=ceiling,",
    "_replace(watch=state.watch._replace(holds=()), ceiling=ceiling,",
)
GAP_FORGETS_HOLDS = Fault(SUPERVISOR, "watch=watch.interrupt(state.watch)", "watch=watch.Watch()")
ON_SIGHT_OVERRIDES_GAPS = Fault(
    SUPERVISOR,
    "if state.streak < rules.frames_to_proceed:",
    "if state.streak < rules.frames_to_proceed and now_us >= state.on_sight_until_us:",
)
