"""The highest speed from which the train stops in the room that is left (SUP-7)."""

STEP_KMH = 5
# Millimetres a second times microseconds are nanometres, so nothing is rounded.
NM_PER_MM = 1_000_000


def speed_mm_s(speed_kmh: int) -> int:
    """Rounded up."""
    return -(-speed_kmh * 2500 // 9)


def stopping_mm(speed_kmh: int, braking_mm_s2: int, reaction_ms: int) -> int:
    """v t + v² / 2a, each part rounded up."""
    speed = speed_mm_s(speed_kmh)
    reacting = -(-speed * reaction_ms // 1000)
    braking = -(-speed * speed // (2 * braking_mm_s2))
    return reacting + braking


def ceiling_kmh(room_nm: int, needs_mm: tuple[int, ...]) -> int:
    """`needs_mm` rises: it is the room needed at one step of speed, at two steps, and so on."""
    steps = 0
    for need_mm in needs_mm:
        steps += need_mm * NM_PER_MM <= room_nm
    return steps * STEP_KMH
