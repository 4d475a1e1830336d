"""Data, figures and pictures from the window. Each is written in the background, to a new file."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame

from simlab.app.desk import Desk
from simlab.app.host import Host
from simlab.core.atomic import atomic_file, write_text
from simlab.core.charts import Report
from simlab.core.errors import SimlabError
from simlab.files.figures import FIGURE_SUFFIXES, write_figure
from simlab.files.formulas import latex_document
from simlab.files.places import documents, free_path, made, shown_path
from simlab.files.results import parameter_note, write_trace
from simlab.files.tables import points_csv, table_csv, write_csv
from simlab.ui.canvas import Canvas
from simlab.ui.jobs import Progress
from simlab.ui.keys import Binding

_FILM_SECONDS = 6

Writer = Callable[[Path, Progress], None]


class Exports:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._promised: set[Path] = set()

    def entries(self, desk: Desk, canvas: Canvas) -> list[Binding]:
        latex = Binding("l", "Equations as LaTeX", partial(self.equations, desk))
        shot = Binding("i", "Screenshot", partial(self.screenshot, desk, canvas))
        figures = [
            Binding(letter, f"Figure as {suffix[1:].upper()}", partial(self.figure, desk, suffix))
            for letter, suffix in zip("nsp", FIGURE_SUFFIXES, strict=True)
        ]
        if not desk.view:
            data = Binding("c", "Signals as CSV, with the setup", partial(self.signals, desk))
            film = Binding(
                "g", f"The last {_FILM_SECONDS} s as a GIF", partial(self.film, desk, canvas)
            )
            return [data, *figures, film, shot, latex]
        if not (report := desk.view.report):
            return [latex, shot]
        data_entries = []
        if report.table:
            table = partial(self._csv, desk, partial(table_csv, report.table))
            data_entries.append(Binding("c", "Table as CSV", table))
        if report.charts:
            points = partial(self._csv, desk, partial(points_csv, report.charts))
            data_entries.append(Binding("d", "Points of the charts as CSV", points))
        return [*data_entries, *figures, shot]

    def _write(self, desk: Desk, suffixes: tuple[str, ...], writer: Writer) -> None:
        name = desk.bench.setup.model.name + (f"-{desk.view.name}" if desk.view else "")
        path = free_path(made(documents()), name, suffixes, self._promised)
        beside = ", with its setup beside it" if suffixes[1:] else ""
        done = f"Saved {shown_path(path)}{beside}"
        self._host.start(
            f"Writing {path.name}", partial(writer, path), lambda _: self._host.say(done)
        )
        self._promised.add(path)

    def _csv(self, desk: Desk, pieces: Callable[[], object]) -> None:
        self._write(desk, (".csv",), lambda path, _: write_csv(path, pieces()))  # type: ignore[arg-type]

    def signals(self, desk: Desk) -> None:
        setup = desk.bench.whole_run()
        trace = desk.bench.simulation.trace(setup.hidden)
        self._write(
            desk, (".csv", ".toml"), lambda path, step: write_trace(path, trace, setup, step)
        )

    def figure(self, desk: Desk, suffix: str) -> None:
        note = parameter_note(desk.scene.system, desk.bench.setup.hidden)
        report = (
            desk.view.report
            if desk.view
            else Report(desk.title, tuple(desk.plots.charts()), notes=(note,))
        )
        if report is None:
            raise SimlabError("there is no result yet. Wait for the first one.")
        self._write(desk, (suffix,), lambda path, _: write_figure(path, report))

    def film(self, desk: Desk, canvas: Canvas) -> None:
        from simlab.app.film import write_film

        setup, now, like = desk.bench.whole_run(), desk.scene.t, copy.copy(desk.scene)
        span = (max(now - _FILM_SECONDS, 0), now)
        self._write(
            desk,
            (".gif",),
            lambda path, step: write_film(path, setup, span, step, canvas.theme, like),
        )

    def equations(self, desk: Desk) -> None:
        system = desk.scene.system

        def write(path: Path, progress: Progress) -> None:
            write_text(path, latex_document(system.title, system.equations()))

        self._write(desk, (".tex",), write)

    def screenshot(self, desk: Desk, canvas: Canvas) -> None:
        # The menu that asked for it is still on the canvas; wait for a frame without it.
        def take() -> None:
            picture = canvas.surface.copy()
            self._write(desk, (".png",), lambda path, _: write_screenshot(path, picture))

        self._host.after_drawing.append(take)


def write_screenshot(path: Path, surface: pygame.Surface) -> None:
    from PIL import Image  # unlike pygame, it lets the window run while it compresses

    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in ("PNG", "JPEG", "BMP"):
        raise SimlabError(f"cannot tell how to write {path.name}. End its name in .png.")
    with atomic_file(path) as file:
        Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB")).save(
            file, kind
        )
