"""A plant as a digital controller sees it, with the input held from one sample to the next."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.result import Result
from simlab.control.systems import takes_system
from simlab.control.wording import spell
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr


@dataclass(frozen=True, eq=False)
class Sampled(Result):
    """x[k+1] = Ax[k] + Bu[k]. It unpacks as `A, B`, and is a system that `dlqr` takes."""

    A: Array
    B: Array
    dt: float

    def __iter__(self) -> Iterator[Array]:
        return iter((self.A, self.B))

    @property
    def summary(self) -> str:
        return tr(
            "Sampled every {dt:.6g} s with the input held, the poles in z are at {poles}.",
            dt=self.dt,
            poles=spell(np.sort(np.linalg.eigvals(self.A).astype(complex))),
        )


@takes_system
def discretize(A: ArrayLike, B: ArrayLike, dt: float) -> Sampled:
    """The exact step of ẋ = Ax + Bu over `dt`, under a zero-order hold."""
    dynamics, inputs = arguments.system(A, B)
    dt = arguments.positive("dt", dt)
    with np.errstate(all="ignore"):
        sampled = Sampled(*held(dynamics, inputs, dt), dt)
    if not all((np.abs(it) <= arguments.LARGEST).all() for it in sampled):
        message = tr("dt is so long that the state overflows within one sample. Shorten it.")
        raise SimlabError(message, "dt")
    return sampled


def held(A: Array, B: Array, time: float) -> tuple[Array, Array]:
    """e^{A·time} and ∫₀ᵗ e^{As}·B ds, from one exponential, so A may be singular."""
    from scipy.linalg import expm

    states, count = B.shape
    # A large B would be squared down further than A needs, and cost it digits.
    strengths = np.abs(B * time).max(axis=0, initial=1e-300)
    rates = np.block([[A * time, B * time / strengths], [np.zeros((count, states + count))]])
    step = expm(rates)[:states]
    return step[:, :states], step[:, states:] * strengths
