"""The built-in models, in the order of their keys."""

from simlab.core.values.errors import folded, quoted, unknown
from simlab.core.values.messages import tr
from simlab.models.arm import ARM
from simlab.models.balance import BALANCE
from simlab.models.model import Model
from simlab.models.oscillator import OSCILLATOR
from simlab.models.pendulum import DAMPED, PENDULUM

MODELS = {model.name: model for model in (PENDULUM, DAMPED, OSCILLATOR, ARM, BALANCE)}


def model_named(name: object) -> Model:
    if (key := folded(name)) not in MODELS:
        raise unknown(tr("no scene {name}.", name=quoted(name)), name, MODELS)
    return MODELS[key]
