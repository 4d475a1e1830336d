"""Every test runs without a display, with seeded properties, and away from the user's files."""

import os

import pytest
from hypothesis import settings

from simlab.core.values.languages import speaking

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SIMLAB_LANGUAGE"] = "en"  # whatever the machine's, and in child processes too
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each core has a worker already, and idle threads spin

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Where this test's documents, settings and last state go."""
    monkeypatch.setenv("SIMLAB_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def french():
    with speaking("fr"):
        yield


@pytest.fixture
def launch():
    """Opens the window: `launch("pendulum", order=2)` gives a `Driver`."""
    from tests.driver import Driver

    opened = []

    def open_window(*arguments, **options):
        while opened:
            opened.pop().close()
        opened.append(Driver(*arguments, **options))
        return opened[0]

    yield open_window
    while opened:
        opened.pop().close()
