"""Feedback design: an inverted pendulum on a cart, or a linear system of the user's own."""

import math

from simlab import control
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
    },
    measures={
        "decay": Measure(
            "1/s",
            tr("Decay rate of the slowest closed-loop pole; below 0 it grows"),
            lambda it: -max(pole.real for pole in it.design.poles),
        ),
        "rank": Measure(
            "",
            tr("How many states the input can steer"),
            lambda it: control.controllability(it.linear.A, it.linear.B).rank,
        ),
        "fall_time": Measure(
            "s",
            tr("When it falls or runs away, within {duration:g} s", duration=_WATCHED),
            _fall_time,
            reveals=(),
        ),
    },
    studies=(Compare,),
)
