"""Each Sh0 in a picture, whether a claim covers it, and the sight (FND-4 to FND-6, SGT-5)."""

from collections.abc import Sequence

from msgspec.structs import replace

from monitor.decide import search as rules
from monitor.decide import sight, zone
from monitor.decide.codes import Code
from monitor.decide.conditions import Bands
from monitor.decide.zone import MILLI, Box, Place, Survey
from monitor.judge.reasons import breaches
from monitor.measure.pixels import Pixels
from monitor.measure.pyramid import lay_out, octaves
from monitor.measure.search import search
from monitor.measure.sign import disc_diameter
from monitor.measure.visibility import measure_visibility
from monitor.policy.search import FOUND_BANDS
from monitor.verdict import FoundSign, Reason, SignVerdict, Verdict

Finding = tuple[Box, Place]


def with_search(verdict: Verdict, image: Pixels, survey: Survey, bands: Bands) -> Verdict:
    """The verdict on the claims, with all that the monitor sees for itself."""
    pyramid = octaves(image)
    seen = measure_visibility(pyramid, survey)
    points, places, spots = search(pyramid, lay_out(pyramid, survey), seen.contrast)
    findings = [
        (rules.housing(spot), zone.place(rules.housing(spot), spot.diameter, survey))
        for spot in spots
        if rules.is_stop_sign(spot, seen.contrast, FOUND_BANDS)
    ]
    signs = tuple(_placed(claim, findings, survey) for claim in verdict.signs)
    found = tuple(_found(box, place, signs, image) for box, place in findings)
    omitted = tuple(
        Reason(Code.SIGN_OMITTED, detail=f"Sh0 at {sign.box}, {sign.distance_m} m or more ahead")
        for sign in found
        if rules.is_omitted(sign.governs, sign.covered)
    )
    clutter = rules.clutter_conditions(points, places)
    sight_mm, ending = sight.sight(survey.sight_mm, survey.sign_px, seen, clutter, bands)
    reasons = verdict.reasons + omitted + breaches(clutter, bands)
    return replace(
        verdict,
        accepted=not reasons,
        reasons=reasons,
        signs=signs,
        found=found,
        sight_m=sight_mm / MILLI,
        sight_end=next(iter(breaches(ending, bands)), None),
    )


def _box(claim: SignVerdict) -> Box:
    return Box(*(MILLI * edge for edge in claim.box))


def _placed(claim: SignVerdict, findings: Sequence[Finding], survey: Survey) -> SignVerdict:
    """The controller chose the box, so whatever the monitor measured itself comes first."""
    box = _box(claim)
    place = next((place for found, place in findings if rules.same_place(box, found)), None)
    if place is None:
        measured = disc_diameter(claim.disc) if claim.disc else 0
        diameter = rules.claimed_diameter(box, measured, claim.accepted, claim.looks_like_stop)
        place = zone.place(box, diameter, survey)
    distance_m, offset_m = place.distance_mm / MILLI, place.offset_mm / MILLI
    return replace(claim, governs=place.governs, distance_m=distance_m, offset_m=offset_m)


def _found(box: Box, place: Place, claims: Sequence[SignVerdict], image: Pixels) -> FoundSign:
    covered = any(rules.covers(_box(c), c.looks_like_stop, c.governs, box) for c in claims)
    rows, columns = image.shape[:2]
    left, top, right, bottom = (round(edge / MILLI) for edge in box)
    edges = max(left, 0), max(top, 0), min(right, columns), min(bottom, rows)
    distance_m, offset_m = place.distance_mm / MILLI, place.offset_mm / MILLI
    return FoundSign(edges, distance_m, offset_m, place.governs, covered)
