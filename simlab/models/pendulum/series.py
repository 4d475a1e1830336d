"""The Taylor series of a chain's motion.

As a complex number, a rod that has turned by θ(t) − θ(0) points along z = c + i·s, and it pulls on
the bob above with the force p = (T − i·τ/l)·z. In the frame of rod i at t = 0, the equations of
`derivation.py` read, for w = 1/m and the bend φᵢ = θᵢ − θᵢ₋₁:

    żᵢ = i·ωᵢ·zᵢ,     lᵢ·z̈ᵢ = wᵢ₋₁·exp(−iφᵢ)·pᵢ₋₁ − (wᵢ₋₁ + wᵢ)·pᵢ + wᵢ·exp(iφᵢ₊₁)·pᵢ₊₁

Gravity enters as w₀·p₀ = g, and friction is a multiple of ż. Only ω·z and T·z need convolutions:
four real ones a link. At each order, the real part is the same tridiagonal system, and the
imaginary part gives ω. A test holds every order to `chain.rates`.

The work is done in a table with a column for each link. For one pendulum a cell is a number, and
lanes run across `WIDTH` links at once. For an ensemble a cell is itself lanes, of pendulums. Only
the type of the table's pointer, and `span`, the count of links in a load, tell the two apart.
"""

import numpy as np

from simlab.core.compiler import simd
from simlab.core.compiler.kernels import Pointer, callback, helper, pointer
from simlab.core.compiler.simd import (
    FUSED,
    WIDTH,
    Real,
    beyond,
    keep_loops,
    lanes_sum,
    load,
    neighbours,
    put,
    sincos,
)
from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.values.arrays import Array
from simlab.models.pendulum import chain
from simlab.models.pendulum.chain import (
    DAMPED,
    DRIVE,
    DRIVE_FREQUENCY,
    GRAVITY,
    HEAT,
    ORDER,
    WORK,
    constant_count,
)

# The table's rows. These never change: wᵢ₋₁ (1 for the first link), wᵢ₋₁ + wᵢ, l, 1/l and c/l.
_WEIGHT, DIAGONAL, LENGTH, SHORTNESS, DRAG = range(5)
# These last for a step: θ, wᵢ₋₁·exp(iφᵢ), and the factors of the tridiagonal matrix.
ANGLE, BEND_COS, BEND_SIN, INVERSE, RATIO = range(5, 10)
# These last for an order: the two parts of p.
ALONG, ACROSS, TERMS = range(10, 13)
# Then comes a term for each order k: cₖ₊₁, sₖ₊₁, ωₖ, Tₖ₋₁ and the drive's τₖ.
COS, SIN, RATE, TENSION, _TORQUE, TERM = range(6)

OVER = np.reciprocal(np.arange(1.0, TAYLOR_ORDER + 3))  # 1/(k + 1)


def table(constants: Array, span: int) -> Array:
    """The table for `chain.constants`, flat. `span` blank columns lie before each row's links."""
    n = int(constants[ORDER])
    length, w, damping = constants[chain.HEADER :].reshape(-1, n + 2)[:3]
    rows = np.zeros((TERMS + TERM * (TAYLOR_ORDER + 1) + 1, row_size.py_func(n, span)))
    fixed = rows[:ANGLE, span : span + n]
    fixed[_WEIGHT], fixed[DIAGONAL] = (1, *w[1:n]), w[:n] + w[1:-1]
    fixed[LENGTH], fixed[SHORTNESS] = length[1:-1], 1 / length[1:-1]
    fixed[DRAG] = damping[1:-1] / length[1:-1]
    flat = simd.zeros(rows.size, WIDTH // span)
    flat[:] = rows.reshape(-1, 1)
    return flat


def with_table(constants: Array) -> Array:
    """The constants of `series`. `chain.rates` takes them too."""
    gap = np.zeros(-len(constants) % WIDTH)
    return np.concatenate([constants, gap, table(constants, WIDTH).ravel()])


@helper(**FUSED)
def row_size(n: int, span: int) -> int:
    """The blank columns before one row also serve as those after the row above."""
    return (n + 2 * span - 1) // span * span


@helper(**FUSED)
def begin(n: int, span: int, size: int, cells: Pointer) -> None:
    """Find the bends, and factor the tridiagonal matrix, which serves every order."""
    keep_loops()
    for i in range(0, n, span):
        at = beyond(cells, i)
        sin, cos = sincos(load(at, ANGLE * size) - load(at, ANGLE * size - 1))
        put(at, BEND_COS * size, load(at, _WEIGHT * size) * cos)
        put(at, BEND_SIN * size, load(at, _WEIGHT * size) * sin)
        put(at, (TERMS + SIN) * size, load(at, (TERMS + RATE) * size))
    inverse = 0.0
    for i in range(n):
        at = beyond(cells, i)
        coupling = at[BEND_COS * size]
        at[RATIO * size] = ratio = coupling * inverse
        at[INVERSE * size] = inverse = 1.0 / (at[DIAGONAL * size] - coupling * ratio)


@helper(**FUSED)
def _product(a: Pointer, b: Pointer, stride: int, k: int) -> Real:
    """Order k of the product of two series."""
    keep_loops()
    total = 0.0
    for j in range(k + 1):
        total += load(a, j * stride) * load(b, (k - j) * stride)
    return total


@helper(**FUSED)
def inner_sums(terms: Pointer, size: int, k: int) -> tuple[Real, Real, Real, Real]:
    """What the terms between the first and the newest give to ω·c, ω·s, T·c and T·s."""
    keep_loops()
    rate_cos = rate_sin = along = across = 0.0
    for j in range(1, k):
        early, late = beyond(terms, j * TERM * size), beyond(terms, (k - j) * TERM * size)
        cos, sin = load(early, COS * size), load(early, SIN * size)
        rate, pull = load(late, RATE * size), load(late, TENSION * size)
        rate_cos, rate_sin = rate_cos + rate * cos, rate_sin + rate * sin
        along, across = along + pull * cos, across + pull * sin
    return rate_cos, rate_sin, along, across


@helper(**FUSED)
def _next_term(n: int, span: int, size: int, cells: Pointer, k: int, p: Pointer) -> None:
    """From the terms up to k, write term k + 1."""
    keep_loops()
    stride, count = TERM * size, k + 1.0
    c, s, omega, tension = COS * size, SIN * size, RATE * size, TENSION * size
    first = TERMS * size
    last, new = first + k * stride, first + (k + 1) * stride

    # What the lower orders contribute to ω·z and to p. The new term holds it for now.
    for i in range(0, n, span):
        at = beyond(cells, i)
        rate_cos, rate_sin, along, across = inner_sums(beyond(at, first), size, k)
        if p[DRIVE] and i == 0:
            torque, shortness = beyond(at, first + _TORQUE * size), load(at, SHORTNESS * size)
            turned = _product(torque, beyond(at, first + c), stride, k - 1)
            across -= shortness * (turned + load(torque, k * stride))
            along += shortness * _product(torque, beyond(at, first + s), stride, k - 1)
        # The newest term comes last, so that the loop need not wait for it. c₁ = 0 and s₁ = ω₀.
        cos, sin, start = load(at, last + c), load(at, last + s), load(at, first + omega)
        drag = count * load(at, DRAG * size)
        put(at, ACROSS * size, across + drag * sin + start * load(at, last + tension))
        put(at, new + tension, along + drag * cos)
        put(at, new + omega, rate_cos + start * cos)
        put(at, new + c, rate_sin + start * sin + min(k, 1) * start * load(at, last + omega))

    # The real part: the Thomas algorithm gives the pull along each rod.
    bend_cos, bend_sin = BEND_COS * size, BEND_SIN * size
    real, imaginary = ALONG * size, ACROSS * size
    for i in range(0, n, span):
        at = beyond(cells, i)
        above, below = neighbours(at, imaginary)
        slack = count * load(at, LENGTH * size) * load(at, new + c)
        slack += load(at, bend_sin) * above
        put(at, real, slack - load(at, bend_sin + 1) * below)
    cells[real - 1] = weight = p[GRAVITY] if k == 0 else 0.0
    carried = cells[real] + weight * cells[bend_cos]
    for i in range(1, n):
        cells[real + i - 1] = carried * cells[INVERSE * size + i - 1]
        carried = cells[real + i] + cells[RATIO * size + i] * carried
    cells[real + n - 1] = carried = carried * cells[INVERSE * size + n - 1]
    for i in range(n - 2, -1, -1):
        cells[real + i] = carried = cells[real + i] + cells[RATIO * size + i + 1] * carried

    # The imaginary part.
    for i in range(0, n, span):
        at = beyond(cells, i)
        above, below = neighbours(at, imaginary)
        swing = load(at, bend_cos) * above
        swing += load(at, bend_cos + 1) * below
        swing -= load(at, DIAGONAL * size) * load(at, imaginary)
        swing += load(at, bend_sin + 1) * load(at, real + 1)
        swing -= load(at, bend_sin) * load(at, real - 1)
        factor = load(at, SHORTNESS * size) * OVER[k]
        put(at, new + c, load(at, new + c) * -OVER[k + 1])
        put(at, new + s, swing * (factor * OVER[k + 1]))
        put(at, new + omega, swing * factor - load(at, new + omega))
        put(at, new + tension, load(at, real) - load(at, new + tension))


@helper(**FUSED)
def expand(n: int, span: int, size: int, cells: Pointer, degree: int, t: Real, p: Pointer) -> None:
    """From the row ANGLE and the RATE of the first term, write the terms up to `degree`.

    `cells` points to the first link's cell in the table's first row.
    """
    keep_loops()
    begin(n, span, size, cells)
    if p[DRIVE]:
        sin, cos = sincos(p[DRIVE_FREQUENCY] * t)
        for k in range(degree):
            cells[(TERMS + k * TERM + _TORQUE) * size] = p[DRIVE] * sin
            factor = p[DRIVE_FREQUENCY] * OVER[k]
            sin, cos = factor * cos, -factor * sin
    for k in range(degree):
        _next_term(n, span, size, cells, k, p)


@helper(**FUSED)
def read_state(state: Pointer, p: Pointer, size: int) -> Pointer:
    """Put the angles and the rates in the table. Returns the `cells` of `expand`."""
    keep_loops()
    n = int(p[ORDER])
    cells = pointer(p, row_size(constant_count(n), np.int64(WIDTH)))
    for i in range(n):
        cells[ANGLE * size + i], cells[(TERMS + RATE) * size + i] = state[2 * i], state[2 * i + 1]
    return cells


@helper(**FUSED)
def write_series(state: Pointer, p: Pointer, size: int, cells: Pointer, out: Pointer) -> None:
    """From the table's rates: the series of the angles, the rates, the heat and the work."""
    keep_loops()
    n, span = int(p[ORDER]), np.int64(WIDTH)
    rates, stride, width = pointer(cells, (TERMS + RATE) * size), TERM * size, 2 * n + 2
    for i in range(width):
        out[i] = state[i]
    for k in range(TAYLOR_ORDER):
        rate, term = pointer(rates, k * stride), pointer(out, (k + 1) * width)
        for i in range(n):
            term[2 * i], term[2 * i + 1] = rate[i] * OVER[k], rate[stride + i]
        term[2 * n + HEAT] = term[2 * n + WORK] = 0.0

    heat, work = pointer(out, width + 2 * n + HEAT), pointer(out, width + 2 * n + WORK)
    if p[DAMPED]:
        for k in range(TAYLOR_ORDER):
            loss = 0.0
            for i in range(0, n, span):
                rate, at = pointer(rates, i), pointer(cells, i)
                damping = load(at, DRAG * size) * load(at, LENGTH * size)
                loss += damping * _product(rate, rate, stride, k)
            heat[k * width] = lanes_sum(loss) * OVER[k]
    if p[DRIVE]:
        torque = pointer(cells, (TERMS + _TORQUE) * size)
        for k in range(TAYLOR_ORDER):
            work[k * width] = lanes_sum(_product(torque, rates, stride, k)) * OVER[k]


@callback(fastmath={"contract"})
def series(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    n, span = int(p[ORDER]), np.int64(WIDTH)
    size = row_size(n, span)
    cells = read_state(state, p, size)
    expand(n, span, size, cells, np.int64(TAYLOR_ORDER), t, p)
    write_series(state, p, size, cells, out)
