"""Which part of the state the input can move.

The matrix [B, AB, A²B, …] is never formed: its columns soon point the same way. An orthogonal
staircase finds the same subspace, and the Hautus test removes what rounding let slip in.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.modes import ROUNDING, balance, eigenvalues, modes
from simlab.control.result import Result
from simlab.control.singular import Shifts
from simlab.control.systems import takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr, tr_count


@dataclass(frozen=True)
class Controllability(Result):
    """Kalman's rank, and the eigenvalues that fail the Hautus test, rightmost first."""

    rank: int
    states: int
    lost_modes: tuple[complex, ...]

    @property
    def controllable(self) -> bool:
        return self.rank == self.states

    @property
    def stabilizable(self) -> bool:
        return all(mode.real < 0 for mode in self.lost_modes)

    @property
    def summary(self) -> str:
        if self.controllable:
            return tr(
                "Controllable (rank {rank} of {states}): the input can move every mode.",
                rank=self.rank,
                states=self.states,
            )
        if self.stabilizable:
            return tr_count(
                "Not controllable, but stabilisable (rank {rank} of {states}): the input cannot "
                "move the mode at {modes}.",
                "Not controllable, but stabilisable (rank {rank} of {states}): the input cannot "
                "move the modes at {modes}.",
                count_modes(self.lost_modes),
                modes=spell(self.lost_modes),
                rank=self.rank,
                states=self.states,
            )
        return tr_count(
            "Neither controllable nor stabilisable (rank {rank} of {states}): the input cannot "
            "move the mode at {modes}.",
            "Neither controllable nor stabilisable (rank {rank} of {states}): the input cannot "
            "move the modes at {modes}.",
            count_modes(self.lost_modes),
            modes=spell(self.lost_modes),
            rank=self.rank,
            states=self.states,
        )


@dataclass(frozen=True, eq=False)
class Movable:
    """The controllable part ż = Az + Bu of a system, where x = embed·z and z = project·x."""

    A: Array
    B: Array
    embed: Array
    project: Array
    lost_rows: Array  # zero on the controllable subspace; with `project`, a whole basis
    lost_modes: tuple[complex, ...]

    @property
    def rank(self) -> int:
        return len(self.A)

    def holds(self, x: Array, size: float = 0.0) -> bool:
        """Whether x is in the controllable subspace, to the rounding of x or of `size`."""
        lost = np.linalg.norm(self.lost_rows @ x)
        noise = size * np.linalg.norm(self.lost_rows)
        return bool(lost <= 1e-10 * (np.linalg.norm(self.project @ x) + noise))


@takes_system
def controllability(A: ArrayLike, B: ArrayLike) -> Controllability:
    """Whether ẋ = Ax + Bu can be steered anywhere, and if not, which modes are lost."""
    dynamics, inputs = arguments.system(A, B)
    part = movable_part(dynamics, inputs)
    return Controllability(part.rank, len(dynamics), part.lost_modes)


def movable_part(A: Array, B: Array) -> Movable:
    """The controllable part, in staircase form."""
    A, scales = balance(A)
    B = B / scales[:, None]
    # Neither the unit of time nor those of the inputs may change the verdict.
    speed = float(np.linalg.norm(A)) or 1.0
    strengths = np.abs(B).max(axis=0)
    strengths[strengths == 0] = 1.0
    A, B = A / speed, B / strengths
    noise = ROUNDING * len(A)

    basis, rank = np.eye(len(A)), len(A)
    while True:
        kept = basis[:, :rank]
        turn, stairs_A, stairs_B = _staircase(kept.T @ A @ kept, kept.T @ B, noise)
        basis[:, :rank] = kept @ turn
        rank = len(stairs_A)
        if np.isin(basis, (-1, 0, 1)).all():  # only reordered, so nothing was rounded
            break
        hidden = _hautus_failures(stairs_A, stairs_B, noise)
        if not hidden.size:
            break
        basis[:, :rank] = basis[:, :rank] @ np.linalg.svd(hidden)[0][:, ::-1]
        rank -= hidden.shape[1]

    kept, lost = basis[:, :rank], basis[:, rank:]
    return Movable(
        A=stairs_A * speed,
        B=stairs_B * strengths,
        embed=scales[:, None] * kept,
        project=kept.T / scales,
        lost_rows=lost.T / scales,
        lost_modes=eigenvalues(modes(lost.T @ A @ lost * speed, noise * speed)),
    )


def _staircase(A: Array, B: Array, noise: float) -> tuple[Array, Array, Array]:
    """A rotation that orders the states as the input reaches them, and the (A, B) it reaches."""
    from scipy.linalg.lapack import dgeqrf, dormqr

    A, B, rotation = A.copy(), B.copy(), np.eye(len(A))
    rank, drive = 0, B
    while rank < len(A):
        checkpoint()
        directions, sizes, _ = np.linalg.svd(drive, full_matrices=False)
        reached = int(np.sum(sizes > noise))
        if not reached:
            break
        # As reflections, which cost far less to apply than the matrix that they make up.
        turn = dgeqrf(directions[:, :reached])[:2]
        for rows in (A[rank:], B[rank:], A.T[rank:], rotation.T[rank:]):
            rows[:] = dormqr("L", "T", *turn, rows, 64 * rows.shape[1])[0]
        drive[reached:] = 0.0  # exact zeros keep the far states accurate over short times
        drive = A[rank + reached :, rank : rank + reached]
        rank += reached
    return rotation, A[:rank, :rank], B[:rank]


def _hautus_failures(A: Array, B: Array, noise: float) -> Array:
    """Orthonormal columns that span some of the left eigenvectors that B misses, if it does."""
    hidden = np.zeros((len(A), 0))
    if B.any(axis=1).all():  # every state has an input of its own
        return hidden
    values = [mode.value for mode in modes(A, noise) if mode.value.imag >= 0]
    for missed in Shifts(A.T, noise).unseen(values, B.T):
        wider = np.linalg.qr(np.hstack([hidden, missed]))[0]
        # Nearly parallel vectors span their plane poorly: the second waits for the next round.
        new = wider[:, hidden.shape[1] :].T
        leak = np.hstack([new @ A - new @ A @ wider @ wider.T, new @ B])
        if not hidden.size or np.linalg.norm(leak) <= noise:
            hidden = wider
    return hidden
