"""The gain of finite-horizon LQR as a table, quickly enough to follow a slider.

`control.riccati` integrates the Riccati equation, which takes many frames. With constant matrices
its flow over any time is a map  P ↦ H + Fᵀ·P·(I + G·P)⁻¹·F,  and the map for twice that time
follows by algebra. So each doubling of the time to go costs one batch of small solves. One sample
of the discrete equation is a map of the same form.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_FINEST = 6  # 2⁶ knots for each doubling of the time to go

Schedule = tuple[Array, Array, Array]  # rising times to go from 0, and K and P at each


class _Flow(NamedTuple):
    F: Array
    G: Array
    H: Array

    @staticmethod
    def over(span: float, hamiltonian: Array) -> "_Flow":
        """The span must be short beside the Hamiltonian's rates."""
        from scipy.linalg import expm

        n, flow = len(hamiltonian) // 2, expm(hamiltonian * span)
        F = np.linalg.inv(flow[:n, :n])
        return _Flow(F, F @ flow[:n, n:], flow[n:, :n] @ F)

    def __call__(self, costs: Array) -> Array:
        F, G, H = self
        return H + F.T @ costs @ np.linalg.inv(np.eye(len(F)) + G @ costs) @ F

    def doubled(self) -> "_Flow":
        F, G, H = self
        link = np.linalg.inv(np.eye(len(F)) + G @ H)
        return _Flow(F @ link @ F, G + F @ link @ G @ F.T, H + F.T @ H @ link @ F)


def gain_schedule(
    A: Array, B: Array, Q: Array, R: Array, horizon: float, terminal: Array
) -> Schedule:
    def solve() -> Schedule:
        factor = np.linalg.solve(R, B.T)
        hamiltonian = np.block([[-A, B @ factor], [Q, A.T]])
        speed = np.linalg.norm(hamiltonian, 1) + np.linalg.norm(B @ factor @ terminal, 1)
        count = 2 ** (_FINEST + math.ceil(math.log2(max(horizon * speed, 1))))
        steps, costs = _costs(_Flow.over(horizon / count, hamiltonian), terminal, count)
        return steps * (horizon / count), factor @ costs, costs

    return _finite(solve)


def cost_before(A: Array, B: Array, Q: Array, R: Array, span: float, terminal: Array) -> Array:
    """P alone, this long before it is `terminal`."""
    hamiltonian = np.block([[-A, B @ np.linalg.solve(R, B.T)], [Q, A.T]])
    doublings = max(math.frexp(span * np.linalg.norm(hamiltonian, 1))[1], 0)
    flow = _Flow.over(span / 2**doublings, hamiltonian)
    for _ in range(doublings):
        flow = flow.doubled()
    return flow(terminal)


def sampled_schedule(
    A: Array, B: Array, Q: Array, R: Array, horizon: float, terminal: Array, period: float
) -> Schedule:
    """A and B are those of one sample, which costs period·(xᵀQx + uᵀRu).

    The horizon is rounded up to whole samples.
    """

    def solve() -> Schedule:
        flow = _Flow(A, B @ np.linalg.solve(period * R, B.T), period * Q)
        steps, after = _costs(flow, terminal, max(math.ceil(horizon / period - 1e-9) - 1, 0))
        gains = np.linalg.solve(period * R + B.T @ after @ B, B.T @ after @ A)
        return (
            period * np.append(0, steps + 1),
            np.concatenate([gains[:1], gains]),
            np.concatenate([[terminal], flow(after)]),
        )

    return _finite(solve)


def _finite(solve: Callable[[], Schedule]) -> Schedule:
    try:
        with np.errstate(all="ignore"):
            schedule = solve()
        if (np.abs(schedule[1]) < 1e15).all():
            return schedule
    except np.linalg.LinAlgError:
        pass
    raise SimlabError(
        tr("the cost overflows within the horizon. Shorten it, or weight every state.")
    )


def _costs(flow: _Flow, terminal: Array, count: int) -> tuple[Array, Array]:
    """Rising numbers of steps from 0 to `count`, and P after each."""
    # `even` is P at evenly spaced steps, from 0 up to but not including those of one `flow`.
    even = last = terminal[np.newaxis]
    steps, costs = [], []
    for level in range(count.bit_length()):
        span = 2**level
        places = float(span) * (1 + np.arange(len(even)) / len(even))
        later = flow(even[places < count])
        steps.append(places[: len(later)])
        costs.append(later)
        if count & span:
            last = flow(last)
        even = np.concatenate([even, later])[:: 1 if level < _FINEST else 2]
        flow = flow.doubled()
    if not count:
        return np.zeros(1), last
    return np.concatenate([[0], *steps, [float(count)]]), np.concatenate([[terminal], *costs, last])
