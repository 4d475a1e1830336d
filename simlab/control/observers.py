"""Estimating the state from y = Cx, by the observer  dx̂/dt = Ax̂ + Bu + L·(y − Cx̂).

Its error follows A − LC, the transpose of Aᵀ − CᵀLᵀ. So each question here is one about feedback,
asked of (Aᵀ, Cᵀ). With `discrete`, the left side is x̂[k+1], and poles and modes are in z.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.algebraic import AlgebraicRiccati
from simlab.control.errors import ModeError, Uncontrollable, Unobservable
from simlab.control.kalman import movable_part
from simlab.control.modes import lasting
from simlab.control.placement import MOST_PLACED, checked_poles, placing_gain
from simlab.control.result import Result
from simlab.control.singular import Complex
from simlab.control.systems import takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count


@dataclass(frozen=True)
class Observability(Result):
    """Kalman's rank, and the eigenvalues whose motion leaves y at 0, rightmost first."""

    rank: int
    states: int
    lost_modes: tuple[complex, ...]
    discrete: bool = False

    @property
    def observable(self) -> bool:
        return self.rank == self.states

    @property
    def detectable(self) -> bool:
        return not lasting(self.lost_modes, self.discrete)

    @property
    def summary(self) -> str:
        if self.observable:
            return tr(
                "Observable (rank {rank} of {states}): the sensors see every mode.",
                rank=self.rank,
                states=self.states,
            )
        if self.detectable:
            return tr_count(
                "Not observable, but detectable (rank {rank} of {states}): the sensors cannot "
                "see the mode at {modes}.",
                "Not observable, but detectable (rank {rank} of {states}): the sensors cannot "
                "see the modes at {modes}.",
                count_modes(self.lost_modes),
                modes=spell(self.lost_modes),
                rank=self.rank,
                states=self.states,
            )
        return tr_count(
            "Neither observable nor detectable (rank {rank} of {states}): the sensors cannot "
            "see the mode at {modes}.",
            "Neither observable nor detectable (rank {rank} of {states}): the sensors cannot "
            "see the modes at {modes}.",
            count_modes(self.lost_modes),
            modes=spell(self.lost_modes),
            rank=self.rank,
            states=self.states,
        )


class Estimator(NamedTuple):
    """The gain L, the covariance P of the error x − x̂, and the poles of A − LC."""

    L: Array
    P: Array
    poles: Complex

    @property
    def summary(self) -> str:
        return tr("The observer of least error has its poles at {poles}.", poles=spell(self.poles))

    def __str__(self) -> str:  # a named tuple can have no other base
        return self.summary


@takes_system
def observability(A: ArrayLike, C: ArrayLike, *, discrete: bool = False) -> Observability:
    """Whether y = Cx tells the whole state in time, and if not, which modes are lost."""
    dynamics, sensors = arguments.sensed_system(A, C)
    part = movable_part(dynamics.T, sensors.T)
    return Observability(part.rank, len(dynamics), part.lost_modes, bool(discrete))


@takes_system
def observer_gain(A: ArrayLike, C: ArrayLike, poles: ArrayLike, *, discrete: bool = False) -> Array:
    """The gain that gives A − LC these poles. They may repeat, and must include any lost mode."""
    dynamics, sensors = arguments.sensed_system(A, C, MOST_PLACED)
    asked = checked_poles(poles, len(dynamics))
    rest = 1.0 if discrete else 0.0  # sampled poles crowd about 1, so they are measured from there
    try:
        return placing_gain(dynamics.T - rest * np.eye(len(dynamics)), sensors.T, asked - rest).T
    except Uncontrollable as error:
        lost = [mode + rest for mode in error.modes]
        message = tr(
            "poles cannot be placed: the sensors cannot see the mode at {mode}. "
            "Keep it among the poles, or change C.",
            mode=spell(lost),
        )
        raise Unobservable(message, "poles", lost) from None


@takes_system
def kalman_gain(
    A: ArrayLike, C: ArrayLike, W: ArrayLike, V: ArrayLike, *, discrete: bool = False
) -> Estimator:
    """The steady observer of least error, as `L, P, poles`.

    White noise of covariance W is added to the state's equation, and of covariance V to y.
    """
    A, C = arguments.sensed_system(A, C)
    W, V = arguments.weight("W", W, len(A)), arguments.sensor_noise("V", V, len(C))
    equation = AlgebraicRiccati(A.T, C.T, W, V, discrete)
    if lost := equation.unmoved_modes():
        message = tr_count(
            "(A, C) is not detectable: the mode at {modes} cannot be seen. Change C.",
            "(A, C) is not detectable: the modes at {modes} cannot be seen. Change C.",
            count_modes(lost),
            modes=spell(lost),
        )
        raise Unobservable(message, "C", lost)
    if quiet := equation.unweighted_modes():
        message = tr_count(
            "W puts no noise on the mode at {modes}, so the filter would never correct it. "
            "Put noise on more of the states.",
            "W puts no noise on the modes at {modes}, so the filter would never correct them. "
            "Put noise on more of the states.",
            count_modes(quiet),
            modes=spell(quiet),
        )
        raise ModeError(message, "W", quiet)
    if solution := equation.solve():
        gain, covariance, poles = solution
        return Estimator(gain.T, covariance, poles)
    message = tr(
        "W and V give a Riccati equation too ill-conditioned to solve. Bring them closer in size."
    )
    raise SimlabError(message, "W")
