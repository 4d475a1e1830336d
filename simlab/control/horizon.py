"""Steering a controllable system over [0, T], in coordinates where it is well conditioned.

Going from x0 to x1 means  ∫₀ᵀ G(t)·u(t) dt = gap,  where for any anchor time a

    G(t) = e^{A(a−t)}·B,    gap = e^{A(a−T)}·x1 − e^{Aa}·x0.

Growing modes are anchored at 0 and decaying ones at T, so that no exponential is large. Then the
coordinates are whitened to make ∫ G·Gᵀ dt = I/T. What bounded inputs can do is then a roughly round
set of roughly unit size, and one tolerance serves every system in any units.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simlab.control.flow import Exponential, driven
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_MILD_GROWTH = 4.0  # e-foldings over the horizon that do no harm
_MOST_CELLS = 100_000
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


class Kernel(NamedTuple):
    """G, its derivative and an antiderivative; each of shape (times, states, inputs)."""

    value: Array
    slope: Array
    integral: Array


@dataclass(frozen=True, eq=False)
class Block:
    """Modes that evolve on their own: z = rows·x obeys ż = Az + rows·Bu, and x = Σ columns·z."""

    A: Array
    rows: Array
    columns: Array


def separate(A: Array, cut: float) -> tuple[Block, Block]:
    """The modes with real part below `cut`, and the others."""
    from scipy.linalg import schur, solve_sylvester

    form, basis, count = schur(A, sort=lambda real, imag: real < cut)
    low, high = form[:count, :count], form[count:, count:]
    first, last = basis[:, :count], basis[:, count:]
    coupling = form[:count, count:]
    shear = solve_sylvester(low, -high, -coupling) if coupling.size else coupling
    return Block(low, first.T - shear @ last.T, first), Block(high, last.T, last + first @ shear)


def time_grid(A: Array, T: float, cells: int = 64, per_half_turn: int = 10) -> Array:
    """Times that resolve every oscillation, crowded toward both ends if some mode is fast."""
    poles = np.linalg.eigvals(A)
    cells = max(cells, int(per_half_turn * T * np.abs(poles.imag).max() / np.pi))
    if cells > _MOST_CELLS:
        raise SimlabError(
            tr(
                "A oscillates over {limit} times within {duration:.3g} s, too often to follow. "
                "Shorten the time or the distance, or raise the bound on u.",
                limit=_MOST_CELLS // per_half_turn // 2,
                duration=T,
            ),
            "A",
        )
    grid = np.linspace(0, T, cells + 1)
    fastest = np.abs(poles.real).max()
    if fastest * grid[1] < 2 / per_half_turn:
        return grid
    first, last = 0.5 / per_half_turn / fastest, grid[per_half_turn]
    ramp = np.geomspace(first, last, int(per_half_turn * np.log(last / first)) + 2)[:-1]
    middle = grid[per_half_turn:-per_half_turn]
    return np.concatenate([[0], ramp, middle, T - ramp[::-1], [T]])


class Horizon:
    """The whitened kernel G and gap of a controllable (A, B) over [0, T]."""

    def __init__(self, A: Array, B: Array, T: float) -> None:
        self.T, self.inputs = T, B.shape[1]
        self.grid = time_grid(A, T)
        self._blocks = _anchored_blocks(A, T)
        self._flows = []
        for block, at_end in self._blocks:
            drive, sense = block.rows @ B, 1 if at_end else -1
            value_and_slope = np.hstack([drive, -block.A @ drive])
            self._flows.append(driven(sense * block.A, -sense * drive, value_and_slope, T))

        # The triangular factor of the Gramian, from quadrature: half the digits lost by forming it.
        halves = np.diff(self.grid)[:, None] / 2
        nodes = (self.grid[:-1, None] + halves * (1 + _NODES)).ravel()
        weights = np.sqrt(T * halves * _WEIGHTS).reshape(-1, 1, 1)
        samples = (self._raw(nodes)[..., : self.inputs] * weights).swapaxes(1, 2)
        samples = samples.reshape(-1, len(A))
        sizes = np.abs(samples).max(axis=0).clip(1e-300)
        _, spread, axes = np.linalg.svd(np.linalg.qr(samples / sizes, mode="r"))
        spread = spread.clip(1e-16 * spread[0])
        self.whiten = (axes.T / spread) @ axes / sizes
        self.noise = float(np.finfo(float).eps * spread[0] / spread[-1])
        """The rounding error to expect in anything whitened."""

    def kernel(self, times: Array) -> Kernel:
        both, m = self.whiten @ self._raw(times), self.inputs
        return Kernel(both[..., :m], both[..., m : 2 * m], both[..., 2 * m :])

    def carry(self, times: Array) -> Array:
        """For each t, the matrix e^{A(a−t)} that takes a state at t to whitened coordinates."""
        parts = [
            Exponential(block.A, block.rows, self.T)(self.T - times)
            if at_end
            else Exponential(-block.A, block.rows, self.T)(times)
            for block, at_end in self._blocks
        ]
        return self.whiten @ np.concatenate(parts, axis=1)

    def gap_to_rest(self, x0: Array) -> Array:
        return -self.carry(np.zeros(1))[0] @ x0

    def _raw(self, times: Array) -> Array:
        parts = [
            flow(self.T - times if at_end else times)
            for flow, (_, at_end) in zip(self._flows, self._blocks, strict=True)
        ]
        return np.concatenate(parts, axis=1)


def _anchored_blocks(A: Array, T: float) -> list[tuple[Block, bool]]:
    """Blocks of modes, each with whether it is anchored at the end."""
    rates = np.sort(np.linalg.eigvals(A).real)
    whole = Block(A, np.eye(len(A)), np.eye(len(A)))
    mild = _MILD_GROWTH / T
    if min(-rates[0], rates[-1]) <= mild:
        return [(whole, bool(-rates[0] > max(mild, rates[-1])))]
    # Close modes are ill-conditioned to part, so cut at the widest gap that will do.
    allowed = (rates[:-1] <= mild) & (rates[1:] >= -mild)
    widest = np.argmax(np.diff(rates) * allowed)
    decaying, growing = separate(A, rates[widest : widest + 2].mean())
    return [(decaying, True), (growing, False)]
