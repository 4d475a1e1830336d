"""A stretch of a run, or of a study that plays, as a film: drawn off screen, from a replay."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pygame
from pygame import FRect as Rect

from simlab.app.reel import moment_of
from simlab.app.services import Services
from simlab.app.studies import Zooms, chart_cells, zoomed
from simlab.app.tab import Tab
from simlab.app.transport import outside_span
from simlab.core.engine.cancelling import Task, checkpoint, progress
from simlab.core.engine.commands import tick_at
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.reports import Chart, Limits, Report
from simlab.files.settings import Settings
from simlab.files.setups import Setup
from simlab.files.videos import Size, write_gif, write_mp4
from simlab.scenes.player import SPEEDS
from simlab.ui.canvas import LARGE, Canvas
from simlab.ui.charts import draw_chart
from simlab.ui.gui import Gui
from simlab.ui.theme import THEMES, Theme

MP4_SIZES = ((1280, 720), (1920, 1080))

_LONGEST_GIF, _LONGEST_MP4 = 30.0, 600.0  # s
_LARGEST_GIF, _LARGEST_MP4 = (1024, 768), (3840, 2160)  # a GIF is in memory whole
_STAGE, _PLOTS = (800, 500), 170  # the least room for each, in logical units
_PATIENCE = 10.0  # s: nobody watches it being drawn, so each frame can be whole


@dataclass(frozen=True)
class Film:
    """`span` is in the time of what is filmed. Without `plots`, a study shows its first chart."""

    suffix: str
    span: Limits
    plots: bool = False
    speed: float = 1
    size: Size | None = None
    theme: Theme = THEMES["dark"]

    @property
    def is_gif(self) -> bool:
        return self.suffix == ".gif"

    @property
    def seconds(self) -> float:
        return (self.span[1] - self.span[0]) / self.speed

    @staticmethod
    def check_speed(speed: float) -> None:
        if not SPEEDS[0] <= speed <= SPEEDS[-1]:
            raise SimlabError(tr("the speed must be from 1/16 to 32."))

    def check(self, whole: Limits) -> None:
        """`whole` is all that there is to film."""
        (start, end), (first, last) = self.span, whole
        if not first < last:
            raise SimlabError(tr("there is nothing to film yet. Let the scene run first."))
        if not (first <= start <= last and first <= end <= last):
            raise outside_span(first, last)
        if start >= end:
            raise SimlabError(tr("a film must end after it starts. Start sooner, or end later."))
        self.check_speed(self.speed)
        longest = _LONGEST_GIF if self.is_gif else _LONGEST_MP4
        if self.seconds > longest + 1e-9:
            raise SimlabError(
                tr(
                    "a GIF may last {longest:g} s, not {span:g}. Shorten it, or make an MP4.",
                    longest=longest,
                    span=self.seconds,
                )
                if self.is_gif
                else tr(
                    "an MP4 may last {longest:g} s, not {span:g}. Shorten it.",
                    longest=longest,
                    span=self.seconds,
                )
            )
        largest = _LARGEST_GIF if self.is_gif else _LARGEST_MP4
        if self.size and math.prod(self.size) > math.prod(largest):
            size = shown_size(largest)
            raise SimlabError(
                tr("this kind of film has room for {size} pixels at most.", size=size)
            )


def shown_size(size: Size) -> str:
    return f"{size[0]}×{size[1]}"


def _write(
    path: Path, film: Film, rate: int, room: Size, draw: Callable[[Gui, float], None]
) -> None:
    """`room` is the least that `draw` needs, in logical units."""
    width, height = film.size or (room if film.is_gif else MP4_SIZES[0])
    size = (width, height) if film.is_gif else (width + width % 2, height + height % 2)
    rate = 25 if film.is_gif else rate  # a GIF counts in hundredths of a second
    count = math.floor(film.seconds * rate + 1e-6) + 1
    pygame.font.init()
    gui = Gui(Canvas(size, min(width / room[0], height / room[1]), film.theme))

    def frames() -> Iterator[bytes]:
        for index in range(count):
            progress(0.95 * index / count)
            gui.begin_frame()
            gui.canvas.fill(gui.canvas.rect, film.theme.stage)
            draw(gui, film.span[0] + index * film.speed / rate)
            yield pygame.image.tobytes(gui.canvas.surface, "RGB")

    (write_gif if film.is_gif else write_mp4)(path, frames(), size, rate)


def _draw_charts(canvas: Canvas, cells: list[Rect], charts: Iterable[Chart], large: bool) -> None:
    for cell, chart in zip(cells, charts, strict=False):
        draw_chart(canvas, cell, chart, large=large)


def _until(chart: Chart, end: float) -> Chart:
    """A plot against time keeps no room for what comes after the film."""
    if not (limits := chart.x.limits) or not limits[0] < end < limits[1]:
        return chart
    return replace(chart, x=replace(chart.x, limits=(limits[0], end)))


def film_run(path: Path, film: Film, setup: Setup, like: Tab | None = None) -> None:
    tab = Tab(setup, Services(Settings()))
    player, scene = tab.player, tab.scene
    scene.patience, scene.is_filmed, player.playing = _PATIENCE, True, False
    if like:
        tab.look_like(like)
    below = _PLOTS * film.plots

    def draw(gui: Gui, t: float) -> None:
        canvas = gui.canvas
        player.reach(tick_at(t))
        stage = scene.stage = Rect(0, 0, canvas.rect.width, canvas.rect.height - below)
        scene.update()
        with canvas.clipped(stage):
            tab.draw_scene(gui, stage)
        clock = f"t = {scene.t:.2f} s"
        canvas.text(clock, (14, stage.bottom - 16), film.theme.muted)
        if film.plots and (charts := tab.plots.charts()):
            canvas.fill(Rect(stage.bottomleft, (stage.width, below)), film.theme.panel)
            cell = Rect(0, stage.bottom + 2, stage.width / len(charts), below - 2)
            cells = [cell.move(i * cell.width, 0) for i in range(len(charts))]
            _draw_charts(canvas, cells, [_until(it, film.span[1]) for it in charts], False)

    # At 50 frames a second, each is the same number of ticks after the last.
    _write(path, film, 50, (_STAGE[0], _STAGE[1] + below), draw)


def film_study(path: Path, film: Film, reports: Iterator[Report], zooms: Zooms) -> None:
    """An end at infinity is that of the study."""

    def following() -> Report | None:
        checkpoint()
        with Task().active():  # the study's own progress is not the film's
            return next(reports, None)

    shown, coming = following(), following()
    assert shown
    if film.span[1] == math.inf:
        film = replace(film, span=(film.span[0], shown.length))
    film.check((0, shown.length))

    def draw(gui: Gui, t: float) -> None:
        nonlocal shown, coming
        while coming and moment_of(coming) <= t:
            shown, coming = coming, following()
        assert shown
        canvas = gui.canvas
        charts = zoomed(shown, zooms)[: None if film.plots else 1]
        canvas.text(shown.title, (16, 22), size=LARGE, bold=True, room=canvas.rect.width - 32)
        room = Rect(6, 40, canvas.rect.width - 12, canvas.rect.height - 46)
        _draw_charts(canvas, chart_cells(room, len(charts)), charts, True)

    _write(path, film, 60, _STAGE, draw)
