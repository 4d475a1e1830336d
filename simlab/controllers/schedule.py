"""The gain of finite-horizon LQR as a table, quickly enough to follow a slider.

`control.riccati` integrates the Riccati equation, which takes many frames. With constant matrices
its flow over any time is a map  P ↦ H + Fᵀ·P·(I + G·P)⁻¹·F,  and the map for twice that time
follows by algebra. So each doubling of the time to go costs one batch of small solves.
"""

import math

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_FINEST = 6  # 2⁶ knots for each doubling of the time to go


def gain_schedule(
    A: Array, B: Array, Q: Array, r: float, horizon: float, terminal: Array
) -> tuple[Array, Array]:
    """Rising times to go, from 0 to `horizon`, and the gain at each, for R = r·I."""
    try:
        with np.errstate(all="ignore"):
            times, costs = _costs(A, B @ B.T / r, Q, horizon, terminal)
            gains = B.T @ costs / r
        if (np.abs(gains) < 1e15).all():
            return times, gains
    except np.linalg.LinAlgError:
        pass
    raise SimlabError(
        tr("the cost overflows within the horizon. Shorten it, or weight every state.")
    )


def _costs(A: Array, S: Array, Q: Array, horizon: float, terminal: Array) -> tuple[Array, Array]:
    from scipy.linalg import expm

    n, identity = len(A), np.eye(len(A))
    hamiltonian = np.block([[-A, S], [Q, A.T]])
    speed = np.linalg.norm(hamiltonian, 1) + np.linalg.norm(S @ terminal, 1)
    doublings = _FINEST + math.ceil(math.log2(max(horizon * speed, 1)))
    span = horizon / 2**doublings
    flow = expm(hamiltonian * span)
    F = np.linalg.inv(flow[:n, :n])
    G, H = F @ flow[:n, n:], flow[n:, :n] @ F

    # `even` is P at evenly spaced times to go, from 0 up to but not including `span`.
    even = terminal[np.newaxis]
    times, costs = [np.zeros(1)], [even]
    for level in range(doublings + 1):
        count = len(even) if level < doublings else 1
        later = H + F.T @ even[:count] @ np.linalg.inv(identity + G @ even[:count]) @ F
        times.append(span * (1 + np.arange(count) / len(even)))
        costs.append(later)
        even = np.concatenate([even, later])[:: 1 if level < _FINEST else 2]
        link = np.linalg.inv(identity + G @ H)
        F, G, H = F @ link @ F, G + F @ link @ G @ F.T, H + F.T @ H @ link @ F
        span *= 2
    return np.concatenate(times), np.concatenate(costs)
