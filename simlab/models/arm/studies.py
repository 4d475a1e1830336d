"""The verdict and the safe workspace as reports."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.numbers import format_number, format_quantity
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Count
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.models.arm.system import Arm
from simlab.models.arm.verdict import ASSUMPTIONS
from simlab.models.arm.workspace import POSE_NOTE, Workspace
from simlab.studies.study import Pick, Study

_MOST_PROBLEMS = 10  # so that the verdict stays on one page


class VerdictStudy(Study[Arm]):
    name = "verdict"
    title = tr("Verdict")
    help = tr("Whether the arm can do its job, and what would mend it")

    def run(self, system: Arm) -> Iterator[Report]:
        verdict = system.trial.verdict
        problems = list(verdict.problems)
        if len(problems) > _MOST_PROBLEMS:
            hidden = len(problems) - _MOST_PROBLEMS
            problems[_MOST_PROBLEMS // 2 : -_MOST_PROBLEMS // 2] = [
                tr_count("… and {count} more.", "… and {count} more.", hidden)
            ]
        margin, safety = format_quantity(verdict.least_margin, "m", 3), verdict.least_safety
        title, outcome = (
            (tr("Verdict on the arm: PASS"), tr("PASS: the arm can do this job."))
            if verdict.passed
            else (tr("Verdict on the arm: FAIL"), tr("FAIL: the arm cannot do this job."))
        )
        notes = (
            outcome,
            *problems,
            *verdict.remedies,
            tr(
                "Least tipping margin {margin}; least safety factor {safety}.",
                margin=margin,
                safety=format_number(safety, 3),
            ),
            _described(system),
            ASSUMPTIONS,
        )
        charts = (_worst_pose(system), *(_histories(system) if len(system.waypoints) > 1 else ()))
        yield Report(title, charts, _joints(system), notes, passed=verdict.passed)


class WorkspaceStudy(Study[Arm]):
    name = "workspace"
    title = tr("Safe workspace")
    help = tr("Where the payload can be held, and the greatest payload at each reach")
    hint = tr("Click the map to hold the payload there.")

    rows = Count(
        100, "", (8, 400), log=True, label=tr("Detail"), help=tr("Rows of cells in the map")
    )

    def run(self, system: Arm) -> Iterator[Report]:
        for rows in sorted({min(24, self.rows), self.rows}):
            workspace = Workspace(system, rows)
            yield Report(
                self.title,
                (workspace.map(), workspace.load_chart()),
                notes=(POSE_NOTE, ASSUMPTIONS),
                progress=rows / self.rows,
            )

    def pick(self, system: Arm, chart: int, x: float, y: float) -> Pick | None:
        return Pick({"target": (x, y), "loaded": True}) if chart == 0 else None


def _described(arm: Arm) -> str:
    def amount(value: float, unit: str) -> str:
        return format_quantity(value, unit, 5)

    payload = amount(arm.payload, "kg")
    if len(arm.waypoints) > 1:
        job = tr_count(
            "Job: {payload} through {count} waypoint in {duration:.1f} s, at up to {speed} and "
            "{acceleration}.",
            "Job: {payload} through {count} waypoints in {duration:.1f} s, at up to {speed} and "
            "{acceleration}.",
            len(arm.waypoints),
            payload=payload,
            duration=arm.job.duration,
            speed=amount(arm.speed, "m/s"),
            acceleration=amount(arm.acceleration, "m/s²"),
        )
    else:
        x, y = (format_number(it) for it in arm.job.waypoints[0][:2])
        job = tr("Job: hold {payload} at ({x}, {y}) m.", payload=payload, x=x, y=y)
    width, mass = amount(arm.base_width, "m"), amount(arm.base_mass, "kg")
    base = tr("Base: {width} wide, {mass}, no counterweight.", width=width, mass=mass)
    if arm.counterweight:
        base = tr(
            "Base: {width} wide, {mass}, a counterweight of {counterweight} at x = {place}.",
            width=width,
            mass=mass,
            counterweight=amount(arm.counterweight, "kg"),
            place=amount(arm.build.ballast_x, "m"),
        )
    return joined([job, base])


def _joints(arm: Arm) -> Table:
    columns = (arm.lengths, arm.masses, arm.trial.verdict.peak_torques, arm.torque_limit)
    rows = tuple(
        (arm.joint_name(i), length, mass, peak, rating, round(100 * peak / rating, 1))
        for i, (length, mass, peak, rating) in enumerate(zip(*columns, strict=True))
    )
    header = (
        tr("joint"),
        heading(tr("link"), "m"),
        heading(tr("mass"), "kg"),
        heading(tr("peak torque"), "N·m"),
        heading(tr("rating"), "N·m"),
        heading(tr("used"), "%"),
    )
    return Table(header, rows)


def _worst_pose(arm: Arm) -> Chart:
    trial, edge = arm.trial, arm.base_width / 2
    joints = trial.both(trial.loads.efforts.joints)[0]
    worst = joints[trial.t.searchsorted(trial.worst_time)]
    waypoints = np.array(arm.job.waypoints)
    series = (
        Series(tr("Worst pose"), worst[:, 0], worst[:, 1], "ink"),
        Series("", worst[:, 0], worst[:, 1], "ink", "marks"),
        Series(tr("Path of the tip"), joints[:, -1, 0], joints[:, -1, 1], "blue", "dashed"),
        Series(tr("Waypoints"), waypoints[:, 0], waypoints[:, 1], "blue", "crosses"),
        Series(tr("Edges of the base"), np.array([-edge, edge]), np.zeros(2), "red", "marks"),
    )
    chart = Workspace(arm, 80).map()
    return replace(chart, series=series)


def _histories(arm: Arm) -> tuple[Chart, Chart]:
    trial, time = arm.trial, Axis(tr("Time"), "s")
    t, edge = trial.t, arm.base_width / 2

    def bounds(label: str, level: float) -> Series:
        ends: Array = np.array([t[0], t[-1], np.nan, t[0], t[-1]])
        return Series(label, ends, level * np.array([1, 1, np.nan, -1, -1]), "red", "dashed")

    shares = 100 * trial.both(trial.loads.torques)[0] / arm.torque_limit
    torques = [Series(arm.joint_name(i), t, it, nth_hue(i)) for i, it in enumerate(shares.T)]
    moving, stopped = trial.both(trial.loads.zmp)
    balance = (
        Series(tr("Centre of gravity"), t, stopped, "yellow"),
        Series(tr("Zero-moment point"), t, moving, "violet"),
        bounds(tr("Edges of the base"), edge),
    )
    return (
        Chart(
            tr("Joint torques"),
            time,
            Axis(tr("Of rating"), "%"),
            (*torques, bounds(tr("Rating"), 100)),
        ),
        Chart(tr("Balance"), time, Axis("x", "m"), balance),
    )
