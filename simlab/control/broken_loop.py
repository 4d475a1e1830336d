"""A plant and its controller, cut open at the plant's input: v goes in, and u comes back.

The loop's gain L takes v to −u. In a sampled loop, v is held, and arrives after the delay.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import floor, inf, pi
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from simlab.control.modes import balance
from simlab.control.sampling import held
from simlab.control.singular import Complex
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array

_WHOLE = 1e-9  # a delay this near a whole number of samples is that number
_OFF_AXIS = 1e-30  # so that the response at an undamped pole is huge, and not an error
_MOST_CELLS = 10**6  # of the matrices that are solved in one go


class StateSpace(NamedTuple):
    A: Array
    B: Array
    C: Array
    D: Array

    def balanced(self) -> "StateSpace":
        """The same system, in units of the state that make its entries alike."""
        A, B, C, D = self
        scales = balance(np.block([[A, B], [C, D]]))[1]
        scales = scales[: len(A)] / scales[len(A) :].mean()
        return StateSpace(A * scales / scales[:, None], B / scales[:, None], C * scales, D)

    def closed(self) -> "StateSpace":
        """With the output added to the input."""
        A, B, C, D = self
        through = np.linalg.inv(np.eye(len(D)) - D)
        return StateSpace(A + B @ through @ C, B @ through, through @ C, through @ D)


@dataclass(frozen=True, eq=False)
class BrokenLoop:
    plant: StateSpace  # in continuous time
    controller: StateSpace  # from y to u; in discrete time if there is a period
    period: float = 0.0
    delay: float = 0.0  # only with a period

    @property
    def inputs(self) -> int:
        return self.plant.B.shape[1]

    @property
    def nyquist(self) -> float:
        return pi / self.period if self.period else inf

    @property
    def whole_samples(self) -> int:
        """Of the delay."""
        return floor(self.delay / self.period + _WHOLE) if self.period else 0

    @property
    def fraction(self) -> float:
        """The rest of the delay, in samples."""
        return max(self.delay / self.period - self.whole_samples, 0.0) if self.period else 0.0

    def delayed(self, delay: float) -> Self:
        return replace(self, delay=delay)

    @cached_property
    def prompt(self) -> StateSpace:
        """From v to u, without the whole samples of the delay."""
        A, B, C, D = self._sampled_plant() if self.period else self.plant
        F, G, H, J = self.controller
        both = np.block([[A, np.zeros((len(A), len(F)))], [G @ C, F]])
        return StateSpace(both, np.vstack([B, G @ D]), np.hstack([J @ C, H]), J @ D).balanced()

    @cached_property
    def closed(self) -> StateSpace:
        """The loop that runs, from a signal added to v, to u."""
        A, B, C, D = self.prompt
        waiting = self.whole_samples * self.inputs
        if waiting:  # a queue of inputs, the oldest first
            queue = np.eye(waiting, len(A) + waiting, len(A) + self.inputs)
            A = np.block([[A, B, np.zeros((len(A), waiting - self.inputs))], [queue]])
            B, C = np.eye(len(A))[:, -self.inputs :], np.pad(C, [(0, 0), (0, waiting)])
        return StateSpace(A, B, C, D).closed()

    def transfer(self, omega: Array, joined: Array | bool = False) -> Complex:
        """From v to u, as [frequency, u, v], with the loop closed at the inputs that are `joined`.

        It is one system of equations, so the poles of the open loop do not disturb the closed.
        """
        A, B, C, D = self.prompt
        size, is_joined = len(A), np.ones(self.inputs) * joined
        if len(omega) > max(1, _MOST_CELLS // size**2):
            checkpoint()
            return np.concatenate([self.transfer(it, joined) for it in np.array_split(omega, 2)])
        shift = _OFF_AXIS + 1j * omega[:, None, None]
        lag = np.exp(-shift * self.period * self.whole_samples)
        if self.period:  # z − 1 keeps the digits that z would lose at low frequencies
            A, shift = A - np.eye(size), np.expm1(shift * self.period)
        driven = lag * np.vstack([B, D])
        equations = np.zeros((len(omega), size + self.inputs, size + self.inputs), complex)
        equations[:, :size, :size] = shift * np.eye(size) - A
        equations[:, size:] = np.hstack([-C, np.eye(self.inputs)])
        equations[:, :, size:] -= driven * is_joined
        return np.linalg.solve(equations, driven)[:, size:].astype(complex)

    def response(self, omega: Array) -> Complex:
        """L at each input with the others closed, as [frequency, input]."""
        others = 1 - np.eye(self.inputs)
        return np.column_stack([-self.transfer(omega, it)[:, i, i] for i, it in enumerate(others)])

    def in_s(self, values: ArrayLike) -> Complex:
        """Poles or zeros as rates. Those at z = 0 or at infinity have none."""
        points = np.asarray(values, complex)
        points = points[np.isfinite(points)]
        return np.log(points[points != 0]) / self.period if self.period else points

    def _sampled_plant(self) -> StateSpace:
        """Its state ends with the last v, which acts until the fraction of a sample has passed."""
        A, B, C, D = self.plant
        first, old = held(A, B, self.fraction * self.period)
        second, new = held(A, B, (1 - self.fraction) * self.period)
        step = np.pad(np.hstack([second @ first, second @ old]), [(0, self.inputs), (0, 0)])
        return StateSpace(step, np.vstack([new, np.eye(self.inputs)]), np.hstack([C, D]), 0 * D)
