"""How long the window takes to move, on a first start and on later ones.

python benchmarks/starts.py OLDER    beside the release that is unpacked in the folder OLDER
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
FIRST_STARTS, LATER_STARTS = 2, 9

# Starts as a user does. Prints when the window first shows something, and when the scene has moved.
TIMED_START = """
import time
from simlab.cli import main
from simlab.app.shell import Shell
from simlab.app.window import Window

shown, present, frame = [], Window.present, Shell.frame

def timed_present(window):
    present(window)
    shown.append(time.time())

def last_frame(shell, *arguments):
    if hasattr(shell.tabs, "desk"):  # the first release's names
        loop, simulation = shell, shell.tabs.desk.bench.simulation
    else:
        loop, simulation = shell.services, shell.tabs.current.player.simulation
    begun = simulation.t
    frame(shell, *arguments)
    loop.running = simulation.t == begun

Window.present, Shell.frame = timed_present, last_frame
main([])
print(shown[0], shown[-1])
"""
COMPILE_THE_REST = """
from simlab.models.catalogue import MODELS
for model in MODELS.values():
    model.prepare()
"""
BARE_IMPORTS = "import pygame, numpy, numba, time; print(time.time())"


def seconds_until(code: str, checkout: Path, folder: str) -> np.ndarray:
    """With the cache and the remembered state in `folder`."""
    cache, home = f"{folder}/cache", f"{folder}/home"
    environment = {"SDL_VIDEODRIVER": "dummy", **os.environ, "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    environment |= {"PYTHONPATH": str(checkout), "SIMLAB_CACHE": cache, "SIMLAB_HOME": home}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # time it as it runs for users
    begun = time.time()
    command = [sys.executable, "-c", code]
    printed = subprocess.check_output(command, cwd=checkout, env=environment)
    return np.array(printed.split(), float) - begun


def compare(older: Path) -> None:
    """The two take turns, so that both meet the same load on the machine."""
    with tempfile.TemporaryDirectory() as folder:
        first, later, bare = [], [], []
        for turn in range(FIRST_STARTS):
            folders = {it: f"{folder}/{turn}-{number}" for number, it in enumerate((ROOT, older))}
            first.append([seconds_until(TIMED_START, *it) for it in folders.items()])
        seconds_until(COMPILE_THE_REST, ROOT, folders[ROOT])
        for _ in range(LATER_STARTS):
            later.append([seconds_until(TIMED_START, *it) for it in folders.items()])
            bare.append(seconds_until(BARE_IMPORTS, ROOT, folder))
    print(f"{'seconds from launch':<20} window  moving  older: window  moving  ratio")
    for label, runs in (("first start", first), ("later starts", later)):
        (window, moving), (its_window, its_moving) = np.median(runs, axis=0)
        print(
            f"{label:<20} {window:6.2f} {moving:7.2f} {its_window:14.2f} {its_moving:7.2f}"
            f" {moving / its_moving:6.2f}"
        )
    imports = np.median(bare)
    print(
        f"bare imports: {imports:.2f} s. A later start takes {moving / imports:.2f} times as long,"
        f" and the older one {its_moving / imports:.2f} times\n"
    )


if __name__ == "__main__":
    compare(Path(sys.argv[1]).resolve())
