"""The Taylor series of an undriven chain that is short enough for one load of lanes.

The equations and the table are those of `series.py`. But there each order waits for two sweeps
along the chain. Here the sweeps are made once a step, for a unit load on each link in turn, and
an order only adds up the responses.
"""

import numpy as np

from simlab.core.compiler.kernels import Callback, Pointer, callback, helper, pointer
from simlab.core.compiler.simd import (
    FUSED,
    WIDTH,
    Real,
    beyond,
    grouped,
    keep_loops,
    load,
    put,
    shifted,
)
from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.values.arrays import Array
from simlab.models.pendulum import series as table
from simlab.models.pendulum.chain import GRAVITY, ORDER
from simlab.models.pendulum.series import (
    ACROSS,
    ALONG,
    BEND_COS,
    BEND_SIN,
    COS,
    DIAGONAL,
    DRAG,
    INVERSE,
    LENGTH,
    OVER,
    RATE,
    RATIO,
    SHORTNESS,
    SIN,
    TENSION,
    TERM,
    TERMS,
    begin,
    inner_sums,
    read_state,
    write_series,
)

MOST_LINKS = WIDTH
_FEW_LINKS = WIDTH // 2

_SIZE = 2 * WIDTH  # of a row of the table
_STRIDE = TERM * _SIZE
_UNITS = np.eye(WIDTH)
# A record for each link follows the table, with a blank one at either end. It has the link's row of
# the inverse matrix, then the pulls and the swings that answer a unit of its stretch or side force.
_RECORDS = (TERMS + TERM * (TAYLOR_ORDER + 1) + 1) * _SIZE
_ROW, _STRETCH_PULL, _STRETCH_SWING, _SIDE_PULL, _SIDE_SWING, _RECORD = range(0, 6 * WIDTH, WIDTH)


def with_table(constants: Array) -> Array:
    """The constants of `series_for` its links. `chain.rates` takes them too."""
    return np.concatenate([table.with_table(constants), np.zeros((WIDTH + 2) * _RECORD)])


@helper(**FUSED)
def _swing(cells: Pointer, pull: Real, side: Real) -> Real:
    """The imaginary part of z̈, for the force p = pull + i·side in each rod."""
    cos, sin = load(cells, BEND_COS * _SIZE), load(cells, BEND_SIN * _SIZE)
    from_above = cos * shifted(side)[0] - sin * shifted(pull)[0]
    from_below = shifted(cos * side + sin * pull)[1]
    own = load(cells, DIAGONAL * _SIZE) * side
    return (from_above + from_below - own) * load(cells, SHORTNESS * _SIZE)


@helper(**FUSED)
def _find_responses(n: int, cells: Pointer, records: Pointer, units: Pointer) -> None:
    """The Thomas algorithm inverts the tridiagonal matrix, with a column in each lane."""
    keep_loops()
    ratio, inverse = pointer(cells, RATIO * _SIZE), pointer(cells, INVERSE * _SIZE)
    sin = pointer(cells, BEND_SIN * _SIZE)
    carried = row = 0.0
    for i in range(n):
        carried = load(units, i * WIDTH) + ratio[i] * carried
        put(records, i * _RECORD + _ROW, carried * inverse[i])
    for i in range(n - 1, -1, -1):
        row = load(records, i * _RECORD + _ROW) + ratio[i + 1] * row
        put(records, i * _RECORD + _ROW, row)
    for i in range(n):
        record = beyond(records, i * _RECORD)
        pull = load(record, _ROW) * cells[LENGTH * _SIZE + i]
        put(record, _STRETCH_PULL, pull)
        put(record, _STRETCH_SWING, _swing(cells, pull, 0.0 * pull))
        pull = load(record, _ROW + _RECORD) * sin[i + 1] - load(record, _ROW - _RECORD) * sin[i]
        put(record, _SIDE_PULL, pull)
        put(record, _SIDE_SWING, _swing(cells, pull, load(units, i * WIDTH)))


@helper(**FUSED)
def _expand(cells: Pointer, units: Pointer, p: Pointer) -> None:
    """As `series.expand`. The two pointers are `grouped` alike, for as many lanes as are needed."""
    keep_loops()
    n, size = int(p[ORDER]), np.int64(_SIZE)
    terms, records = beyond(cells, TERMS * size), beyond(cells, _RECORDS + _RECORD)
    stretches, sides = beyond(cells, ALONG * size), beyond(cells, ACROSS * size)
    begin(n, np.int64(WIDTH), size, cells)
    _find_responses(n, cells, records, units)

    # Gravity acts at order 0 alone, as a pull on the first link from above.
    weight = p[GRAVITY] * load(units, 0) * load(cells, SHORTNESS * size)
    sag, swing = weight * load(cells, BEND_COS * size), -weight * load(cells, BEND_SIN * size)
    start, drag = load(terms, RATE * size), load(cells, DRAG * size)
    cos, sin, rate, tension = 0.0, start, 0.0, 0.0  # the newest term, but for the first one's rate
    for k in range(TAYLOR_ORDER):
        count = k + 1.0
        rate_cos, rate_sin, along, across = inner_sums(terms, size, k)
        rate_sin = rate_sin + start * sin + start * rate
        put(stretches, 0, rate_sin if k else rate_sin + sag)
        put(sides, 0, across + start * tension + count * drag * sin)
        pull = side_pull = side_swing = 0.0
        for i in range(n):
            record = beyond(records, i * _RECORD)
            pull += stretches[i] * load(record, _STRETCH_PULL)
            swing += stretches[i] * load(record, _STRETCH_SWING)
            side_pull += sides[i] * load(record, _SIDE_PULL)
            side_swing += sides[i] * load(record, _SIDE_SWING)
        swing += side_swing * OVER[k]
        tension = count * pull + (side_pull - (along + count * drag * cos))
        rate = swing - (rate_cos + start * cos)
        cos, sin, swing = rate_sin * -OVER[k + 1], swing * OVER[k + 1], 0.0
        new = beyond(terms, (k + 1) * _STRIDE)
        put(new, COS * size, cos)
        put(new, SIN * size, sin)
        put(new, RATE * size, rate)
        put(new, TENSION * size, tension)


@callback(fastmath={"contract"})
def _narrow(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    cells = read_state(state, p, np.int64(_SIZE))
    _expand(grouped(cells, _FEW_LINKS), grouped(pointer(_UNITS, 0), _FEW_LINKS), p)
    write_series(state, p, np.int64(_SIZE), cells, out)


@callback(fastmath={"contract"})
def _wide(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    cells = read_state(state, p, np.int64(_SIZE))
    _expand(cells, pointer(_UNITS, 0), p)
    write_series(state, p, np.int64(_SIZE), cells, out)


def series_for(links: int) -> Callback:
    """Where a register holds four numbers, half the lanes are half the instructions."""
    return _narrow if links <= _FEW_LINKS else _wide
