"""The page "What is this?" of any scene."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from pygame import FRect as Rect

from simlab.app.equations import Formulas, Typeset, is_legible, typeset_all
from simlab.core.mechanics.description import Equation
from simlab.core.mechanics.system import System
from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr
from simlab.scenes.about import Trial
from simlab.scenes.scene import Scene
from simlab.ui.gui import Gui, Region
from simlab.ui.jobs import Latest
from simlab.ui.keys import shown_key
from simlab.ui.popups import Popup
from simlab.ui.widgets import Column, Scroll, on_click

TITLE = tr("What is this?")

_WIDTH, _FRAME = 760, 66
_MOST_EQUATIONS = 2
_FORMULAS = 150  # their height is the same before they are typeset, so no button moves
_GAP, _PAD = 10, 12
_LAGRANGE = Equation(
    tr("Lagrange's equation: L is kinetic less potential energy, and Q the other forces on q"),
    r"\frac{d}{dt}\frac{\partial L}{\partial \dot{q}} - \frac{\partial L}{\partial q} = Q",
)
_FIRST_ORDER = Equation(tr("Equations of the states"), r"\frac{dx}{dt} = f(x, t)")


class AboutPage(Popup):
    def __init__(self, scene: Scene, title: str, begin: Callable[[Trial], None]) -> None:
        self._scene, self._title, self._about, self._begin = scene, title, scene.about(), begin
        self._scroll, self._formulas = Scroll("about"), Formulas()
        self._work: Latest[list[tuple[Typeset, bool]]] = Latest(_versions)

    @property
    def is_ready(self) -> bool:
        return self._work.answer is not None

    def close(self) -> None:
        self._work.cancel()
        super().close()

    def press_key(self, names: Sequence[str]) -> None:
        if "shift+w" in names:
            self.close()
        for number, trial in enumerate(self._trials, 1):
            if str(number) in names:
                self._try(trial)
        self._scroll.move(40 * (("down" in names) - ("up" in names)))

    @property
    def _trials(self) -> Sequence[Trial]:
        """With an exercise's own values, they would not do what they say."""
        return () if self._scene.player.setup.fixed else self._about.trials

    def _try(self, trial: Trial) -> None:
        self.close()
        self._begin(trial)

    def draw(self, gui: Gui) -> None:
        canvas, muted, idea = gui.canvas, gui.canvas.theme.muted, self._about.idea
        width = min(_WIDTH, canvas.rect.width - 24) - 50
        card = (width - 2 * _GAP) / 3
        tallest = max((_draw_trial(gui, it, None, card) for it in self._trials), default=40)
        height = 19 * len(canvas.wrap(idea, width, 14)) + 6 + _FORMULAS + 32 + tallest
        room = self.draw_dialog(gui, self._title, _WIDTH, _FRAME + height + 2)
        with self._scroll.area(gui, room) as page:
            page.width = width
            page.take(canvas.paragraph(idea, (page.left, page.top), width, size=14), 6)
            self._draw_equations(gui, page.take(_FORMULAS))
            canvas.text(tr("Things to try"), page.take(30, 2).midleft, size=14, bold=True)
            row = page.take(tallest)
            for index, trial in enumerate(self._trials):
                rect = Rect(row.left + index * (card + _GAP), row.top, card, row.height)
                hot = gui.add(Region(rect, f"try {index + 1}", on_click(partial(self._try, trial))))
                canvas.box(rect, canvas.theme.hover if hot else canvas.theme.control, 8)
                _draw_trial(gui, trial, rect, card)
            if not self._trials:
                text = tr("They are off, because this setup locks or hides some values.")
                canvas.paragraph(text, row.topleft, width, muted)
        self._work.ask(self._about.equations, self._scene.system)  # last, as it may raise

    def _draw_equations(self, gui: Gui, rect: Rect) -> None:
        canvas, muted = gui.canvas, gui.canvas.theme.muted
        canvas.box(rect, canvas.theme.stage, 8)
        if not self._work.answer:
            if self._work.progress is not None:
                canvas.text(tr("Typesetting…"), rect.center, muted, align="center")
            return
        for formulas, is_cut in self._work.answer:
            inside = rect.inflate(-2 * _PAD, -6)
            inside.height -= 18 * is_cut
            if is_legible(inside, formulas):
                break
        if is_cut:
            more = tr("{key} in the scene shows them all.", key=shown_key("e"))
            canvas.text(more, (inside.right, inside.bottom + 8), muted, 12, "right")
        self._formulas.draw_within(canvas, inside, formulas)


def _draw_trial(gui: Gui, trial: Trial, rect: Rect | None, width: float) -> float:
    """Returns its height. Without a place, it is only measured."""
    canvas, room = gui.canvas, width - 2 * _PAD
    titles = canvas.wrap(joined(["▶", trial.title]), room / 1.16)  # bold letters are wider
    if rect:
        column = Column(rect.left + _PAD, rect.top + 9, room)
        for line in titles:
            canvas.text(line, column.take(19).midleft, canvas.theme.accent, bold=True, room=room)
        canvas.paragraph(trial.text, (column.left, column.top + 3), room, size=12)
    return 22 + 19 * len(titles) + 17 * len(canvas.wrap(trial.text, room, 12))


def _versions(given: Sequence[Equation], system: System) -> list[tuple[Typeset, bool]]:
    """Ever shorter ones, down to the general law. With each, whether the system has more."""
    if given:
        return [(typeset_all(given), False)]
    own = [it for it in known(system.equations, []) if it.of_motion]
    chief = typeset_all([_rounded(it) for it in own[:_MOST_EQUATIONS]])
    general = typeset_all([_LAGRANGE if system.coordinates else _FIRST_ORDER])
    versions = [(chief[:count], count < len(own)) for count in range(len(chief), 0, -1)]
    return [*versions, (general, bool(own))]


def _rounded(equation: Equation) -> Equation:
    """Numbers that the derivation multiplied together come with 15 digits."""

    def short(number: re.Match[str]) -> str:
        return np.format_float_positional(float(number[0]), 4, fractional=False, trim="-")

    return replace(equation, latex=re.sub(r"\d+\.\d{8,}", short, equation.latex))
