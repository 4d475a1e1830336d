"""The input that takes a scene or a model file to a goal."""

from collections import deque
from collections.abc import Mapping
from typing import Any

from simlab.api.running import Source, prepared
from simlab.controllers.planning.plan import Plan
from simlab.controllers.planning.search import plans
from simlab.core.values.parameters import Values


def plan(
    scene_or_file: Source,
    goal: Mapping[str, Any],
    minimize: str = "time",
    duration: float | None = None,
    *,
    reserve: float = 0.0,
    preset: str | None = None,
    parameters: Values | None = None,
    **values: Any,
) -> Plan:
    """The input `u(t)` that brings the system from its start to rest at the `goal`, in `time`.

    It minimises "time", or "effort" over a `duration`, and the optimum is local. What the goal
    leaves out is as at the equilibrium. `reserve` is the share of each input that is left for the
    feedback of `run(..., controller=plan)`. Other keywords set parameters, such as the start.
    """
    setup = prepared(scene_or_file, preset, parameters, values)
    setup.check_open()
    system = setup.experiment.system
    return deque(plans(system, system.start_phase, goal, minimize, duration, reserve), maxlen=1)[0]
