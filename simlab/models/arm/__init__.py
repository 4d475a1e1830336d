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
        "bolted": {"bolted": True, "loaded": True, "target": (10.5, 2.5)},
        "cobot": {
            "lengths": (0.61, 0.57, 0.2),
            "masses": (5, 2.5, 1.5),
            "joint_masses": (7, 4, 2),
            "limits": [("-360deg", "360deg")],
            "torque_limit": (330, 150, 56),
            "speed_limit": ("120deg/s", "180deg/s", "180deg/s"),
            "payload": 6,
            "pedestal": 0.5,
            "bolted": True,
            "base_width": 0.3,
            "base_mass": 20,
            "counterweight_x": -0.1,
            "safety_factor": 1.25,
            "obstacles": ((0.6, -0.5, 0.5, 0.3), (-1.15, -0.5, 0.5, 0.55)),
            "target": (0.8, 0.4),
            "waypoints": (
                (0.85, 0.2, "move"),
                (0.85, -0.2, "grab"),
                (0.7, 0.4, "pass"),
                (-0.85, 0.45, "pass"),
                (-0.9, 0.05, "release"),
                (-0.6, 0.3, "move"),
            ),
            "speed": 1,
            "timing": "fastest",
        },
        "excavator": {  # it stands on a bank, and the ground is the floor of its trench
            "lengths": (1.8, 1.1, 0.55),
            "masses": (90, 45, 40),
            "limits": (("20deg", "140deg"), ("30deg", "150deg"), ("-30deg", "150deg")),
            "torque_limit": (12000, 8000, 4000),
            "payload": 120,
            "pedestal": 1.5,
            "base_width": 1.55,
            "base_mass": 1400,
            "counterweight_x": -0.7,
            "safety_factor": 1.33,
            "obstacles": ((-3.5, -1.5, 4.7, 0.9),),
            "target": (2.5, -1.2),
            "waypoints": (
                (2.6, 0.3, "move"),
                (2.5, -1.5, "grab"),
                (2.1, 0.9, "pass"),
                (2.7, 1.6, "release"),
            ),
            "speed": 1,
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
        "rms_torque": _judged(
            "N·m", tr("RMS torque at the shoulder"), lambda it: it.rms_torques[0]
        ),
        "peak_anchor_moment": _judged(
            "N·m", tr("Peak moment on the bolts or the ground"), lambda it: it.anchor_moment
        ),
        "greatest_speed": _judged(
            "m/s", tr("Speed at which a job that is too hasty passes"), lambda it: it.greatest_speed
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
