"""Eigenvalues as far as rounding lets them be known.

A Jordan block of size k scatters its computed eigenvalue by ε^(1/k), so no fixed distance can tell
whether two eigenvalues are the same. They are taken as one when A − zI is singular, to rounding,
all the way between them. The mean of such a cluster is accurate again. A cluster that is
not scattered evenly about its mean holds different eigenvalues, which rounding has blurred.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from simlab.control.singular import Complex, Shifts
from simlab.core.values.arrays import Array

ROUNDING = 2e-14
_WAYPOINTS = np.sqrt([0.08, 0.29, 0.7])  # irrational, so as not to land on other eigenvalues


@dataclass(frozen=True)
class Mode:
    value: complex
    multiplicity: int
    on_edge: bool  # between decay and growth
    defective: bool = False  # it is on the edge, and has a Jordan block
    in_doubt: bool = False  # rounding could have put it on either side of the edge


def balance(A: Array) -> tuple[Array, Array]:
    """D⁻¹AD with rows and columns of like size, and the diagonal of D. This undoes odd units."""
    from scipy.linalg.lapack import dgebal

    balanced, _, _, scales, _ = dgebal(A, scale=1, permute=0)
    return balanced, scales


def _onto_axis(value: complex) -> complex:
    return complex(0.0, value.imag)


def modes(
    A: Array, noise: float | None = None, onto_edge: Callable[[complex], complex] = _onto_axis
) -> list[Mode]:
    """The distinct eigenvalues of A, rightmost first, given the `noise` in its entries."""
    if not A.size:
        return []
    A, blocks = (A, A) if noise is not None else _balanced_blocks(A)
    noise = ROUNDING * float(np.linalg.norm(blocks)) if noise is None else noise
    shifts = Shifts(blocks, noise)
    whole = shifts if np.array_equal(A, blocks) else Shifts(A, ROUNDING * float(np.linalg.norm(A)))

    def joined(a: complex, b: complex) -> bool:
        return abs(a - b) <= noise or all(map(shifts.is_singular, a + _WAYPOINTS * (b - a)))

    def touches_edge(z: complex) -> bool:
        edge = onto_edge(z)
        return (abs(z - edge) <= noise or shifts.is_singular(edge)) and joined(z, edge)

    found, unevenness = [], 1e3 * noise * np.linalg.norm(blocks)
    for cluster in _clusters(np.linalg.eigvals(blocks).astype(complex), joined):
        mean, count = complex(cluster.mean()), len(cluster)
        if abs(np.sum((cluster - mean) ** 2)) > unevenness:
            doubt = any(map(touches_edge, cluster))
            found += [Mode(complex(it), 1, on_edge=False, in_doubt=doubt) for it in cluster]
            continue
        if abs(mean.imag) <= noise:
            mean = complex(mean.real)
        # A Jordan block is nearly singular far around, but its mean is known much better.
        within_reach = count == 1 or abs(mean - onto_edge(mean)) <= 1e3 * noise
        on_edge = within_reach and touches_edge(mean)
        defective = on_edge and count > 1 and not whole.has_eigenvectors(mean, count)
        found.append(Mode(onto_edge(mean) if on_edge else mean, count, on_edge, defective))
    return sorted(found, key=lambda mode: (-mode.value.real, -mode.value.imag))


def _balanced_blocks(A: Array) -> tuple[Array, Array]:
    """A balanced; and the same without its one-way couplings, which move no eigenvalue."""
    from scipy.sparse.csgraph import connected_components

    A, _ = balance(A)
    _, labels = connected_components(A != 0, connection="strong")
    return A, balance(A * (labels[:, None] == labels))[0]


def _clusters(values: Complex, joined: Callable[[complex, complex], bool]) -> list[Complex]:
    """Only neighbours in the shortest tree through the values are tried, by Prim's method."""
    distances = np.abs(values[:, None] - values)
    labels, nearest = np.arange(len(values)), np.zeros(len(values), int)
    outside = labels[1:].copy()
    while len(outside):
        new = outside[distances[outside, nearest[outside]].argmin()]
        if joined(values[new], values[nearest[new]]):
            labels[new] = labels[nearest[new]]
        outside = outside[outside != new]
        nearest[outside[distances[outside, new] < distances[outside, nearest[outside]]]] = new
    return [values[labels == label] for label in np.unique(labels)]


def lasting(values: Iterable[complex], discrete: bool = False) -> list[complex]:
    """The modes that do not decay. Sampling rounds one on the unit circle to either side of it."""
    return [it for it in values if (abs(it) >= 1 - 1e-12 if discrete else it.real >= 0)]


def eigenvalues(found: Iterable[Mode]) -> tuple[complex, ...]:
    """Each value as often as it occurs; the real ones as floats."""
    return tuple(
        mode.value if mode.value.imag else mode.value.real
        for mode in found
        for _ in range(mode.multiplicity)
    )
