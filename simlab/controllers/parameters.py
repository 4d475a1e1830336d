"""The parameters of the closed loop, which every system with inputs has."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from simlab.controllers.design import CONTROLLERS
from simlab.controllers.plant import Cells
from simlab.controllers.poles import AUTO, PoleList
from simlab.controllers.trajectory import TrajectoryRows
from simlab.core.values.errors import folded, quoted
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Choice, Count, Flag, Matrix, Number, Numbers, Parameter

_ANY = (-1e12, 1e12)


@dataclass(eq=False)
class Names(Parameter[str]):
    """Names of signals. Its value is text, such as "x, theta", or "auto"."""

    def read(self, value: Any, degrees: bool = False) -> str:
        text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        names = re.findall(r"""[^\s,;\[\]()'"]+""", text)
        for name, count in Counter(names).items():
            if count > 1:
                raise self.error(
                    tr("{name} has {word} twice. Give it once.", name=self.name, word=quoted(name))
                )
        return AUTO if folded(text) == AUTO else ", ".join(names) or AUTO

    def allowed(self) -> str:
        return tr("{auto}, or names of signals", auto=AUTO)


@dataclass(eq=False)
class OptionalMatrix(Matrix):
    """It has no rows until one is given. "auto" empties it again."""

    def read(self, value: Any, degrees: bool = False) -> Cells:
        if isinstance(value, str) and folded(value) in (AUTO, "", "[]"):
            return ()
        return super().read(value, degrees)


def weight(default: float, help: str, least: float = 0.0, group: str = "") -> Number:
    return Number(default, "", (least, 1e6), span=(0.01, 1e4), log=True, help=help, group=group)


def loop_parameters(
    controller: str = "lqr", states: Sequence[str] = (), inputs: int = 1
) -> dict[str, Parameter[Any]]:
    """New ones, not yet named. A plant whose size never changes gives its `states` and `inputs`."""
    choice = Choice(
        controller, tuple(CONTROLLERS), labels=CONTROLLERS, help=tr("What sets the inputs")
    )
    return {
        "controller": choice,
        **_of_state_feedback(tuple(states), inputs),
        **_of_pid(),
        **_of_sensors(),
        **_of_loop(),
        **_of_step(),
        "plan": TrajectoryRows((), help=tr("The path, inputs and gains that are followed")),
    }


def _of_state_feedback(states: tuple[str, ...], inputs: int) -> dict[str, Parameter[Any]]:
    full = tr("Full weights")
    return {
        "gain": (Matrix if states else OptionalMatrix)(
            [[0] * len(states)] * inputs if states else [],
            "",
            (-LARGEST, LARGEST),
            columns=states,
            help=tr("K, a row for each input. Unless it is all 0, u = u* − K·(x − x*)"),
        ),
        "state_weight": Numbers(
            1,
            "",
            (0, 1e6),
            span=(0.01, 1e4),
            log=True,
            item="state",
            help=tr("Cost of each squared state: the diagonal of Q"),
        ),
        "input_weight": weight(1, tr("Cost of each squared input: R"), 1e-6),
        "poles": PoleList(
            AUTO, help=tr("The poles to place, one for each state; auto suggests some")
        ),
        "decay_rate": Number(
            0.5,
            "1/s",
            (1e-3, 1e3),
            span=(0.1, 10),
            log=True,
            help=tr("Least decay under Gramian feedback"),
        ),
        "horizon": Number(
            5,
            "s",
            (0.1, 1e3),
            span=(0.2, 20),
            log=True,
            help=tr("Riccati horizon; a new one follows each"),
        ),
        "final_weight": weight(10, tr("Cost of the state at the horizon, as a multiple of Q")),
        "Q": OptionalMatrix(
            [], "", _ANY, group=full, help=tr("Cost xᵀQx of the state, in place of its weights")
        ),
        "R": OptionalMatrix(
            [], "", _ANY, group=full, help=tr("Cost uᵀRu of the inputs, in place of their weight")
        ),
    }


def _of_pid() -> dict[str, Parameter[Any]]:
    def gain(label: str, help: str) -> Number:
        return Number(0, "", _ANY, span=(-200, 200), label=label, help=help)

    return {
        "kp": gain(tr("Kp"), tr("u = kp·e + ki·∫e dt + kd·ė, where e = reference − output")),
        "ki": gain(tr("Ki"), tr("Gain on the integral of e = reference − output")),
        "kd": gain(tr("Kd"), tr("Gain on the filtered rate of e = reference − output")),
        "derivative_filter": Number(
            0.01,
            "s",
            (1e-6, 1e3),
            span=(1e-3, 1),
            log=True,
            help=tr("Time constant τ of the derivative, which is s / (τs + 1)"),
        ),
        "anti_windup": Flag(
            True,
            label=tr("Anti-windup"),
            group=tr("Reference"),
            help=tr("Wind the integral back while the input is at its limit"),
        ),
    }


def _of_sensors() -> dict[str, Parameter[Any]]:
    group = tr("Sensors")
    return {
        "sensors": Names(
            AUTO, group=group, help=tr("The signals that are measured; auto is the whole state")
        ),
        "observer": Choice(
            "kalman",
            ("kalman", "poles"),
            labels={"kalman": tr("Kalman filter"), "poles": tr("Placed poles")},
            group=group,
            help=tr("How the state is estimated when the sensors give less"),
        ),
        "observer_poles": PoleList(
            AUTO, group=group, help=tr("Poles of the estimate's error, one for each state")
        ),
        "process_noise": Number(
            0.1,
            "",
            (1e-9, 1e9),
            span=(1e-3, 100),
            log=True,
            group=group,
            help=tr("The random input that the Kalman filter expects, as a standard deviation"),
        ),
    }


def _of_loop() -> dict[str, Parameter[Any]]:
    group = tr("Sampling and noise")
    return {
        "sample_time": Number(
            0,
            "s",
            (0, 100),
            span=(0, 0.2),
            group=group,
            help=tr("Time between samples, over which the input is held; 0 is continuous"),
        ),
        "delay": Number(
            0,
            "s",
            (0, 100),
            span=(0, 0.3),
            group=group,
            help=tr("Time from a sample until its input acts"),
        ),
        "noise": Numbers(
            0,
            "",
            (0, 1e6),
            item="entry",
            group=group,
            help=tr("Standard deviation of each sample: one for all sensors, or one for each"),
        ),
        "seed": Count(
            0,
            "",
            (0, 2**31 - 1),
            span=(0, 20),
            group=group,
            help=tr("The same seed repeats the noise"),
        ),
    }


def _of_step() -> dict[str, Parameter[Any]]:
    group = tr("Reference")

    def most(unit: str, span: float, help: str) -> Number:
        return Number(0, unit, (0, 1e6), span=(0, span), group=tr("Specifications"), help=help)

    return {
        "output": Names(AUTO, group=group, help=tr("The signal that should follow the reference")),
        "reference": Number(
            0,
            "",
            (-1e6, 1e6),
            span=(-1, 1),
            group=group,
            help=tr("The output's wanted value, counted from its value at the equilibrium"),
        ),
        "integral": Flag(
            False,
            label=tr("Integral action"),
            group=group,
            help=tr("Also feed back the integral of the output's error, which removes an offset"),
        ),
        "integral_weight": weight(10, tr("Cost of the squared integral of the error"), 1e-6, group),
        "disturbance": Number(
            0,
            "",
            (-1e6, 1e6),
            span=(-5, 5),
            group=group,
            help=tr("A step added to the first input"),
        ),
        "disturbance_time": Number(
            0, "s", (0, 1e6), span=(0, 20), group=group, help=tr("When the disturbance begins")
        ),
        "max_rise_time": most("s", 10, tr("Longest rise from 10% to 90% of a step; 0 is any")),
        "max_overshoot": most("%", 100, tr("Largest overshoot of a step; 0 is any")),
        "max_settling_time": most("s", 20, tr("Longest time to stay within 2%; 0 is any")),
        "max_steady_error": most("%", 20, tr("Largest lasting error of a step; 0 is any")),
    }
