"""What a scene provides. Playback, panels, plots, help, saving and export come from the shell."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce, wraps
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from pygame import FRect as Rect

from simlab.core.mechanics.points import motion_at, places_at, skeleton
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known, optional
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Parameter, Values
from simlab.scenes.about import About
from simlab.scenes.noise import noise_in
from simlab.scenes.player import Player
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas, Point
from simlab.ui.form import Section
from simlab.ui.gui import Gesture, Gui
from simlab.ui.popups import Entry, Popup

S = TypeVar("S", bound=System)
T = TypeVar("T")
Vectors = Sequence[tuple[Point, Point]]  # where each acts, and its two components

_FINER = 1e-4  # than other read-outs, those of an error are read


@dataclass(frozen=True)
class Plot:
    """Signals of one unit against another signal. Those that the system lacks are left out."""

    title: str
    y: tuple[str, ...]
    x: str = "t"
    log: bool = False
    seconds: float = 10.0
    floor: float = 0.0  # the axis reaches at least this far from 0, so that rest looks like rest
    dashed: tuple[str, ...] = ()  # those of `y` that are only wanted or believed


@dataclass(frozen=True)
class Readout:
    """One with a `name` is a number, which the notebook can record: `value`, in the SI `unit`."""

    label: str
    text: str
    hue: Hue | None = None
    name: str = ""
    value: float = math.nan
    unit: str = ""

    @classmethod
    def number(
        cls, name: str, label: str, value: Callable[[], float], unit: str = "", digits: int = 4
    ) -> Self | None:
        """None if it needs a hidden value."""
        if (found := known(value)) is None:
            return None
        text = format_quantity(found, "" if math.isnan(found) else unit, digits)
        return cls(label, text, None, name, float(found), unit)

    @classmethod
    def of(cls, label: str, text: Callable[[], str]) -> Self | None:
        """None if its text needs a hidden value."""
        return known(lambda: cls(label, text()))


@dataclass(frozen=True)
class Body:
    """A point that the ruler snaps to, with its velocity and net force for the arrows."""

    position: Point
    velocity: Point = (0.0, 0.0)
    force: Point = (0.0, 0.0)


def once_a_frame(method: Callable[[Any], T]) -> Callable[[Any], T]:
    """For what a scene's parts all ask for. Within `drawing`, it is worked out only once."""

    @wraps(method)
    def remembered(scene: "Scene[Any]") -> T:
        found = scene._in_this_frame
        if found is None:
            return method(scene)
        if method not in found:
            found[method] = method(scene)
        return found[method]

    return remembered


class Scene(Generic[S]):
    """Draws a system, and turns gestures into commands on `player`. Drawing changes nothing.

    Methods marked with `@key` become keys, buttons in the panel and lines of help. The shell keeps
    the letters C, E, F, G, I, K, O, P, R, V, X, Y and Z for itself.

    Whatever it says comes from `system`, which lacks an exercise's hidden values. A part that can
    do without them goes in `with optional()`, so that the parts after it are still drawn.
    """

    opens_with_panels: ClassVar[bool] = True
    least_stage_height: ClassVar[float] = 0  # the plots give way rather than squeeze it below this
    angles_from_above: ClassVar[bool] = False  # where the protractor's zero is
    file_suffixes: ClassVar[tuple[str, ...]] = ()  # of the files that `open_file` takes
    looks: ClassVar[tuple[str, ...]] = ()  # the attributes that choose what is drawn, for a film
    advanced: ClassVar[tuple[str, ...]] = ()  # keys that the Scene menu has, but not the panel
    shows_energy = shows_tensions = False  # tools of the shell's

    def __init__(self, player: Player) -> None:
        self.player = player
        self._in_this_frame: dict[object, Any] | None = None
        self._greatest: tuple[object, dict[str, float]] = (None, {})  # of each read-out
        # The shell sets these.
        self.stage = Rect(0, 0, 800, 600)
        self.zoom, self.pan = 1.0, (0.0, 0.0)
        self.patience = 0.002  # s that a frame waits for slow work: a quick answer shows at once
        self.is_filmed = False  # so that it leaves out buttons, which nobody could press
        self.say: Callable[[str], None] = lambda message: None
        self.explore: Callable[[str], None] = lambda study: None  # opens the study of that name
        self.show: Callable[[Popup], None] = lambda popup: None
        self.choose_function: Callable[[], None] = lambda: None  # asks for a controller's file

    # What a scene writes.

    @property
    def hint(self) -> str:
        """One line of what to try."""
        raise NotImplementedError

    def about(self) -> About:
        """Its page "What is this?"."""
        return About(self.hint, ())

    @property
    def plots(self) -> Sequence[Plot]:
        raise NotImplementedError

    def update(self, held: bool = False) -> None:
        """Follow the motion, before a frame is drawn. `held` is during a drag on the stage."""

    @property
    def is_animated(self) -> bool:
        """Whether its picture changes even while the run is paused."""
        return False

    @property
    def planned(self) -> Mapping[str, Array]:
        """What some signals are meant to do, with the times as "t". The plots dash them."""
        return {}

    def put_down(self) -> bool:
        """Stop work of its own, or put a tool of its own away. Whether there was any."""
        return False

    def fit(self) -> Camera:
        """The view of `self.stage` before any zoom."""
        raise NotImplementedError

    def draw(self, gui: Gui) -> None:
        raise NotImplementedError

    def readouts(self) -> Sequence[Readout | None]:
        """With None for each that an exercise withholds."""
        return ()

    def expert_readouts(self) -> Sequence[Readout | None]:
        """Those that are shown on demand. By default, the error of the energy account."""
        if not self.system.has_energy:
            return ()
        return [self.error_readout(self.system.own_signal("drift"))]

    def press(self, point: Point, button: int) -> Gesture | None:
        """A press on the stage. Without a gesture in answer, dragging moves the view."""
        return None

    def hover(self, point: Point) -> None:
        """The mouse moved over the stage, during a live run and with no tool in hand."""

    def bodies(self) -> Sequence[Body]:
        """By default the system's points, after the origin."""
        if not self.actual.points:
            return ()
        with optional():
            places, velocities, accelerations = motion_at(self.system, self.t, self.state)
            masses = [[it.mass] for it in self.system.points]
            return _bodies(places, velocities, accelerations * masses)
        places, velocities, _ = motion_at(self.actual, self.t, self.state)
        return _bodies(places, velocities, 0 * places)  # a motion can be seen, but not a force

    def contact_forces(self) -> Vectors:
        """Where each push of a floor or pull of a string acts, and its force."""
        return ()

    def weights_and_tensions(self) -> tuple[Vectors, Vectors] | None:
        """If it can tell them."""
        return None

    @property
    def plant_area(self) -> Rect:
        """The part of the stage that no card takes."""
        return self.stage

    def draw_measured(self, canvas: Canvas, phase: Array, hue: Hue) -> None:
        """A real system in this phase, over the model. By default its points and their links."""
        if self.actual.points:
            state = self.state[: self.actual.layout.size]
            state[self.actual.layout.phase] = phase
            places = places_at(self.actual, self.t, state)
            canvas.line(self.camera.points(skeleton(self.actual, places)), hue, 1.5, dash=7)
            for centre in self.camera.points(places):
                canvas.ring(centre, 9, hue, 2.5)

    def arrow_scales(self) -> tuple[float, float] | None:
        """Metres of arrow for 1 m/s and for 1 N, if the bodies have arrows."""
        return None

    def shows(self, parameter: Parameter[Any]) -> bool:
        """Whether the panel offers this parameter just now."""
        return True

    def as_shown(self, parameter: Parameter[Any]) -> Parameter[Any]:
        """The same parameter as the panel presents it: with names for its values, for one."""
        return parameter

    @property
    def section(self) -> Section | None:
        """Groups of parameters that the panel folds under one heading."""
        return None

    def stand_ins(self) -> Values:
        """What the panel shows for a matrix that is left empty, so that it can be edited."""
        return {}

    def copy_entries(self) -> list[Entry]:
        """The ways to put its matrices on the clipboard, if it has any."""
        return []

    def is_slow(self, parameter: Parameter[Any]) -> bool:
        """Whether a change takes longer than a frame, so that its slider waits to be let go."""
        return False

    def open_file(self, path: Path) -> None:
        """Take a dropped or chosen file that ends in one of `file_suffixes`."""

    def look_like(self, other: "Scene[S]") -> None:
        """Take over its `looks`, and nothing that is tied to its run."""
        for path in (*self.looks, "shows_energy", "shows_tensions"):
            *owners, name = path.split(".")
            setattr(reduce(getattr, owners, self), name, attrgetter(path)(other))

    @contextmanager
    def drawing(self) -> Iterator[None]:
        self._in_this_frame = {}
        try:
            yield
        finally:
            self._in_this_frame = None

    # What it may use.

    @property
    @once_a_frame
    def system(self) -> S:
        """Whatever uses one of its hidden values raises `Hidden`."""
        return self.player.system  # type: ignore[return-value]

    @property
    @once_a_frame
    def actual(self) -> S:
        """The true system, only for what anyone can see: where things are, and what they do.

        No number that is written or stored may come from it.
        """
        return self.player.simulation.system  # type: ignore[return-value]

    @property
    def state(self) -> Array:
        return self._shown_state().copy()

    @once_a_frame
    def _shown_state(self) -> Array:
        return self.player.shown_state

    @property
    @once_a_frame
    def places(self) -> Array:
        """Those of its points just now, in metres."""
        return places_at(self.actual, self.t, self.state)[0]

    @property
    def t(self) -> float:
        return self.player.simulation.t

    @property
    @once_a_frame
    def camera(self) -> Camera:
        """`fit`, zoomed about the middle of the stage and then moved."""
        fitted, (x, y) = self.fit(), self.stage.center
        left = x + (fitted.origin[0] - x) * self.zoom + self.pan[0]
        top = y + (fitted.origin[1] - y) * self.zoom + self.pan[1]
        return Camera((left, top), fitted.scale * self.zoom)

    def readout(self, name: str, digits: int = 4, decimals: int | None = None) -> Readout | None:
        """That of a signal. Rounded to `decimals`, it comes to rest with the motion."""
        if not (signal := self.system.signals.get(name)):
            return None
        value = signal.shown(float(self.player.recent(name)[0]))
        if abs(value) < self._noise(name, signal.unit, value):
            value = 0.0
        # Rounded twice, so that a steady 14.715 does not flicker between 14.71 and 14.72.
        shown = float(f"{value:.{digits + 3}g}") if decimals is None else round(value, decimals)
        text = format_quantity(shown, signal.unit, digits)
        return Readout(signal.label, text, signal.hue, name, value, signal.unit)

    def error_readout(self, name: str, digits: int = 2) -> Readout | None:
        """That of a signal which is small by nature, as the drift is."""
        if not (signal := self.system.signals.get(name)):
            return None
        value = float(self.player.recent(name)[0])
        if abs(value) < _FINER * noise_in(self.system, 0):
            value = 0.0
        text = format_quantity(value, signal.unit, digits)
        return Readout(signal.label, text, signal.hue, name, value, signal.unit)

    def _noise(self, name: str, unit: str, value: float) -> float:
        """Energies are sums of one another, so they share their noise."""
        if self._greatest[0] is not self.actual:
            self._greatest = self.actual, {}
        greatest, kind = self._greatest[1], unit if unit == "J" else name
        size = greatest[kind] = max(greatest.get(kind, 0.0), abs(value) if value < math.inf else 0)
        return noise_in(self.system, size)


def _bodies(*vectors: Array) -> list[Body]:
    rows = np.hstack(vectors).tolist()
    return [Body((0.0, 0.0)), *(Body((x, y), (vx, vy), (fx, fy)) for x, y, vx, vy, fx, fy in rows)]
