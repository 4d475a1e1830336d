"""Start-up and frame times of the window.

python benchmarks/window.py           start-up beside a bare import; frames beside a blank one
python benchmarks/window.py --hour    frame time and memory over an hour of simulated use
"""

import gc
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

ROOT = Path(__file__).resolve().parents[1]
FRAMES = 1500
REPEATS = 7

# Prints the time when the window first shows something, and when it first shows the scene.
TIMED_START = """
import sys, time
from simlab.cli import main
from simlab.app.window import Window
shown, present = [], Window.present
Window.present = lambda self: (present(self), shown.append(time.time()))
main(["--frames", "1"])
print(shown[0], shown[-1])
"""
BARE_IMPORT = "import pygame, numpy, numba, time; print(time.time())"


def seconds_until(code: str, **settings: str) -> np.ndarray:
    environment = {**os.environ, "PYGAME_HIDE_SUPPORT_PROMPT": "1", **settings}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # time it as it runs for users
    begun = time.time()
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment)
    return np.array(printed.split(), float) - begun


def start_up(scratch: str) -> None:
    first = seconds_until(TIMED_START, SIMLAB_CACHE=scratch)
    runs = [
        (*seconds_until(TIMED_START, SIMLAB_CACHE=scratch), *seconds_until(BARE_IMPORT))
        for _ in range(REPEATS)
    ]
    window, ready, bare = np.median(runs, axis=0)
    print(f"first start: window after {first[0]:.2f} s, ready after {first[1]:.1f} s")
    print(f"later starts: window after {window:.2f} s, ready after {ready:.2f} s")
    print(f"bare import: {bare:.2f} s, so ready takes {ready / bare:.1f} times as long\n")


def paused() -> None:
    import pygame

    from tests.driver import Driver

    driver = Driver(remembers=True)
    driver.key("space")
    pygame.time.set_timer(pygame.QUIT, 10_000, loops=1)
    begun, used = time.perf_counter(), time.process_time()
    driver.shell.run()
    share = (time.process_time() - used) / (time.perf_counter() - begun)
    print(f"paused: {share:.1%} of one core\n")
    driver.close()


def frame_times(driver: Any, count: int, elapsed: float = 1 / 60) -> np.ndarray:
    """Milliseconds of work in each frame, with the mouse circling over the stage."""
    import pygame

    times = []
    for index in range(count):
        (x, y), turn = driver.scene.stage.center, index / 40
        at = (x + 200 * math.cos(turn), y + 150 * math.sin(turn))
        events = [pygame.event.Event(pygame.MOUSEMOTION, pos=at)]
        begun = time.perf_counter()
        driver.shell.frame(events, elapsed)
        times.append(time.perf_counter() - begun)
        if driver.tab.view:  # its worker needs the idle part of each frame
            time.sleep(max(elapsed - times[-1], 0))
    return 1000 * np.array(times)


def frames() -> None:
    from simlab.models.catalogue import MODELS
    from tests.driver import Driver

    cases = [(name, name, {}, "") for name in MODELS]
    cases.append(("pendulum, 200 links", "pendulum", {"order": 200}, ""))
    cases += [(f"pendulum, study {it}", "pendulum", {"order": 2}, it) for it in ("flips", "fan")]
    print(f"{'1200×800':<24} median ms  99 % ms  median/blank  clock")
    for label, scene, values, study in cases:
        driver = Driver(scene, **values)
        driver.tab.shows_panels = True
        if study:
            driver.tab.open_study(study)
            driver.wait(lambda: driver.tab.view.report)  # noqa: B023
            driver.tab.view.restart()
        gc.freeze()
        times = frame_times(driver, 180 if study else FRAMES)
        canvas, begun = driver.window.canvas, time.perf_counter()
        for _ in range(200):
            canvas.fill(canvas.rect, "grey")
            driver.window.present()
        blank = 5 * (time.perf_counter() - begun)
        median, worst = np.percentile(times, [50, 99])
        clock = "" if study else f"{driver.simulation.t / (FRAMES / 60):.2f}×"
        print(f"{label:<24} {median:9.1f} {worst:8.1f} {median / blank:13.1f}  {clock}")
        driver.close()


def hour() -> None:
    """Each scene in turn, at six times real time, with a push or a click every few seconds."""
    from simlab.models.catalogue import MODELS
    from tests.driver import Driver

    driver = Driver(remembers=True)
    gc.freeze()
    print("minutes in each scene  median ms  99 % ms  memory MB")
    for minutes in range(10, 61, 10):
        times = []
        for number in range(1, len(MODELS) + 1):
            driver.key(str(number))
            for _ in range(100):
                times.extend(frame_times(driver, 60, 0.1))
                driver.key("a")
                driver.click(driver.scene.stage.move(90, 0))
        memory = psutil.Process().memory_info().rss / 1e6
        median, worst = np.percentile(times, [50, 99])
        print(f"{minutes:21} {median:10.1f} {worst:8.1f} {memory:10.0f}", flush=True)


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    sys.setswitchinterval(0.0002)  # as the real window does
    os.environ.setdefault("SDL_VIDEODRIVER", "x11" if os.environ.get("DISPLAY") else "dummy")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SIMLAB_HOME"] = folder
        if "--hour" in sys.argv:
            hour()
        else:
            start_up(folder)
            paused()
            frames()
