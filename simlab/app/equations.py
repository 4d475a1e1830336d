"""The equations that run, typeset."""

from pygame import FRect as Rect
from pygame import Surface, transform

from simlab.app.host import Host
from simlab.app.jobs import Job, Progress
from simlab.app.views import View
from simlab.core.system import System
from simlab.files.formulas import Coverage, typeset
from simlab.scenes.scene import Scene
from simlab.ui.canvas import Canvas, tinted
from simlab.ui.gui import Gui
from simlab.ui.widgets import Scroll

_LETTER = 21
_DENSITY = 2  # typeset finer than needed and then reduced, so that a resize needs no new work


class EquationsView(View):
    name, title = "equations", "Equations"
    hint = "Typeset from the expressions that run. Ctrl+E exports them as LaTeX."

    def __init__(self, scene: Scene, host: Host) -> None:
        self._scene, self._host = scene, host
        self._scroll = Scroll("equations")
        self._job: Job | None = None
        self._system: System | None = None
        self.typeset: list[tuple[str, list[Coverage]]] = []
        self._pictures: dict[tuple[object, ...], Surface] = {}

    @property
    def progress(self) -> float | None:
        return self._job.fraction if self._job else None

    def update(self, elapsed: float) -> None:
        if self._job and self._job.wait():
            job, self._job = self._job, None
            self.typeset, self._pictures = job.outcome(), {}
        if not self._job and self._system is not self._scene.system:
            self._system = system = self._scene.system
            self._job = Job(self.title, lambda progress: _typeset_all(system, progress))

    def cancel(self) -> None:
        if self._job:
            self._job.cancelled = True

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
        key = (id(line), factor, canvas.theme)
        if key not in self._pictures:
            if len(self._pictures) > 400:
                self._pictures.clear()
            self._pictures[key] = transform.smoothscale_by(tinted(line, canvas.theme.text), factor)
        return self._pictures[key]


def _typeset_all(system: System, progress: Progress) -> list[tuple[str, list[Coverage]]]:
    equations, done = system.equations(), []
    for index, equation in enumerate(equations):
        progress((index + 1) / (len(equations) + 1))
        done.append((equation.caption, typeset(equation.latex, _LETTER * _DENSITY)))
    return done
