"""Which starts a bounded input can bring to rest at all: null controllability.

A start must lie in the controllable subspace. Beyond that, only the growing modes matter: the
others can be worn down by any input, however weak, given time.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.horizon import Block, Horizon, separate
from simlab.control.kalman import Movable, movable_part
from simlab.control.modes import ROUNDING, eigenvalues, modes
from simlab.control.result import Result
from simlab.control.shooting import Shooter
from simlab.control.systems import takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr, tr_count


@dataclass(frozen=True)
class NullControllability(Result):
    """Whether a bounded input brings to rest every start near rest, every start, and x0."""

    lost_modes: tuple[complex, ...]
    growing_modes: tuple[complex, ...]  # among those that can be moved
    from_x0: bool | None  # None if no x0 was given

    @property
    def locally(self) -> bool:
        return not self.lost_modes

    @property
    def globally(self) -> bool:
        return self.locally and not self.growing_modes

    @property
    def summary(self) -> str:
        if self.globally:
            return tr("A bounded input brings every start to rest.")
        if self.locally:
            starts = tr_count(
                "A bounded input brings only nearby starts to rest: farther out it cannot hold "
                "back the mode at {modes}.",
                "A bounded input brings only nearby starts to rest: farther out it cannot hold "
                "back the modes at {modes}.",
                count_modes(self.growing_modes),
                modes=spell(self.growing_modes),
            )
        else:
            starts = tr_count(
                "Not even nearby starts can all be brought to rest: the input cannot move the "
                "mode at {modes}.",
                "Not even nearby starts can all be brought to rest: the input cannot move the "
                "modes at {modes}.",
                count_modes(self.lost_modes),
                modes=spell(self.lost_modes),
            )
        if self.from_x0 is None:
            return starts
        if self.from_x0:
            return joined([starts, tr("This start can be brought to rest.")])
        return joined([starts, tr("This start cannot be brought to rest.")])


@takes_system
def null_controllability(
    A: ArrayLike, B: ArrayLike, x0: ArrayLike | None = None, u_max: ArrayLike = 1.0
) -> NullControllability:
    """Whether each |uᵢ| ≤ u_max is enough to reach rest: locally, globally, and from x0."""
    dynamics, inputs, bounds = arguments.bounded_system(A, B, u_max)
    part = movable_part(dynamics, inputs * bounds)
    from_x0 = None
    if x0 is not None:
        start = arguments.state("x0", x0, len(dynamics))
        from_x0 = part.holds(start) and is_null_controllable(part, start)
    return NullControllability(part.lost_modes, growing_modes(part), from_x0)


def growing_modes(part: Movable) -> tuple[complex, ...]:
    noise = ROUNDING * part.rank * float(np.linalg.norm(part.A))
    return tuple(value for value in eigenvalues(modes(part.A, noise)) if value.real > 0)


def split_by_growth(part: Movable) -> tuple[Block, Block]:
    """The modes that do not grow, and those that do."""
    slowest = min((value.real for value in growing_modes(part)), default=np.inf)
    return separate(part.A, slowest / 2)


def is_null_controllable(part: Movable, x0: Array) -> bool:
    """Whether |u| ≤ 1 can bring the growing modes of x0 to rest, in however long."""
    from scipy.linalg import solve_continuous_lyapunov

    if not growing_modes(part):
        return True
    _, growing = split_by_growth(part)
    A, B, start = growing.A, growing.rows @ part.B, growing.rows @ part.project @ x0
    slowest = np.linalg.eigvals(A).real.min()
    tail = solve_continuous_lyapunov(A - slowest / 2 * np.eye(len(A)), B @ B.T)
    T = 1 / float(np.linalg.norm(A, 2))
    while True:
        checkpoint()
        horizon = Horizon(A, B, T)
        gap = horizon.gap_to_rest(start)
        if np.abs(gap).max() < 1e-6:
            return True
        trial = Shooter()(horizon, gap)
        if trial.reach > 1 + 1e-9:
            return True
        # What all later time could add along this adjoint, bounded by Cauchy-Schwarz.
        last = trial.adjoint @ horizon.carry(np.array([T]))[0]
        remainder = np.sqrt(B.shape[1] * abs(last @ tail @ last) / slowest)
        if trial.reach + remainder < 1 or slowest * T > 50:
            return False
        T *= 2
