"""What a row of the notebook takes from a scene: by a key, or for each value of a sweep."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.core.engine.commands import tick_at
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import known
from simlab.core.values.messages import equated, glossed, joined, label_of, tr, verbatim
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Numeric
from simlab.files.setups import Setup
from simlab.scenes import scene_for
from simlab.scenes.player import Player
from simlab.scenes.scene import Readout, Scene
from simlab.studies.notebook.book import Cell, Entry, whole_of
from simlab.ui.keys import shown_key

Entries = dict[str, Entry]

_USUAL = 3  # read-outs that are recorded until some are chosen
_MOST_SAID = 6  # cells in a message: the last, where the readings are


def settings_of(setup: Setup) -> Entries:
    """Each parameter that is not hidden. A list or a matrix gives `length_2` or `A_1_2` too."""
    found = {}
    for name, value in setup.values.items():
        parameter = setup.system.schema[name]
        if not isinstance(parameter, Numeric):
            found[name] = Entry(str(value).lower() if isinstance(value, bool) else str(value))
            continue
        if np.size(alike := parameter.compact(value)) == 1:
            found[name] = _entry(np.array(alike, object).item(), parameter.unit)
        if np.size(value) > 1:
            for place, cell in np.ndenumerate(np.array(value, object)):
                key = "_".join([name, *(str(it + 1) for it in place)])
                found[key] = _entry(cell, parameter.unit)
    return found


def _entry(cell: Cell, unit: str) -> Entry:
    """An entry of A or B may be a formula of t."""
    return Entry(cell) if isinstance(cell, str) else Entry(float(cell), unit)


def shown_by(scene: Scene[Any]) -> dict[str, Readout]:
    """The read-outs in the panel that are numbers."""
    readouts = (*known(scene.readouts, ()), *known(scene.expert_readouts, ()))
    return {it.name: it for it in readouts if it and it.name}


def _read(scene: Scene[Any], names: Sequence[str]) -> Entries:
    """Those of the names that are read-outs, or else signals."""
    shown = shown_by(scene)
    found = {name: shown.get(name) or scene.readout(name) for name in names}
    found |= {"t": Readout("", "", None, "t", scene.t, "s")} if "t" in names else {}
    return {name: Entry(it.value, it.unit) for name, it in found.items() if it}


def _measure(setup: Setup, names: Sequence[str]) -> Entries:
    """Those of the names that are measures, and that the exercise does not withhold."""
    found, system = {}, setup.experiment.system
    for name in names:
        if (it := setup.model.measures.get(name)) and not it.is_withheld(system, setup.hidden):
            found[name] = Entry(it.of(system, setup.hidden), it.unit)
    return found


def swept(setup: Setup, names: Sequence[str], seconds: float) -> Entries:
    """The measures of these names. The others are read after a run of so many seconds."""
    found = _measure(setup, names)
    if rest := [it for it in names if it not in found]:
        player = Player(setup)
        player.reach(tick_at(seconds))
        found |= _read(scene_for(setup.model)(player), rest)
    return {name: found[name] for name in names if name in found}


class Recorder:
    def __init__(self, tab: Tab, services: Services) -> None:
        self._tab, self._player, self._services = tab, tab.player, services

    @property
    def chosen(self) -> tuple[str, ...]:
        """Until there is a choice: the period if it is shown, or else the first read-outs."""
        if (chosen := self._player.setup.notebook.record) is not None:
            return chosen
        scene = self._tab.scene
        plotted = (it for plot in scene.plots for it in plot.y if it in scene.system.signals)
        plain = (it.name for it in known(scene.readouts, ()) if it and it.name)
        shown = dict.fromkeys(plain) or dict.fromkeys(plotted)
        return ("period",) if "period" in shown else tuple(shown)[:_USUAL]

    def choose(self, name: str) -> None:
        """Or take it out of the choice."""
        chosen = self.chosen
        record = tuple(it for it in chosen if it != name) if name in chosen else (*chosen, name)
        self._player.note(replace(self._player.setup.notebook, record=record))

    def offered(self) -> Iterator[tuple[str, dict[str, str]]]:
        """The headings of the choice, each with its names and their labels."""
        scene, setup = self._tab.scene, self._player.from_the_start()
        shown = {name: it.label for name, it in shown_by(scene).items()}
        measures = {
            k: it.label or label_of(k) for k, it in setup.measures.items() if k not in shown
        }
        signals = {"t": tr("Time")} | {name: it.label for name, it in scene.system.signals.items()}
        yield tr("READ-OUTS"), shown
        yield tr("MEASURED ON A RUN FROM THE START"), measures
        yield tr("SIGNALS"), {k: it for k, it in signals.items() if k not in shown | measures}

    def label(self, name: str) -> str:
        """What the scene calls a column. One of the user's own keeps its name."""
        system = self._tab.scene.system
        if named := system.schema.get(name) or system.signals.get(name):
            return named.label
        if measure := self._player.setup.model.measures.get(name):
            return measure.label or label_of(name)
        return label_of(name) if name == "stopwatch" else verbatim(name)

    def spoken(self, name: str, cell: Cell, unit: str = "") -> str:
        if not isinstance(cell, str):
            return format_quantity(cell, unit, 5).replace(" ", "\u00a0")
        parameter = self._tab.scene.system.schema.get(name)
        return parameter.spoken(verbatim(cell)) if parameter else verbatim(cell)

    def _instruments(self) -> Entries:
        """Whichever are in use."""
        tab, found = self._tab, {}
        if not math.isnan(seconds := tab.stopwatch.seconds):
            found["stopwatch"] = Entry(seconds, "s")
        cursors = tab.plots.cursors
        if cursors.in_hand and len(times := sorted(cursors.times)) == 2:
            found["delta_t"] = Entry(times[1] - times[0], "s")
            signals = tab.scene.system.signals
            if name := next((it for p in tab.scene.plots for it in p.y if it in signals), None):
                found[f"delta_{name}"] = Entry(cursors.change(name, *times), signals[name].unit)
        return found

    def record(self) -> None:
        self._player.setup.check_named()
        setup, names, instruments = self._player.from_the_start(), self.chosen, self._instruments()
        if instruments and setup.notebook.record is None:
            names = ()  # whoever times by hand has not asked for the answer
        readings = _read(self._tab.scene, names) | instruments
        if slow := [it for it in names if it not in readings and it in setup.model.measures]:
            self._services.start(
                tr("Measuring…"),
                partial(_measure, setup, slow),
                lambda measured: self._add(setup, measured | readings),
            )
        else:
            self._add(setup, readings)

    def _add(self, setup: Setup, readings: Entries) -> None:
        blank = [name for name, it in readings.items() if not math.isfinite(float(it.value))]
        if readings and len(blank) == len(readings):
            raise SimlabError(
                tr(
                    "there is no {names} to record yet. Let the scene run until it shows.",
                    names=joined(map(glossed, blank), ", "),
                )
            )
        self.add([(setup, readings)])
        book = self._player.setup.notebook
        cells = [
            equated(self.label(name), self.spoken(name, book.cell(-1, name), book.units[name]))
            for name in list(book.rows[-1].cells)[-_MOST_SAID:]
        ]
        listed = joined(cells, ", ") or "–"
        row = tr("Row {number}: {cells}.", number=len(book.rows), cells=listed)
        way = tr("{key} opens the notebook.", key=shown_key("y"))
        if not self._tab.view:
            self._services.say(joined([row, way]))

    def add(self, rows: Sequence[tuple[Setup, Entries]], varied: Sequence[str] = ()) -> None:
        """As one step of undo."""
        book = self._player.setup.notebook
        for setup, readings in rows:
            settings, changed = settings_of(setup), list(varied)
            if not any(it.serial for it in book.rows):
                opened = settings_of(self._player.setup)
                changed += [name for name, it in settings.items() if opened.get(name, it) != it]
            # While all links are alike, one column speaks for them.
            quiet = [it for it in settings if whole_of(it) in settings]
            # A model file's coordinate has the name of its starting value.
            apart = {
                f"{k}_now" if k in setup.system.schema else k: it for k, it in readings.items()
            }
            book = book.recorded(settings, apart, changed, quiet)
        self._player.note(book)
