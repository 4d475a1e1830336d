"""Hues that stay apart for colour-blind readers (after Okabe and Ito), on dark and on light."""

from typing import Literal

Hue = Literal["blue", "orange", "green", "pink", "yellow", "violet", "red", "ink", "grey"]
Rgb = tuple[int, int, int]

ON_DARK: dict[Hue, Rgb] = {
    "blue": (86, 180, 233),
    "orange": (240, 168, 48),
    "green": (48, 196, 152),
    "pink": (224, 140, 188),
    "yellow": (240, 228, 110),
    "violet": (150, 142, 255),
    "red": (255, 82, 72),
    "ink": (240, 243, 248),
    "grey": (140, 151, 168),
}
ON_LIGHT: dict[Hue, Rgb] = {
    "blue": (0, 114, 178),
    "orange": (204, 122, 0),
    "green": (0, 140, 102),
    "pink": (186, 84, 142),
    "yellow": (140, 128, 0),
    "violet": (96, 78, 210),
    "red": (208, 36, 28),
    "ink": (26, 32, 44),
    "grey": (110, 120, 136),
}

# From dark to light, for maps. It keeps its order in grey and for colour-blind readers.
RAMP: tuple[Rgb, ...] = (
    (38, 24, 92),
    (58, 78, 150),
    (38, 132, 152),
    (48, 178, 130),
    (150, 212, 76),
    (252, 234, 84),
)

_CYCLE: tuple[Hue, ...] = ("blue", "orange", "green", "pink", "yellow", "violet")


def nth_hue(index: int) -> Hue:
    """The hue of link, joint or curve number `index`, counted from 0."""
    return _CYCLE[index % len(_CYCLE)]
