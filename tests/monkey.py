"""A careless user: seeded random clicks, drags, keys, text, resizes and dropped files.

python -m tests.monkey [EVENTS [SEED]]    a long run, with its tally; it fails if a tool was missed

Chance alone would never finish a fit or a plan, so now and then it runs an errand.
"""

import math
import os
import random
import sys
import tempfile
import time
from collections import Counter, deque
from pathlib import Path

import pygame
import pytest

from simlab.app.commands import MENUS
from simlab.core.values.languages import current_language, speaking
from simlab.files.places import assets
from simlab.ui import fonts
from simlab.ui.popups import Menu
from tests.driver import Driver
from tests.monkey_watch import Tally, fenced, homes_of_studies, tools

KEYS = [
    *"abcdefghijklmnopqrstuvwxyz0123456+-[]?",
    *["space", "left", "right", "up", "down", "enter", "tab", "backspace", "delete", "home", "end"],
    *["pgup", "pgdn", "ctrl+up", *["esc"] * 8],
    *(f"ctrl+{it}" for it in "szzyeotnldgcbbimuv+-"),
    *(f"shift+{it}" for it in "efwx"),
]
TEXTS = ["0", "-1", "1e-9", "1e9", "1e308", "NaN", "2", "7", "200", "0,5", "90deg", "pi", "1/0"]
TEXTS += ["", " ", "[1, 2]", "[]", "[0 1; -1 0]", "[1; 2; 3]", "[[1,2],[3]]", "θ😀\0", "9" * 500]
TEXTS += ["auto", "-1±2i, -3, -4", "x, theta", "sin(t)", "0.02", "0.5:1.5:3", "a*x+b", "L [cm]"]
TEXTS += ["../x", "new/", "con", "a:b?", "{x}", "setup.toml"]
SWING = "".join(f"{it / 20},{0.2 * math.cos(it / 5):.4f}\n" for it in range(80))
FILES = {
    "setup.toml": b'scene = "damped"\nhidden = ["g"]\nlocked = ["order"]\n'
    b'[exercise]\ntitle = "Which planet?"\ninstructions = "Find g."',
    "arm.toml": b'scene = "arm"\nhidden = ["payload"]',
    "loop.toml": b'scene = "balance"\n[parameters]\nsensors = "x, theta1"\ndelay = 0.02\n'
    b"sample_time = 0.02",
    "mass.toml": b'scene = "balance"\n[parameters]\nplant = "linear"\nA = [[0, 1], [0, 0]]\n'
    b"B = [[0], [1]]\nu_max = 1\nx0 = [1, 0]",
    "broken.toml": b"scene = [",
    "picture.png": b"\x89PNG\0\0",
    "job.csv": b"x;y;action\n3,5;2;grab\n-4;1;release\n",
    "swing.csv": f"t [s],theta1 [rad]\n{SWING}".encode(),
    "empty.csv": b"",
    "idle.py": b"def control(t, state):\n    return 0\n",
}
MODELS = ("spring-pendulum", "gantry-crane")


class Monkey:
    """`patience` is the most seconds that an errand waits for a result."""

    def __init__(self, driver, seed, folder, patience=30):
        self.ui, self.random, self.folder = driver, random.Random(seed), folder
        models = {f"{it}.toml": (assets() / "models" / f"{it}.toml").read_bytes() for it in MODELS}
        for name, data in (FILES | models).items():
            (folder / name).write_bytes(data)
        self.files = [folder / it for it in ("", "missing.toml", *FILES, *models)]
        self.events, self.slowest, self.tally = 0, 0.0, Tally()
        self._patience, self._clicked, self._texts = patience, Counter(), set()
        self._latest = deque(maxlen=12)

    def play(self, count=0, errands=(), with_errands=True):
        """The errands, then random events up to `count`. Raises at the first broken rule."""
        render, shell = fonts.render, self.ui.shell
        with (
            fenced(self.folder),
            self.tally.counting(shell.commands),
            speaking(current_language()),
            pytest.MonkeyPatch.context() as patch,
        ):
            patch.setattr(
                fonts, "render", lambda it, *rest: self._texts.add(it) or render(it, *rest)
            )
            patch.setattr(self.ui, "post", self._post)
            for errand in errands:
                errand(self)
            while self.events < count:
                self._gesture()
                if with_errands:
                    self._maybe_run_an_errand()
            for task in shell.services.jobs:
                task.job.cancel()
                task.job.wait(None)

    # Every event, and the rules that hold after it.

    def _post(self, kind, **fields):
        shell = self.ui.shell
        is_esc = kind == pygame.KEYDOWN and fields["key"] == pygame.K_ESCAPE
        is_refusing = shell.gui.editor and shell.gui.editor.error
        above, before = shell.services.popup, self._open_things()
        pygame.event.post(pygame.event.Event(kind, fields))
        self.events += 1
        self._latest.append((pygame.event.event_name(kind), fields, shell.gui.hovered))
        self._frame()
        if is_esc and above and not is_refusing:
            closed = [it for it in before if it not in self._open_things()]
            self._check(closed == [above], f"Esc closed {closed}")
        if self.events % 25 == 0:
            self._check(not (part := self.ui.stale_part()), f"{part} was not painted again")

    def _open_things(self):
        popups = [it for it in self.ui.shell.services._popups if not it.closed]
        return [self.ui.tab.view, *popups]

    def _frame(self):
        shell, begun = self.ui.shell, time.thread_time()
        shell.frame(pygame.event.get(), 1 / 30)
        self.slowest = max(self.slowest, time.thread_time() - begun)
        self._check(not shell.services.faults, "".join(shell.services.faults[:1]))
        # What the monkey types itself is "NaN".
        wrong = [it for it in self._texts if "nan" in it.split()]
        self._check(not wrong, wrong)
        self._texts.clear()
        dialog, message = self.ui.drawn("popup"), self.ui.drawn("message")
        if dialog and message and not isinstance(shell.services.popup, Menu):
            self._check(not dialog.colliderect(message), f"{self.ui.message} covers a dialog")
        self.tally.look(shell)

    def _check(self, holds, problem):
        if not holds:
            latest = "\n".join(f"{a} {b} on {c and c.name}" for a, b, c in self._latest)
            where = self.ui.tab.title, self._open_things()
            raise AssertionError(f"event {self.events}, in {where}, after\n{latest}\n{problem}")

    # Chance.

    def _gesture(self):
        pick, ui = self.random, self.ui
        kind = pick.choices(
            ["click", "drag", "key", "text", "wheel", "odd"], [35, 18, 27, 10, 7, 3]
        )[0]
        if kind in ("click", "drag"):
            button = pick.choice([1, 1, 1, 1, 2, 3])
            ui.press(self._place(), button)
            for _ in range(pick.randrange(4) if kind == "drag" else 0):
                if pick.random() < 0.15:
                    ui.key(pick.choice(KEYS))
                ui.move(self._place())
            self._release(button)
        elif kind == "key":
            ui.key(pick.choice(KEYS))
        elif kind == "text":
            fields = [it for it in ui.shell.gui.regions if it.edit]
            if fields and not ui.shell.gui.editor:
                self._click(self._least_used(fields).name)
            self._type(pick.choice(TEXTS))
            if ui.shell.gui.editor:
                ui.key("esc")
        elif kind == "wheel":
            ui.wheel(self._place(), pick.choice([-30, -3, -1, 1, 3, 30]))
        elif pick.random() < 0.4:
            ui.window.handle.size = pick.randrange(640, 1500), pick.randrange(400, 900)
            ui.post(pygame.WINDOWRESIZED)
        else:
            ui.post(pygame.DROPFILE, file=str(pick.choice(self.files)))

    def _place(self):
        """Mostly on what it has clicked least, of what no dialog covers."""
        pick, gui = self.random, self.ui.shell.gui
        first = max((i for i, it in enumerate(gui.regions) if it.name == "outside"), default=0)
        rect = gui.canvas.rect.inflate(40, 40)
        if pick.random() < 0.75:
            rect = self._least_used(pick.choices(gui.regions[first:], k=3)).rect
        return pick.uniform(rect.left, rect.right), pick.uniform(rect.top, rect.bottom)

    def _least_used(self, regions):
        region = min(regions, key=lambda it: (self._clicked[it.name], self.random.random()))
        self._clicked[region.name] += 1
        return region

    # The steps of errands. None insists: whatever came before may stand in its way.

    def _release(self, button=1):
        where = self.ui._position(self.ui.shell.gui.pointer or (0, 0))
        self.ui.post(pygame.MOUSEBUTTONUP, pos=where, button=button)

    def _click(self, *names):
        for name in names:
            if rect := self.ui.drawn(name):
                self.ui.press(rect)
                self._release()

    def _click_any(self, prefix="do "):
        if regions := [it for it in self.ui.shell.gui.regions if it.name.startswith(prefix)]:
            self._click(self._least_used(regions).name)

    def _type(self, text):
        self.ui.key("ctrl+a")
        self.ui.post(pygame.TEXTINPUT, text=text)
        self.ui.key("enter")

    def _enter(self, field, text):
        self._click(field)
        if self.ui.shell.gui.editor:
            self._type(text)

    def _wait(self, done=None):
        deadline = time.monotonic() + self._patience
        while not (self.ui._idle() or (done and done())) and time.monotonic() < deadline:
            time.sleep(0.03)
            self._frame()

    def _wait_for_jobs(self):
        self._wait(lambda: not self.ui.shell.services.jobs)

    def _clear(self):
        shell = self.ui.shell
        while shell.services.popup or shell.gui.editor:
            self.ui.key("esc")

    def _begin(self, scene):
        """On the stage of a scene with its defaults, or of a file, with the panels out."""
        self._clear()
        if scene.endswith(".toml"):
            self._drop(scene)
        else:
            self._click(f"tab {scene}")
            self.ui.key("ctrl+n")
        if not self.ui.tab.shows_panels:
            self.ui.key("tab")

    def _drop(self, name):
        self.ui.post(pygame.DROPFILE, file=str(self.folder / name))
        self._wait_for_jobs()

    def _choose(self, name):
        """From a menu, which a small window makes scroll."""
        if not self.ui.drawn(name):
            self.ui.wheel(self.ui.drawn("choices"), -20)
        self._click(name)

    def _new_among(self, names):
        """One that is still missed, if there is any."""
        names = list(names)
        return self.random.choice([it for it in names if it in self.tally.missed] or names)

    # Errands.

    def _maybe_run_an_errand(self):
        """They are slow, so they become rare once their tools are reached."""
        missed = self.tally.missed
        for errand, reaches in ERRANDS.items():
            share = min(sum(it.startswith(reaches) for it in missed), 8) * 0.005
            if self.random.random() < 0.0005 + share:
                errand(self)

    def use_a_menu(self):
        self._clear()
        commands = self.ui.shell.commands
        menus = {
            f"command {it.name}": (menu, it.name)
            for menu in MENUS
            for it in commands.entries(menu)
            if not isinstance(it, str)
        }
        menu, name = menus[self._new_among(menus)]
        self._click(f"menu {menu}")
        self._choose(f"do {name}")
        if isinstance(self.ui.shell.services.popup, Menu):
            self._click_any()

    def switch_language(self):
        self._clear()
        self.ui.key("ctrl+shift+l")
        self._click("do language fr" if current_language() == "en" else "do language en")

    def study(self):
        name = self._new_among(f"study {it}" for it in homes_of_studies()).split()[1]
        scene, preset = self.random.choice(homes_of_studies()[name])
        self._begin(scene)
        if preset:
            self.ui.key("o")
            self._choose(f"do preset {preset}")
            self._clear()
        self.ui.key("x")
        self._choose(f"do study {name}")
        if view := self.ui.tab.view:
            self._wait(lambda: view.report)

    def export(self):
        self._clear()
        self.ui.key("ctrl+e")
        if self.random.random() < 0.3:
            self._click("do ask where")
        self._click_any("do export ")
        self._enter("film speed", "8")
        self._click("confirm film", "confirm save")
        self._wait_for_jobs()

    def save_and_open(self):
        name = self.random.choice(["lab", "new/lab", "l'été {1}"])
        self._clear()
        for key in ("ctrl+s", "ctrl+o"):
            self.ui.key(key)
            self._type(name)
            self._click("confirm save")
            self._wait_for_jobs()

    def fit(self):
        self._begin("damped")
        self._drop("swing.csv")
        self.ui.key("ctrl+m")
        self._click("do free length", "fit")
        self._wait()
        if self.random.random() < 0.5:
            self._click("use fit")
            self.ui.key("ctrl+shift+m")

    def fill_a_notebook(self):
        self._begin(self.random.choice(["damped", "setup.toml"]))
        self.ui.key("ctrl+i", "z", "y", "ctrl+v")
        self._click("sweep")
        self._enter("sweep values", "0.5:1.5:3")
        self._wait()
        self._enter("fit formula", "a*length^b")
        self._wait()

    def plan(self):
        self._begin(self.random.choice(["mass.toml", "gantry-crane.toml"]))
        self.ui.key("ctrl+b")
        for it in [it for it in self.ui.shell.gui.regions if it.name.startswith("goal point")][:1]:
            self.ui.press(it.rect)
            self.ui.move(it.rect.move(self.random.uniform(-80, 80), 0))
            self._release()
        self._click("find plan")
        planner, deadline = self.ui.shell.commands.planner, time.monotonic() + self._patience
        while planner and planner.search and not planner.found and time.monotonic() < deadline:
            time.sleep(0.03)
            self._frame()
        self._click("play plan")

    def close_a_loop(self):
        self._begin(self.random.choice(["loop.toml", "gantry-crane.toml"]))
        self._click("controller menu")
        self._click_any("do choose ")
        if self.random.random() < 0.3:
            self._clear()
            self._drop("idle.py")
            self._click("do run controller")
        elif self.random.random() < 0.4:
            self.ui.key("ctrl+u")
            self._click("do new controller")


# Each with the beginnings of the names of the tools that it may reach.
ERRANDS = {
    Monkey.use_a_menu: ("command",),
    Monkey.switch_language: ("language",),
    Monkey.study: ("study", "view"),
    Monkey.export: ("file", "dialog SaveAs", "dialog Film"),
    Monkey.save_and_open: ("file .toml",),
    Monkey.fit: ("result a fit", "command remove_data"),
    Monkey.fill_a_notebook: ("result a notebook", "command exercise", "command paste_rows"),
    Monkey.plan: ("result a plan",),
    Monkey.close_a_loop: ("result a controller", "dialog Chooser", "file .py"),
}


def main(count=100_000, seed=1):
    with tempfile.TemporaryDirectory() as scratch:
        folder, begun = Path(scratch).resolve(), time.monotonic()
        os.environ |= {"SDL_VIDEODRIVER": "dummy", "SIMLAB_HOME": str(folder / "home")}
        monkey = Monkey(Driver(remembers=True), seed, folder)
        monkey.play(count)
        monkey.ui.close()
    print(", ".join(f"{name}: {times}" for name, times in sorted(monkey.tally.items())))
    missed, seconds = monkey.tally.missed, time.monotonic() - begun
    print(f"{monkey.events} events in {seconds:.0f} s; slowest frame {monkey.slowest * 1e3:.0f} ms")
    print(f"{len(tools()) - len(missed)} of {len(tools())} tools. Missed: {missed or 'none'}")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
