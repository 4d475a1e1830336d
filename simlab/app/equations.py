"""The equations that run, typeset."""

from collections.abc import Sequence

from pygame import FRect as Rect
from pygame import Surface, transform

from simlab.app.views import View
from simlab.core.engine.cancelling import progress
from simlab.core.mechanics.description import Equation
from simlab.core.values.messages import tr
from simlab.files.typesetting import Coverage, typeset
from simlab.scenes.scene import Scene
from simlab.ui.canvas import Canvas
from simlab.ui.gui import Gui
from simlab.ui.jobs import Latest
from simlab.ui.keys import shown_key
from simlab.ui.painter import tinted
from simlab.ui.widgets import Column, Scroll

_LETTER, _LEAST_LETTER = 21, 14
_DENSITY = 2  # typeset finer than needed and then reduced, so that a resize needs no new work

_CAPTION, _GAP = 24, 6  # on a page of a fixed height

Typeset = list[tuple[str, list[Coverage]]]  # each caption, and the lines of its formula


class EquationsView(View):
    name, title = "equations", tr("Equations")
    hint = tr(
        "Typeset from the expressions that run. {key} exports them as LaTeX.",
        key=shown_key("ctrl+e"),
    )

    def __init__(self, scene: Scene) -> None:
        super().__init__(Latest(lambda system: typeset_all(system.equations())))
        self._scene = scene
        self._scroll = Scroll("equations")
        self._formulas = Formulas()

    @property
    def typeset(self) -> Typeset:
        return self.work.answer or []

    def update(self) -> None:
        self.work.ask(self._scene.system)

    def draw(self, gui: Gui, rect: Rect) -> None:
        canvas = gui.canvas
        with self._scroll.area(gui, rect, 24) as column:
            for caption, lines in self.typeset:
                if caption:
                    row = column.take(34)
                    at = (row.left, row.bottom - 13)
                    canvas.text(caption, at, canvas.theme.muted, room=row.width)
                widest = max(it.shape[1] for it in lines)
                factor = canvas.scale * min(1 / _DENSITY, (column.width - 44) / max(widest, 1))
                for index, line in enumerate(lines):
                    indent = 44 if index else 12
                    picture = self._formulas.picture(canvas, line, factor)
                    row = column.take(picture.get_height() / canvas.scale, 8)
                    canvas.picture(picture, (row.left + indent, row.top))
            column.take(12)


class Formulas:
    """Typeset lines as pictures, in the theme's ink."""

    def __init__(self) -> None:
        self._pictures: dict[int, tuple[Coverage, object, Surface]] = {}

    def draw_within(self, canvas: Canvas, rect: Rect, formulas: Typeset) -> None:
        """Reduced as far as they must be to fit."""
        size, spare = _fitted(rect, formulas)
        column = Column(rect.left, rect.top + spare / 2, rect.width)
        for caption, lines in formulas:
            if caption:
                at = column.take(_CAPTION).midleft
                canvas.text(caption, at, canvas.theme.muted, 12, room=rect.width)
            for line in lines:
                row = column.take(size * len(line), _GAP)
                picture = self.picture(canvas, line, size * canvas.scale)
                canvas.picture(picture, (row.left + 12, row.top))

    def picture(self, canvas: Canvas, line: Coverage, factor: float) -> Surface:
        """The line is kept with its picture, so that no other can come by its id."""
        looks, kept = (factor, canvas.theme), self._pictures.get(id(line))
        if not kept or kept[1] != looks:
            if len(self._pictures) > 400:
                self._pictures.clear()
            picture = transform.smoothscale_by(tinted(line, canvas.theme.text), factor)
            kept = self._pictures[id(line)] = line, looks, picture
        return kept[2]


def _fitted(rect: Rect, formulas: Typeset) -> tuple[float, float]:
    """The factor at which they fit, and the height that is then left over."""
    shapes = [it.shape for _, lines in formulas for it in lines]
    room = rect.height - _CAPTION * sum(bool(it) for it, _ in formulas) - _GAP * len(shapes)
    height, widest = sum(it[0] for it in shapes), max(it[1] for it in shapes)
    size = min(1 / _DENSITY, (rect.width - 12) / max(widest, 1), max(room, 20) / height)
    return size, max(room - size * height, 0)


def is_legible(rect: Rect, formulas: Typeset) -> bool:
    return _fitted(rect, formulas)[0] * _DENSITY * _LETTER >= _LEAST_LETTER


def typeset_all(equations: Sequence[Equation]) -> Typeset:
    done = []
    for index, equation in enumerate(equations):
        progress((index + 1) / (len(equations) + 1))
        done.append((equation.caption, typeset(equation.latex, _LETTER * _DENSITY)))
    return done
