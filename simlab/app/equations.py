"""The equations that run, typeset."""

from pygame import FRect as Rect
from pygame import Surface, transform

from simlab.app.views import View
from simlab.core.engine.cancelling import progress
from simlab.core.mechanics.system import System
from simlab.core.values.messages import tr
from simlab.files.typesetting import Coverage, typeset
from simlab.scenes.scene import Scene
from simlab.ui.canvas import Canvas
from simlab.ui.painter import tinted
from simlab.ui.gui import Gui
from simlab.ui.jobs import Latest
from simlab.ui.keys import shown_key
from simlab.ui.widgets import Scroll

_LETTER = 21
_DENSITY = 2  # typeset finer than needed and then reduced, so that a resize needs no new work


class EquationsView(View):
    name, title = "equations", tr("Equations")
    hint = tr(
        "Typeset from the expressions that run. {key} exports them as LaTeX.",
        key=shown_key("ctrl+e"),
    )

    def __init__(self, scene: Scene) -> None:
        super().__init__(Latest(_typeset_all))
        self._scene = scene
        self._scroll = Scroll("equations")
        self._pictures: dict[int, tuple[Coverage, object, Surface]] = {}

    @property
    def typeset(self) -> list[tuple[str, list[Coverage]]]:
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
                    picture = self._picture(canvas, line, factor)
                    row = column.take(picture.get_height() / canvas.scale, 8)
                    canvas.picture(picture, (row.left + indent, row.top))
            column.take(12)

    def _picture(self, canvas: Canvas, line: Coverage, factor: float) -> Surface:
        """The line is kept with its picture, so that no other can come by its id."""
        looks, kept = (factor, canvas.theme), self._pictures.get(id(line))
        if not kept or kept[1] != looks:
            if len(self._pictures) > 400:
                self._pictures.clear()
            picture = transform.smoothscale_by(tinted(line, canvas.theme.text), factor)
            kept = self._pictures[id(line)] = line, looks, picture
        return kept[2]


def _typeset_all(system: System) -> list[tuple[str, list[Coverage]]]:
    equations, done = system.equations(), []
    for index, equation in enumerate(equations):
        progress((index + 1) / (len(equations) + 1))
        done.append((equation.caption, typeset(equation.latex, _LETTER * _DENSITY)))
    return done
