"""One scene for each model: how it is drawn, and what the hand does to it."""

from typing import Any

from simlab.models.model import Model
from simlab.scenes.arm import ArmScene
from simlab.scenes.balance import BalanceScene
from simlab.scenes.damped import DampedScene
from simlab.scenes.oscillator import OscillatorScene
from simlab.scenes.pendulum import PendulumScene
from simlab.scenes.scene import Scene

SCENES: dict[str, type[Scene[Any]]] = {
    "pendulum": PendulumScene,
    "damped": DampedScene,
    "oscillator": OscillatorScene,
    "arm": ArmScene,
    "balance": BalanceScene,
}


def scene_for(model: Model) -> type[Scene[Any]]:
    if model.source:
        from simlab.scenes.custom import CustomScene
        from simlab.scenes.custom.plane import PlaneScene

        described = model.system.description  # type: ignore[attr-defined]
        return CustomScene if described.coordinates or described.points else PlaneScene
    return SCENES[model.name]
