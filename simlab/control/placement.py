"""Pole placement: the gain K, for u = −Kx, that gives A − BK the poles asked for.

Several inputs leave a choice of eigenvector for each pole. The nearer to orthogonal they are, the
less an error in A, B or K moves the poles, so that is how they are chosen.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.control import arguments
from simlab.control.errors import Uncontrollable
from simlab.control.kalman import Movable, movable_part
from simlab.control.singular import Complex
from simlab.control.systems import takes_system
from simlab.control.wording import spell
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count

_SAME = 1e-9  # relative distance at which two poles are taken as one
_GOOD = 1e-4  # a miss at which no other gain is tried
_NEAR = 1e-2  # the most miss; poles this close are scattered by rounding as if they were equal
_MOST_SWEEPS = 12
MOST_PLACED = 100  # states


@takes_system
def place(A: ArrayLike, B: ArrayLike, poles: ArrayLike) -> Array:
    """The gain that gives A − BK these poles. They may repeat, and must include any lost mode."""
    dynamics, inputs = arguments.system(A, B, MOST_PLACED)
    return placing_gain(dynamics, inputs, checked_poles(poles, len(dynamics)))


def checked_poles(poles: ArrayLike, states: int) -> Complex:
    asked = arguments.numbers("poles", poles, complex).ravel()
    if len(asked) != states:
        message = tr_count(
            "poles must have {count} value, but has {given}. Give one for each state.",
            "poles must have {count} values, but has {given}. Give one for each state.",
            states,
            given=len(asked),
        )
        raise SimlabError(message, "poles")
    _one_of_each_pair(asked.tolist())
    return asked


def placing_gain(dynamics: Array, inputs: Array, asked: Complex) -> Array:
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

    tried = []
    with np.errstate(all="ignore"):
        for gain in _gains(part, wanted, speed):
            tried.append((_miss(dynamics - inputs @ gain, asked, speed), gain))
            if tried[-1][0] <= _GOOD:
                break
    miss, gain = min(tried, key=lambda it: it[0])
    if miss <= _NEAR:
        return gain
    message = tr(
        "poles are so far from those of A that rounding would move them. Choose nearer ones."
    )
    raise SimlabError(message, "poles")


def _gains(part: Movable, poles: list[complex], speed: float) -> Iterator[Array]:
    """Gains that would be right but for rounding, the most robust first."""
    strengths = np.abs(part.B).max(axis=0, initial=1e-300)
    A, B, poles = part.A / speed, part.B / strengths, [pole / speed for pole in poles]

    def in_callers_units(gain: Array) -> Array:
        return gain * speed / strengths[:, None] @ part.project

    if B[1:].any():  # in staircase form, B has a row for each independent input
        metric = np.linalg.qr(part.embed).R.astype(float)
        with suppress(np.linalg.LinAlgError):
            yield in_callers_units(_robust_gain(A, B, poles, metric))
        # Too many equal poles need a Jordan block: place them apart, then draw them together.
        with suppress(np.linalg.LinAlgError):
            near = _robust_gain(A, B, _spread(poles), metric)
            yield in_callers_units(near + _deflate(A - B @ near, B, poles))
    yield in_callers_units(_deflate(A, B, poles))


def _robust_gain(A: Array, B: Array, poles: list[complex], metric: Array) -> Array:
    """The gain whose unit eigenvectors span the most volume, where |metric·x| is a length.

    Each in turn is replaced by the best that the others allow, as in Kautsky, Nichols and Van
    Dooren's method. A complex one is two columns, its real and imaginary parts.
    """
    states, driven = len(A), int(B.any(axis=1).sum())
    ends = np.cumsum([2 if pole.imag else 1 for pole in poles])
    places = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
    random, spaces = np.random.default_rng(0), []
    vectors: Any = np.zeros((states, states))
    form = np.zeros((states, states))
    for pole, columns in zip(poles, places, strict=True):
        # Feedback changes only the driven rows, so an eigenvector must already suit the others.
        others = (A - (pole if pole.imag else pole.real) * np.eye(states))[driven:]
        allowed = np.linalg.qr(others.conj().T, mode="complete")[0][:, -driven:]
        spaces.append(space := np.linalg.qr(metric @ allowed)[0])
        guess = random.normal(size=(states, 2)) @ ([1, 1j] if pole.imag else [1, 0])
        vectors[:, columns] = _parts(space @ (guess @ space.conj()))
        form[columns, columns] = (
            [[pole.real, pole.imag], [-pole.imag, pole.real]] if pole.imag else pole.real
        )

    volume = -np.inf
    for _ in range(_MOST_SWEEPS):
        for space, columns in zip(spaces, places, strict=True):
            checkpoint()
            vectors[:, columns] = _parts(_widest(space, np.linalg.inv(vectors)[columns]))
        volume, before = np.linalg.slogdet(vectors)[1], volume
        if volume < before + 0.02:
            break
    if not np.linalg.cond(vectors / np.abs(vectors).max(axis=1, keepdims=True)) < 1e13:
        raise np.linalg.LinAlgError
    vectors = np.linalg.solve(metric, vectors)
    closed = np.linalg.solve(vectors.T, (vectors @ form)[:driven].T).T
    return np.linalg.pinv(B[:driven], rcond=0) @ (A[:driven] - closed)


def _widest(space: Complex, normals: Array) -> Complex:
    """The unit vector of `space` with the most length, or area, along one or two `normals`."""
    along = normals @ space
    if len(normals) == 1:
        return space @ along[0] / np.linalg.norm(along)
    product = np.outer(along[0].conj(), along[1])
    areas, choices = np.linalg.eigh(1j * (product - product.conj().T))
    return space @ choices[:, np.abs(areas).argmax()]


def _parts(vector: Complex) -> Array:
    return np.column_stack([vector.real, vector.imag] if np.iscomplexobj(vector) else [vector])


def _spread(poles: list[complex]) -> list[complex]:
    """The poles, with each repeat moved some way to the left of the one before."""
    least = min((abs(pole) for pole in poles if pole), default=1.0)
    repeats = np.tril(_are_near(np.array(poles)), -1).sum(axis=1)
    return [pole - 0.2 * k * (abs(pole) or least) for pole, k in zip(poles, repeats, strict=True)]


def _are_near(poles: Complex, within: float = _NEAR) -> NDArray[np.bool_]:
    return np.abs(poles[:, None] - poles) <= within * np.abs(poles)


def _miss(closed: Array, asked: Complex, speed: float) -> float:
    """The worst error of a pole for its own size, to the power of how often it repeats."""
    if not np.isfinite(closed).all():
        return np.inf
    sizes = np.abs(asked)
    is_zero = sizes <= _SAME * (sizes.max() or speed)
    asked = np.where(is_zero, 0, asked)
    sizes[is_zero] = sizes[~is_zero].min(initial=speed)
    crowded = _are_near(asked, _NEAR**0.5).sum(axis=1).clip(max=2)  # as sensitive as a double pole
    repeats = np.maximum(_are_near(asked).sum(axis=1), crowded)
    found, worst = np.linalg.eigvals(closed), 0.0
    for index in np.argsort(repeats):
        pole, size = asked[index], sizes[index]
        nearest = np.abs(found - pole).argmin()
        if pole.real < -_SAME * size and found[nearest].real >= 0:
            return np.inf
        worst = max(worst, (abs(found[nearest] - pole) / size) ** repeats[index])
        found = np.delete(found, nearest)
    return worst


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
        pairs = [_parts(c) for c in choices]
        pair = max(pairs, key=lambda p: np.linalg.norm(p[:size], -2) / np.linalg.norm(p))
        gain += pair[size:] @ np.linalg.pinv(pair[:size], rcond=0) @ rest.T
        rest = rest @ np.linalg.svd(pair[:size])[0][:, pair.shape[1] :]
    return gain
