"""The dialog that chooses a film: its stretch of time, its kind, and what it shows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pygame import FRect as Rect

from simlab.app.film import MP4_SIZES, Film, shown_size
from simlab.app.transport import outside_span
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import sentence, tr, translated
from simlab.core.values.numbers import format_number, format_quantity, read_number
from simlab.core.values.reports import Limits
from simlab.ui.canvas import Point
from simlab.ui.gui import Gesture, Gui, Region
from simlab.ui.keys import Binding
from simlab.ui.popups import Popup
from simlab.ui.widgets import ROW, Column, binding_row, button, field, split_row

_LABELS = 84  # the width of their column


class FilmDialog(Popup):
    """`whole` is all that there is to film. `plots` labels that switch, if it has a use."""

    def __init__(
        self, film: Film, whole: Limits, plots: str, export: Callable[[Film], None]
    ) -> None:
        self.film, self._whole, self._plots, self._export = film, whole, plots, export

    def _set(self, **changes: Any) -> None:
        self.film = replace(self.film, **changes)

    def _set_end(self, index: int, t: float) -> None:
        start, end = self.film.span
        self._set(span=(start, t) if index else (t, end))

    def _type_end(self, index: int, text: str) -> None:
        t, (first, last) = read_number(text, "s"), self._whole
        if not first - 1e-3 <= t <= last + 1e-3:  # the fields show the ends rounded
            raise outside_span(first, last)
        self._set_end(index, min(max(t, first), last))

    def _type_speed(self, text: str) -> None:
        speed = read_number(text.strip().rstrip("×x"))
        Film.check_speed(speed)
        self._set(speed=speed)

    def press_key(self, names: Sequence[str]) -> None:
        if "enter" in names:
            self.confirm()

    def confirm(self) -> None:
        self.film.check(self._whole)
        self._export(self.film)
        self.close()

    def draw(self, gui: Gui) -> None:
        canvas, film = gui.canvas, self.film
        room = self.draw_dialog(gui, tr("Export a film"), 540, 276 + ROW * bool(self._plots))
        column = Column(room.left, room.top, room.width)

        def labelled(label: str) -> Rect:
            row = column.take(28, 10)
            canvas.text(label, row.midleft, room=_LABELS - 6)
            return Rect(row.left + _LABELS, row.top, row.width - _LABELS, row.height)

        self._draw_span(gui, labelled(tr("Stretch")))
        row = labelled(tr("Speed"))
        speed, tip = f"{format_number(film.speed)}×", tr("Below 1, the film is in slow motion.")
        field(gui, row.move_to(width=80), "film speed", speed, self._type_speed, tip)
        row = labelled(tr("Format"))
        kinds = [*((".mp4", it) for it in MP4_SIZES), (".gif", None)]
        for place, (suffix, size) in zip(split_row(row, 1, 1, 1, gap=6), kinds, strict=True):
            label = f"MP4 {shown_size(size)}" if size else "GIF"
            run, on = (
                partial(self._set, suffix=suffix, size=size),
                (suffix, size) == (film.suffix, film.size),
            )
            button(gui, place, label, run, f"film {size[1] if size else 'gif'}", on=on)
        if self._plots:
            run = partial(self._set, plots=not film.plots)
            switch = Binding("film plots", "", self._plots, run, film.plots)
            binding_row(gui, column.take(ROW).inflate(14, 0), switch)
        try:
            film.check(self._whole)
            text = tr("The film lasts {time}.", time=format_quantity(film.seconds, "s"))
            canvas.paragraph(text, (room.left, column.top + 8), room.width, canvas.theme.muted)
        except SimlabError as error:
            canvas.paragraph(sentence(error), (room.left, column.top + 8), room.width, "red")
        place = Rect(room.right - 110, room.bottom - 30, 110, 30)
        button(gui, place, tr("Export"), self.confirm, "confirm film", on=True)

    def _draw_span(self, gui: Gui, row: Rect) -> None:
        canvas, theme, (first, last) = gui.canvas, gui.canvas.theme, self._whole
        ends = (
            ("film start", row.left, tr("Start of the film")),
            ("film end", row.right - 80, tr("End of the film")),
        )
        for index, (name, left, tip) in enumerate(ends):
            text = translated(f"{format_number(round(self.film.span[index], 3), 9)} s")
            field(
                gui,
                Rect(left, row.top, 80, row.height),
                name,
                text,
                partial(self._type_end, index),
                tip,
            )
        track = Rect(row.left + 96, row.centery - 2, row.width - 192, 4)
        xs = [track.left + track.width * (it - first) / (last - first) for it in self.film.span]

        def press(point: Point, button: int) -> Gesture:
            index = int(point[0] > sum(xs) / 2)

            def move(to: Point) -> None:
                t = round(first + (last - first) * (to[0] - track.left) / track.width, 2)
                low, high = (self.film.span[0], last) if index else (first, self.film.span[1])
                self._set_end(index, min(max(t, low), high))

            move(point)
            return Gesture(move)

        hot = gui.add(Region(track.inflate(20, 22), "film span", press))
        canvas.fill(track, theme.control)
        canvas.fill(Rect(xs[0], track.top, max(xs[1] - xs[0], 0), 4), theme.accent)
        canvas.dots([(it, track.centery) for it in xs], theme.accent, 7 if hot else 6)
