"""A careless user: seeded random clicks, drags, keys, text, resizes and dropped files.

python -m tests.monkey [EVENTS [SEED]]    a long run, with the slowest frame
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path

import pygame

KEYS = [
    *"abcdefghijklmnopqrstuvwxyz0123456+-[]?",
    *["space", "left", "right", "up", "down", "enter", "tab", "backspace", "delete", "home", "end"],
    *["esc"] * 8,
    *(f"ctrl+{it}" for it in "szzyeotnldgcbb+-"),
]
TEXTS = [
    "0",
    "-1",
    "1e-9",
    "1e9",
    "1e308",
    "nan",
    "2",
    "7",
    "200",
    "0,5",
    "90deg",
    "pi",
    "1/0",
    "",
    " ",
]
TEXTS += ["[1, 2]", "[]", "[0 1; -1 0]", "[1; 2; 3]", "[[1,2],[3]]", "θ😀\0", "../x", "9" * 500]
TEXTS += ["auto", "-1±2i, -3, -4", "x, theta", "sin(t)", "0.02"]
FILES = {
    "setup.toml": b'scene = "damped"\nhidden = ["g"]\nlocked = ["order"]',
    "arm.toml": b'scene = "arm"\nhidden = ["payload"]',
    "loop.toml": b'scene = "balance"\n[parameters]\nsensors = "x, theta1"\ndelay = 0.02',
    "broken.toml": b"scene = [",
    "picture.png": b"\x89PNG\0\0",
    "job.csv": b"x;y;action\n3,5;2;grab\n-4;1;release\n",
    "empty.csv": b"",
}


class Monkey:
    def __init__(self, driver, seed, folder):
        from simlab.files.places import assets

        self.driver, self.random = driver, random.Random(seed)
        models = (assets() / "models" / f"{it}.toml" for it in ("spring-pendulum", "gantry-crane"))
        self.files = [folder, folder / "missing.toml", *models]
        for name, data in FILES.items():
            (folder / name).write_bytes(data)
            self.files.append(folder / name)
        self.folder = folder
        self.events = 0
        self.slowest = 0.0

    def _place(self):
        pick, gui = self.random, self.driver.shell.gui
        rect = (
            pick.choice(gui.regions).rect
            if pick.random() < 0.6
            else gui.canvas.rect.inflate(40, 40)
        )
        return self.driver._position(
            (pick.uniform(rect.left, rect.right), pick.uniform(rect.top, rect.bottom))
        )

    def _gesture(self):
        pick, event = self.random, pygame.event.Event
        kind = pick.choices(
            ["click", "drag", "key", "text", "wheel", "odd"], [30, 20, 30, 10, 7, 3]
        )[0]
        if kind in ("click", "drag"):
            button, start = pick.choice([1, 1, 1, 1, 2, 3]), self._place()
            yield event(pygame.MOUSEMOTION, pos=start)
            yield event(pygame.MOUSEBUTTONDOWN, pos=start, button=button)
            for _ in range(pick.randrange(4) if kind == "drag" else 0):
                if pick.random() < 0.15:
                    yield from self._keys(pick.choice(KEYS))
                yield event(pygame.MOUSEMOTION, pos=self._place())
            yield event(pygame.MOUSEBUTTONUP, pos=start, button=button)
        elif kind == "key" and pick.random() < 0.04:
            yield from self._planning()
        elif kind == "key":
            yield from self._keys(pick.choice(KEYS))
        elif kind == "text":
            if not self.driver.shell.gui.editor:
                yield from self._keys("enter", *["tab"] * pick.randrange(8))
            yield from self._keys("ctrl+a")
            yield event(pygame.TEXTINPUT, text=pick.choice(TEXTS))
            yield from self._keys("enter", "esc")
        elif kind == "wheel":
            y = pick.choice([-30, -3, -1, 1, 3, 30])
            yield event(pygame.MOUSEWHEEL, x=0, y=y, precise_x=0, precise_y=y)
        elif pick.random() < 0.4:
            self.driver.window.handle.size = pick.randrange(640, 1500), pick.randrange(400, 900)
            yield event(pygame.WINDOWRESIZED)
        else:
            yield event(pygame.DROPFILE, file=str(pick.choice(self.files)))

    def _planning(self):
        """Chance alone seldom opens the planner and then finds its copy of the system."""
        yield from self._keys("ctrl+b")
        for it in [it for it in self.driver.shell.gui.regions if it.name.startswith("goal point")]:
            start = self.driver._position(it.rect)
            yield pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=start, button=1)
            yield pygame.event.Event(pygame.MOUSEMOTION, pos=self._place())
            yield pygame.event.Event(pygame.MOUSEBUTTONUP, pos=start, button=1)

    def _keys(self, *names):
        for name in names:
            for kind in (pygame.KEYDOWN, pygame.KEYUP):
                yield pygame.event.Event(kind, self.driver._key_event(name))

    def play(self, count):
        """Raises at the first unexpected error, or at a NaN in any text on screen."""
        from simlab.ui import fonts

        shell, render, texts = self.driver.shell, fonts.render, set()
        fonts.render = lambda text, *rest: texts.add(text) or render(text, *rest)
        before = Path.cwd()
        os.chdir(self.folder)  # the window offers to run the Python files of the working folder
        try:
            while self.events < count:
                for event in self._gesture():
                    pygame.event.post(event)
                    begun = time.thread_time()
                    shell.frame(pygame.event.get(), 1 / 30)
                    self.slowest = max(self.slowest, time.thread_time() - begun)
                    self.events += 1
                    assert not shell.services.faults, (
                        f"event {self.events}\n{shell.services.faults[0]}"
                    )
                    # A lone "nan" is the monkey's own typing.
                    assert not [it for it in texts if " " in it and "nan" in it.split()], texts
                    texts.clear()
                    if self.events % 25 == 0:
                        assert not self.driver.stale_part(), f"event {self.events}"
        finally:
            fonts.render = render
            os.chdir(before)


if __name__ == "__main__":
    count, seed = [*map(int, sys.argv[1:]), *(100_000, 1)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"SDL_VIDEODRIVER": "dummy", "SIMLAB_HOME": scratch}
        from tests.driver import Driver

        monkey = Monkey(Driver(remembers=True), seed, Path(scratch))
        monkey.play(count)
        monkey.driver.close()
        print(f"{monkey.events} events; the slowest frame took {monkey.slowest * 1000:.0f} ms")
