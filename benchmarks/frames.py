"""The work of a frame, beside that of an older checkout. `window.py` runs it.

Each checkout plays in a process of its own, and the two take turns of half a second.
"""

import gc
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
SCENES = ("pendulum", "damped", "oscillator", "arm", "balance")
TARGETS = {(1200, 800): 1 / 2, (2880, 1800): 1 / 3}  # of the older median

_TURNS, _TURN = 50, 30  # 25 s, so that the plots fill and then scroll


def frame_times(driver: Any, frames: range, elapsed: float = 1 / 60) -> list[float]:
    """Milliseconds of work in each frame, with the mouse circling over the stage."""
    import pygame

    times = []
    for index in frames:
        (x, y), turn = driver.scene.stage.center, index / 40
        at = driver._position((x + 200 * math.cos(turn), y + 150 * math.sin(turn)))
        events = [pygame.event.Event(pygame.MOUSEMOTION, pos=at)]
        begun = time.perf_counter()
        driver.shell.frame(events, elapsed)
        times.append(1000 * (time.perf_counter() - begun))
    return times


def play() -> None:
    """Each line that comes in names a scene, a size and a turn. Its frames' times go out."""
    from tests.driver import Driver

    sys.setswitchinterval(0.0002)  # as the real window does
    driver = None
    for line in sys.stdin:
        scene, *size, turn = (int(it) if it.isdigit() else it for it in line.split())
        if turn == 0:
            if driver:
                driver.close()
            driver = Driver(scene, tuple(size))
            if not any(it.name == "panel" for it in driver.shell.gui.regions):
                driver.key("tab")
            gc.freeze()
        print(*frame_times(driver, range(turn * _TURN, (turn + 1) * _TURN)), flush=True)


@contextmanager
def player(checkout: Path) -> Iterator[Any]:
    environment = {**os.environ, "PYTHONPATH": str(checkout), "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, __file__], env=environment, **pipes) as process:

        def turn(*request: object) -> list[float]:
            print(*request, file=process.stdin, flush=True)
            return [float(it) for it in process.stdout.readline().split()]

        yield turn


def compare(older: Path) -> None:
    with player(older) as old, player(ROOT) as new:
        for (width, height), target in TARGETS.items():
            print(f"{f'{width}×{height}':<12} older ms  median ms  ratio (≤ {target:.2f})", end="")
            print("  99 % / median (≤ 2)")
            for scene in SCENES:
                turns = [[it(scene, width, height, n) for it in (old, new)] for n in range(_TURNS)]
                before, median = np.median(turns, axis=(0, 2))
                spread = np.percentile(np.array(turns)[:, 1], 99) / median
                print(f"{scene:<12} {before:8.2f} {median:10.2f} {median / before:15.2f}", end="")
                print(f"{spread:21.2f}", flush=True)
            print()


if __name__ == "__main__":
    play()
