import pytest

from monitor.decide.causes import Cause
from monitor.decide.holds import Aspect, Box, Holds, Sighting, Watch
from monitor.decide.supervisor import (
    Action,
    Directive,
    Fault,
    Frame,
    Region,
    Release,
    Rules,
    State,
    Tick,
    initial,
    step,
)

# The train covers 1 mm each microsecond, and needs 100, 200 and 300 mm at 5, 10 and 15 km/h.
RULES = Rules(50, 20, 7, 2, 3, True, True, 1_000_000, 10, (100, 200, 300))
OPTIONAL = RULES._replace(needs_signs=False, needs_track=False)
HERE, THERE = Box(10, 10, 20, 20), Box(50, 10, 60, 20)
SH0, SH1 = (Sighting(HERE, Aspect.STOP),), (Sighting(HERE, Aspect.PERMISSIVE),)
SNOW = (Sighting(HERE, Aspect.REJECTED),)


class Run:
    def __init__(self, rules=RULES, *, held=False, frames=0):
        self.rules, self.state, self.now = rules, initial(held), 1000
        for _ in range(frames):
            self.frame()

    def do(self, event, wait=0):
        self.now += wait
        self.state, self.told = step(self.state, event, self.now, self.rules)
        return f"{self.told.action} {self.told.cause} {self.told.ceiling_kmh}"

    def frame(self, sightings=(), *, wait=10, lag=0, **changes):
        frame = Frame(Cause.CLEAR, self.now + wait - lag, True, True, False, 400, sightings)
        return self.do(frame._replace(**changes), wait)


@pytest.mark.requirement("SUP-1", "SUP-2")
def test_n_accepted_frames_leave_stop():
    run = Run()
    run.do(Tick())
    assert run.told == Directive(Action.STOP, Cause.START, 0, 1000, 1050)
    assert run.frame() == "stop confirming 0"
    run.frame(lag=3)
    assert run.state == State(Holds(), Cause.CONFIRMING, True, 2, 1070, 340_000_000, True, True, 0)
    run.do(Tick(), 5)
    assert run.told == Directive(Action.PROCEED, Cause.CLEAR, 15, 1025, 1070)


@pytest.mark.requirement("SUP-3")
def test_silence_stops_exactly_at_the_deadline():
    run = Run(frames=2)
    assert run.do(Tick(), 49) == "proceed clear 15"
    assert run.do(Tick(), 1) == "stop silence 0"
    assert run.state == State(Holds(), Cause.SILENCE, had_signs=True, had_track=True)
    assert Run(frames=2).frame(wait=50) == "stop confirming 0"
    assert step(State(Holds(), deadline_us=1), Tick(), 1, RULES)[1].cause == Cause.SILENCE


@pytest.mark.requirement("SUP-4")
def test_faults_stop_with_their_cause():
    assert Run(frames=2).do(Fault(Cause.MALFORMED)) == "stop malformed 0"
    assert Run(frames=2).frame(fault=Cause.FROZEN, lag=21) == "stop frozen 0"
    assert Run(frames=2).frame(lag=21) == "stop stale 0"
    assert Run(frames=2).frame(lag=20) == "proceed clear 15"


@pytest.mark.requirement("SUP-4")
@pytest.mark.parametrize("kind", ["signs", "track"])
def test_a_required_claim_must_be_there(kind):
    absent = {f"has_{kind}": False}
    assert Run(frames=2).frame(**absent) == "stop claim_missing 0"
    run = Run(RULES._replace(**{f"needs_{kind}": False}))
    assert [run.frame(**absent) for _ in range(2)][-1] == "proceed clear 15"


@pytest.mark.requirement("SUP-4")
@pytest.mark.parametrize("absent", [{"has_signs": False}, {"has_track": False}])
def test_dropping_an_optional_claim_gains_nothing(absent):
    run = Run(OPTIONAL)
    run.frame(reach_mm=280)
    assert run.frame(**absent) == "stop claim_missing 0"
    assert run.frame(reach_mm=280) == "proceed clear 10"
    told = [run.frame(wait=40, **absent) for _ in range(4)]
    assert told == ["proceed clear 5"] * 3 + ["stop claim_missing 0"]
    run.do(Tick(), 100)
    assert {run.frame(**absent) for _ in range(3)} == {"stop claim_missing 0"}


@pytest.mark.requirement("SUP-5")
def test_a_rejected_sign_stops_while_it_is_claimed():
    run = Run(frames=2)
    told = [run.frame(SNOW), run.frame(SNOW), run.frame(), run.frame()]
    assert told == ["stop sign_rejected 0"] * 2 + ["stop confirming 0", "proceed clear 15"]


@pytest.mark.requirement("SUP-6")
def test_a_rejected_track_slows_on_what_is_left_and_then_stops():
    run = Run(frames=2)
    told = [run.frame(wait=40, track_rejected=True) for _ in range(7)]
    slow = ["slow track_rejected 10"] * 3 + ["slow track_rejected 5"] * 3
    assert told == [*slow, "stop track_rejected 0"]
    assert Run(frames=1).frame(track_rejected=True) == "stop track_rejected 0"
    assert Run(frames=2).frame(track_rejected=True, reach_mm=160) == "slow track_rejected 5"


@pytest.mark.requirement("SUP-2", "SUP-6")
def test_slow_lasts_until_n_frames_are_accepted():
    run = Run(frames=2)
    run.frame(track_rejected=True)
    run.frame()
    assert run.told == Directive(Action.SLOW, Cause.CONFIRMING, 10, 1040, 1090)
    assert run.frame() == "proceed clear 15"


@pytest.mark.requirement("SUP-7")
def test_the_ceiling_allows_for_lag_lead_and_watchdog():
    assert Run(frames=2).frame(lag=3, reach_mm=360) == "proceed clear 15"
    assert Run(frames=2).frame(lag=4, reach_mm=360) == "proceed clear 10"
    run = Run(frames=2)
    assert run.frame(reach_mm=156) == "stop range_too_short 0"
    assert run.frame() == "stop confirming 0"
    assert Run(RULES._replace(needs_mm=()), frames=3).frame(SH0) == "stop unconfigured 0"


@pytest.mark.requirement("SUP-8", "SUP-9")
def test_sight_begins_a_hold_in_m_frames_and_ends_it_in_n():
    run = Run(frames=2)
    assert [run.frame(SNOW) for _ in range(3)] == ["stop sign_rejected 0"] * 2 + ["stop hold 0"]
    assert [run.frame(SH1) for _ in range(2)] == ["stop hold 0", "proceed clear 15"]


@pytest.mark.requirement("SUP-8", "SUP-9")
def test_a_frame_with_a_fault_can_begin_a_hold_but_not_end_one():
    run = Run(frames=2)
    run.frame(SH0, fault=Cause.DELAY)
    assert (run.state.holds, run.state.cause) == (Holds(lost=True), Cause.DELAY)
    run = Run()
    run.frame(SH0)
    run.frame(SH1)
    run.frame(SH1, fault=Cause.BAD_SEAL)
    assert {run.frame(SH1) for _ in range(5)} == {"stop hold 0"}


@pytest.mark.requirement("SUP-10")
def test_a_release_allows_slow_for_its_time_and_the_sign_then_holds_again():
    run = Run()
    run.frame(SH0)
    assert run.do(Release(40)) == "stop confirming 0"
    told = [run.frame(SH0) for _ in range(4)]
    assert told == ["stop confirming 0", "slow released 10", "slow released 10", "stop hold 0"]
    assert run.state.holds == Holds(watches=(Watch(HERE, True, True),))


@pytest.mark.requirement("SUP-10")
def test_a_release_runs_out_at_an_accepted_frame():
    run = Run(held=True, frames=3)
    assert run.do(Release(30)) == "stop confirming 0"
    assert [run.frame() for _ in range(3)][1:] == ["slow released 10", "proceed clear 15"]
    assert run.do(Release(30)) == "proceed clear 15"


@pytest.mark.requirement("SUP-11")
def test_a_region_is_kept():
    run = Run(frames=2)
    run.do(Region(THERE))
    assert run.frame(SH0) == "proceed clear 15"
    run.do(Fault(Cause.DISCONNECTED))
    assert run.state.holds == Holds(region=THERE)
