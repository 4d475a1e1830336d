"""The double four-bar against Exudyn and MuJoCo, at equal error.

Five bars of 1 m and 1 kg turn for 10 s, through ten poses at which their constraints lose rank.
The error is the first crank's largest, against the same motion written in one coordinate.
Exits with 1 unless Simlab is 10 times as fast as the quicker of them at each error.
"""

import math
import sys
from collections.abc import Callable

import exudyn
import mujoco
import numpy as np
from exudyn import itemInterface as items
from race import Run, cell, print_table, race, seconds_at
from scipy.integrate import solve_ivp

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.core.values.arrays import Array
from simlab.files.models import read_model

G, UNTIL, OUTPUTS = 9.81, 10.0, 100
TIMES = np.linspace(0, UNTIL, OUTPUTS + 1)
ERRORS = (1e-2, 1e-3, 1e-4)  # rad

MODEL = """
[coordinates]
a1 = { start = "90deg", rate = -1 }
a2 = { start = "90deg", rate = -1 }
a3 = { start = "90deg", rate = -1 }
b1 = 0
b2 = 0
[constraints]
pin1_x = "cos(a1) + cos(b1) - 1 - cos(a2)"
pin1_y = "sin(a1) + sin(b1) - sin(a2)"
pin2_x = "cos(a2) + cos(b2) - 1 - cos(a3)"
pin2_y = "sin(a2) + sin(b2) - sin(a3)"
""" + "".join(
    f'[points.bar_{a}]\nx = "{x} + cos({a})/2"\ny = "{y} + sin({a})/2"\n'
    f'angle = "{a}"\nmass = 1\ninertia = "1/12"\n'
    for a, x, y in [
        ("a1", 0, 0),
        ("a2", 1, 0),
        ("a3", 2, 0),
        ("b1", "cos(a1)", "sin(a1)"),
        ("b2", "1 + cos(a2)", "sin(a2)"),
    ]
)

Solver = Callable[[], Array]  # the first crank's angle at `TIMES`


def exact() -> Array:
    """As a parallelogram it is one pendulum, of inertia 3 and of weight times arm 3.5·g."""

    def rates(t: float, y: Array) -> tuple[float, float]:
        return y[1], -3.5 * G / 3 * math.cos(y[0])

    start = (math.pi / 2, -1)
    return solve_ivp(rates, (0, UNTIL), start, "DOP853", TIMES, rtol=1e-13, atol=1e-13).y[0]


def simlab_solver(tol: float) -> Solver:
    experiment = Experiment(read_model(MODEL, "double-four-bar.toml").system({"tol": tol}))
    simulate(experiment, TIMES)  # compiling is left out, as building is for the peers
    return lambda: simulate(experiment, TIMES)["a1"]


def exudyn_solver(steps: int) -> Solver:
    """Planar bodies and pins, under the generalised-α method with little damping."""
    container = exudyn.SystemContainer()
    system = container.AddSystem()
    ground = system.AddObject(items.ObjectGround())

    def bar(pose: list[float], rates: list[float]) -> tuple[int, int]:
        node = system.AddNode(items.Rigid2D(referenceCoordinates=pose, initialVelocities=rates))
        body = system.AddObject(items.RigidBody2D(mass=1, inertia=1 / 12, nodeNumber=node))
        system.AddLoad(items.Force(markerNumber=marker(body, 0), loadVector=[0, -G, 0]))
        return body, node

    def marker(body: int, along: float) -> int:
        place = items.MarkerBodyPosition(bodyNumber=body, localPosition=[along, 0, 0])
        return system.AddMarker(place)

    def pin(*markers: int) -> None:
        system.AddObject(items.RevoluteJoint2D(markerNumbers=list(markers)))

    cranks, nodes = zip(*(bar([x, 0.5, math.pi / 2], [0.5, 0, -1]) for x in range(3)), strict=True)
    for x, crank in enumerate(cranks):
        pin(marker(ground, x), marker(crank, -0.5))
    for x in range(2):
        coupler, _ = bar([x + 0.5, 1, 0], [1, 0, 0])
        pin(marker(cranks[x], 0.5), marker(coupler, -0.5))
        pin(marker(cranks[x + 1], 0.5), marker(coupler, 0.5))
    what = exudyn.OutputVariableType.Coordinates
    sensor = system.AddSensor(
        items.SensorNode(nodeNumber=nodes[0], outputVariableType=what, storeInternal=True)
    )
    system.Assemble()
    settings = exudyn.SimulationSettings()
    settings.solution.file.write = False
    settings.solution.sensors.writePeriod = TIMES[1]
    stepping = settings.timeIntegration
    stepping.endTime, stepping.numberOfSteps, stepping.verboseMode = UNTIL, steps, 0
    stepping.newton.useModifiedNewton = True
    stepping.generalizedAlpha.spectralRadius = 0.95
    stepping.generalizedAlpha.computeInitialAccelerations = True

    def solve() -> Array:
        system.SolveDynamic(settings)
        t, *_, turned = system.GetSensorStoredData(sensor).T
        return math.pi / 2 + np.interp(TIMES, t, turned)

    solve.container = container  # it owns the system
    return solve


def mujoco_solver(steps: int) -> Solver:
    """A tree of hinges under RK4. The two pins that close it are as stiff as the step allows."""

    def bar(name: str, at: str, centre: str, children: str = "") -> str:
        return (
            f'<body name="{name}" pos="{at}"><joint axis="0 -1 0"/><inertial pos="{centre}" '
            f'mass="1" diaginertia="{1 / 12} {1 / 12} {1 / 12}"/>{children}</body>'
        )

    step = UNTIL / steps
    couplers = [bar(f"b{x}", "0 0 1", "0.5 0 0") for x in range(2)]
    cranks = (bar(f"a{x}", f"{x} 0 0", "0 0 0.5", it) for x, it in enumerate([*couplers, ""]))
    pins = (
        f'<connect body1="b{x}" body2="a{x + 1}" anchor="1 0 0" solref="{2 * step} 1" '
        'solimp="0.9999 0.9999 0.001"/>'
        for x in range(2)
    )
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option integrator="RK4" timestep="{step}" gravity="0 0 {-G}">'
        '<flag contact="disable" sensor="disable" actuation="disable"/></option>'
        f"<worldbody>{''.join(cranks)}</worldbody><equality>{''.join(pins)}</equality></mujoco>"
    )
    data = mujoco.MjData(model)

    def solve() -> Array:
        mujoco.mj_resetData(model, data)
        data.qvel[:], angles = (-1, 1, -1, 1, -1), [0.0]
        for _ in range(OUTPUTS):
            mujoco.mj_step(model, data, steps // OUTPUTS)
            angles.append(data.qpos[0])
        return math.pi / 2 + np.array(angles)

    return solve


def main() -> int:
    truth = exact()
    field = {
        "Simlab": [Run(simlab_solver(10.0**-it)) for it in range(4, 11)],
        "Exudyn": [Run(exudyn_solver(it)) for it in (1000, 2000, 5000, 10_000, 30_000)],
        "MuJoCo": [Run(mujoco_solver(it)) for it in (1000, 2000, 5000, 10_000, 30_000)],
    }
    race(field, lambda angles: float(np.abs(angles - truth).max()))
    print_table(
        ["Program", "Error", "Time"],
        [
            [name, f"{it.error:.1e}", f"{it.seconds * 1e3:.3g} ms"]
            for name, runs in field.items()
            for it in runs
        ],
    )
    rows, leads = [], []
    for error in ERRORS:
        ours, *peers = (seconds_at(runs, error) for runs in field.values())
        cells = (cell(runs, error) for runs in field.values())
        leads.append(min(peers) / ours)
        rows.append([f"{error:.0e}", *cells, f"{leads[-1]:.1f}"])
    print_table(["Error (rad)", *field, "Quicker peer / Simlab"], rows)
    return int(min(leads) < 10)


if __name__ == "__main__":
    sys.exit(main())
