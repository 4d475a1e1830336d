"""What `controller=` may be, besides the name of a built-in one."""

from typing import Any

from simlab.controllers.function import Function
from simlab.controllers.function_file import ControllerFile
from simlab.controllers.planning.following import following
from simlab.controllers.planning.plan import Plan
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.core.values.parameters import Values
from simlab.files.setups import Setup

_SAME_START = 0.01  # in each variable's own unit


def configured(setup: Setup, values: Values) -> Setup:
    """`setup.with_values`, where the controller may be an object."""
    for name in ("controller", setup.model.system.own("controller")):
        given: Any = values.get(name)
        rest = {key: it for key, it in values.items() if key != name}
        if isinstance(given, ControllerFile):
            return setup.controlled_by(given, rest)
        if isinstance(given, Plan):
            return _with_plan(setup.with_values(rest), given)
        if callable(given):
            return setup.controlled_by(Function(given), rest)
    return setup.with_values(values)


def _with_plan(setup: Setup, plan: Plan) -> Setup:
    setup.check_open()  # the gains would give hidden values away
    system = setup.experiment.system
    changes = following(system, plan)
    gaps = abs(system.separation(plan.phases[0], system.start_phase))
    if gaps[worst := int(gaps.argmax())] > _SAME_START:
        warn(
            tr(
                "The plan starts with {name} at {planned:.4g}, but this run at {value:.4g}. "
                "Give both the same start.",
                name=system.variables[worst].name,
                planned=plan.phases[0, worst],
                value=system.start_phase[worst],
            )
        )
    return setup.with_values(changes)
