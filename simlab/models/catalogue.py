"""The built-in models, in the order of their keys."""

from simlab.core.errors import folded, unknown
from simlab.core.model import Model
from simlab.models.arm import ARM
from simlab.models.balance import BALANCE
from simlab.models.oscillator import OSCILLATOR
from simlab.models.pendulum import DAMPED, PENDULUM

MODELS = {model.name: model for model in (PENDULUM, DAMPED, OSCILLATOR, ARM, BALANCE)}


def model_named(name: object) -> Model:
    if (key := folded(name)) not in MODELS:
        raise unknown("scene", name, MODELS)
    return MODELS[key]
