"""PID on the error e = reference − output, driving the first input.

    continuous   u = (kp + ki/s + kd·s/(τs + 1))·e
    sampled      u = (kp + ki·T/(z − 1) + kd·(z − 1)/((τ + T)·z − τ))·e

So the gains are positive where more input gives more output, and negative where it gives less.
"""

import itertools
import math

import numpy as np

from simlab.control.kalman import movable_part
from simlab.controllers.compensator import Compensator
from simlab.controllers.plant import Plant
from simlab.controllers.poles import Poles, poles_of, rounded
from simlab.controllers.request import Request
from simlab.core.values.arrays import Array

# The shapes that are tried: the I and the D term at the crossover, for a P term of 1.
_SHAPES = np.array(list(itertools.product((0.05, 0.15, 0.4, 1, 3), (0, 0.5, 1.2, 2.5))))
_ROBUST = 1.3  # a peak of the closed loop's response, or of its sensitivity, that costs nothing


def pid(plant: Plant, request: Request) -> Compensator:
    """Its z is the integral term and the filtered error, each only if its gain is not 0."""
    kp, ki, kd, period = request.kp, request.ki, request.kd, request.sample_time
    sensors, inputs = plant.D.shape
    lag, reading = request.derivative_filter + period, plant.output_reading()

    # Each signal is a row over (z, y, r, applied).
    integral, filtered, *rest = np.eye(2 + sensors + 1 + inputs)
    y, r, applied = np.array(rest[:sensors]), rest[sensors], rest[sensors + 1]
    error = r - reading @ y
    slope = (error - filtered) / lag
    demand = kp * error + integral + kd * slope
    winding = ki * error
    if request.anti_windup and ki:
        winding += (applied - demand) / max(abs(kp / ki), math.sqrt(abs(kd / ki)), lag)
    rows = np.array([winding, slope])
    if period:
        rows = np.array([integral, filtered]) + period * rows

    kept = np.flatnonzero([ki, kd])
    gains = np.zeros((1, inputs, len(kept) + sensors + 1))
    gains[0, 0] = np.concatenate([demand[kept], demand[2:-inputs]])
    start = np.array([0 * reading, -reading])  # a start away from rest is no step to differentiate
    return Compensator(rows[kept][:, kept], rows[kept, 2:], np.zeros(1), gains, start[kept])


def starting_gains(plant: Plant, request: Request) -> dict[str, float]:
    """Settings to begin tuning from, or none if no PID that is tried steadies the output.

    Of a grid of crossovers and shapes, it takes the one whose slowest pole is fastest, with a
    penalty on resonance.
    """
    A, b, c, d = _from_input_to_output(plant, request.delay + request.sample_time / 2)
    if plant.unknown or not len(A):
        return {}
    top = 3 * _speed(poles_of(_from_input_to_output(plant, 0)[0]))
    lag = min(request.derivative_filter, rounded(0.1 / top, 1).real)

    def response(omega: Array) -> Array:
        shifted = 1j * omega[:, np.newaxis, np.newaxis] * np.eye(len(A)) - A
        return np.linalg.solve(shifted, b[np.newaxis, :, np.newaxis])[..., 0] @ c + d

    def terms(omega: Array) -> Array:
        return np.array([1 + 0 * omega, 1 / (1j * omega), 1j * omega / (1 + 1j * omega * lag)])

    crossovers = np.geomspace(top / 60, top * 1.01, 14).repeat(len(_SHAPES))
    i_term, d_term = np.tile(_SHAPES, (14, 1)).T
    gains = np.array([1 + 0 * i_term, i_term * crossovers, d_term / crossovers])
    gains /= np.abs((gains * terms(crossovers)).sum(axis=0) * response(crossovers))
    gains = np.hstack([gains, -gains]).T

    omega = np.geomspace(top / 500, top * 20, 200)
    loop = gains @ terms(omega) * response(omega)
    peaks = (np.maximum(np.abs(loop), 1) / np.abs(1 + loop)).max(axis=1)
    poles = np.linalg.eigvals(_loops(A, b, c, d, gains, lag))
    # A plant's zero at 0 cancels the integrator, whatever the gains.
    decays = np.where(np.abs(poles) < 1e-9 * top, np.inf, -poles.real).min(axis=1)
    best = np.argmax(decays / np.maximum(peaks, _ROBUST) ** 4)
    if decays[best] <= 0:
        return {}
    kp, ki, kd = (rounded(it).real + 0.0 for it in gains[best])
    return {"kp": kp, "ki": ki, "kd": kd, "derivative_filter": lag}


def _from_input_to_output(plant: Plant, delay: float) -> tuple[Array, Array, Array, float]:
    """The part that the first input moves and the output shows, behind Padé's first-order delay."""
    C, D = plant.rows([plant.output])
    moved = movable_part(plant.A, plant.B[:, :1])
    A, b, c, d = moved.A, moved.B[:, 0], C[0] @ moved.embed, float(D[0, 0])
    if moved.rank:
        seen = movable_part(A.T, c[:, np.newaxis])
        A, b, c = seen.A.T, b @ seen.embed, seen.B[:, 0]
    if not (delay and len(A)):
        return A, b, c, d
    A = np.block([[A, 2 * b[:, np.newaxis]], [0 * c, -2 / delay]])
    return A, np.append(-b, 2 / delay), np.append(c, 2 * d), -d


def _speed(poles: Poles) -> float:
    """That of the fastest pole, but for lags far faster than the rest, and at least 1/s."""
    speed = 1.0
    for pole in sorted(poles, key=abs):
        if pole.imag or pole.real > 0 or speed == 1 or abs(pole) < 30 * speed:
            speed = max(speed, abs(pole))
    return speed


def _loops(A: Array, b: Array, c: Array, d: float, gains: Array, lag: float) -> Array:
    """The matrix of the closed loop for each row of gains. Its state is x, ∫e and the filter's."""
    kp, ki, kd = gains.T[..., np.newaxis]
    integral, filtered = np.eye(len(A) + 2)[-2:]
    output, direct = np.pad(c, (0, 2)), kp + kd / lag
    u = (ki * integral - kd / lag * filtered - direct * output) / (1 + direct * d)
    error = -output - d * u
    loops = np.pad(A, (0, 2)) + np.pad(b, (0, 2))[:, np.newaxis] * u[:, np.newaxis]
    loops[:, -2], loops[:, -1] = error, (error - filtered) / lag
    return loops
