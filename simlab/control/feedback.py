"""Gains K, for u = −Kx, that put the poles where they are asked for or make the decay fast."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.errors import Uncontrollable
from simlab.control.horizon import Horizon, separate
from simlab.control.kalman import movable_part
from simlab.control.modes import modes
from simlab.control.wording import count_modes, spell
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr, tr_count

_SAME = 1e-9  # relative distance at which two poles are taken as one


def place(A: ArrayLike, B: ArrayLike, poles: ArrayLike) -> Array:
    """The gain that gives A − BK these poles. They may repeat, and must include any lost mode."""
    dynamics, inputs = arguments.system(A, B)
    asked = arguments.numbers("poles", poles, complex).ravel()
    if len(asked) != len(dynamics):
        raise SimlabError(
            tr_count(
                "poles must have {count} value, but has {given}. Give one for each state.",
                "poles must have {count} values, but has {given}. Give one for each state.",
                len(dynamics),
                given=len(asked),
            ),
            "poles",
        )
    wanted = _one_of_each_pair(asked.tolist())
    part = movable_part(dynamics, inputs)
    speed = max(float(np.abs(asked).max()), float(np.linalg.norm(part.A))) or 1.0
    for mode in part.lost_modes:
        if mode.imag >= 0 and not _take(wanted, mode, 1e-6 * speed):
            message = tr(
                "poles cannot be placed: the input cannot move the mode at {mode}. "
                "Keep it among the poles, or change B.",
                mode=spell([mode]),
            )
            raise Uncontrollable(message, "poles", [mode])

    strengths = np.abs(part.B).max(axis=0, initial=1e-300)
    with np.errstate(all="ignore"):
        gain = _deflate(part.A / speed, part.B / strengths, [pole / speed for pole in wanted])
        gain = gain * speed / strengths[:, None] @ part.project
        size = np.abs(asked).max() or speed
        closed = (dynamics - inputs @ gain) / size
    # Repeated poles are too sensitive to compare one by one; their polynomial is not.
    if not np.isfinite(closed).all() or not np.allclose(
        np.poly(closed), np.poly(asked / size), rtol=1e-4, atol=1e-5
    ):
        raise SimlabError(
            tr(
                "poles are so far from those of A that rounding would move them. "
                "Choose nearer ones."
            ),
            "poles",
        )
    return gain


def _take(poles: list[complex], value: complex, distance: float) -> bool:
    """Remove the pole nearest to `value`, if it is within `distance` and as real as it."""
    alike = [pole for pole in poles if bool(pole.imag) == bool(value.imag)]
    nearest = min(alike, key=lambda pole: abs(pole - value), default=np.inf)
    if found := abs(nearest - value) <= distance:
        poles.remove(nearest)
    return found


def _one_of_each_pair(poles: list[complex]) -> list[complex]:
    real = [complex(pole.real) for pole in poles if abs(pole.imag) <= _SAME * abs(pole)]
    upper = [pole for pole in poles if pole.imag > _SAME * abs(pole)]
    lower = [pole for pole in poles if pole.imag < -_SAME * abs(pole)]
    single = [pole for pole in upper if not _take(lower, pole.conjugate(), _SAME * abs(pole))]
    if lone := single + lower:
        pole, conjugate = (f"{z.real:g}{z.imag:+g}i" for z in (lone[0], lone[0].conjugate()))
        raise SimlabError(
            tr(
                "poles has {pole} without its conjugate. Add {conjugate}.",
                pole=pole,
                conjugate=conjugate,
            ),
            "poles",
        )
    return sorted(real + upper, key=abs)


def _deflate(A: Array, B: Array, poles: list[complex]) -> Array:
    """Give the closed loop one eigenvector (or pair), then go on in the space orthogonal to it.

    This builds its Schur form, which exists however often a pole repeats. Where several inputs
    leave a choice of eigenvector, it takes the one that needs the least gain.
    """
    gain, rest = np.zeros(B.T.shape), np.eye(len(A))
    for pole in poles:
        checkpoint()
        size = rest.shape[1]
        shifted = rest.T @ A @ rest - (pole if pole.imag else pole.real) * np.eye(size)
        # Each null vector (v, w) has (A − pole)·v = B·w, so Kv = w makes v an eigenvector.
        null = np.linalg.svd(np.hstack([shifted, -rest.T @ B]))[2][size:].conj().T
        null = null @ np.linalg.svd(null[:size])[2].conj().T  # longest v first
        choices = [null[:, 0]]
        if pole.imag and null.shape[1] > 1:  # Re v and Im v have to be independent
            choices += [null[:, 0] + twist * null[:, 1] for twist in (1, -1, 1j, -1j)]
        pairs = [np.column_stack([c.real, c.imag] if pole.imag else [c]) for c in choices]
        pair = max(pairs, key=lambda p: np.linalg.norm(p[:size], -2) / np.linalg.norm(p))
        gain += pair[size:] @ np.linalg.pinv(pair[:size], rcond=0) @ rest.T
        rest = rest @ np.linalg.svd(pair[:size])[0][:, pair.shape[1] :]
    return gain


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
    if slow := [m for m in part.lost_modes if m.real > -rate * (1 - _SAME) or m.real == 0]:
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
