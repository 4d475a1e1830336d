"""The estimate x̂ of a state that the sensors give only in part:  x̂′ = Ax̂ + Bu + L·(y − Cx̂ − Du).

Sampled, x̂′ is the estimate for the next sample, so the input does not wait for a computation.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from simlab import control
from simlab.control.errors import ModeError
from simlab.control.wording import spell
from simlab.controllers.placing import placed
from simlab.controllers.plant import Plant
from simlab.controllers.poles import AUTO, Poles, parsed, parted, poles_in_s, rounded
from simlab.controllers.request import Request
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr

_QUIETEST = 1e-3  # the noise that the Kalman filter assumes of a sensor that has none
_STRAY = 1e-6  # the share of the process noise that reaches a mode which the input does not
_FASTER = 4.0  # than the feedback's typical pole


@dataclass(frozen=True, eq=False)
class Observer:
    gain: Array
    poles: Poles


def observer(plant: Plant, request: Request, feedback_poles: Poles) -> Observer:
    period, lost = request.sample_time, unseen_modes(plant)
    if any(it.real >= 0 for it in lost):
        raise SimlabError(why_unobservable(plant), "sensors")
    if request.observer == "kalman":
        return _kalman(plant, period, request.process_noise, request.noise)
    poles = (
        _suggested(plant, feedback_poles)
        if request.observer_poles == AUTO
        else parsed(request.observer_poles)
    )
    try:
        return Observer(placed(plant.stepped(period)[0].T, plant.C.T, poles, period).T, poles)
    except ModeError:
        raise SimlabError(why_unobservable(plant) or _sampled_blind(period), "sensors") from None
    except SimlabError as error:
        raise SimlabError(tr("{name}: {error}", name="observer_poles", error=error)) from None


@lru_cache(maxsize=4)
def _kalman(
    plant: Plant, period: float, process_noise: float, noise: tuple[float, ...]
) -> Observer:
    """For a random input, held over each sample, and independent noise on each sensor."""
    A, B = plant.stepped(period)
    W = process_noise**2 * B @ B.T
    if not control.controllability(plant.A, plant.B).stabilizable:
        W = W + _STRAY * (np.trace(W) or process_noise**2) * np.eye(len(A))
    V = np.diag(np.broadcast_to([it or _QUIETEST for it in noise], len(plant.C)) ** 2)
    try:
        gain = control.kalman_gain(A, plant.C, W, V, discrete=period > 0).L
    except ModeError:
        raise SimlabError(_sampled_blind(period), "sample_time") from None
    except SimlabError:
        raise SimlabError(
            tr(
                "{first} and {second} are too far apart for a Kalman filter. Bring them closer.",
                first="process_noise",
                second="noise",
            )
        ) from None
    return Observer(gain, poles_in_s(A - gain @ plant.C, period))


def _suggested(plant: Plant, feedback_poles: Poles) -> Poles:
    """Some times faster than the feedback's. A mode that is unseen, or far faster still, stays."""
    lost, speed = unseen_modes(plant), _FASTER * (float(np.median(np.abs(feedback_poles))) or 1)
    kept = [*lost, *(it for it in parted(plant.poles(), lost)[0] if it.real < -10 * speed)]
    return (*(rounded(-speed * (1 + k / 10)) for k in range(len(plant.A) - len(kept))), *kept)


def _sampled_blind(period: float) -> str:
    return tr(
        "samples every {period:g} s miss one of the plant's swings. Sample faster.", period=period
    )


@lru_cache(maxsize=16)
def unseen_modes(plant: Plant) -> Poles:
    """Rightmost first."""
    return tuple(map(complex, control.observability(plant.A, plant.C).lost_modes))


@lru_cache(maxsize=4)
def why_unobservable(plant: Plant) -> str:
    """The slowest mode that the sensors miss, what moves in it, and which sensor would see it."""
    if not (lost := unseen_modes(plant)):
        return ""
    mode = lost[0]
    hautus = np.vstack([plant.A - mode * np.eye(len(plant.A)), plant.C])
    shape = np.abs(np.linalg.svd(hautus)[2][-1])
    moving = [it for it, size in zip(plant.states, shape, strict=True) if size > 1e-4 * shape.max()]
    cause = tr(
        "{sensors} cannot show the mode at {mode}, which moves {states}.",
        sensors=", ".join(plant.sensors),
        mode=spell([mode]),
        states=", ".join(moving),
    )

    def left_by(sensor: str) -> tuple[int, int]:
        modes = unseen_modes(replace(plant, sensors=(*plant.sensors, sensor)))
        return sum(abs(it - mode) <= 1e-6 * (1 + abs(mode)) for it in modes), len(modes)

    best = min((name for name, _ in plant.measurable if name not in plant.sensors), key=left_by)
    return joined([cause, tr("Add {sensor} to the sensors.", sensor=best)])
