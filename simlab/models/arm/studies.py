"""The verdict and the safe workspace as reports."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simlab.core.arrays import Array
from simlab.core.charts import Axis, Chart, Report, Series, Table
from simlab.core.model import Pick, Study
from simlab.core.numbers import format_number, format_quantity
from simlab.core.palette import nth_hue
from simlab.core.parameters import Count
from simlab.models.arm.system import Arm
from simlab.models.arm.verdict import ASSUMPTIONS
from simlab.models.arm.workspace import ASSUMED_POSE, Workspace

_MOST_PROBLEMS = 10  # so that the verdict stays on one page


class VerdictStudy(Study):
    name = "verdict"
    title = "Verdict"
    help = "Whether the arm can do its job, and what would mend it"

    def run(self, system: Arm) -> Iterator[Report | float]:
        verdict = system.trial.verdict
        problems = list(verdict.problems)
        if len(problems) > _MOST_PROBLEMS:
            hidden = len(problems) - _MOST_PROBLEMS
            problems[_MOST_PROBLEMS // 2 : -_MOST_PROBLEMS // 2] = [f"… and {hidden} more."]
        margin, safety = format_quantity(verdict.least_margin, "m", 3), verdict.least_safety
        outcome, able = ("PASS", "can") if verdict.passed else ("FAIL", "cannot")
        notes = (
            f"{outcome}: the arm {able} do this job.",
            *problems,
            *verdict.remedies,
            f"Least tipping margin {margin}; least safety factor {format_number(safety, 3)}.",
            _described(system),
            ASSUMPTIONS,
        )
        charts = (_worst_pose(system), *(_histories(system) if len(system.waypoints) > 1 else ()))
        yield Report(f"Verdict on the arm: {outcome}", charts, _joints(system), notes)


class WorkspaceStudy(Study):
    name = "workspace"
    title = "Safe workspace"
    help = "Where the payload can be held, and the greatest payload at each reach"
    hint = "Click the map to hold the payload there."

    rows = Count(100, "", (8, 400), log=True, label="Detail", help="Rows of cells in the map")

    def run(self, system: Arm) -> Iterator[Report | float]:
        for rows in sorted({min(24, self.rows), self.rows}):
            workspace = Workspace(system, rows)
            yield Report(
                self.title,
                (workspace.map(), workspace.load_chart()),
                notes=(f"The arm is {ASSUMED_POSE}.", ASSUMPTIONS),
                progress=rows / self.rows,
            )

    def pick(self, system: Arm, chart: int, x: float, y: float) -> Pick | None:
        return Pick({"target": (x, y), "loaded": True}) if chart == 0 else None


def _described(arm: Arm) -> str:
    def amount(value: float, unit: str) -> str:
        return format_quantity(value, unit, 5)

    payload = amount(arm.payload, "kg")
    if len(arm.waypoints) > 1:
        job = (
            f"{payload} through {len(arm.waypoints)} waypoints in {arm.job.duration:.1f} s, at up "
            f"to {amount(arm.speed, 'm/s')} and {amount(arm.acceleration, 'm/s²')}"
        )
    else:
        x, y = (format_number(it) for it in arm.job.waypoints[0][:2])
        job = f"hold {payload} at ({x}, {y}) m"
    ballast = "no counterweight"
    if arm.counterweight:
        place = amount(arm.build.ballast_x, "m")
        ballast = f"a counterweight of {amount(arm.counterweight, 'kg')} at x = {place}"
    base = f"{amount(arm.base_width, 'm')} wide, {amount(arm.base_mass, 'kg')}"
    return f"Job: {job}. Base: {base}, {ballast}."


def _joints(arm: Arm) -> Table:
    columns = (arm.lengths, arm.masses, arm.trial.verdict.peak_torques, arm.torque_limit)
    rows = tuple(
        (arm.joint_name(i), length, mass, peak, rating, round(100 * peak / rating, 1))
        for i, (length, mass, peak, rating) in enumerate(zip(*columns, strict=True))
    )
    header = ("joint", "link [m]", "mass [kg]", "peak torque [N·m]", "rating [N·m]", "used [%]")
    return Table(header, rows)


def _worst_pose(arm: Arm) -> Chart:
    trial, edge = arm.trial, arm.base_width / 2
    joints = trial.both(trial.loads.efforts.joints)[0]
    worst = joints[trial.t.searchsorted(trial.worst_time)]
    waypoints = np.array(arm.job.waypoints)
    series = (
        Series("Worst pose", worst[:, 0], worst[:, 1], "ink"),
        Series("", worst[:, 0], worst[:, 1], "ink", "marks"),
        Series("Path of the tip", joints[:, -1, 0], joints[:, -1, 1], "blue", "dashed"),
        Series("Waypoints", waypoints[:, 0], waypoints[:, 1], "blue", "crosses"),
        Series("Edges of the base", np.array([-edge, edge]), np.zeros(2), "red", "marks"),
    )
    chart = Workspace(arm, 80).map()
    return replace(chart, series=series)


def _histories(arm: Arm) -> tuple[Chart, Chart]:
    trial, time = arm.trial, Axis("Time", "s")
    t, edge = trial.t, arm.base_width / 2

    def bounds(label: str, level: float) -> Series:
        ends: Array = np.array([t[0], t[-1], np.nan, t[0], t[-1]])
        return Series(label, ends, level * np.array([1, 1, np.nan, -1, -1]), "red", "dashed")

    shares = 100 * trial.both(trial.loads.torques)[0] / arm.torque_limit
    torques = [Series(arm.joint_name(i), t, it, nth_hue(i)) for i, it in enumerate(shares.T)]
    moving, stopped = trial.both(trial.loads.zmp)
    balance = (
        Series("Centre of gravity", t, stopped, "yellow"),
        Series("Zero-moment point", t, moving, "violet"),
        bounds("Edges of the base", edge),
    )
    return (
        Chart("Joint torques", time, Axis("Of rating", "%"), (*torques, bounds("Rating", 100))),
        Chart("Balance", time, Axis("x", "m"), balance),
    )
