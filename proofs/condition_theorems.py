"""Every decision on a claim is `all_hold` over a table, so these carry over to each of them."""

from monitor.decide.codes import Code
from monitor.decide.conditions import all_hold
from proofs.theorem import Fault, Kind, implies, theorem

MODULE = "monitor.decide.conditions"
M = 10**6
Pair = tuple[int, int]


def in_band(numerator: int, denominator: int, band: Pair) -> bool:
    """CER-6, with the band in millionths."""
    return (
        (denominator > 0)
        & (band[0] * denominator <= numerator * M)
        & (numerator * M <= band[1] * denominator)
    )


@theorem(
    "CER-6",
    kind=Kind.FORMULA,
    bounds="Tables of three rows.",
    witness=((1, 2), (3, 4), (5, 6), (0, M), (0, M), (0, M)),
    faults={
        "the upper limit is left out": Fault(
            MODULE, "(scaled <= most * denominator)", "(scaled < most * denominator)"
        )
    },
)
def a_table_holds_iff_each_ratio_is_in_its_band(
    a: Pair, b: Pair, c: Pair, band_a: Pair, band_b: Pair, band_c: Pair
) -> bool:
    """A table holds if and only if each row has a positive denominator and a ratio in its band."""
    table = [(Code.SIGN_AREA, *a), (Code.SIGN_FILL, *b), (Code.SIGN_SIZE, *c)]
    bands = {Code.SIGN_AREA: band_a, Code.SIGN_FILL: band_b, Code.SIGN_SIZE: band_c}
    return all_hold(table, bands) == in_band(*a, band_a) & in_band(*b, band_b) & in_band(*c, band_c)


@theorem(
    "CER-6",
    "SIG-9",
    kind=Kind.SAFETY,
    bounds="Tables of one row.",
    witness=((1, 2), (1, M - 1), (0, M)),
    faults={
        "the lower limit is reversed": Fault(
            MODULE, "(least * denominator <= scaled)", "(least * denominator >= scaled)"
        )
    },
)
def a_stricter_policy_never_accepts_more(ratio: Pair, strict: Pair, lax: Pair) -> bool:
    """What passes a band passes every wider one: so too, wider `stop_signs` never hold less."""
    row = [(Code.SIGN_AREA, *ratio)]
    narrower = (lax[0] <= strict[0]) & (strict[1] <= lax[1])
    passes = all_hold(row, {Code.SIGN_AREA: strict})
    return implies(narrower & passes, all_hold(row, {Code.SIGN_AREA: lax}))
