"""Takes the manual's screenshots, by following its steps in the real window. It needs no display.

python docs/make_pictures.py
"""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.driver import Driver
from tests.reader import DOCS, Reader, steps

PAGE_SIZE = (1100, 700)
TILE_SIZE = (900, 540)  # a small window, so that its text can still be read among four
GAP = 8

PICTURES = {
    "pendulum": steps("pendulum")[:2],
    "damped": ["Press 2, and wait 8.4 s."],
    "oscillator": ["Press 3, and wait 4.5 s."],
    "arm": [*steps("arm")[:3], "Type `7` into **Payload**, press Tab, and wait 1 s."],
    "balance": [*steps("balance")[:1], "Type `3` into **Force limit**, and wait 0.7 s."],
    "gallery": ["Press Ctrl+G."],
    "tutorial-pendulum": steps("tutorial-pendulum")[:10],
    "tutorial-control": steps("tutorial-control")[:5],
    "tutorial-arm": steps("tutorial-arm")[:9],
}
TILES = [
    ["Press 1, and wait 2.3 s."],
    PICTURES["oscillator"],
    ["Press 4, then O, and choose **Cobot**. Press J, and wait 1.9 s."],
    ["Press 5, then O, and choose **Two links**, and wait 0.5 s."],
]


def photograph(instructions: Sequence[str], size: tuple[int, int]) -> Image.Image:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SDL_VIDEODRIVER="dummy", SIMLAB_HOME=home, SIMLAB_LANGUAGE="en")
        ui = Driver(size=size)
        Reader(ui).follow(instructions)
        ui.wait()
        ui.move((size[0] / 2, 1))  # where the mouse lights nothing up
        ui.screenshot(path := Path(home, "window.png"))
        ui.close()
        with Image.open(path) as picture:
            return picture.convert("RGB")


def four_scenes() -> Image.Image:
    width, height = TILE_SIZE
    sheet = Image.new("RGB", (2 * width + GAP, 2 * height + GAP), "grey")
    for index, instructions in enumerate(TILES):
        row, column = divmod(index, 2)
        corner = column * (width + GAP), row * (height + GAP)
        sheet.paste(photograph(instructions, TILE_SIZE), corner)
    return sheet


def save(name: str, picture: Image.Image) -> None:
    """With a palette, which takes a third of the bytes."""
    path = DOCS / "pictures" / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


if __name__ == "__main__":
    save("scenes", four_scenes())
    for name, instructions in PICTURES.items():
        save(name, photograph(instructions, PAGE_SIZE))
