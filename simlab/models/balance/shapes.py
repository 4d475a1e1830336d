"""How A, B, C, D, the start and the states' names are kept in shape with each other."""

import re
from typing import Any

from simlab.controllers.poles import AUTO
from simlab.controllers.usage import listed
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.messages import tr, tr_count

MOST_STATES, MOST_INPUTS, MOST_OUTPUTS = 8, 3, 8

Cells = tuple[tuple[Any, ...], ...]

_STATE_NAME = re.compile(r"[^\W\d_]\w{0,19}")
_TAKEN = re.compile(r"t|u[1-3]?|y[1-8]|effort|reference|disturbance|.*_(linear|estimate)")


def fit_shapes(values: dict[str, Any], changes: dict[str, Any]) -> None:
    """A sets the number of states, and B that of inputs. What was not given is made to fit."""
    if "A" in changes:
        values["states"] = _count_states(changes["A"], changes.get("states"))
    n = changes["states"] = values["states"]  # so that no list of weights may change it
    if "B" in changes:
        values["B"] = _input_matrix(changes["B"], n, changes.get("inputs"))
        values["inputs"] = len(values["B"][0])
    changes["inputs"] = values["inputs"]  # nor a list of limits this
    if (count := len(changes.get("x0", [0]))) not in (1, n):
        message = tr_count(
            "{name} has {given} entries, but A has {count} state. Give one for each.",
            "{name} has {given} entries, but A has {count} states. Give one for each.",
            n,
            name="x0",
            given=count,
        )
        raise SimlabError(message, "x0")
    start = values["x0"] * n if len(changes.get("x0", ())) == 1 else values["x0"]
    (values["x0"],) = _resized((start,), 1, n)
    values["A"] = _resized(values["A"], n, n)
    values["B"] = _resized(values["B"], n, values["inputs"])
    if "C" in changes:
        values["C"] = _output_matrix(changes["C"], n)
    shape = len(values["C"]), values["inputs"]
    if "D" in changes:
        values["D"] = _feedthrough(changes["D"], *shape)
    values["C"], values["D"] = _resized(values["C"], shape[0], n), _resized(values["D"], *shape)
    names = listed(values["state_names"])
    if "state_names" in changes:
        _check_names(names, n)
    elif len(names) != n:
        values["state_names"] = AUTO  # they were those of another plant


def _check_names(names: tuple[str, ...], states: int) -> None:
    if len(names) not in (0, states):
        message = tr_count(
            "{name} has {given} entries, but A has {count} state. Give one for each.",
            "{name} has {given} entries, but A has {count} states. Give one for each.",
            states,
            name="state_names",
            given=len(names),
        )
        raise SimlabError(message, "state_names")
    for name in names:
        if not _STATE_NAME.fullmatch(name):
            message = tr(
                "{name} cannot name a state. Use a letter, then up to 19 letters, digits or _.",
                name=quoted(name),
            )
            raise SimlabError(message, "state_names")
        if _TAKEN.fullmatch(name):
            message = tr("{name} names another signal too. Choose another.", name=quoted(name))
            raise SimlabError(message, "state_names")


def _shape(cells: Cells) -> str:
    return f"{len(cells)}×{len(cells[0])}" if cells else tr("empty")


def _count_states(a: Cells, asked: int | None) -> int:
    shape = _shape(a)
    if not a or len(a) != len(a[0]):
        message = tr(
            "{name} must be square, but it is {shape}. Write it as [0 1; -1 0].",
            name="A",
            shape=shape,
        )
        raise SimlabError(message, "A")
    if len(a) > MOST_STATES:
        message = tr(
            "{name} may have {most} states, but it is {shape}. Use fewer.",
            name="A",
            most=MOST_STATES,
            shape=shape,
        )
        raise SimlabError(message, "A")
    if asked not in (None, len(a)):
        message = tr(
            "{name} is {shape}, but states is {asked}. Leave states out.",
            name="A",
            shape=shape,
            asked=asked,
        )
        raise SimlabError(message, "states")
    return len(a)


def _input_matrix(b: Cells, states: int, asked: int | None) -> Cells:
    """A flat list is a column, or a row if there is only one state."""
    if b and len(b) != states and min(len(b), len(b[0])) == 1 and len(b[0]) == states:
        b = tuple(zip(*b, strict=True))
    shape = _shape(b)
    if len(b) != states:
        message = tr_count(
            "{name} must have {count} row like A, but it is {shape}. "
            "Give a row for each state, or change A first.",
            "{name} must have {count} rows like A, but it is {shape}. "
            "Give a row for each state, or change A first.",
            states,
            name="B",
            shape=shape,
        )
        raise SimlabError(message, "B")
    if len(b[0]) > MOST_INPUTS:
        message = tr(
            "{name} may have {most} columns, but it is {shape}. Use fewer.",
            name="B",
            most=MOST_INPUTS,
            shape=shape,
        )
        raise SimlabError(message, "B")
    if asked not in (None, len(b[0])):
        message = tr(
            "{name} is {shape}, but inputs is {asked}. Leave inputs out.",
            name="B",
            shape=shape,
            asked=asked,
        )
        raise SimlabError(message, "inputs")
    return b


def _output_matrix(c: Cells, states: int) -> Cells:
    """A flat list is a row, or a column if there is only one state."""
    if len(c) == states and len(c[0]) == 1:
        c = tuple(zip(*c, strict=True))
    if c and len(c[0]) != states:
        message = tr_count(
            "{name} must have {count} column like A, but it is {shape}. "
            "Give a column for each state, or change A first.",
            "{name} must have {count} columns like A, but it is {shape}. "
            "Give a column for each state, or change A first.",
            states,
            name="C",
            shape=_shape(c),
        )
        raise SimlabError(message, "C")
    if len(c) > MOST_OUTPUTS:
        message = tr(
            "{name} may have {most} rows, but it is {shape}. Use fewer.",
            name="C",
            most=MOST_OUTPUTS,
            shape=_shape(c),
        )
        raise SimlabError(message, "C")
    return c


def _feedthrough(d: Cells, outputs: int, inputs: int) -> Cells:
    """A single 0 stands for a matrix of them, and a flat list is a row for a single output."""
    if d in ((), ((0,),)):
        return ()
    if outputs == 1 and len(d[0]) == 1:
        d = tuple(zip(*d, strict=True))
    if (len(d), len(d[0])) != (outputs, inputs):
        message = tr(
            "{name} must be {wanted}, with the rows of C and the columns of B, but it is {shape}. "
            "Change it, or give C and B first.",
            name="D",
            wanted=f"{outputs}×{inputs}",
            shape=_shape(d),
        )
        raise SimlabError(message, "D")
    return d


def _resized(cells: Cells, rows: int, columns: int) -> Cells:
    """Cut, or padded with zeros."""
    return tuple((*row, *[0.0] * columns)[:columns] for row in (*cells, *[()] * rows)[:rows])
