"""What the timeline of a run and that of a study share: buttons, speeds and scrubbing."""

from collections.abc import Callable, Mapping
from fractions import Fraction

from pygame import FRect as Rect

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.scenes.player import SPEEDS
from simlab.ui.canvas import Point
from simlab.ui.gui import Gesture, Gui, Region
from simlab.ui.widgets import button


def faster_than(speed: float) -> float:
    return next((it for it in SPEEDS if it > speed), SPEEDS[-1])


def slower_than(speed: float) -> float:
    return next((it for it in SPEEDS[::-1] if it < speed), SPEEDS[0])


def outside_span(first: float, last: float) -> SimlabError:
    return SimlabError(tr("the time must be from {first:g} to {last:g} s.", first=first, last=last))


def draw_buttons(
    gui: Gui, at: Point, owner: object, tips: Mapping[str, str], playing: bool, speed: float
) -> float:
    """One for each of the `owner`'s methods that has a tip. Returns where they end."""
    left, middle = at
    for sign, name, width in (
        ("↺", "restart", 32),
        ("«", "previous_mark", 26),
        ("‹", "step_back", 26),
        ("❚❚" if playing else "▶", "toggle", 44),
        ("›", "step_on", 26),
        ("»", "next_mark", 26),
        ("−", "slower", 26),
        (f"{Fraction(speed)}×", "", 46),
        ("+", "faster", 26),
    ):
        place = Rect(left + (12 if name == "slower" else 0), middle - 15, width, 30)
        if not name:
            gui.canvas.text(sign, place.center, align="center")
        elif name in tips:
            run, main = getattr(owner, name), name == "toggle"
            size = 13 if main else 18
            button(gui, place, sign, run, f"playback {name}", tips[name], main, True, size)
        else:
            continue
        left = place.right + 2
    return left


def add_track(gui: Gui, rect: Rect, scrub: Callable[[Point], None]) -> bool:
    """A press or a drag on it scrubs. Returns whether the pointer is on it."""

    def press(point: Point, button: int) -> Gesture:
        scrub(point)
        return Gesture(scrub)

    return gui.add(Region(rect.inflate(16, 0), "timeline", press))
