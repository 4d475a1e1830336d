"""The algebraic Riccati equation, in continuous or discrete time.

Regulators solve it for (A, B), and Kalman filters for (Aᵀ, Cᵀ).
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from simlab.control import arguments
from simlab.control.kalman import movable_part
from simlab.control.modes import balance, lasting
from simlab.control.singular import Complex
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array

_CONVERGED = 1e-10  # relative error of K and P
_ACCEPTED = 1e-4  # where rounding allows no better
_MOST_STEPS = 30

Solution = tuple[Array, Array, Complex]  # K, P and the poles of A − BK


@dataclass(frozen=True, eq=False)
class AlgebraicRiccati:
    A: Array
    B: Array
    Q: Array
    R: Array
    discrete: bool

    def unmoved_modes(self) -> list[complex]:
        """Those that do not decay, and that B cannot move."""
        return lasting(movable_part(self.A, self.B).lost_modes, self.discrete)

    def unweighted_modes(self) -> list[complex]:
        """Those that do not decay, and that Q does not see."""
        values, vectors = np.linalg.eigh(self.Q)
        weighted = vectors * (values > 1e-14 * values[-1])
        return lasting(movable_part(self.A.T, weighted).lost_modes, self.discrete)

    def solve(self) -> Solution | None:
        """The solution that stabilises, unless rounding hides it."""
        with np.errstate(all="ignore"):
            for guess in self._guesses():
                with suppress(np.linalg.LinAlgError):
                    if solution := self._refined(guess):
                        return solution
        return None

    def _guesses(self) -> Iterator[Array]:
        """scipy's solutions. It mostly does best with R = I."""
        from scipy.linalg import solve_continuous_are, solve_discrete_are

        solve = solve_discrete_are if self.discrete else solve_continuous_are
        if self.Q.any():
            whitened = np.linalg.solve(np.linalg.cholesky(self.R), self.B.T).T
            for inputs, weight in ((whitened, np.eye(len(self.R))), (self.B, self.R)):
                with suppress(np.linalg.LinAlgError, ValueError):
                    yield solve(self.A, inputs, self.Q, weight)
        yield np.zeros_like(self.A)

    def _refined(self, P: Array) -> Solution | None:
        """Newton's method from P. Each step measures the error, which a small residual can hide."""
        best, least_error = None, _ACCEPTED
        for _ in range(_MOST_STEPS):
            checkpoint()
            K = self._gain(P, P, self.A)
            if not np.abs(K).max() < arguments.LARGEST:  # its square would overflow
                break
            closed, scales = balance(self.A - self.B @ K)
            poles = np.sort(np.linalg.eigvals(closed).astype(complex))
            if lasting(poles, self.discrete):
                break
            units = np.outer(scales, scales)
            step = self._lyapunov(closed, self._residual(P, K) * units) / units
            step = (step + step.T) / 2
            error = max(_share(step, P), _share(self._gain(P, step, self.A - self.B @ K), K))
            if error < least_error:
                best, least_error = (K, P, poles), error
            elif best:  # only rounding is left
                break
            if error <= _CONVERGED:
                break
            P = P + step
        return best

    def _gain(self, P: Array, cost: Array, motion: Array) -> Array:
        """K, given P and A; or its change, given that of P and A − BK."""
        drive = self.B.T @ cost
        if self.discrete:
            return np.linalg.solve(self.R + self.B.T @ P @ self.B, drive @ motion).astype(float)
        return np.linalg.solve(self.R, drive).astype(float)

    def _residual(self, P: Array, K: Array) -> Array:
        if not self.discrete:
            return self.A.T @ P + P @ self.A - K.T @ self.R @ K + self.Q
        # In the change over one sample, since AᵀPA − P cancels when the samples are close.
        change = self.A - np.eye(len(P)) - self.B @ K
        return change.T @ P + P @ change + change.T @ P @ change + K.T @ self.R @ K + self.Q

    def _lyapunov(self, closed: Array, source: Array) -> Array:
        """The cost of running `closed` for ever under the weight `source`."""
        # scipy's Lyapunov solvers warn of what is checked here.
        from scipy.linalg import solve_sylvester

        if self.discrete:  # Cayley's transform takes the unit circle to the imaginary axis
            inverse = np.linalg.inv(closed + np.eye(len(closed)))
            closed = (closed - np.eye(len(closed))) @ inverse
            source = 2 * inverse.T @ source @ inverse
        return solve_sylvester(closed.T, closed, -source)


def _share(part: Array, whole: Array) -> float:
    return float(np.abs(part).max() / max(np.abs(whole).max(), 1e-300))
