"""Data, figures and pictures from the window. Each is written in the background."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pygame

from simlab.app.browser_save import SaveAs
from simlab.app.film import MP4_SIZES, Film, film_run, film_study
from simlab.app.film_dialog import FilmDialog
from simlab.app.playing import PlayingView
from simlab.app.services import Services
from simlab.app.studies import StudyView, reports_of
from simlab.app.tab import Tab
from simlab.core.engine.commands import time_of
from simlab.core.platform.atomic import atomic_file, write_text
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr
from simlab.core.values.reports import Limits, Report
from simlab.files.figures import FIGURE_SUFFIXES, is_document, write_figure
from simlab.files.places import documents, free_path, made, shown_path
from simlab.files.recent import last_folder
from simlab.files.results import parameter_note
from simlab.files.sidecar import write_table
from simlab.files.tables import points_csv, table_csv, trace_csv, write_csv
from simlab.files.typesetting import latex_document
from simlab.scenes.player import SPEEDS
from simlab.ui.canvas import Point
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding
from simlab.ui.popups import Entry, Menu

_GIF_SECONDS, _FILM_SECONDS = 6, 20

Writer = Callable[[Path], None]


class Exports:
    def __init__(self, services: Services, gui: Gui) -> None:
        self._services, self._gui = services, gui
        self._promised: set[Path] = set()

    @property
    def _form(self) -> str:
        return self._services.settings.csv_form

    def menu(self, tab: Tab, corner: Point) -> Menu:
        def switch(**changes: object) -> None:
            self._services.configure(**changes)
            self._services.show(self.menu(tab, corner))

        asks, is_french = self._services.settings.asks_where, self._form == "fr"
        run = partial(switch, asks_where=not asks)
        where = Binding("ask where", "w", tr("Ask where to save"), run, asks)
        run = partial(switch, csv="en" if is_french else "fr")
        form = Binding("csv form", "f", tr("CSV for a French spreadsheet"), run, is_french)
        entries: list[Entry] = [tr("EXPORT"), *self._entries(tab), tr("OPTIONS"), where, form]
        return Menu(corner, lambda: entries)

    def _entries(self, tab: Tab) -> list[Binding]:
        def entry(
            name: str, keys: str, label: str, run: Callable[..., None], *more: object
        ) -> Binding:
            return Binding(f"export {name}", keys, label, partial(run, tab, *more))

        figures = [
            entry(it[1:], letter, tr("Figure as {kind}", kind=it[1:].upper()), self.figure, it)
            for letter, it in zip("nsp", FIGURE_SUFFIXES, strict=True)
        ]
        film = entry("film", "m", tr("Film as MP4 or GIF…"), self.choose_film)
        latex = entry("tex", "l", tr("Equations as LaTeX"), self.equations)
        shot = entry("screenshot", "i", tr("Screenshot"), self.screenshot)
        if not tab.view:
            data = entry("signals", "c", tr("Signals as CSV, with the setup"), self.signals)
            label = tr("The last {seconds} s as a GIF", seconds=_GIF_SECONDS)
            return [data, *figures, film, entry("gif", "g", label, self.gif), shot, latex]
        if not (report := tab.view.report):
            return [latex, shot]
        page = entry("report", "r", tr("Report on an A4 page, as PDF"), self.figure, ".pdf", True)
        offers = [
            (report.table, entry("table", "c", tr("Table as CSV"), self.table)),
            (report.charts, entry("points", "d", tr("Points of the charts as CSV"), self.points)),
            *((True, it) for it in figures),
            (not is_document(report), page),
            (isinstance(tab.view, PlayingView), film),
        ]
        return [*(it for applies, it in offers if applies), shot]

    def _write(
        self,
        tab: Tab,
        suffixes: tuple[str, ...],
        writer: Writer,
        cancellable: bool = False,
        warning: str = "",
    ) -> None:
        name = tab.player.setup.model.name + (f"-{tab.view.name}" if tab.view else "")

        def start(path: Path) -> None:
            done = (
                tr("Saved {path}, with its setup beside it", path=shown_path(path))
                if suffixes[1:]
                else tr("Saved {path}", path=shown_path(path))
            )
            self._services.start(
                tr("Writing {name}…", name=path.name),
                partial(writer, path),
                lambda _: self._services.say(joined([done, warning], ". "), bool(warning)),
                cancellable,
            )
            self._promised.add(path)

        if self._services.settings.asks_where:
            suggested = free_path(last_folder(), name, suffixes, self._promised)
            self._services.show(SaveAs(tr("Export"), suggested, start))
        else:
            start(free_path(made(documents()), name, suffixes, self._promised))

    def table(self, tab: Tab) -> None:
        if not (table := _report_of(tab).table):
            raise SimlabError(tr("there is no result yet. Wait for the first one."))
        pieces = table_csv(table, self._form)
        self._write(tab, (".csv",), partial(write_csv, pieces=pieces), warning=_unfinished(tab))

    def points(self, tab: Tab) -> None:
        pieces = points_csv(_report_of(tab).charts, self._form)
        self._write(tab, (".csv",), partial(write_csv, pieces=pieces), warning=_unfinished(tab))

    def signals(self, tab: Tab) -> None:
        setup = replace(tab.player.whole_run(), every=None)
        trace = tab.player.simulation.trace(setup.hidden)
        pieces = trace_csv(trace, self._form)
        self._write(tab, (".csv", ".toml"), partial(write_table, csv=pieces, setup=setup), True)

    def figure(self, tab: Tab, suffix: str, whole: bool = False) -> None:
        if isinstance(tab.view, StudyView):
            report = replace(_report_of(tab), charts=tab.view.charts)
            report = replace(report, notes=(*report.notes, *filter(None, [_unfinished(tab)])))
        elif tab.view:
            report = _report_of(tab)
        else:
            report = tab.plots.figure(tab.title, parameter_note(tab.player.from_the_start()))
        self._write(
            tab,
            (suffix,),
            partial(write_figure, report=report, whole=whole),
            warning=_unfinished(tab),
        )

    def gif(self, tab: Tab) -> None:
        whole, now = _recorded(tab), tab.scene.t
        film = Film(".gif", (max(now - _GIF_SECONDS, whole[0]), now), theme=self._gui.canvas.theme)
        film.check((whole[0], now))
        self._film(tab, film)

    def choose_film(self, tab: Tab) -> None:
        """It opens on what lies between the cursors, or else on what led up to the present."""
        if isinstance(view := tab.view, PlayingView):
            whole = span = (0.0, view.reel.length)
            speed, label = view.reel.speed, tr("With every chart") if view.charts[1:] else ""
        else:
            whole, speed, label = _recorded(tab), tab.player.speed, tr("With the plots")
            cursors, now = tab.plots.cursors, tab.scene.t
            span = (max(now - _FILM_SECONDS, whole[0]), now) if now > whole[0] else whole
            if cursors.in_hand and len(set(cursors.times)) == 2:
                start, end = sorted(round(it, 3) for it in cursors.times)
                span = max(start, whole[0]), min(end, whole[1])
            tab.player.playing = False
        Film(".mp4", whole, speed=SPEEDS[-1]).check(whole)  # there may be nothing yet
        film = Film(".mp4", span, bool(view), speed, MP4_SIZES[0], self._gui.canvas.theme)
        self._services.show(FilmDialog(film, whole, label, partial(self._film, tab)))

    def _film(self, tab: Tab, film: Film) -> None:
        if isinstance(view := tab.view, PlayingView):
            reports, zooms = reports_of(*view.question), dict(view.zooms)

            def write(path: Path) -> None:
                with closing(reports):
                    film_study(path, film, reports, zooms)

            self._write(tab, (film.suffix,), write, True)
        else:
            run = partial(film_run, film=film, setup=tab.player.whole_run(), like=tab)
            self._write(tab, (film.suffix,), run, True)

    def equations(self, tab: Tab) -> None:
        system = tab.scene.system

        def write(path: Path) -> None:
            write_text(path, latex_document(system.title, system.equations()))

        self._write(tab, (".tex",), write)

    def screenshot(self, tab: Tab) -> None:
        # The menu that asked for it is still on the canvas; wait for a frame without it.
        def take() -> None:
            picture = self._gui.canvas.surface.copy()
            self._write(tab, (".png",), lambda path: write_screenshot(path, picture))

        self._services.after_drawing.append(take)


def _report_of(tab: Tab) -> Report:
    if not (tab.view and tab.view.report):
        raise SimlabError(tr("there is no result yet. Wait for the first one."))
    return tab.view.report


def _unfinished(tab: Tab) -> str:
    """A study improves as it goes, and an early result may look like the last."""
    view = tab.view
    if isinstance(view, StudyView) and not view.study.plays and view.progress is not None:
        return tr("The study had not ended, so this result is provisional.")
    return ""


def _recorded(tab: Tab) -> Limits:
    history = tab.player.simulation.history
    return time_of(history.first), time_of(history.end - 1)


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
