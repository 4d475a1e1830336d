"""A gain K, for u = −Kx, that makes every motion decay at a given rate."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.errors import Uncontrollable
from simlab.control.horizon import Horizon, separate
from simlab.control.kalman import movable_part
from simlab.control.modes import modes
from simlab.control.systems import takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr, tr_count


@takes_system
def gramian_feedback(A: ArrayLike, B: ArrayLike, rate: float, T: float | None = None) -> Array:
    """A gain under which every motion decays at least as fast as e^{−rate·t}.

    K = BᵀW⁻¹, where W = ∫₀ᵀ e^{−2·rate·t}·e^{−At}·B·Bᵀ·e^{−Aᵀt} dt. Without T, the integral runs
    for ever and over the slow modes only: each is mirrored in the line Re s = −rate.
    """
    dynamics, inputs = arguments.system(A, B)
    rate = arguments.number("rate", rate)
    if rate < 0 or (rate == 0 and T is None):
        raise SimlabError(
            tr("rate must be above 0 (or 0, with a T), but is {rate:g}.", rate=rate), "rate"
        )
    part = movable_part(dynamics, inputs)
    if slow := [m for m in part.lost_modes if m.real > -rate * (1 - 1e-9) or m.real == 0]:
        cause = tr_count(
            "rate {rate:g} is out of reach: the input cannot move the mode at {modes}.",
            "rate {rate:g} is out of reach: the input cannot move the modes at {modes}.",
            count_modes(slow),
            modes=spell(slow),
            rate=rate,
        )
        remedy = tr("Change B.") if slow[0].real >= 0 else tr("Lower the rate, or change B.")
        raise Uncontrollable(joined([cause, remedy]), "rate", slow)
    shifted = part.A + rate * np.eye(part.rank)
    T = None if T is None else arguments.positive("T", T)
    if not part.rank:
        return np.zeros(inputs.T.shape)
    gain = _mirror(shifted, part.B) if T is None else _finite_gain(shifted, part.B, T)
    gain = gain @ part.project
    slowest = np.linalg.eigvals(dynamics - inputs @ gain).real.max()
    if slowest >= -rate * (1 - 1e-3):
        cause = tr("rate {rate:g} needs a gain so large that rounding spoils it.", rate=rate)
        remedy = tr("Lower the rate.") if T is None else tr("Lower the rate, or change T.")
        raise SimlabError(joined([cause, remedy]), "rate")
    return gain


def _mirror(A: Array, B: Array) -> Array:
    """The gain that mirrors the growing modes of A, and leaves the others alone."""
    from scipy.linalg import schur

    growth = [mode.value.real for mode in modes(A) if mode.value.real > 0]
    if not growth:
        return np.zeros(B.T.shape)
    _, growing = separate(A, min(growth) / 2)
    # Mirroring one mode after another gives the same gain as inverting W, which is often singular
    # to rounding. The last row of a Schur form is a mode that evolves on its own.
    gain = np.zeros((B.shape[1], len(growing.A)), complex)
    drive = growing.rows @ B
    for _ in range(len(growing.A)):
        checkpoint()
        form, basis, _ = schur(growing.A - drive @ gain, output="complex", sort="lhp")
        row = basis[:, -1].conj()
        push = row @ drive
        gain += 2 * max(form[-1, -1].real, 0) * np.outer(push.conj(), row) / np.vdot(push, push)
    return gain.real @ growing.rows


def _finite_gain(A: Array, B: Array, T: float) -> Array:
    horizon, start = Horizon(A, B, T), np.zeros(1)
    return T * horizon.kernel(start).value[0].T @ horizon.carry(start)[0]
