"""Simlab: a desktop laboratory for mechanics and control."""

import importlib
import typing

__version__ = "0.1.0"

__all__ = [
    "Arm",
    "Oscillator",
    "Pendulum",
    "SimlabError",
    "SimlabWarning",
    "answers",
    "control",
    "fit",
    "load_model",
    "plan",
    "run",
    "study",
    "sweep",
]

if typing.TYPE_CHECKING:
    from simlab import control
    from simlab.api.arm import Arm
    from simlab.api.fitting import fit
    from simlab.api.marking import answers
    from simlab.api.model import load_model
    from simlab.api.oscillator import Oscillator
    from simlab.api.pendulum import Pendulum
    from simlab.api.planning import plan
    from simlab.api.running import run, study
    from simlab.api.sweeping import sweep
    from simlab.core.values.errors import SimlabError
    from simlab.core.values.notices import SimlabWarning
else:
    # Each name loads on first use, so that the command line is in charge before numba is imported.
    _HOMES = {
        "Arm": "api.arm",
        "Oscillator": "api.oscillator",
        "Pendulum": "api.pendulum",
        "SimlabError": "core.values.errors",
        "SimlabWarning": "core.values.notices",
        "answers": "api.marking",
        "control": "control",
        "fit": "api.fitting",
        "load_model": "api.model",
        "plan": "api.planning",
        "run": "api.running",
        "study": "api.running",
        "sweep": "api.sweeping",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'simlab' has no attribute {name!r}")
        home = importlib.import_module(f"simlab.{_HOMES[name]}")
        globals()[name] = found = home if name == _HOMES[name] else getattr(home, name)
        return found

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
