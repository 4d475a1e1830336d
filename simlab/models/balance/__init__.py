"""Feedback design: an inverted pendulum on a cart, or a linear system of the user's own."""

import math

from simlab.core.engine import integrator
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import sample_times, simulate
from simlab.core.values.messages import tr
from simlab.models.balance.causes import FELL, RAN_AWAY
from simlab.models.balance.compare import Compare
from simlab.models.balance.system import Balance
from simlab.models.model import Model
from simlab.studies.study import Measure

_WATCHED = 20.0  # s


class _BalanceModel(Model):
    def prepare(self) -> None:
        """Only compile: designing the default controller needs scipy, and waits until it runs."""
        self.system.prepare()
        integrator.prepare()


def _fall_time(system: Balance) -> float:
    if system.fault(system.start()):
        return 0.0
    marks = simulate(Experiment(system), sample_times(0, _WATCHED, 1)).marks
    return next((it.t for it in marks if it.kind in (FELL, RAN_AWAY)), math.nan)


BALANCE = _BalanceModel(
    Balance,
    presets={
        "two-links": {"order": 2, "theta0": "3deg"},
        "three-links": {"order": 3, "theta0": "1deg"},
        "weak-motor": {"max_force": 2, "theta0": "10deg"},
        "double-integrator": {"plant": "linear"},
        "oscillator": {"A": [[0, 1], [-1, 0]], "x0": [3, 1]},
        # Each angle obeys θ̈ = θ − u, where u is the cart's acceleration. It cannot part them.
        "twin-pendulums": {
            "A": [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]],
            "B": [0, -1, 0, -1],
            "x0": [0.3, 0, 0.29, 0],
            "controller": "poles",
            "reach_time": 0.5,
        },
        "unstable": {"A": [[0, 1], [-1, 1]], "x0": [0.8, 0.2], "reach_time": 0.7},
        # A plain rod, whose centre of mass is 0.3 m from its pivot.
        "textbook": {
            "cart_mass": 0.5,
            "friction": 0.1,
            "mass": 0.2,
            "length": 0.6,
            "center": 0.5,
            "inertia": 0.006,
            "g": 9.8,
        },
        # J = 0.01, b = 0.1, K = 0.01, R = 1 and L = 0.5, in SI units. The input is the voltage.
        "dc-motor": {
            "A": [[-10, 1], [-0.02, -2]],
            "B": [0, 2],
            "C": [[1, 0]],
            "state_names": "speed, current",
            "x0": [1, 0],
            "u_max": 240,
        },
        # The angle of attack, the pitch rate and the pitch. The input is the elevator's angle.
        "aircraft-pitch": {
            "A": [[-0.313, 56.7, 0], [-0.0139, -0.426, 0], [0, 56.7, 0]],
            "B": [0.232, 0.0203, 0],
            "C": [[0, 0, 1]],
            "state_names": "alpha, q, theta",
            "x0": [0, 0, -0.2],
            "u_max": 2,
            "state_weight": [0, 0, 50],
        },
    },
    measures={
        "fall_time": Measure(
            "s",
            tr("When it falls or runs away, within {duration:g} s", duration=_WATCHED),
            _fall_time,
            reveals=(),
        ),
    },
    studies=(Compare,),
)
