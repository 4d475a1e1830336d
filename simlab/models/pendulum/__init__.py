"""The n-link pendulum and the damped pendulum."""

from simlab.core.mechanics.oscillations import quality, small_oscillations
from simlab.core.values.messages import tr
from simlab.models.model import Model
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.decay import DecayStudy, measured_decay
from simlab.models.pendulum.flips import Flips
from simlab.models.pendulum.periods import PendulumPeriod, exact_period, period
from simlab.models.pendulum.system import Pendulum
from simlab.studies.fan import Fan
from simlab.studies.integrators import Integrators
from simlab.studies.lyapunov import LYAPUNOV, Lyapunov
from simlab.studies.modes import NormalModes
from simlab.studies.poincare import PoincareSection
from simlab.studies.portrait import Portrait
from simlab.studies.resonance import Resonance
from simlab.studies.strobe import StroboscopicSection
from simlab.studies.study import Measure

_MEASURES = {
    "period": Measure("s", tr("Time of the first link's first whole swing"), period, reveals=()),
    "small_period": Measure(
        "s",
        tr("Period of the slowest small swing without damping: 2π√(l/g) for one link"),
        lambda it: small_oscillations(it).period,
    ),
    "exact_period": Measure(
        "s",
        tr("Elliptic period of one link without damping"),
        exact_period,
    ),
    "lyapunov": LYAPUNOV,
}
_WORLDS = {world.lower(): {"g": world} for world in ("Moon", "Mars", "Jupiter")}

PENDULUM = Model(
    Pendulum,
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
    studies=(Lyapunov, Fan, Flips, PoincareSection, NormalModes, Integrators, PendulumPeriod),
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
            reveals=(),
        ),
        "damping_ratio": Measure(
            "",
            tr("Measured damping ratio of one link"),
            lambda it: measured_decay(it).damping_ratio,
            reveals=(),
        ),
        "quality": Measure(
            "",
            tr("Measured quality factor Q of one link"),
            lambda it: quality(measured_decay(it).damping_ratio),
            reveals=(),
        ),
    },
    studies=(PendulumPeriod, DecayStudy, Portrait, Resonance, StroboscopicSection, Lyapunov),
)
