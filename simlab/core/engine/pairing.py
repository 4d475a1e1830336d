"""Two systems integrated as one: a system and its ghost, or its twin."""

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, callback, helper, pointer
from simlab.core.mechanics.dynamics import Dynamics

# The constants of a pair: this header, then each system's own, then room for one's series.
(
    _FIRST_RATES,
    _SECOND_RATES,
    _FIRST_SERIES,
    _SECOND_SERIES,
    _GUARDS,
    _FIRST_MOVING,
    _SECOND_MOVING,
    _SECOND_STATE,
    _SECOND_CONSTANTS,
    _ORDER,
    _SCRATCH,
    _HEADER,
) = range(12)


def paired(first: Dynamics, second: Dynamics, first_length: int) -> Dynamics:
    """Dynamics for the state of `first`, which has `first_length` entries, then that of `second`.

    The held variables of `first` ride along with a rate of zero. Only `first` has events.
    """
    taylor = first.method == second.method == "Taylor" and first.order == second.order
    callbacks = (first.rates, second.rates, first.series, second.series, first.guards)
    second_constants = _HEADER + len(first.constants)
    header = [
        *(it.address if it else 0 for it in callbacks),  # exact: they are below 2⁵³
        first.moving,
        second.moving,
        first_length,
        second_constants,
        first.order,
        second_constants + len(second.constants),
    ]
    scratch = np.zeros((first.order + 1) * max(first.moving, second.moving))
    return Dynamics(
        rates=rates,
        constants=np.concatenate([header, first.constants, second.constants, scratch]),
        moving=first_length + second.moving,
        method=first.method if taylor or first.method != "Taylor" else "DOP853",
        tolerance=first.tolerance,
        guards=guards if first.guards else None,
        guard_count=first.guard_count,
        series=series if taylor else None,
        order=first.order,
    )


@helper
def _call_second(which: int, t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    own_state = pointer(state, int(p[_SECOND_STATE]))
    call(int(p[which]), t, own_state, pointer(p, int(p[_SECOND_CONSTANTS])), out)


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    call(int(p[_FIRST_RATES]), t, state, pointer(p, _HEADER), out)
    _call_second(_SECOND_RATES, t, state, p, pointer(out, int(p[_SECOND_STATE])))


@callback
def guards(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    call(int(p[_GUARDS]), t, state, pointer(p, _HEADER), out)


@callback
def series(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    first, second, offset = int(p[_FIRST_MOVING]), int(p[_SECOND_MOVING]), int(p[_SECOND_STATE])
    rows, width, scratch = int(p[_ORDER]) + 1, offset + second, pointer(p, int(p[_SCRATCH]))
    for i in range(first, offset):
        out[i] = state[i]
    call(int(p[_FIRST_SERIES]), t, state, pointer(p, _HEADER), scratch)
    for k in range(rows):
        for i in range(first):
            out[k * width + i] = scratch[k * first + i]
    _call_second(_SECOND_SERIES, t, state, p, scratch)
    for k in range(rows):
        for i in range(second):
            out[k * width + offset + i] = scratch[k * second + i]
