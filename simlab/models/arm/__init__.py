"""The robot arm."""

import math
from collections.abc import Callable

from simlab.core.values.messages import tr
from simlab.models.arm.studies import VerdictStudy, WorkspaceStudy
from simlab.models.arm.system import Arm
from simlab.models.arm.verdict import Verdict
from simlab.models.model import Model
from simlab.studies.study import Measure


def _judged(unit: str, help: str, read: Callable[[Verdict], float | None]) -> Measure:
    def compute(arm: Arm) -> float:
        value = read(arm.trial.verdict)
        return math.nan if value is None else float(value)

    return Measure(unit, help, compute)


ARM = Model(
    Arm,
    presets={
        "massless-base": {"base_mass": 0},
        "counterweight": {"counterweight": 200, "counterweight_x": -1.2, "loaded": True},
        "desktop": {
            "lengths": (0.25, 0.2, 0.1),
            "masses": (0.4, 0.3, 0.15),
            "torque_limit": (3, 2, 0.8),
            "payload": 0.5,
            "base_width": 0.2,
            "base_mass": 1.5,
            "counterweight_x": -0.08,
            "target": (0.3, 0.25),
            "speed": 0.25,
        },
        "snake": {
            "lengths": (2, 1.8, 1.6, 1.4, 1.3, 1.2, 1.1, 1),
            "masses": 2,
            "limits": (("-90deg", "90deg"), *[("-70deg", "70deg")] * 7),
        },
        "pick-and-place": {
            "waypoints": (
                (2.5, 5, "move"),
                (2.5, 0, "grab"),
                (2.5, 5, "move"),
                (5, 3, "release"),
                (5, 0, "grab"),
                (2.5, 2, "move"),
            ),
            "speed": 4,
        },
    },
    measures={
        "passed": Measure(
            "",
            tr("1 if the arm can do its job, and 0 if not"),
            lambda it: it.trial.passed,
            reveals=(),
        ),
        "duration": Measure("s", tr("Time that the job takes"), lambda it: it.job.duration),
        "peak_torque": Measure(
            "N·m",
            tr("Peak torque at the shoulder"),
            lambda it: abs(it.trial.loads.torques[:, 0]).max(),
        ),
        "least_margin": _judged("m", tr("Least tipping margin"), lambda it: it.least_margin),
        "least_safety": _judged(
            "", tr("Least safety factor on tipping"), lambda it: it.least_safety
        ),
        "least_counterweight": _judged(
            "kg", tr("Counterweight that stops the tipping"), lambda it: it.least_counterweight
        ),
        "least_base_width": _judged(
            "m", tr("Base width that stops the tipping"), lambda it: it.least_base_width
        ),
        "greatest_payload": _judged(
            "kg",
            tr("Payload with which a failing job's loads pass"),
            lambda it: it.greatest_payload,
        ),
    },
    studies=(VerdictStudy, WorkspaceStudy),
)
