"""What a scene is made of: colours (BGR) and weather, drawn at random for a season."""

from dataclasses import dataclass

import numpy as np

from controller.datasets.labels4rails.camera import Floats

GREEN, STRAW, EARTH = (45, 115, 80), (75, 135, 160), (55, 70, 85)
SNOW, STONE, RUST = (225, 215, 210), (125, 128, 132), (40, 52, 75)
# Ground and foliage. A tunnel has walls for both.
SEASONS = {
    "summer": (GREEN, (35, 80, 50)),
    "autumn": (STRAW, (35, 85, 105)),
    "spring": (EARTH, (50, 62, 62)),
    "winter": (SNOW, (50, 55, 50)),
    "tunnel": ((35, 38, 42), (25, 28, 30)),
}
SEASON_SHARES = (0.3, 0.24, 0.2, 0.2, 0.06)


@dataclass(frozen=True)
class Look:
    season: str
    sky: Floats
    ground: Floats
    foliage: Floats
    ballast: Floats
    sleeper: Floats
    rail_top: Floats
    rail_side: Floats
    gravel: float  # the strength of each texture
    patches: float
    shadows: float
    neighbours: int  # other tracks
    clutter: int  # marks on the ground that are no rails


def vary(rng: np.random.Generator, colour: Floats | tuple[int, ...], spread: float) -> Floats:
    gain = rng.lognormal(0, spread) * rng.lognormal(0, spread / 4, 3)
    return np.asarray(np.clip(gain * colour, 0, 255))


def random_look(rng: np.random.Generator) -> Look:
    season = str(rng.choice(list(SEASONS), p=SEASON_SHARES))
    ground, foliage = (vary(rng, colour, 0.35) for colour in SEASONS[season])
    ballast = vary(rng, STONE, 0.3) * rng.uniform((0.8, 0.92, 1), 1) * rng.uniform(0.55, 1)
    sleeper = vary(rng, ballast, 0.3)
    if season == "winter":
        ground = vary(rng, SNOW, 0.12)
        if rng.random() < 0.6:
            ballast, sleeper = vary(rng, ground, 0.05), vary(rng, ground, 0.04)
    side = np.minimum(vary(rng, RUST, 0.35), ballast * rng.uniform(0.5, 1.2))
    # A polished head mirrors the sky, or the trees.
    shine = rng.uniform(0.25, 1) if rng.random() < 0.7 else rng.uniform(0, 0.25)
    return Look(
        season=season,
        sky=ground if season == "tunnel" else vary(rng, (240, 215, 195), 0.2),
        ground=ground,
        foliage=foliage,
        ballast=ballast,
        sleeper=sleeper,
        rail_top=side + shine * (vary(rng, (225, 212, 205), 0.15) - side),
        rail_side=side,
        gravel=rng.uniform(0, 0.15 if ballast.mean() > 170 else 0.7),
        patches=rng.uniform(0.05, 0.5),
        shadows=rng.uniform(0.3, 0.75) if rng.random() < 0.35 else 0,
        neighbours=int(rng.choice(4, p=(0.62, 0.2, 0.1, 0.08))),
        clutter=int(rng.integers(6)),
    )
