"""Small swings about hanging at rest:  M·θ̈ + C·θ̇ + K·θ = τ.

With μᵢ the mass from bob i down,  Mᵢⱼ = lᵢ lⱼ μ_max(i,j),  K = diag(g lᵢ μᵢ)  and  C = diag(cᵢ).
"""

import math
from functools import cached_property

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.models.pendulum.system import Pendulum

_CRITICAL = 0.005  # how near to 1 a damping ratio counts as critical


class SmallSwings:
    """The normal modes, slowest first. Decay and damping ratio are those of the slowest."""

    def __init__(self, pendulum: Pendulum) -> None:
        length, mass = np.array(pendulum.length), np.array(pendulum.mass)
        self._g, self._damping = pendulum.g, np.array(pendulum.damping)
        self._moments = length * mass[::-1].cumsum()[::-1]  # K/g
        self._root = np.sqrt(mass)[:, np.newaxis] * np.tri(len(mass)) * length  # M = rootᵀ·root

    @cached_property
    def _modes(self) -> tuple[Array, Array]:
        # Singular values stay positive however unlike the links are; eigenvalues of M may not.
        scale = self._moments**-0.5
        _, slowness, vectors = np.linalg.svd(self._root * scale)
        shapes = vectors * scale
        largest = np.abs(shapes).max(axis=1) * np.where(shapes[:, 0] < 0, -1, 1)
        rates = math.sqrt(self._g) / np.maximum(slowness, 1e-16 * slowness[0])
        return rates, shapes / largest[:, np.newaxis]

    @property
    def rates(self) -> Array:
        """Each mode's angular frequency without damping, in rad/s."""
        return self._modes[0]

    @property
    def frequencies(self) -> Array:
        return self.rates / math.tau

    @property
    def shapes(self) -> Array:
        """A row of angles for each mode. The largest is ±1, and the first is not negative."""
        return self._modes[1]

    @property
    def rate(self) -> float:
        return float(self.rates[0])

    @property
    def period(self) -> float:
        """2π√(l/g), for one link."""
        return math.tau / self.rate if self.rate else math.nan

    @cached_property
    def friction(self) -> float:
        """γ in  q̈ + 2γ·q̇ + ω₀²·q = 0."""
        shape = self.shapes[0]
        return float(self._damping @ shape**2 / np.sum((self._root @ shape) ** 2)) / 2

    @property
    def damping_ratio(self) -> float:
        if not self.rate:
            return math.inf if self.friction else 0.0
        return self.friction / self.rate

    @property
    def decay_rate(self) -> float:
        """The rate at which the slowest part of the motion dies away."""
        ratio = self.damping_ratio
        if ratio <= 1:
            return self.friction
        return self.rate / (ratio + math.sqrt((ratio - 1) * (ratio + 1)))

    @property
    def decrement(self) -> float:
        """The logarithm of the ratio of one peak to the next on the same side."""
        ratio = self.damping_ratio
        return math.tau * ratio / math.sqrt(1 - ratio**2) if ratio < 1 else math.nan

    @property
    def regime(self) -> str:
        ratio = self.damping_ratio
        if abs(ratio - 1) <= _CRITICAL:
            return tr("critically damped")
        return "overdamped" if ratio > 1 else "underdamped" if ratio else "undamped"

    def response(self, rates: Array) -> Array:
        """The first link's steady swing, as a complex number, under a unit torque at each rate."""
        # In the modes' coordinates M and K are diagonal, which keeps the equations well scaled.
        modes = self.shapes / np.linalg.norm(self.shapes @ self._root.T, axis=1)[:, np.newaxis]
        friction, first = (modes * self._damping) @ modes.T, modes[:, 0]
        swings = np.full(len(rates), np.nan, dtype=complex)
        for index, rate in enumerate(rates):
            stiffness = np.diag(self.rates**2 - rate**2) + 1j * rate * friction
            if stiffness.diagonal().all():
                swings[index] = first @ np.linalg.solve(stiffness, first)
        return swings


def quality(damping_ratio: float) -> float:
    """Q = 1/(2ζ)."""
    return 1 / (2 * damping_ratio) if damping_ratio else math.inf


def ratio_from_decrement(decrement: float) -> float:
    return decrement / math.hypot(math.tau, decrement)
