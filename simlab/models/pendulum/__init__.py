"""The n-link pendulum and the damped pendulum."""

from simlab.core.model import Measure, Model
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.periods import period
from simlab.models.pendulum.twinned import TwinnedPendulum

_PERIOD = Measure("s", "Time of the first link's first whole swing", period)

PENDULUM = Model(
    TwinnedPendulum,
    presets={
        "simple": {"order": 1, "theta0": "30deg"},
        "double": {"order": 2, "theta0": "120deg"},
        "triple": {},
        "rope": {"order": 60, "length": 0.05, "mass": 0.1, "damping": 2e-4, "theta0": "80deg"},
        "moon": {"g": "Moon"},
        "mars": {"g": "Mars"},
        "jupiter": {"g": "Jupiter"},
    },
    measures={"period": _PERIOD},
)

DAMPED = Model(
    DampedPendulum,
    presets={
        "underdamped": {},
        "moon": {"g": "Moon"},
        "mars": {"g": "Mars"},
        "jupiter": {"g": "Jupiter"},
    },
    measures={"period": _PERIOD},
)
