"""The help dialog."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from simlab.core.values.messages import joined, tr, translated
from simlab.ui.canvas import SMALL
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding, shown_keys
from simlab.ui.popups import Popup
from simlab.ui.widgets import Column, Scroll, binding_row


class Help(Popup):
    """Made from the bindings, so it cannot go out of date. Each line can be clicked."""

    def __init__(
        self, title: str, hint: str, groups: Sequence[tuple[str, Sequence[Binding]]]
    ) -> None:
        self._title, self._hint, self._groups = title, hint, groups
        self._scroll = Scroll("help")

    def press_key(self, names: Sequence[str]) -> None:
        if "f1" in names or "?" in names:
            self.close()
        self._scroll.move(40 * (("down" in names) - ("up" in names)))

    def _run(self, binding: Binding, *pressed: bool) -> None:
        self.close()
        binding.run(*pressed)

    def draw(self, gui: Gui) -> None:
        canvas = gui.canvas
        pitch = 21 if canvas.rect.height > 700 else 19
        rows = sum(len(it) + 1.4 for _, it in self._groups)
        room = self.draw_dialog(
            gui, tr("Help: {title}", title=self._title), 960, 190 + pitch * rows / 3
        )
        mouse = tr(
            "The wheel zooms the stage or a plot. Shift or the middle button drags the view."
        )
        with self._scroll.area(gui, room) as page:
            page.take(
                canvas.paragraph(joined([self._hint, mouse]), (page.left, page.top), page.width), 4
            )
            width = page.width / 3
            columns = [Column(page.left + i * width - 8, page.top, width - 8) for i in range(3)]
            for title, bindings in self._groups:
                column = min(columns, key=lambda it: it.top)
                row = column.take(1.4 * pitch)
                canvas.text(
                    translated(title).upper(),
                    (row.left + 8, row.bottom - 10),
                    "blue",
                    SMALL,
                    bold=True,
                )
                for binding in bindings:
                    first, *others = shown_keys(binding.keys)
                    keys = tr("{key} or {other}", key=first, other=others[0]) if others else first
                    line = replace(binding, state=None, run=partial(self._run, binding))
                    binding_row(gui, column.take(pitch), line, keys=keys)
            page.top = max(it.top for it in columns)
