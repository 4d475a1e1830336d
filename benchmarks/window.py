"""Start-up and frame times of the window.

python benchmarks/window.py           beside the first release, which it takes from git
python benchmarks/window.py --hour    frame time and memory over an hour of simulated use
"""

import gc
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import frames
import numpy as np
import psutil
import starts
from frames import ROOT, frame_times

RELEASE = "e9f77a4"


def unpack_release(folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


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


def heavy_frames() -> None:
    from tests.driver import Driver

    cases = [("200 links", 200, ""), ("the flip map", 2, "flips"), ("the fan", 2, "fan")]
    print(f"{'1200×800':<12} median ms  99 % ms  clock")
    for label, links, study in cases:
        driver, times = Driver("pendulum", order=links), []
        if study:
            driver.tab.open_study(study)
            driver.wait(lambda: driver.tab.view.report)  # noqa: B023
            driver.tab.view.restart()
        gc.freeze()
        for index in range(180 if study else 1500):
            times += frame_times(driver, range(index, index + 1))
            if study:  # its worker needs the idle part of each frame
                time.sleep(max(1 / 60 - times[-1] / 1000, 0))
        median, worst = np.percentile(times, [50, 99])
        clock = "" if study else f"{driver.simulation.t / (len(times) / 60):.2f}×"
        print(f"{label:<12} {median:9.1f} {worst:8.1f}  {clock}")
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
                times.extend(frame_times(driver, range(60), 0.1))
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
            older = unpack_release(Path(folder) / "release")
            starts.compare(older)
            frames.compare(older)
            paused()
            heavy_frames()
