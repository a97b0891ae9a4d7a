"""Theorems on the gate. That confidence lies in [0, 1] is a chain of lemmas, one for each step."""

from monitor.decide import gate
from monitor.decide.codes import Code
from monitor.decide.conditions import all_hold
from monitor.decide.gate import Split, Tallies
from monitor.policy.perception import Gate
from proofs.condition_theorems import M, Pair
from proofs.theorem import UNBOUNDED, Fault, Kind, assume, implies, theorem

MODULE = "monitor.decide.gate"
SPLIT = Split(10, 15000, 90, 500)
TALLIES = Tallies((SPLIT, SPLIT, SPLIT), SPLIT, (9, 9, 9), 0)
THETA = 460_000
BANDS = Gate().bands


def between(ratio: Pair, most: int) -> bool:
    return (ratio[1] > 0) & (ratio[0] >= 0) & (ratio[0] <= most * ratio[1])


def same(a: Pair, b: Pair) -> bool:
    return (a[0] == b[0]) & (a[1] == b[1])


def passes(fused: Split, confidence: Pair, identical_pairs: int, gamma: int) -> bool:
    """With the policy's own bands, and any γ."""
    most = BANDS[Code.TRACK_CONFIDENCE][1]
    bands = {**BANDS, Code.TRACK_CONFIDENCE: (gamma, most)}
    return all_hold(gate.gate_conditions(fused, confidence, identical_pairs), bands)


@theorem(
    "GAT-1",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(118, THETA),
    faults={"a scale of 256": Fault(MODULE, "255 * theta //", "256 * theta //")},
)
def a_map_votes_iff_its_probability_exceeds_theta(value: int, theta: int) -> bool:
    """Comparing a byte with `highest_background` is comparing value/255 with θ, exactly."""
    return (value > gate.highest_background(theta)) == (value * M > 255 * theta)


@theorem(
    "GAT-1",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(SPLIT, THETA),
    faults={"the sum is not halved": Fault(MODULE, "total, 2 * denominator", "total, denominator")},
)
def a_score_is_the_mean_of_two_margins(split: Split, theta: int) -> bool:
    """Equations 1 to 3: half the sum of the track's and the background's mean margins."""
    above = M * split.track_sum - 1530 * theta * split.track_pixels
    below = 1530 * theta * split.background_pixels - M * split.background_sum
    track = 1530 * (M - theta) * max(1, split.track_pixels)
    background = 1530 * theta * max(1, split.background_pixels)
    return same(
        gate.score(split, theta), (above * background + below * track, 2 * track * background)
    )


@theorem(
    "GAT-1",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(5, 1, 1),
    faults={"an empty class divides by 0": Fault(MODULE, "max(pixels, 1) * span", "pixels * span")},
)
def a_mean_margin_lies_in_0_1(margin: int, pixels: int, span: int) -> bool:
    """If no pixel's margin exceeds the span, the mean is in [0, 1], and 0 for an empty class."""
    assume((pixels >= 0) & (span > 0) & (margin >= 0) & (margin <= pixels * span * 1530))
    mean = gate.mean_margin(margin, pixels, span)
    return between(mean, 1) & implies(pixels == 0, mean[0] == 0)


@theorem(
    "GAT-1",
    "GAT-3",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=((1, 2), (1, 3)),
    faults={"the wrong denominator": Fault(MODULE, "b[0] * a[1], a", "b[0] * b[1], a")},
)
def sums_of_shares_are_bounded(a: Pair, b: Pair) -> bool:
    """Two ratios in [0, 1] add to at most 2, and a third makes at most 3."""
    assume(between(b, 1))
    total = gate.add(a, b)
    return implies(between(a, 1), between(total, 2)) & implies(between(a, 2), between(total, 3))


@theorem(
    "GAT-3",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(0, 0, 0),
    faults={"an empty union divides by 0": Fault(MODULE, "- overlap, 1)", "- overlap, 0)")},
)
def an_iou_lies_in_0_1(overlap: int, a: int, b: int) -> bool:
    """Equation 4 gives a ratio in [0, 1], which is 0 for an empty union."""
    assume((overlap >= 0) & (overlap <= a) & (overlap <= b))
    iou = gate.iou(overlap, a, b)
    return between(iou, 1) & (iou[0] == overlap) & implies(a + b > 0, iou[1] == a + b - overlap)


@theorem(
    "GAT-3",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(TALLIES,),
    faults={"the wrong pair": Fault(MODULE, "iou(ac, a, c)", "iou(ac, a, b)")},
)
def agreement_is_the_mean_of_three_ious(tallies: Tallies) -> bool:
    """Equation 6: a third of the sum of the three pairs' IoU."""
    pixels = [version.track_pixels for version in tallies.versions]
    (p, q), (r, s), (t, u) = (
        gate.iou(overlap, pixels[i], pixels[j])
        for overlap, (i, j) in zip(tallies.overlaps, ((0, 1), (0, 2), (1, 2)), strict=True)
    )
    return same(gate.agreement(tallies), (p * s * u + r * q * u + t * q * s, 3 * q * s * u))


@theorem(
    "GAT-3",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=((1, 2), (2, 3)),
    faults={"a denominator is dropped": Fault(MODULE, "fused_score[1] * agreed[1]", "agreed[1]")},
)
def confidence_lies_between_0_and_the_agreement(score: Pair, agreed: Pair) -> bool:
    """The product of a score and an agreement, both in [0, 1], is in [0, agreement]."""
    assume(between(score, 1) & between(agreed, 1))
    n, d = gate.confidence(score, agreed)
    product = same((n, d), (score[0] * agreed[0], score[1] * agreed[1]))
    return product & between((n, d), 1) & (n * agreed[1] <= agreed[0] * d)


@theorem(
    "GAT-2",
    kind=Kind.FORMULA,
    bounds="Three versions, as in every certificate.",
    witness=((1, 2), (2, 3), (2, 3)),
    faults={"the last of the best": Fault(MODULE, "[1] > scores", "[1] >= scores")},
)
def mcv_takes_the_first_of_the_best(a: Pair, b: Pair, c: Pair) -> bool:
    """No version scores above the chosen one, and every earlier one scores below it."""
    assume(between(a, 1) & between(b, 1) & between(c, 1))
    chosen = gate.most_confident((a, b, c))
    best, held = (a, b, c)[chosen], True
    for version, (n, d) in enumerate((a, b, c)):
        held &= n * best[1] < best[0] * d if version < chosen else n * best[1] <= best[0] * d
    return held


@theorem(
    *("GAT-4", "GAT-5", "GAT-6"),
    kind=Kind.FORMULA,
    bounds="Up to 8192² pixels in each class; the default bands, with any γ.",
    witness=(SPLIT, (9, 10), 0, 560_000),
    faults={
        "identical maps pass": Fault(MODULE, "(Code.TRACK_IDENTICAL_MAPS, identical_pairs, 1),", "")
    },
)
def the_gate_passes_iff_required(
    fused: Split, confidence: Pair, identical_pairs: int, gamma: int
) -> bool:
    """It passes if and only if confidence ≥ γ, both classes occur, and no two maps are equal."""
    track, background = fused.track_pixels, fused.background_pixels
    assume(between(confidence, 1) & (identical_pairs >= 0) & (max(track, background) <= 8192**2))
    confident = confidence[0] * M >= gamma * confidence[1]
    required = confident & (track > 0) & (background > 0) & (identical_pairs == 0)
    return passes(fused, confidence, identical_pairs, gamma) == required


@theorem(
    "GAT-5",
    kind=Kind.SAFETY,
    bounds="The default bands, with any γ.",
    witness=(Split(0, 0, 100, 0), (1, 1), 0, 0),
    faults={
        "emptiness is ignored": Fault(MODULE, "(Code.TRACK_EMPTY, fused.track_pixels, 1),", "")
    },
)
def an_empty_map_never_passes(
    fused: Split, confidence: Pair, identical_pairs: int, gamma: int
) -> bool:
    """Whatever the confidence and γ."""
    assume(fused.track_pixels == 0)
    return implies(passes(fused, confidence, identical_pairs, gamma), False)


@theorem(
    "GAT-2",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(TALLIES, ((1, 2), (2, 3), (2, 3)), True),
    faults={
        "the votings are swapped": Fault(MODULE, "if not mcv:", "if mcv:"),
        "another version's tallies": Fault(MODULE, "versions[chosen]", "versions[0]"),
        "another version's mask": Fault(MODULE, "(chosen, chosen, chosen)", "(chosen, 0, 0)"),
    },
)
def the_fused_tallies_are_those_of_the_voters(
    tallies: Tallies, scores: tuple[Pair, Pair, Pair], mcv: bool
) -> bool:
    """The gate scores the map that the corridor follows: the majority, or the most confident."""
    best = gate.most_confident(scores)
    required = (tallies.versions[best], (best,) * 3) if mcv else (tallies.majority, (0, 1, 2))
    return gate.fuse(tallies, scores, mcv) == required
