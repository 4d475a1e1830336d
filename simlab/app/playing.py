"""A study that plays, in the window: it has the keys of the timeline."""

from collections.abc import Callable
from typing import Any

from pygame import FRect as Rect

from simlab.app.reel import Reel
from simlab.app.services import Services
from simlab.app.studies import StudyView
from simlab.app.timeline import Playback
from simlab.app.transport import faster_than, outside_span, slower_than
from simlab.core.values.messages import translated
from simlab.core.values.numbers import read_number
from simlab.scenes.scene import Scene
from simlab.studies.study import Study
from simlab.ui.editor import Editor
from simlab.ui.gui import Gui
from simlab.ui.keys import declared_keys

Method = Callable[[Any], None]


def _as_on_the_timeline(method: Method) -> Method:
    """Bind it to the keys, and give it the label, of its namesake there."""
    return declared_keys(Playback)[method.__name__](method)


class PlayingView(StudyView):
    def __init__(self, study: Study[Any], scene: Scene, services: Services) -> None:
        super().__init__(study, scene, services)
        self.reel = Reel()
        self._recorded: object = None  # the question that the reel answers
        self._moving = True
        self._gui: Gui | None = None

    @property
    def progress(self) -> float | None:
        """A job that waits for the clock is no work under way."""
        return min(self.reel.t / (self.reel.length or 1), 1) if self._moving else None

    def update(self) -> None:
        old = self.reel
        if (question := self.question) != self._recorded:
            # Who has paused to look at one moment sees the same moment of the new film.
            paused = not (old.playing or old.has_ended or self.error)
            self.reel, self._recorded = Reel(old.t * paused, not paused, old.speed), question
        self._ask(self.reel.record)
        self.reel.advance()
        is_ending = self.reel.is_recorded and self.work.progress is not None  # perhaps in an error
        self._moving = is_ending or self.reel.is_behind or (self.reel.playing and not self.error)
        if not self.error:
            self.report = self.reel.frame() or self.report

    def restart(self) -> None:
        self.reel.t, self._recorded, self.reel.playing = 0.0, None, True
        super().restart()

    def draw(self, gui: Gui, rect: Rect) -> None:
        self._gui = gui
        super().draw(gui, rect)

    @property
    def clock(self) -> str:
        return translated(f"{self.reel.t:.3f}")

    def go_to(self, text: str) -> None:
        t, last = read_number(text, "s"), self.reel.length
        if not 0 <= t <= last + 1e-3:  # the clock shows the end rounded
            raise outside_span(0, last)
        self.reel.seek(t)

    @_as_on_the_timeline
    def toggle(self) -> None:
        self.reel.toggle()

    @_as_on_the_timeline
    def step_back(self) -> None:
        self.reel.step(-1)

    @_as_on_the_timeline
    def step_on(self) -> None:
        self.reel.step(1)

    @_as_on_the_timeline
    def faster(self) -> None:
        self.reel.speed = faster_than(self.reel.speed)

    @_as_on_the_timeline
    def slower(self) -> None:
        self.reel.speed = slower_than(self.reel.speed)

    @_as_on_the_timeline
    def earliest(self) -> None:
        self.reel.seek(0)

    @_as_on_the_timeline
    def latest(self) -> None:
        self.reel.seek(self.reel.length)

    @_as_on_the_timeline
    def type_time(self) -> None:
        if self._gui:
            self._gui.editor = Editor("time", self.clock, self.go_to)
