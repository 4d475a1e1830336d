"""The n-link pendulum and the damped pendulum."""

from simlab.core.values.messages import tr
from simlab.models.lyapunov import LYAPUNOV, Lyapunov
from simlab.models.model import Model
from simlab.models.pendulum.amplitude import PeriodAgainstAmplitude
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.decay import DecayStudy, measured_decay
from simlab.models.pendulum.fan import Fan
from simlab.models.pendulum.flips import Flips
from simlab.models.pendulum.linear import quality
from simlab.models.pendulum.methods import Methods
from simlab.models.pendulum.modes import NormalModes
from simlab.models.pendulum.periods import exact_period, period
from simlab.models.pendulum.poincare import Poincare
from simlab.models.pendulum.portrait import Portrait
from simlab.models.pendulum.resonance import Resonance
from simlab.models.pendulum.strobe import Strobe
from simlab.models.pendulum.twinned import TwinnedPendulum
from simlab.studies.study import Measure

_MEASURES = {
    "period": Measure("s", tr("Time of the first link's first whole swing"), period),
    "small_period": Measure(
        "s",
        tr("Period of the slowest small swing without damping: 2π√(l/g) for one link"),
        lambda it: it.small_swings.period,
        reveals=("g", "length"),
    ),
    "exact_period": Measure(
        "s",
        tr("Elliptic period of one link without damping"),
        exact_period,
        reveals=("g", "length"),
    ),
    "lyapunov": LYAPUNOV,
}
_WORLDS = {world.lower(): {"g": world} for world in ("Moon", "Mars", "Jupiter")}

PENDULUM = Model(
    TwinnedPendulum,
    presets={
        "simple": {"order": 1, "theta0": "30deg"},
        "double": {"order": 2, "theta0": "120deg"},
        "triple": {},
        "butterfly": {"order": 2, "theta0": "120deg", "twin": True},
        "gentle": {"order": 2, "theta0": "20deg", "twin": True},
        "rope": {"order": 60, "length": 0.05, "mass": 0.1, "damping": 2e-4, "theta0": "80deg"},
        **_WORLDS,
    },
    measures=_MEASURES,
    studies=(Lyapunov, Fan, Flips, Poincare, NormalModes, Methods),
)

DAMPED = Model(
    DampedPendulum,
    presets={
        "undamped": {"damping": 0, "ghost": False},
        "underdamped": {},
        "critical": {"damping": "2*sqrt(9.81)"},
        "overdamped": {"damping": 10},
        "resonant": {"theta0": 0, "drive": 0.5, "drive_frequency": 0.485, "ghost": False},
        # Q = 2, a torque of 1.5 m·g·l, and two thirds of the natural frequency.
        "chaotic": {"damping": 1.566, "drive": 14.7, "drive_frequency": 0.3323, "ghost": False},
        **_WORLDS,
    },
    measures={
        **_MEASURES,
        "decrement": Measure(
            "",
            tr("Measured logarithmic decrement of one link"),
            lambda it: measured_decay(it).decrement,
        ),
        "damping_ratio": Measure(
            "",
            tr("Measured damping ratio of one link"),
            lambda it: measured_decay(it).damping_ratio,
        ),
        "quality": Measure(
            "",
            tr("Measured quality factor Q of one link"),
            lambda it: quality(measured_decay(it).damping_ratio),
        ),
    },
    studies=(PeriodAgainstAmplitude, DecayStudy, Portrait, Resonance, Strobe, Lyapunov),
)
