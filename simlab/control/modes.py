"""Eigenvalues as far as rounding lets them be known.

A Jordan block of size k scatters its computed eigenvalue by ε^(1/k), so no fixed distance can tell
whether two eigenvalues are the same. They are taken as one when A − zI is singular, to rounding,
all the way between them. The mean of such a cluster is accurate again.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from simlab.core.values.arrays import Array

ROUNDING = 2e-14
_WAYPOINTS = np.array([0.29, 0.53, 0.83])  # uneven, so as not to land on other eigenvalues


@dataclass(frozen=True)
class Mode:
    value: complex
    multiplicity: int
    defective: bool  # it has a Jordan block
    on_edge: bool  # between decay and growth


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
    if noise is None:
        A, _ = balance(A)
        noise = ROUNDING * float(np.linalg.norm(A))

    def singular_values(z: complex) -> Array:
        return np.linalg.svd(A - z * np.eye(len(A)), compute_uv=False)

    def joined(a: complex, b: complex) -> bool:
        return all(singular_values(z)[-1] <= noise for z in a + _WAYPOINTS * (b - a))

    clusters: list[list[complex]] = []
    for value in np.linalg.eigvals(A):
        near = [c for c in clusters if joined(value, min(c, key=lambda z: abs(z - value)))]
        clusters = [c for c in clusters if c not in near]
        clusters.append([value, *(member for cluster in near for member in cluster)])

    found = []
    for cluster in clusters:
        mean = complex(np.mean(cluster))
        if abs(mean.imag) <= noise:
            mean = complex(mean.real)
        eigenvectors = max(1, int(np.sum(singular_values(mean) <= 100 * noise)))
        # A Jordan block is nearly singular far around, but its mean is known much better.
        within_reach = len(cluster) == 1 or abs(mean - onto_edge(mean)) <= 1e3 * noise
        on_edge = within_reach and joined(mean, onto_edge(mean))
        value = onto_edge(mean) if on_edge else mean
        found.append(Mode(value, len(cluster), eigenvectors < len(cluster), on_edge))
    return sorted(found, key=lambda mode: (-mode.value.real, -mode.value.imag))


def eigenvalues(found: Iterable[Mode]) -> tuple[complex, ...]:
    """Each value as often as it occurs; the real ones as floats."""
    return tuple(
        mode.value if mode.value.imag else mode.value.real
        for mode in found
        for _ in range(mode.multiplicity)
    )
