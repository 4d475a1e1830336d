"""Data, figures and pictures from the window. Each is written in the background, to a new file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pygame

from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.core.platform.atomic import atomic_file, write_text
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.reports import Report
from simlab.files.beside import write_table
from simlab.files.figures import FIGURE_SUFFIXES, write_figure
from simlab.files.places import documents, free_path, made, shown_path
from simlab.files.results import parameter_note
from simlab.files.tables import points_csv, table_csv, trace_csv, write_csv
from simlab.files.typesetting import latex_document
from simlab.ui.canvas import Canvas
from simlab.ui.keys import Binding

_FILM_SECONDS = 6

Writer = Callable[[Path], None]


class Exports:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._promised: set[Path] = set()

    def entries(self, tab: Tab, canvas: Canvas) -> list[Binding]:
        latex = Binding("export tex", "l", tr("Equations as LaTeX"), partial(self.equations, tab))
        shot = Binding(
            "export screenshot", "i", tr("Screenshot"), partial(self.screenshot, tab, canvas)
        )
        figures = [
            Binding(
                f"export {suffix[1:]}",
                letter,
                tr("Figure as {kind}", kind=suffix[1:].upper()),
                partial(self.figure, tab, suffix),
            )
            for letter, suffix in zip("nsp", FIGURE_SUFFIXES, strict=True)
        ]
        if not tab.view:
            data = Binding(
                "export signals",
                "c",
                tr("Signals as CSV, with the setup"),
                partial(self.signals, tab),
            )
            film = Binding(
                "export gif",
                "g",
                tr("The last {seconds} s as a GIF", seconds=_FILM_SECONDS),
                partial(self.film, tab, canvas),
            )
            return [data, *figures, film, shot, latex]
        if not (report := tab.view.report):
            return [latex, shot]
        data_entries = []
        if report.table:
            table = partial(self.table, tab)
            data_entries.append(Binding("export table", "c", tr("Table as CSV"), table))
        if report.charts:
            points = partial(self._csv, tab, partial(points_csv, report.charts))
            data_entries.append(
                Binding("export points", "d", tr("Points of the charts as CSV"), points)
            )
        return [*data_entries, *figures, shot]

    def _write(self, tab: Tab, suffixes: tuple[str, ...], writer: Writer) -> None:
        name = tab.player.setup.model.name + (f"-{tab.view.name}" if tab.view else "")
        path = free_path(made(documents()), name, suffixes, self._promised)
        done = (
            tr("Saved {path}, with its setup beside it", path=shown_path(path))
            if suffixes[1:]
            else tr("Saved {path}", path=shown_path(path))
        )
        self._services.start(
            tr("Writing {name}…", name=path.name),
            partial(writer, path),
            lambda _: self._services.say(done),
        )
        self._promised.add(path)

    def _csv(self, tab: Tab, pieces: Callable[[], object]) -> None:
        self._write(tab, (".csv",), lambda path: write_csv(path, pieces()))  # type: ignore[arg-type]

    def table(self, tab: Tab) -> None:
        if not (tab.view and tab.view.report and tab.view.report.table):
            raise SimlabError(tr("there is no result yet. Wait for the first one."))
        self._csv(tab, partial(table_csv, tab.view.report.table))

    def signals(self, tab: Tab) -> None:
        setup = replace(tab.player.whole_run(), every=None)
        trace = tab.player.simulation.trace(setup.hidden)
        self._write(tab, (".csv", ".toml"), lambda path: write_table(path, trace_csv(trace), setup))

    def figure(self, tab: Tab, suffix: str) -> None:
        note = parameter_note(tab.player.from_the_start())
        report = (
            tab.view.report
            if tab.view
            else Report(tab.title, tuple(tab.plots.charts()), notes=(note,))
        )
        if report is None:
            raise SimlabError(tr("there is no result yet. Wait for the first one."))
        self._write(tab, (suffix,), lambda path: write_figure(path, report))

    def film(self, tab: Tab, canvas: Canvas) -> None:
        from simlab.app.film import write_film

        setup, now, like = tab.player.whole_run(), tab.scene.t, tab.scene
        span = (max(now - _FILM_SECONDS, 0), now)
        self._write(
            tab,
            (".gif",),
            lambda path: write_film(path, setup, span, canvas.theme, like),
        )

    def equations(self, tab: Tab) -> None:
        system = tab.scene.system

        def write(path: Path) -> None:
            write_text(path, latex_document(system.title, system.equations()))

        self._write(tab, (".tex",), write)

    def screenshot(self, tab: Tab, canvas: Canvas) -> None:
        # The menu that asked for it is still on the canvas; wait for a frame without it.
        def take() -> None:
            picture = canvas.surface.copy()
            self._write(tab, (".png",), lambda path: write_screenshot(path, picture))

        self._services.after_drawing.append(take)


def write_screenshot(path: Path, surface: pygame.Surface) -> None:
    from PIL import Image  # unlike pygame, it lets the window run while it compresses

    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in ("PNG", "JPEG", "BMP"):
        raise SimlabError(
            tr("cannot tell how to write {name}. End its name in .png.", name=path.name)
        )
    with atomic_file(path) as file:
        Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB")).save(
            file, kind
        )
