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
_WEIGHT, _DIAGONAL, _LENGTH, _SHORTNESS, _DRAG = range(5)
# These last for a step: θ, wᵢ₋₁·exp(iφᵢ), and the factors of the tridiagonal matrix.
ANGLE, _BEND_COS, _BEND_SIN, _INVERSE, _RATIO = range(5, 10)
# These last for an order: the two parts of p.
_ALONG, _ACROSS, TERMS = range(10, 13)
# Then comes a term for each order k: cₖ₊₁, sₖ₊₁, ωₖ, Tₖ₋₁ and the drive's τₖ.
_COS, _SIN, RATE, _TENSION, _TORQUE, TERM = range(6)

OVER = np.reciprocal(np.arange(1.0, TAYLOR_ORDER + 3))  # 1/(k + 1)


def table(constants: Array, span: int) -> Array:
    """The table for `chain.constants`, flat. `span` blank columns lie before each row's links."""
    n = int(constants[ORDER])
    length, w, damping = constants[chain.HEADER :].reshape(-1, n + 2)[:3]
    rows = np.zeros((TERMS + TERM * (TAYLOR_ORDER + 1) + 1, row_size.py_func(n, span)))
    fixed = rows[:ANGLE, span : span + n]
    fixed[_WEIGHT], fixed[_DIAGONAL] = (1, *w[1:n]), w[:n] + w[1:-1]
    fixed[_LENGTH], fixed[_SHORTNESS] = length[1:-1], 1 / length[1:-1]
    fixed[_DRAG] = damping[1:-1] / length[1:-1]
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
def _begin(n: int, span: int, size: int, cells: Pointer) -> None:
    """Find the bends, and factor the tridiagonal matrix, which serves every order."""
    keep_loops()
    for i in range(0, n, span):
        at = beyond(cells, i)
        sin, cos = sincos(load(at, ANGLE * size) - load(at, ANGLE * size - 1))
        put(at, _BEND_COS * size, load(at, _WEIGHT * size) * cos)
        put(at, _BEND_SIN * size, load(at, _WEIGHT * size) * sin)
        put(at, (TERMS + _SIN) * size, load(at, (TERMS + RATE) * size))
    inverse = 0.0
    for i in range(n):
        at = beyond(cells, i)
        coupling = at[_BEND_COS * size]
        at[_RATIO * size] = ratio = coupling * inverse
        at[_INVERSE * size] = inverse = 1.0 / (at[_DIAGONAL * size] - coupling * ratio)


@helper(**FUSED)
def _product(a: Pointer, b: Pointer, stride: int, k: int) -> Real:
    """Order k of the product of two series."""
    keep_loops()
    total = 0.0
    for j in range(k + 1):
        total += load(a, j * stride) * load(b, (k - j) * stride)
    return total


@helper(**FUSED)
def _next_term(n: int, span: int, size: int, cells: Pointer, k: int, p: Pointer) -> None:
    """From the terms up to k, write term k + 1."""
    keep_loops()
    stride, count = TERM * size, k + 1.0
    c, s, omega, tension = _COS * size, _SIN * size, RATE * size, _TENSION * size
    first = TERMS * size
    last, new = first + k * stride, first + (k + 1) * stride

    # What the lower orders contribute to ω·z and to p. The new term holds it for now.
    for i in range(0, n, span):
        at = beyond(cells, i)
        rate_cos = rate_sin = along = across = 0.0
        for j in range(1, k):
            early, late = beyond(at, first + j * stride), beyond(at, last - j * stride)
            cos, sin = load(early, c), load(early, s)
            rate, pull = load(late, omega), load(late, tension)
            rate_cos, rate_sin = rate_cos + rate * cos, rate_sin + rate * sin
            along, across = along + pull * cos, across + pull * sin
        if p[DRIVE] and i == 0:
            torque, shortness = beyond(at, first + _TORQUE * size), load(at, _SHORTNESS * size)
            turned = _product(torque, beyond(at, first + c), stride, k - 1)
            across -= shortness * (turned + load(torque, k * stride))
            along += shortness * _product(torque, beyond(at, first + s), stride, k - 1)
        # The newest term comes last, so that the loop need not wait for it. c₁ = 0 and s₁ = ω₀.
        cos, sin, start = load(at, last + c), load(at, last + s), load(at, first + omega)
        drag = count * load(at, _DRAG * size)
        put(at, _ACROSS * size, across + drag * sin + start * load(at, last + tension))
        put(at, new + tension, along + drag * cos)
        put(at, new + omega, rate_cos + start * cos)
        put(at, new + c, rate_sin + start * sin + min(k, 1) * start * load(at, last + omega))

    # The real part: the Thomas algorithm gives the pull along each rod.
    bend_cos, bend_sin = _BEND_COS * size, _BEND_SIN * size
    real, imaginary = _ALONG * size, _ACROSS * size
    for i in range(0, n, span):
        at = beyond(cells, i)
        above, below = neighbours(at, imaginary)
        slack = count * load(at, _LENGTH * size) * load(at, new + c)
        slack += load(at, bend_sin) * above
        put(at, real, slack - load(at, bend_sin + 1) * below)
    cells[real - 1] = weight = p[GRAVITY] if k == 0 else 0.0
    carried = cells[real] + weight * cells[bend_cos]
    for i in range(1, n):
        cells[real + i - 1] = carried
        carried = cells[real + i] + cells[_RATIO * size + i] * carried
    cells[real + n - 1] = carried = carried * cells[_INVERSE * size + n - 1]
    for i in range(n - 2, -1, -1):
        own = cells[real + i] * cells[_INVERSE * size + i]
        cells[real + i] = carried = own + cells[_RATIO * size + i + 1] * carried

    # The imaginary part.
    for i in range(0, n, span):
        at = beyond(cells, i)
        above, below = neighbours(at, imaginary)
        swing = load(at, bend_cos) * above
        swing += load(at, bend_cos + 1) * below
        swing -= load(at, _DIAGONAL * size) * load(at, imaginary)
        swing += load(at, bend_sin + 1) * load(at, real + 1)
        swing -= load(at, bend_sin) * load(at, real - 1)
        factor = load(at, _SHORTNESS * size) * OVER[k]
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
    _begin(n, span, size, cells)
    if p[DRIVE]:
        sin, cos = sincos(p[DRIVE_FREQUENCY] * t)
        for k in range(degree):
            cells[(TERMS + k * TERM + _TORQUE) * size] = p[DRIVE] * sin
            factor = p[DRIVE_FREQUENCY] * OVER[k]
            sin, cos = factor * cos, -factor * sin
    for k in range(degree):
        _next_term(n, span, size, cells, k, p)


@callback(fastmath={"contract"})
def series(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    n, span = int(p[ORDER]), np.int64(WIDTH)
    size, width = row_size(n, span), 2 * n + 2
    cells = pointer(p, row_size(constant_count(n), span))
    rates, stride = pointer(cells, (TERMS + RATE) * size), TERM * size
    for i in range(n):
        cells[ANGLE * size + i], rates[i] = state[2 * i], state[2 * i + 1]
    degree, two = np.int64(TAYLOR_ORDER), np.int64(2)
    if n == two:  # the commonest count, as a constant: the loops over the links vanish
        expand(two, span, row_size(two, span), cells, degree, t, p)
    else:
        expand(n, span, size, cells, degree, t, p)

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
                damping = load(at, _DRAG * size) * load(at, _LENGTH * size)
                loss += damping * _product(rate, rate, stride, k)
            heat[k * width] = lanes_sum(loss) * OVER[k]
    if p[DRIVE]:
        torque = pointer(cells, (TERMS + _TORQUE) * size)
        for k in range(TAYLOR_ORDER):
            work[k * width] = lanes_sum(_product(torque, rates, stride, k)) * OVER[k]
