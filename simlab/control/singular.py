"""How near A − zI is to singular, at many z, for n² operations each in place of an SVD's n³.

In A's Schur basis the matrix is triangular for every z, so inverse iteration is cheap.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array

Complex = NDArray[np.complex128]

_FEW_ROWS = 3


class Shifts:
    """The matrices A − zI, whose entries are known to within `noise`."""

    def __init__(self, A: Array, noise: float) -> None:
        from scipy.linalg import rsf2csf, schur

        self._noise = max(noise, 1e-300)
        form, self._basis = rsf2csf(*schur(A / self._noise))
        self._form, self._diagonal = np.asfortranarray(form), form.diagonal().copy()

    def is_singular(self, z: complex) -> bool:
        return _least_singular(self._shifted(z))[0] <= 1

    def has_eigenvectors(self, z: complex, count: int) -> bool:
        """Whether z has `count` independent ones."""
        from scipy.linalg.lapack import ztrtrs

        shifted = self._shifted(z)
        span = _guesses(len(shifted))[:, :count]
        for transposed in (2, 0):
            span = ztrtrs(shifted, span, trans=transposed)[0]
            if not np.isfinite(span).all():
                return False
            span = np.linalg.qr(span)[0]
        return bool(np.linalg.norm(shifted @ span, 2) <= 100)

    def unseen(self, values: list[complex], C: Array) -> list[Array]:
        """For each value that has an eigenvector v with Cv = 0, a real basis of v and its pair."""
        from scipy.linalg.lapack import ztpqrt

        rows = C @ self._basis / self._noise
        # Each row costs time, and a few mixtures of them are enough to clear most modes.
        mixtures = np.linalg.qr(_guesses(len(C))[:, :_FEW_ROWS])[0].T @ rows
        found = []
        for value in values:
            shifted = self._shifted(value)
            for below in (mixtures, rows) if len(C) > _FEW_ROWS else (rows,):
                size, vector = _least_singular(ztpqrt(0, min(8, len(shifted)), shifted, below)[0])
                if size > 1:
                    break
            else:
                vector = self._basis @ vector
                axes = np.linalg.svd(np.column_stack([vector.real, vector.imag]), False)[0]
                found.append(axes if value.imag else axes[:, :1])
        return found

    def _shifted(self, z: complex) -> Complex:
        """In units of the noise, with no exact zero to divide by. The next call overwrites it."""
        checkpoint()
        diagonal = self._diagonal - z / self._noise
        np.fill_diagonal(self._form, np.where(np.abs(diagonal) < 1e-3, 1e-3, diagonal))
        return self._form


def _least_singular(triangle: Complex) -> tuple[float, Complex]:
    """The least singular value of an upper triangular matrix, from above, and its right vector."""
    from scipy.linalg.blas import dznrm2, ztrsv

    vector, size = _guesses(len(triangle))[:, 0], np.inf
    for _ in range(3):
        for transposed in (2, 0):
            image = ztrsv(triangle, vector, trans=transposed)
            if not (length := dznrm2(image)) < 1e300:
                return 0.0, vector
            vector, size = image / length, 1 / length
        if size > 1e3:  # too far above the noise for more rounds to matter
            break
    return size, vector


@lru_cache(maxsize=8)
def _guesses(size: int) -> Complex:
    """Columns in no special direction, and the same every time."""
    return np.random.default_rng(0).normal(size=(size, size)).astype(complex)
