"""The frequencies at which a response meets a condition: all of them, however narrow a resonance.

On the frequency axis, the conjugate of G is its mirror image, G(−s) or G(1/z). So "G is real" or
"|G| = 1" holds at the zeros of a system made of the two, and those are eigenvalues. Rounding blurs
which of them lie on the axis, so they serve to keep the roots apart, and Brent's method finds each.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from simlab.control.broken_loop import BrokenLoop, StateSpace
from simlab.control.singular import Complex
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array

_MOST_FOR_QZ = 80  # rows; beyond, the plain eigenvalue problem is several times quicker
_BESIDE = np.array([1 - 1e-7, 1 + 1e-7])


def where_sum_is(G: StateSpace, sign: float, total: float, discrete: bool) -> Complex:
    """The points at which G + sign·mirror(G) = total. G has one input and one output."""
    wiring = np.array([[1.0, -1.0], [G.D.item() - total, sign * G.D.item()]])
    outputs = np.kron([[0.0, 0.0], [1.0, sign]], G.C)
    return _zeros(G, G, np.hstack([outputs, wiring]), discrete)


def crossovers(loop: BrokenLoop) -> list[tuple[float, bool, complex]]:
    """Each frequency at which an eigenvalue of −L has modulus 1; whether it falls; its value."""

    def ranked(omega: Array, rank: int) -> Complex:
        values = np.linalg.eigvals(loop.transfer(omega)).astype(complex)
        return np.take_along_axis(values, np.abs(values).argsort(), 1)[:, rank]

    def excess(omega: Array, rank: int) -> Array:  # within ±1, even at a pole
        return 1 - 2 / (np.abs(ranked(omega, rank)) + 1)

    points = _where_gain_is_one(loop.prompt, loop.period > 0)
    return [
        (omega, falls, ranked(np.array([omega]), rank).item())
        for rank in range(loop.inputs)
        for omega, falls in roots(partial(excess, rank=rank), loop, points)
    ]


def poles_and_zeros(loop: BrokenLoop) -> Complex:
    """Those of L from each input to itself, in s."""
    from scipy.linalg import block_diag, eigvals

    A, B, C, D = loop.prompt
    points = [np.linalg.eigvals(A)]
    for index in range(loop.inputs):
        pencil = np.block([[A, B[:, [index]]], [C[index], D[index, index]]])
        with np.errstate(all="ignore"):
            points.append(eigvals(pencil, block_diag(np.eye(len(A)), 0)))
    return loop.in_s(np.concatenate(points))


def roots(
    function: Callable[[Array], Array], loop: BrokenLoop, points: Complex
) -> list[tuple[float, bool]]:
    """Each frequency at which `function` changes sign, and whether it falls there."""
    from scipy.optimize import brentq

    marks = np.unique(np.abs(loop.in_s(points).imag))
    marks = marks[marks > 0]
    ends = [marks.min(initial=1.0) / 1e3, min(marks.max(initial=1.0) * 1e3, loop.nyquist)]
    marks = np.unique([*marks, *ends])
    knots = [*np.outer(marks, _BESIDE).flat, *(marks[1:] + marks[:-1]) / 2, ends[1]]
    omega = np.unique(np.minimum(knots, ends[1]))
    is_above = function(omega) > 0

    def root(low: float, high: float) -> float:
        checkpoint()
        return brentq(
            lambda it: function(np.array([it]))[0], low, high, xtol=1e-14 * low, disp=False
        )

    changes = np.flatnonzero(is_above[1:] != is_above[:-1])
    return [(root(omega[k], omega[k + 1]), bool(is_above[k])) for k in changes]


def _where_gain_is_one(G: StateSpace, discrete: bool) -> Complex:
    """Points that include those at which an eigenvalue of G has modulus 1.

    The eigenvalues of G ⊗ mirror(G) are the products of theirs.
    """
    unit = np.eye(len(G.D))
    left = StateSpace(*(np.kron(it, unit).astype(float) for it in G))
    right = StateSpace(*(np.kron(unit, it).astype(float) for it in G))
    none, each = np.zeros_like(left.C), np.eye(len(left.D))
    ring = np.block([[left.C, none, left.D, -each], [none, right.C, -each, right.D]])
    return _zeros(left, right, ring, discrete)


def _zeros(G: StateSpace, H: StateSpace, wiring: Array, discrete: bool) -> Complex:
    """Where G and mirror(H) can move, given that wiring·(their states, their inputs) = 0."""
    from scipy.linalg import block_diag, eigvals

    checkpoint()
    size, count = G.B.shape
    moving = block_diag(np.eye(2 * size), np.zeros((2 * count, 2 * count)))
    fixed = np.block([[block_diag(G.A, H.A), block_diag(G.B, H.B)], [wiring]])
    mirrored = slice(size, 2 * size)
    if discrete:  # x/z = Ax + Bu
        moving[mirrored], fixed[mirrored] = fixed[mirrored].copy(), moving[mirrored].copy()
    else:
        moving[mirrored] *= -1
    with np.errstate(all="ignore"):
        if discrete and len(fixed) > _MOST_FOR_QZ:
            shift = -1 - 1 / size  # near the circle, or a long delay would swell as its power
            try:
                return shift + 1 / eigvals(np.linalg.solve(fixed - shift * moving, moving))
            except np.linalg.LinAlgError:  # the condition holds everywhere, as for G = 0
                return np.zeros(0, complex)
        return eigvals(fixed, moving)
