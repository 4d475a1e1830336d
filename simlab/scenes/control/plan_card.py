"""The planner's card, which takes the controller's place: the goal, the cost and the verdict."""

from collections.abc import Callable
from functools import partial

from pygame import FRect as Rect

from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import joined, sentence, tr
from simlab.core.values.numbers import format_number, format_quantity, shown_unit
from simlab.core.values.parameters import Number
from simlab.scenes.control.planner import Planner
from simlab.ui.gui import Gui
from simlab.ui.rows import draw_label
from simlab.ui.widgets import Column, Scroll, button, field, progress_bar, split_row

_COSTS = {"time": tr("Least time"), "effort": tr("Least effort")}
_DURATION = Number(
    3, "s", (0.01, 1000), label=tr("Duration"), help=tr("The time that the move is given")
).named("duration")
_RESERVE = Number(
    0,
    "",
    (0, 90),
    label=tr("Kept in hand (%)"),
    help=tr("The share of each input that the plan leaves to the feedback, against a push"),
).named("reserve")


class PlanCard:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._scroll = planner, Scroll("plan card")

    def draw(self, gui: Gui, area: Rect) -> None:
        canvas, planner = gui.canvas, self._planner
        card = Rect(area.left, area.top + 8, area.width - 10, area.height - 8)
        canvas.box(card, canvas.theme.panel, 8)
        title = Rect(card.left + 10, card.top + 5, card.width - 16, 24)
        canvas.text(tr("Plan a move"), title.midleft, size=15, bold=True, room=title.width - 30)
        corner = Rect(title.right - 26, title.top, 26, 24)
        button(gui, corner, "✕", planner.close, "close plan", tr("Close (Esc)"), flat=True)
        foot = Rect(card.left + 10, card.bottom - 32, card.width - 20, 24)
        if planner.search:
            bar = Rect(foot.left, foot.top - 7, foot.width, 3)
            progress_bar(gui, bar, max(planner.search.job.fraction, 0.02))
        # The verdict stays in view, however many variables there are to scroll through.
        text = self._verdict()
        height = min(17 * len(canvas.wrap(text, foot.width, 12)), card.height - 130)
        words = Rect(foot.left, foot.top - 10 - height, foot.width, height)
        with canvas.clipped(words):
            canvas.paragraph(
                text, words.topleft, words.width, "red" if planner.failure else None, 12
            )
        inside = Rect(card.left, title.bottom + 4, card.width, words.top - title.bottom - 8)
        with self._scroll.area(gui, inside, 10) as column:
            self._draw_goal(gui, column)
            self._draw_cost(gui, column)
        self._draw_buttons(gui, foot)

    def _draw_goal(self, gui: Gui, column: Column) -> None:
        planner, goal = self._planner, self._planner.goal

        def aim(name: str, value: float) -> None:
            planner.aim({name: value})
            planner.find()

        for it in planner.variables:
            label, tip = tr("Goal for {name}", name=it.label), tr("It is reached at rest")
            number = Number(0, it.unit, (-LARGEST, LARGEST), label=label, help=tip).named(it.name)
            _draw_number(gui, column, "goal", number, goal[it.name], partial(aim, it.name))

    def _draw_cost(self, gui: Gui, column: Column) -> None:
        planner = self._planner

        def change(name: str, value: object) -> None:
            setattr(planner, name, value)
            planner.find()

        row = column.take(22, 4)
        for place, (name, label) in zip(split_row(row, 1, 1, gap=6), _COSTS.items(), strict=True):
            choose, is_on = partial(change, "minimize", name), name == planner.minimize
            button(gui, place, label, choose, f"least {name}", on=is_on, size=12)
        if planner.minimize == "effort":
            commit = partial(change, "duration")
            _draw_number(gui, column, "plan", _DURATION, planner.duration, commit)
        percent = 100 * planner.reserve
        _draw_number(gui, column, "plan", _RESERVE, percent, lambda it: change("reserve", it / 100))

    def _verdict(self) -> str:
        planner = self._planner
        if planner.failure:
            return sentence(planner.failure)
        if planner.search and planner.found:
            return joined([tr("Still searching. The best so far:"), planner.found.plan.summary])
        if planner.search:
            return tr("Searching, from several starts…")
        if found := planner.found or planner.played:
            return found.plan.summary
        return tr("Set the goal. The plan starts from where the system is.")

    def _draw_buttons(self, gui: Gui, row: Rect) -> None:
        planner, (left, right) = self._planner, split_row(row, 1, 1, gap=6)
        if planner.search:
            button(gui, left, tr("Cancel"), planner.cancel, "cancel plan", size=12)
        else:
            button(gui, left, tr("Find a plan"), planner.find, "find plan", size=12)
        if planner.found:
            tip = tr("Follow it with feedback, then hold the goal (Space)")
            button(gui, right, tr("Play it"), planner.play, "play plan", tip, on=True, size=12)


def _draw_number(
    gui: Gui, column: Column, kind: str, number: Number, value: float, take: Callable[[float], None]
) -> None:
    def commit(text: str) -> None:
        take(number.read(text, factor != 1))

    factor = shown_unit(number.unit)[1]
    box = draw_label(gui, column.take(22, 4), number, number.label, False, 84)
    text, exact = format_quantity(value, number.unit), partial(format_number, value * factor, 12)
    field(gui, box, f"{kind} {number.name}", text, commit, exact=exact)
