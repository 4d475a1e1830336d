"""A chain with air drag and dry friction, whose links can stick.

A link slides one way (±1) or is stuck (0), and in each such mode the equations are smooth. The
modes follow from the state alone, so `switch` keeps them among the constants and no state has them.

A stuck link has no tridiagonal equation, so this is the articulated-body method, also O(n). Going
up the chain, it finds the force F = A·a + b that gives bob i and all below it the acceleration a.
Coming down, it knows each a.
"""

import math
from collections.abc import Sequence

import numpy as np

from simlab.core.compiler.kernels import Pointer, callback, helper, pointer
from simlab.core.compiler.simd import FUSED, keep_loops
from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.mechanics.description import Equation
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.models.pendulum import chain
from simlab.models.pendulum.chain import (
    DRIVE,
    DRIVE_FREQUENCY,
    GRAVITY,
    HEAT,
    ORDER,
    POINT,
    WORK,
    apply_hands,
    constant_count,
    given,
)

# Rows of n + 2 numbers, after the chain's constants. SLACK is 0 for a link that never sticks.
_DRAG, _FRICTION, _SLACK, _MODE = range(4)
# Scratch space. The ANSWER is a sliding link's θ̈, or the torque that holds a stuck one.
_SIN, _COS, _RATE, _TORQUE, _BX, _BY, _ACROSS, _MIXED, _ANSWER, _ROWS = range(4, 14)

_AT_ONCE = 20  # rounds of `switch` in which every wrong mode changes; one at a time cannot cycle
_OVER = np.reciprocal(np.arange(1.0, TAYLOR_ORDER + 1))


def dynamics(
    smooth: Array, drags: Sequence[float], frictions: Sequence[float], method: str, tol: float
) -> Dynamics:
    """For `chain.constants`. Its series is for one link with no drive and no hand."""
    n = len(drags)
    length, lightness = smooth[chain.HEADER :].reshape(-1, n + 2)[:2, 1:-1]
    torques = smooth[GRAVITY] * length * np.cumsum(1 / lightness[::-1])[::-1] + smooth[DRIVE]
    rows = np.zeros((_ROWS, n + 2))
    drag, friction, slack = rows[:_MODE, 1:-1]
    drag[:], friction[:] = drags, frictions
    # A link breaks away only beyond rounding, or it might set off backwards and stop at once.
    slack[:] = (1e-11 * friction + 1e-14 * torques + 1e-200) * ((friction > 0) | (n == 1))
    constants = np.concatenate([smooth, rows.ravel(), np.zeros(TAYLOR_ORDER)])
    count = n * bool(slack.any())
    return Dynamics(
        rates,
        constants,
        2 * n + 2,
        method,
        tol,
        guards if count else None,
        count,
        series,
        TAYLOR_ORDER,
        switch=switch if count else None,
    )


def equations() -> list[Equation]:
    rate = r"\dot{\theta}_i"
    return [
        Equation(
            tr("Drag d and dry friction f add this to τ, and to the right side for link i"),
            rf"R_i = -d_i {rate} |{rate}| - f_i \, \mathrm{{sign}} \, {rate}",
        ),
        Equation(
            tr("A link at rest stays so, while the torque that holds it is small enough"),
            rf"{rate} = 0, \quad |R_i| \leq f_i",
        ),
    ]


def prepare() -> None:
    for it in (rates, guards, switch, series):
        it.prepare()


@helper
def _rows(p: Pointer) -> tuple[Pointer, ...]:
    """The drags, the frictions, the slacks, the modes and the answers."""
    first, size = pointer(p, constant_count(int(p[ORDER]))), int(p[ORDER]) + 2
    friction, slack = pointer(first, _FRICTION * size), pointer(first, _SLACK * size)
    return first, friction, slack, pointer(first, _MODE * size), pointer(first, _ANSWER * size)


@helper(**FUSED)
def _solve(t: float, state: Pointer, p: Pointer) -> tuple[float, float]:
    """Write the answers for the present modes. Returns the rates of the heat and the work."""
    keep_loops()
    n = int(p[ORDER])
    length, lightness, damping = given(p)
    drag, friction, slack, mode, answer = _rows(p)
    size = n + 2
    sin, cos = pointer(drag, _SIN * size), pointer(drag, _COS * size)
    bx, by = pointer(drag, _BX * size), pointer(drag, _BY * size)
    across, mixed = pointer(drag, _ACROSS * size), pointer(drag, _MIXED * size)
    turning, torque = pointer(drag, _RATE * size), pointer(drag, _TORQUE * size)
    heating = 0.0
    for i in range(1, n + 1):
        # Nothing may depend on a stuck link's rate, or the implicit method would round it off 0.
        rate = turning[i] = state[2 * i - 1] if mode[i] or not slack[i] else 0.0
        sin[i], cos[i] = math.sin(state[2 * i - 2]), math.cos(state[2 * i - 2])
        speed = mode[i] * rate if slack[i] else abs(rate)
        torque[i] = -(damping[i] + drag[i] * speed) * rate - friction[i] * mode[i]
        heating -= torque[i] * rate
        bx[i] = by[i] = 0.0
    drive = p[DRIVE] * math.sin(p[DRIVE_FREQUENCY] * t) if p[DRIVE] else 0.0
    torque[1] += drive
    power = drive * turning[1]
    if state[2 * n + POINT]:
        power += apply_hands(state, p, sin, cos, bx, by)

    # A is [[uu, uv], [uv, vv]] and b is (bu, bv), along (u) and across (v) the rod at hand.
    uu = uv = vv = bu = bv = 0.0
    for i in range(n, 0, -1):
        s, c, inward = sin[i], cos[i], length[i] * turning[i] ** 2
        uu, vv = uu + 1 / lightness[i], vv + 1 / lightness[i]
        bu -= bx[i] * s - by[i] * c + inward * uu
        bv -= bx[i] * c + by[i] * s + inward * uv
        across[i], mixed[i], answer[i] = vv, uv, torque[i] / length[i] - bv
        if mode[i] or not slack[i]:  # it gives way, and passes on no force across it but τ/l
            uu, bu = uu - uv * uv / vv, bu + uv * answer[i] / vv
            uv, vv, bv = 0.0, 0.0, torque[i] / length[i]
        s, c = s * cos[i - 1] - c * sin[i - 1], c * cos[i - 1] + s * sin[i - 1]
        bu, bv = c * bu - s * bv, s * bu + c * bv
        uu, uv, vv = (
            c * c * uu - 2 * s * c * uv + s * s * vv,
            s * c * (uu - vv) + (c * c - s * s) * uv,
            s * s * uu + 2 * s * c * uv + c * c * vv,
        )

    ax, ay = 0.0, p[GRAVITY]  # gravity acts as if the pivot rose
    for i in range(1, n + 1):
        s, c = sin[i], cos[i]
        au, av = ax * s - ay * c, ax * c + ay * s
        unbalanced = answer[i] - mixed[i] * au - across[i] * av
        if mode[i] or not slack[i]:
            av, answer[i] = av + unbalanced / across[i], unbalanced / (across[i] * length[i])
        else:
            answer[i] = -unbalanced * length[i]
        au -= length[i] * turning[i] ** 2
        ax, ay = au * s + av * c, av * s - au * c
    return heating, power


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    n = int(p[ORDER])
    _, _, slack, mode, answer = _rows(p)
    out[2 * n + HEAT], out[2 * n + WORK] = _solve(t, state, p)
    for i in range(1, n + 1):
        moves = mode[i] or not slack[i]
        out[2 * i - 2], out[2 * i - 1] = (state[2 * i - 1], answer[i]) if moves else (0.0, 0.0)


@callback
def guards(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    """Each is positive until its link stops or breaks away."""
    keep_loops()
    _, friction, slack, mode, answer = _rows(p)
    solved = False
    for i in range(1, int(p[ORDER]) + 1):
        if not slack[i]:
            out[i - 1] = 1.0
        elif mode[i]:
            out[i - 1] = mode[i] * state[2 * i - 1] + 1e-300
        else:
            if not solved:
                _solve(t, state, p)
                solved = True
            out[i - 1] = friction[i] + 2 * slack[i] - abs(answer[i])


@callback
def switch(t: float, state: Pointer, p: Pointer, _: Pointer) -> None:
    """Stop the links that have just turned, and find which of those at rest stay so.

    That is a linear complementarity problem with one solution, which Murty's pivoting finds.
    """
    keep_loops()
    n = int(p[ORDER])
    _drag, friction, slack, mode, answer = _rows(p)
    for i in range(1, n + 1):
        if mode[i] * state[2 * i - 1] < 0:
            state[2 * i - 1] = 0.0
        mode[i] = np.sign(state[2 * i - 1]) if slack[i] else 0.0
    for attempt in range(_AT_ONCE + 100 * n):
        _solve(t, state, p)
        settled = True
        for i in range(1, n + 1):
            if not slack[i] or state[2 * i - 1] or not (settled or attempt < _AT_ONCE):
                continue
            if mode[i] * answer[i] < 0:
                mode[i], settled = 0.0, False
            elif not mode[i] and abs(answer[i]) > friction[i] + slack[i]:
                mode[i], settled = -np.sign(answer[i]), False
        if settled:
            return
    mode[1] = math.nan  # the next step fails, and says so


@callback(fastmath={"contract"})
def series(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    """Of one link. The rows of the heat and the work hold those of sin θ and cos θ at first."""
    keep_loops()
    length, lightness, damping = given(p)
    drag, friction, _, mode, _ = _rows(p)
    weight = abs(mode[1]) * p[GRAVITY] / length[1]
    ease = abs(mode[1]) * lightness[1] / length[1] ** 2
    angle, rate, sin, cos = out, pointer(out, 1), pointer(out, 2), pointer(out, 3)
    loss = pointer(drag, 3 * _ROWS)  # the terms of the torque that resists
    angle[0], rate[0], sin[0], cos[0] = state[0], state[1], math.sin(state[0]), math.cos(state[0])
    for k in range(TAYLOR_ORDER):
        square = rate_cos = rate_sin = 0.0
        for j in range(k + 1):
            early, late = rate[4 * j], 4 * (k - j)
            square += early * rate[late]
            rate_cos, rate_sin = rate_cos + early * cos[late], rate_sin + early * sin[late]
        dry = 0.0 if k else friction[1]
        loss[k] = damping[1] * rate[4 * k] + mode[1] * (drag[1] * square + dry)
        new = 4 * (k + 1)
        angle[new] = rate[4 * k] * _OVER[k]
        rate[new] = -(weight * sin[4 * k] + ease * loss[k]) * _OVER[k]
        sin[new], cos[new] = rate_cos * _OVER[k], -rate_sin * _OVER[k]
    heat, work = pointer(out, 2 + HEAT), pointer(out, 2 + WORK)
    heat[0], work[0] = state[2 + HEAT], state[2 + WORK]
    for k in range(TAYLOR_ORDER):
        heating = 0.0
        for j in range(k + 1):
            heating += loss[j] * rate[4 * (k - j)]
        heat[4 * k + 4], work[4 * k + 4] = heating * _OVER[k], 0.0
