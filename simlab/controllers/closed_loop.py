"""The linear loop that runs: the plant as its controller sees it, and the poles of the two."""

import math
from collections.abc import Iterable

import numpy as np

from simlab.control.sampling import held
from simlab.controllers.compensator import Compensator
from simlab.controllers.plant import Plant
from simlab.controllers.poles import Poles, poles_of
from simlab.core.values.arrays import Array

_ROUNDING = 1e-12


def sampled_plant(plant: Plant, period: float, delay: float) -> tuple[Array, Array, Array, Array]:
    """A, B, C and D from one sample to the next. The state is x, then past inputs, latest first.

    A delay that is no whole number of samples splits each period between two inputs. A sensor
    reads the input that acts just before its sample.
    """
    size, inputs = plant.B.shape
    whole = math.floor(delay / period + 1e-9)
    part = delay - whole * period
    is_split = part > 1e-9 * period
    step, late = held(plant.A, plant.B, period - part * is_split)
    past = whole + bool(is_split or plant.D.any())
    total = size + past * inputs

    # The columns are x, the input of this sample, and then those of the past.
    rows = np.zeros((total, total + inputs))
    rows[size:, size:total] = np.eye(past * inputs)
    newer = size + whole * inputs
    rows[:size, newer : newer + inputs] = late
    rows[:size, :size] = step
    if is_split:
        first, early = held(plant.A, plant.B, part)
        rows[:size, :size], rows[:size, -inputs:] = step @ first, step @ early
    C = np.pad(plant.C, [(0, 0), (0, past * inputs)])
    if plant.D.any():
        C[:, -inputs:] = plant.D
    now = np.s_[size : size + inputs]
    return np.delete(rows, now, axis=1), rows[:, now], C, 0 * plant.D


def loop_matrix(plant: Plant, compensator: Compensator, period: float, delay: float) -> Array:
    """That of the plant's state and the controller's together, within the limits of u."""
    A, B, C, D = (
        sampled_plant(plant, period, delay) if period else (plant.A, plant.B, plant.C, plant.D)
    )
    Ak, Bk, Ck, Dk = compensator.unsaturated()
    Bk, Dk = Bk[:, :-1], Dk[:, :-1]  # the reference moves no pole
    u = np.linalg.solve(np.eye(len(Dk)) - Dk @ D, np.hstack([Dk @ C, Ck]))
    apart = np.block([[A, np.zeros((len(A), len(Ak)))], [Bk @ C, Ak]])
    return apart + np.vstack([B, Bk @ D]) @ u


def poles_in_s(matrix: Array, period: float) -> Poles:
    """Those of a matrix of rates, or with a period s = ln z / period.

    A pole at z = 0 is a value that the next sample forgets. It has no s, and is left out.
    """
    poles = np.array(poles_of(matrix - np.eye(len(matrix)) if period else matrix))
    poles[np.abs(poles) < _ROUNDING * (1 if period else np.abs(poles).max())] = 0
    if not period:
        return ordered(poles)
    z = poles + 1
    kept = z[np.abs(z) > _ROUNDING]
    return ordered(np.log(kept if len(kept) else np.array([_ROUNDING + 0j])) / period)


def ordered(poles: Iterable[complex]) -> Poles:
    return tuple(np.sort(np.array(list(poles), complex)).tolist())
