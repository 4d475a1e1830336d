"""Drives the real shell as a user would: every input is a pygame event, through pygame's queue."""

import math
import time

import numpy as np
import pygame

from simlab.api.running import prepared
from simlab.app.layout import draw_window
from simlab.app.shell import FRAME
from simlab.app.start import start
from simlab.app.window import Window
from simlab.core.values.messages import (
    sentence,
    translated,
)
from simlab.models.catalogue import MODELS
from simlab.ui import keys
from simlab.ui.canvas import Canvas

keys.ON_MAC = False  # so that the texts on screen are the same wherever the tests run

_NAMED = {"esc": "escape", "enter": "return", "pgup": "page up", "pgdn": "page down"}
_MODIFIERS = {"ctrl": pygame.KMOD_LCTRL, "shift": pygame.KMOD_LSHIFT, "cmd": pygame.KMOD_LGUI}


class Driver:
    def __init__(self, source=None, size=(1200, 800), remembers=False, preset=None, **parameters):
        self.window = Window(size)
        setup = prepared(source, preset, parameters) if source else None
        for model in MODELS.values():  # so that a switch is never waited for
            model.prepare()
        self.shell = start(self.window, setup, remembers)
        pygame.event.clear()
        self.frames(1, elapsed=0)

    def close(self):
        self.shell.finish()
        self.window.close()

    @property
    def tab(self):
        return self.shell.tabs.current

    @property
    def scene(self):
        return self.tab.scene

    @property
    def player(self):
        return self.tab.player

    @property
    def simulation(self):
        return self.player.simulation

    @property
    def system(self):
        return self.simulation.system

    @property
    def message(self):
        notice = self.shell.services.message
        return sentence(notice.text) if notice else ""

    # Time.

    def frames(self, count=1, elapsed=FRAME):
        for _ in range(count):
            self.shell.frame(pygame.event.get(), elapsed, math.inf)
            assert not self.shell.services.faults, self.shell.services.faults[0]

    def play(self, seconds):
        """Let the wall clock run, in long frames."""
        count = math.ceil(seconds / 0.1)
        self.frames(count, seconds / count)

    def wait(self, done=None, timeout=120):
        """Until `done()`, or else until every job and the open view's work have ended."""
        deadline = time.monotonic() + timeout
        self.frames(1, elapsed=0)
        while not (done or self._idle)():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.02)
            self.frames(1, elapsed=0)

    def _idle(self):
        return not self.shell.services.jobs and (
            not self.tab.view or self.tab.view.progress is None
        )

    # Input. Each event is followed by a frame in which no time passes.

    def post(self, kind, **fields):
        pygame.event.post(pygame.event.Event(kind, fields))
        self.frames(1, elapsed=0)

    def _key_event(self, name):
        *modifiers, last = (
            ["ctrl", "+"] if name == "ctrl++" else [name] if name == "+" else name.split("+")
        )
        code = ord(last) if len(last) == 1 else pygame.key.key_code(_NAMED.get(last, last))
        scancode = pygame.KSCAN_1 + int(last) - 1 if last in list("123456789") else 0
        typed = last if len(last) == 1 and not modifiers else ""
        mod = sum(_MODIFIERS[it] for it in modifiers)
        return {"key": code, "scancode": scancode, "mod": mod, "unicode": typed}

    def key_down(self, name):
        fields = self._key_event(name)
        self.post(pygame.KEYDOWN, **fields)
        if fields["unicode"]:
            self.post(pygame.TEXTINPUT, text=fields["unicode"])

    def key_up(self, name):
        self.post(pygame.KEYUP, **self._key_event(name))

    def key(self, *names):
        for name in names:
            self.key_down(name)
            self.key_up(name)

    def type(self, text):
        self.key(*text)

    def region(self, name):
        """The rectangle of a widget, by its identifier or else by the text that it shows.

        The panel, or an open list, is scrolled to find it.
        """
        for notches in (0, 20, 20, *[-3] * 20):
            if notches:
                self.wheel(self.drawn("choices") or self.drawn("panel"), notches)
            if (rect := self.drawn(name) or self._showing(name)) and rect.height > 10:
                return rect
        raise AssertionError(f"no {name!r} among {[it.name for it in self.shell.gui.regions]}")

    def drawn(self, name):
        return next((it.rect for it in self.shell.gui.regions[::-1] if it.name == name), None)

    def _showing(self, wanted):
        """The topmost widget that can be pressed and has this text on it."""
        gui = self.shell.gui
        for text, at, declared in reversed(self.writing()):
            if text.strip("▾▸ ") == wanted:
                under = (it for it in gui.regions[:declared][::-1] if it.rect.collidepoint(at))
                if (region := next(under, None)) and region.press:
                    return region.rect
        return None

    def _position(self, where):
        where = self.region(where) if isinstance(where, str) else where
        x, y = getattr(where, "center", where)
        factor = self.window.handle.size[0] / self.window.canvas.rect.width
        return x * factor, y * factor

    def move(self, where):
        """`where` is a point, a rectangle or a widget's name."""
        self.post(pygame.MOUSEMOTION, pos=self._position(where), rel=(0, 0), buttons=(0, 0, 0))

    def press(self, where, button=1):
        where = self.region(where) if isinstance(where, str) else where
        self.move(where)
        self.post(pygame.MOUSEBUTTONDOWN, pos=self._position(where), button=button)

    def release(self, button=1):
        self.post(pygame.MOUSEBUTTONUP, pos=self._position(self.shell.gui.pointer), button=button)

    def click(self, where, button=1):
        self.press(where, button)
        self.release(button)

    def drag(self, start, end):
        self.press(start)
        self.move(end)
        self.release()

    def wheel(self, where, notches):
        if where:
            self.move(where)
            self.post(pygame.MOUSEWHEEL, x=0, y=notches, precise_x=0, precise_y=notches)

    def enter(self, field, text):
        """Type into a field, such as a parameter's, and press Enter."""
        self.click(field)
        self.post(pygame.TEXTINPUT, text=text)
        self.key("enter")

    def drop(self, path):
        self.post(pygame.DROPFILE, file=str(path))
        self.wait()

    # Output.

    def pixel(self, point):
        canvas = self.window.canvas
        return tuple(canvas.surface.get_at([int(it * canvas.scale) for it in point]))[:3]

    def redraw(self):
        """One frame in which nothing is copied from an earlier one."""
        self.post(pygame.WINDOWEXPOSED)

    def stale_part(self):
        """Where the window, patched from frame to frame, differs from one drawn on a new canvas."""
        shell, kept = self.shell, self.window.canvas

        def drawn_on(canvas):
            shell.gui.canvas = canvas
            draw_window(shell.gui, shell.tabs, shell.services, shell.commands, shell.resting)
            return pygame.surfarray.array2d(canvas.surface) & 0xFFFFFF

        drawn_on(kept)  # hovering shows one frame late
        before, fresh, after = map(
            drawn_on, (kept, Canvas(kept.size, kept.scale, kept.theme), kept)
        )
        if (before == fresh).all() or (before != after).any():  # or else a worker got on meanwhile
            return None
        places = np.argwhere(before != fresh)
        return pygame.Rect(places.min(axis=0).tolist(), (np.ptp(places, axis=0) + 1).tolist())

    def writing(self):
        """Every text of one frame, with its place and the number of regions declared before it."""
        canvas, gui, drawn = self.window.canvas, self.shell.gui, []
        draw = canvas.text

        def record(text, at, *rest, **more):
            drawn.append((translated(text), at, len(gui.regions)))
            return draw(text, at, *rest, **more)

        canvas.text = record
        self.redraw()
        del canvas.text
        return drawn

    def texts(self):
        """Every text of one frame, as it is shown."""
        return [text for text, _, _ in self.writing()]

    def screenshot(self, path):
        self.post(pygame.WINDOWEXPOSED)
        pygame.image.save(self.window.canvas.surface, path)
