"""From what a user asks for to a `Problem`, or to a refusal that needs no search."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from simlab.controllers.planning.problem import Problem
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Choice, Number

_TOUCHING = 1e-7  # of a track's length: so slight a dent in a buffer gives no force to speak of


def minimize_option() -> Choice:
    return Choice(
        "time",
        ("time", "effort"),
        labels={"time": tr("Least time"), "effort": tr("Least effort")},
        help=tr("The time, or the effort ∫u² dt over a given duration"),
    )


def duration_option() -> Number:
    help = tr("How long a plan of least effort takes")
    return Number(5, "s", (1e-6, 1e4), span=(0.2, 30), log=True, help=help)


def reserve_option() -> Number:
    help = tr("The share of each input's range that the plan leaves for feedback")
    return Number(0, "", (0, 0.9), span=(0, 0.5), help=help)


def posed(
    system: System,
    start: Array,
    goal: Any,
    minimize: Any,
    duration: Any,
    reserve: Any,
    start_time: float,
) -> Problem:
    if not system.input_variables:
        raise SimlabError(
            tr("this system has no input to plan. Choose one that has, or give a model [inputs].")
        )
    limits = _open_ended([it.limits for it in system.input_variables])
    duration = _duration(minimize_option().named("minimize").read(minimize), duration)
    for each, ends in zip(system.input_variables, limits, strict=True):
        if duration is None and not np.isfinite(ends).all():
            message = tr(
                "{name} has no limit, so there is no least time. Give it a min and a max, or "
                "minimize effort.",
                name=each.name,
            )
            raise SimlabError(message, "minimize")
    start, end, forced = np.array(start, float), goal_phase(system, start, goal), system.forced
    tracks = _open_ended([forced.tracks.get(i, (-LARGEST, LARGEST)) for i in range(len(start))])
    for it, here, there, track in zip(system.variables, start, end, tracks, strict=True):
        low, high = track
        if not low <= there <= high:
            message = tr(
                "the goal {name} = {value:g} is beyond the track. Choose from {low:g} to {high:g}.",
                name=it.name,
                value=there,
                low=low,
                high=high,
            )
            raise SimlabError(message, "goal")
        if not forced.has_buffers:  # it may have drifted off, and must be free to come back
            track[:] = -math.inf if here < low else low, math.inf if here > high else high
        elif max(low - here, here - high) > _TOUCHING * (high - low):
            raise SimlabError(tr("the cart is pressed into a buffer. Let it come back first."))
    return Problem(
        forced.source,
        tuple(forced.constants),
        len(system.coordinates),
        start_time,
        start,
        end,
        system.turns,
        limits,
        tracks,
        reserve_option().named("reserve").read(reserve),
        duration,
    )


def usual_goal(system: System, start: Array) -> Array:
    """The equilibrium or, without one, the start at rest."""
    phase = np.array(system.equilibrium.phase if system.has_equilibrium else start, float)
    phase[1 : 2 * len(system.coordinates) : 2] = 0
    return phase


def goal_phase(system: System, start: Array, goal: Any) -> Array:
    """What the goal leaves out is as in the `usual_goal`."""
    names = [it.name for it in system.variables]
    if not isinstance(goal, Mapping):
        message = tr(
            "goal must give names and values, such as {example}, not {goal}.",
            example=f'{{"{names[0]}": 1}}',
            goal=quoted(goal),
        )
        raise SimlabError(message, "goal")
    phase = usual_goal(system, start)
    for name, value in goal.items():
        if name not in names:
            raise unknown(
                tr("no variable {name} for a goal.", name=quoted(name)), name, names, "goal"
            )
        index = names.index(name)
        reader = Number(0, system.variables[index].unit, (-1e9, 1e9), help="").named(name)
        phase[index] = reader.read(value)
        if index < 2 * len(system.coordinates) and index % 2 and phase[index]:
            message = tr("a goal is reached at rest, so {name} is 0. Leave it out.", name=name)
            raise SimlabError(message, "goal")
    return phase


def _duration(minimize: str, duration: Any) -> float | None:
    if minimize == "effort" and duration is None:
        raise SimlabError(tr("least effort needs a time. Give a duration."), "duration")
    if minimize == "time" and duration is not None:
        message = tr("least time finds its own duration. Leave that out, or minimize effort.")
        raise SimlabError(message, "duration")
    return None if duration is None else duration_option().named("duration").read(duration)


def _open_ended(ranges: list[tuple[float, float]]) -> Array:
    ends = np.array(ranges, float)
    return np.where(np.abs(ends) < LARGEST, ends, np.copysign(math.inf, ends))
