"""The loop's lists and matrices must fit the plant."""

from collections.abc import Collection, Iterator

import numpy as np

from simlab.control import arguments
from simlab.controllers.poles import AUTO, parsed
from simlab.controllers.trajectory import PLAN, Trajectory
from simlab.controllers.usage import listed
from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.notices import warn
from simlab.core.values.parameters import Values

MOST_DELAYED = 100  # samples; each is an entry of the state, and a pole
SHORTEST_PERIOD = 1e-5  # s; each sample costs a step of the integrator
OTHER_SYSTEM = tr("this plan is for a system with other variables or inputs. Make one for this.")


def fit_settings(system: System, changes: Values, measurable: Collection[str] = ()) -> None:
    """What was set for another plant goes back to its default. What was just given must fit.

    `measurable` is what a sensor can read besides the variables.
    """
    values, own = system.values, system.own
    gain, shape = system.setting("gain"), (len(system.input_variables), len(system.variables))
    if gain and shape[0] == 1 and np.shape(gain) == shape[::-1]:  # a flat list is read as a column
        values[own("gain")] = (tuple(cell for (cell,) in gain),)
    for name, cause in _misfits(system, measurable):
        if (name := own(name)) in changes:
            raise SimlabError(cause, name)
        parameter = system.schema[name]
        values[name] = parameter.read(parameter.default)
        if name == own(PLAN):
            if system.setting("controller") == PLAN and own("controller") not in changes:
                values[own("controller")] = system.schema[own("controller")].default
        elif name != own("poles") or own("integral") in changes:
            warn(tr("{name} no longer fits, and is back at its default.", name=name))


def check_settings(system: System, measurable: Collection[str] = ()) -> None:
    for name, cause in _misfits(system, measurable):
        raise SimlabError(cause, system.own(name))
    for name in ("Q", "R"):
        if matrix := system.setting(name):
            arguments.weight(system.own(name), matrix, len(matrix), definite=name == "R")


def check_timing(system: System, period: float) -> None:
    if 0 < period < SHORTEST_PERIOD:
        name = system.own("sample_time")
        message = tr(
            "{name} must be at least {least:g} s. For a continuous loop, set it to 0.",
            name=name,
            least=SHORTEST_PERIOD,
        )
        raise SimlabError(message, name)
    if system.setting("delay") > MOST_DELAYED * period * (1 + 1e-9):
        message = tr(
            "{name} may be {most} samples, which is {longest:.6g} s. Shorten it, or raise {other}.",
            name=system.own("delay"),
            most=MOST_DELAYED,
            longest=MOST_DELAYED * period,
            other=system.own("sample_time"),
        )
        raise SimlabError(message, system.own("delay"))


def _misfits(system: System, measurable: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each setting that does not fit, with the cause and the remedy."""
    setting, own = system.setting, system.own
    states, inputs = [it.name for it in system.variables], len(system.input_variables)
    size, known = len(states), list(dict.fromkeys([*states, *measurable]))

    for name in ("sensors", "output"):
        if strange := [it for it in listed(setting(name)) if it not in known]:
            cause = tr("{name}: no signal {word}.", name=own(name), word=quoted(strange[0]))
            yield name, unknown(cause, strange[0], known).message
    if len(listed(setting("output"))) > 1:
        yield "output", tr("{name} must be one signal. Choose one.", name=own("output"))

    if (gain := setting("gain")) and len(gain) != inputs:
        message = tr(
            "{name} needs a row for each input: {inputs}, not {rows}.",
            name=own("gain"),
            inputs=inputs,
            rows=len(gain),
        )
        yield "gain", message
    for name, shape in {"gain": (inputs, size), "Q": (size, size), "R": (inputs, inputs)}.items():
        if (matrix := setting(name)) and np.shape(matrix) != shape:
            message = tr(
                "{name} must be {wanted}, but it is {shape}. Write its rows as [1 0; 0 1].",
                name=own(name),
                wanted="{}×{}".format(*shape),
                shape="{}×{}".format(*np.shape(matrix)),
            )
            yield name, message

    if (rows := setting(PLAN)) and len(rows[0]) != Trajectory.width(size, inputs):
        yield PLAN, OTHER_SYSTEM

    sensors = listed(setting("sensors")) or states
    for name, each in {"state_weight": states, "noise": sensors}.items():
        is_sized_elsewhere = getattr(system.schema.get(own(name)), "per", "")
        if not is_sized_elsewhere and (count := len(setting(name))) not in (1, len(each)):
            message = tr(
                "{name} has {count} entries. Give one for all, or one for each of {names}.",
                name=own(name),
                count=count,
                names=", ".join(each),
            )
            yield name, message

    for name, extra in {"poles": setting("integral"), "observer_poles": False}.items():
        if setting(name) != AUTO and (given := len(parsed(setting(name)))) != size + extra:
            yield name, _miscounted(own(name), given, size, extra)


def _miscounted(name: str, given: int, size: int, integrates: bool) -> str:
    if integrates:
        return tr(
            "{name} has {given}, but needs {count}: one for each state, and one for the integral. "
            "A complex pair counts as two.",
            name=name,
            given=given,
            count=size + 1,
        )
    return tr_count(
        "{name} has {given}, but the plant has {count} state. "
        "Give one for each; a complex pair counts as two.",
        "{name} has {given}, but the plant has {count} states. "
        "Give one for each; a complex pair counts as two.",
        size,
        name=name,
        given=given,
    )
