"""The speed ceiling."""

from monitor.decide.ceiling import ceiling_kmh, speed_mm_s, stopping_mm
from proofs.theorem import UNBOUNDED, Fault, Kind, assume, theorem

MODULE = "monitor.decide.ceiling"
MOST_STEPS = 80  # to 400 km/h


@theorem(
    "SUP-7",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(40,),
    faults={"rounds down": Fault(MODULE, "-(-speed_kmh * 2500 // 9)", "speed_kmh * 277")},
)
def speed_is_rounded_up(kmh: int) -> bool:
    """A speed in mm/s is the least integer that is not below the true one."""
    speed = speed_mm_s(kmh)
    return (3600 * speed >= kmh * 1_000_000) & (3600 * (speed - 1) < kmh * 1_000_000)


@theorem(
    "SUP-7",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(40, 800),
    faults={"too short a distance": Fault(MODULE, "(2 * braking_mm_s2)", "(3 * braking_mm_s2)")},
)
def braking_distance_is_rounded_up(kmh: int, braking: int) -> bool:
    """The braking distance is the least integer that is not below v² / 2a."""
    assume((kmh >= 0) & (braking >= 1))
    speed, distance = speed_mm_s(kmh), stopping_mm(kmh, braking, 0)
    return (2 * braking * distance >= speed * speed) & (
        2 * braking * (distance - 1) < speed * speed
    )


@theorem(
    "SUP-7",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(40, 800, 1000),
    faults={"no reaction time": Fault(MODULE, "reacting + braking", "braking")},
)
def reaction_distance_is_added(kmh: int, braking: int, reaction_ms: int) -> bool:
    """The reaction time adds the least integer that is not below v t."""
    assume(braking >= 1)
    added = stopping_mm(kmh, braking, reaction_ms) - stopping_mm(kmh, braking, 0)
    exact = speed_mm_s(kmh) * reaction_ms
    return (1000 * added >= exact) & (1000 * (added - 1) < exact)


@theorem(
    "SUP-7",
    kind=Kind.SAFETY,
    bounds="Rising tables of up to 80 speeds.",
    witness=(3_500_000, [1, 2, 3, 4, 5]),
    faults={
        "an exact fit is refused": Fault(MODULE, "NM_PER_MM <= room_nm", "NM_PER_MM < room_nm")
    },
)
def ceiling_allows_a_speed_iff_it_stops_in_the_room(room_nm: int, needs: list[int]) -> bool:
    """A step of speed is within the ceiling if and only if the train stops from it in the room."""
    assume(len(needs) <= MOST_STEPS)
    needs_mm = tuple([need for need in needs])  # noqa: C416
    rising = True
    for index in range(len(needs_mm) - 1):
        rising &= needs_mm[index] <= needs_mm[index + 1]
    assume(rising)
    ceiling = ceiling_kmh(room_nm, needs_mm)
    holds = (ceiling % 5 == 0) & (ceiling >= 0) & (ceiling <= 5 * len(needs_mm))
    for steps, need_mm in enumerate(needs_mm, 1):
        holds &= (5 * steps <= ceiling) == (need_mm * 1_000_000 <= room_nm)
    return holds
