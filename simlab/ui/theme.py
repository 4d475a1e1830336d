"""The colours of the window."""

from collections.abc import Mapping
from dataclasses import dataclass

from simlab.core.values.palette import ON_DARK, ON_LIGHT, Hue, Rgb

Colour = Rgb | Hue


@dataclass(frozen=True, eq=False)
class Theme:
    stage: Rgb
    panel: Rgb
    control: Rgb
    hover: Rgb
    grid: Rgb
    edge: Rgb
    text: Rgb
    muted: Rgb
    accent: Rgb
    on_accent: Rgb
    shade: float  # how dark a shadow is
    hues: Mapping[Hue, Rgb]

    def rgb(self, colour: Colour) -> Rgb:
        return self.hues[colour] if isinstance(colour, str) else colour

    def faded(self, colour: Colour, strength: float, behind: Rgb | None = None) -> Rgb:
        """The colour as it looks at this strength over the stage, or over `behind`."""
        pairs = zip(self.rgb(colour), behind or self.stage, strict=True)
        red, green, blue = (round(back + (front - back) * strength) for front, back in pairs)
        return red, green, blue


THEMES = {
    "dark": Theme(
        stage=(16, 20, 28),
        panel=(24, 29, 40),
        control=(38, 45, 60),
        hover=(52, 62, 82),
        grid=(31, 38, 51),
        edge=(54, 63, 82),
        text=(228, 233, 241),
        muted=(148, 159, 177),
        accent=ON_DARK["blue"],
        on_accent=(10, 18, 28),
        shade=0.16,
        hues=ON_DARK,
    ),
    "light": Theme(
        stage=(253, 253, 251),
        panel=(241, 243, 246),
        control=(223, 228, 235),
        hover=(206, 214, 225),
        grid=(229, 232, 236),
        edge=(196, 203, 214),
        text=(26, 32, 44),
        muted=(88, 99, 116),
        accent=ON_LIGHT["blue"],
        on_accent=(255, 255, 255),
        shade=0.04,
        hues=ON_LIGHT,
    ),
}
