"""Simlab: a desktop laboratory for mechanics and control."""

from simlab.core.loading import few_collections as _few_collections

with _few_collections():
    from simlab import control
    from simlab.api.arm import Arm
    from simlab.api.model import load_model
    from simlab.api.oscillator import Oscillator
    from simlab.api.pendulum import Pendulum
    from simlab.api.running import run, study
    from simlab.api.sweeping import sweep
    from simlab.core.errors import SimlabError

__version__ = "0.1.0"

__all__ = [
    "Arm",
    "Oscillator",
    "Pendulum",
    "SimlabError",
    "control",
    "load_model",
    "run",
    "study",
    "sweep",
]
