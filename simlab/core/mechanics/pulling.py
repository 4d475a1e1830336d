"""How a hand moves a point of any mechanism, through its mass matrix.

The kernel wraps the mechanism's rates, which it calls by address, so it is compiled only once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simlab.core.compiler.kernels import Callback, Pointer, call, callback, helper, pointer
from simlab.core.mechanics.dynamics import Dynamics, run_callback
from simlab.core.mechanics.hand import handled_layout
from simlab.core.mechanics.layout import Layout
from simlab.core.values.arrays import Array

_HAND_RATE = 30.0  # 1/s: the point follows the hand like a critically damped spring
_STEADYING = 5.0  # 1/s: the drag on every coordinate meanwhile
_SOFTNESS = 0.01  # how far the hand gives up on a direction in which the point can hardly move
_PLACING_STEPS = 40

_TAIL = handled_layout(0)  # counted from the end of the phase
WORK, POINT, GRIP, PUSH = _TAIL.work, _TAIL.point, _TAIL.grip, _TAIL.push
HAND_X, HAND_Y = _TAIL.hand_x, _TAIL.hand_y
# The kernel's constants: this header, those of the frame, scratch space, and those of the rates.
_RATES, _FRAME, _COUNT, _INNER, _SCRATCH, _TAIL_START, _WORK, _HAND_HEADER = range(8)


class Frame(NamedTuple):
    """The mass matrix, and for each point its (x, y) and ∂(x, y)/∂q."""

    mass: Array
    places: Array
    jacobians: Array


@dataclass(frozen=True, eq=False)
class Kinematics:
    """`write` gives the mass matrix and then, for each point, x, y, ∂x/∂q and ∂y/∂q."""

    write: Callback
    constants: Array
    coordinates: int
    points: int

    @property
    def _size(self) -> int:
        return self.coordinates**2 + self.points * (2 + 2 * self.coordinates)

    def frame(self, t: float, state: Array) -> Frame:
        n, out = self.coordinates, np.zeros(self._size)
        run_callback(self.write.address, t, np.array(state), self.constants, out)
        points = out[n * n :].reshape(-1, 2 + 2 * n)
        jacobians = points[:, 2:].reshape(len(points), 2, n)
        return Frame(out[: n * n].reshape(n, n), points[:, :2], jacobians)

    def with_hand(self, free: Dynamics, layout: Layout) -> Dynamics:
        n, scratch = self.coordinates, _HAND_HEADER + len(self.constants)
        room = np.zeros(2 * n + self._size)
        header = (free.rates.address, self.write.address, n, scratch + len(room), scratch)
        tail = layout.moving - _TAIL.moving  # a controller's states may lie before what is held
        return free.wrapped(
            handled, np.concatenate([header, [tail, layout.work], self.constants, room])
        )

    def nearest(
        self,
        t: float,
        state: Array,
        point: int,
        target: Array,
        step: Callable[[Array, Array], Array] = lambda _, wanted: wanted,
    ) -> Array:
        """Levenberg-Marquardt, in the metric of M: light parts move before heavy ones.

        `step` says where a step from one state toward another ends.
        """
        best, frame, caution = state, self.frame(t, state), 1.0
        for _ in range(_PLACING_STEPS):
            miss, jacobian = target - frame.places[point], frame.jacobians[point]
            try:
                give = np.linalg.solve(frame.mass, jacobian.T)
                mobility = jacobian @ give
                pull = np.linalg.solve(mobility + caution * mobility.trace() * np.eye(2), miss)
            except np.linalg.LinAlgError:  # the point cannot move
                break
            trial = best.copy()
            trial[: 2 * self.coordinates : 2] += give @ pull
            trial = step(best, trial)
            moved = self.frame(t, trial)
            if np.hypot(*(target - moved.places[point])) < np.hypot(*miss):
                best, frame, caution = trial, moved, max(caution / 3, 1e-9)
            else:
                caution *= 4
        return best


@helper
def _dot(a: Pointer, b: Pointer, n: int, stride: int) -> float:
    total = 0.0
    for i in range(n):
        total += a[i] * b[i * stride]
    return total


@helper
def _solve_two(matrix: Pointer, a: Pointer, b: Pointer, n: int) -> None:
    """Gauss-Jordan, which spoils `matrix` and turns two right-hand sides into their answers."""
    for k in range(n):
        for i in range(n):
            share = matrix[i * n + k] / matrix[k * n + k] if i != k else 0.0
            a[i], b[i] = a[i] - share * a[k], b[i] - share * b[k]
            for j in range(n):
                matrix[i * n + j] -= share * matrix[k * n + j]
    for k in range(n):
        a[k], b[k] = a[k] / matrix[k * n + k], b[k] / matrix[k * n + k]


@callback
def handled(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    """Add the force that gives a point the acceleration that the hand wants, whatever its mass."""
    n = int(p[_COUNT])
    tail, rates = pointer(state, int(p[_TAIL_START])), pointer(state, 1)
    give_x = pointer(p, int(p[_SCRATCH]))  # M⁻¹·(∂x/∂q)ᵀ: how q̈ answers to a force along x
    give_y, mass = pointer(give_x, n), pointer(give_x, 2 * n)
    call(int(p[_RATES]), t, state, pointer(p, int(p[_INNER])), out)
    call(int(p[_FRAME]), t, state, pointer(p, _HAND_HEADER), mass)
    place = pointer(mass, n * n + (int(tail[POINT]) - 1) * (2 + 2 * n))
    jx, jy = pointer(place, 2), pointer(place, 2 + n)

    drag = _STEADYING * tail[GRIP]
    for i in range(n):
        give_x[i], give_y[i] = jx[i], jy[i]
        out[2 * i + 1] -= drag * rates[2 * i]
        out[int(p[_WORK])] -= drag * rates[2 * i] * _dot(pointer(mass, i * n), rates, n, 2)
    _solve_two(mass, give_x, give_y, n)

    vx, vy, free = _dot(jx, rates, n, 2), _dot(jy, rates, n, 2), pointer(out, 1)
    ax = _HAND_RATE * (_HAND_RATE * (tail[HAND_X] - place[0]) - 2 * vx) - _dot(jx, free, n, 2)
    ay = _HAND_RATE * (_HAND_RATE * (tail[HAND_Y] - place[1]) - 2 * vy) - _dot(jy, free, n, 2)
    ax, ay = tail[GRIP] * ax + tail[PUSH], tail[GRIP] * ay

    xx, xy, yy = _dot(jx, give_x, n, 1), _dot(jx, give_y, n, 1), _dot(jy, give_y, n, 1)
    soft = _SOFTNESS * (xx + yy) + 1e-100
    xx, yy = xx + soft, yy + soft
    determinant = xx * yy - xy * xy
    fx, fy = (yy * ax - xy * ay) / determinant, (xx * ay - xy * ax) / determinant
    for i in range(n):
        out[2 * i + 1] += give_x[i] * fx + give_y[i] * fy
    out[int(p[_WORK])] += fx * vx + fy * vy
