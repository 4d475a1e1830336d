"""The verdict and the safe workspace as reports."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.numbers import format_number, format_quantity
from simlab.core.values.parameters import Count
from simlab.core.values.reports import Report, Table, heading
from simlab.models.arm.charts import cell_chart, histories
from simlab.models.arm.system import Arm
from simlab.models.arm.verdict import ASSUMPTIONS
from simlab.models.arm.waypoints import ACTION_LABELS, Waypoint
from simlab.models.arm.workspace import POSE_NOTE, Workspace
from simlab.studies.study import Pick, Study

_MOST_PROBLEMS = 10  # so that the verdict stays on one page
_CREEPING = tr("At such a bound the arm must creep. The more there is to spare, the quicker it is.")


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
        title, outcome = (
            (tr("Verdict on the arm: PASS"), tr("PASS: the arm can do this job."))
            if verdict.passed
            else (tr("Verdict on the arm: FAIL"), tr("FAIL: the arm cannot do this job."))
        )
        if len(system.waypoints) > 1:
            outcome = joined([outcome, tr("Cycle time: {time:.2f} s.", time=verdict.duration)])
        notes = (
            outcome,
            *problems,
            *verdict.remedies,
            *([_CREEPING] if verdict.remedies and system.timing == "fastest" else []),
            *verdict.figures,
            joined([_job(system), _base(system)]),
            ASSUMPTIONS,
        )
        charts = (cell_chart(system), *(histories(system) if len(system.waypoints) > 1 else ()))
        yield Report(
            title, charts, _motors(system), notes, passed=verdict.passed, inputs=_inputs(system)
        )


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


def _amount(value: float, unit: str) -> str:
    return format_quantity(value, unit, 5)


def _job(arm: Arm) -> str:
    payload = _amount(arm.payload, "kg")
    if len(arm.waypoints) < 2:
        x, y = (format_number(it) for it in arm.job.waypoints[0][:2])
        return tr("Job: hold {payload} at ({x}, {y}) m.", payload=payload, x=x, y=y)
    if arm.timing == "fastest":
        return tr("Job: move {payload} as fast as the limits allow.", payload=payload)
    return tr(
        "Job: move {payload} at up to {speed} and {acceleration}.",
        payload=payload,
        speed=_amount(arm.speed, "m/s"),
        acceleration=_amount(arm.acceleration, "m/s²"),
    )


def _base(arm: Arm) -> str:
    width, mass = _amount(arm.base_width, "m"), _amount(arm.base_mass, "kg")
    parts = [
        tr("Base: {width} wide, {mass}, bolted down.", width=width, mass=mass)
        if arm.bolted
        else tr("Base: {width} wide, {mass}, standing free.", width=width, mass=mass)
    ]
    if arm.counterweight:
        mass, place = _amount(arm.counterweight, "kg"), _amount(arm.build.ballast_x, "m")
        parts.append(tr("Counterweight: {mass} at x = {place}.", mass=mass, place=place))
    if arm.pedestal:
        parts.append(tr("Shoulder: {height} above the ground.", height=_amount(arm.pedestal, "m")))
    if any(arm.joint_masses):
        masses = joined((_amount(it, "kg") for it in arm.joint_masses), "; ")
        parts.append(tr("Joint masses: {masses}.", masses=masses))
    return joined(parts)


def _motors(arm: Arm) -> Table:
    verdict = arm.trial.verdict
    columns: dict[str, Any] = {
        tr("joint"): map(arm.joint_name, range(arm.links)),
        heading(tr("link"), "m"): arm.lengths,
        heading(tr("mass"), "kg"): arm.masses,
        heading(tr("peak torque"), "N·m"): verdict.peak_torques,
        heading(tr("rating"), "N·m"): arm.torque_limit,
        heading(tr("used"), "%"): (
            (100 * np.array(verdict.peak_torques) / arm.torque_limit).round(1).tolist()
        ),
        heading(tr("RMS torque"), "N·m"): verdict.rms_torques,
        heading(tr("peak speed"), "°/s"): map(math.degrees, verdict.peak_speeds),
        heading(tr("rating"), "°/s"): [math.degrees(it) or math.nan for it in arm.speed_limit],
        heading(tr("peak power"), "W"): verdict.peak_powers,
    }
    return Table(tuple(columns), tuple(zip(*columns.values(), strict=True)), digits=4)


def _inputs(arm: Arm) -> tuple[Table, ...]:
    waypoints = [Waypoint(*it) for it in arm.waypoints]
    stops = Table(
        (tr("waypoint"), "x [m]", "y [m]", tr("action"), heading(tr("dwell"), "s")),
        tuple(
            (i, x, y, ACTION_LABELS[do], dwell) for i, (x, y, do, dwell) in enumerate(waypoints, 1)
        ),
        digits=4,
    )
    sides = (tr("left"), tr("bottom"), tr("width"), tr("height"))
    boxes = Table(
        (tr("obstacle"), *(heading(it, "m") for it in sides)),
        tuple((i, *row) for i, row in enumerate(arm.obstacles, 1)),
        digits=4,
    )
    return tuple(it for it in (stops, boxes) if it.rows)
