"""What `controller=` may be, besides the name of a built-in one."""

from typing import Any

from simlab.controllers.function import Function
from simlab.controllers.function_file import ControllerFile
from simlab.core.values.parameters import Values
from simlab.files.setups import Setup


def configured(setup: Setup, values: Values) -> Setup:
    """`setup.with_values`, where the controller may be an object."""
    for name in ("controller", setup.model.system.own("controller")):
        given: Any = values.get(name)
        rest = {key: it for key, it in values.items() if key != name}
        if isinstance(given, ControllerFile):
            return setup.controlled_by(given, rest)
        if callable(given):
            return setup.controlled_by(Function(given), rest)
    return setup.with_values(values)
