"""From a linear plant and the user's choices to a controller, or to the reason for none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from simlab import control
from simlab.control.broken_loop import BrokenLoop, StateSpace
from simlab.controllers.compensator import Compensator
from simlab.controllers.observer import Observer, observer, why_unobservable
from simlab.controllers.pid import pid
from simlab.controllers.plant import Plant
from simlab.controllers.poles import Poles, ordered, poles_in_s
from simlab.controllers.request import Request
from simlab.controllers.state_feedback import (
    StateFeedback,
    cannot_follow,
    state_feedback,
    steady_state,
)
from simlab.core.mechanics.linear import linearised
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

CONTROLLERS = {
    "lqr": tr("LQR"),
    "poles": tr("Placed poles"),
    "gramian": tr("Gramian feedback"),
    "riccati": tr("Finite-horizon Riccati"),
    "none": tr("No controller"),
    "gain": tr("Typed gain"),
    "pid": tr("PID"),
    "python": tr("Python function"),
    "plan": tr("Following a plan"),
}
BADLY_SCALED = tr(
    "A and B are too badly scaled to design for. Choose units that bring them near 1."
)


@dataclass(frozen=True, eq=False)
class Design:
    """The `compensator` is what runs. The rest tells how it came about."""

    plant: Plant
    request: Request
    compensator: Compensator
    feedback: StateFeedback | None = None
    observer: Observer | None = None
    refusal: str = ""  # why the controller cannot be designed; it then does nothing

    @cached_property
    def poles(self) -> Poles:
        """Those of the loop that runs, with the whole horizon to go. Sampled, s = ln z / period."""
        plant, period, delay = self.plant, self.request.sample_time, self.request.delay
        if plant.unknown:
            return ()
        if not self.compensator.gains.any():
            return plant.poles()
        if self.feedback and not (period and (delay or plant.D.any())):  # they separate exactly
            own = self.feedback.poles
            return ordered(own + self.observer.poles) if self.observer else own
        return poles_in_s(self.loop.closed.A, period)

    @cached_property
    def loop(self) -> BrokenLoop:
        """The linear loop within the limits of u, cut open at the plant's input."""
        plant, (A, B, C, D) = self.plant, self.compensator.unsaturated()
        return BrokenLoop(
            StateSpace(plant.A, plant.B, plant.C, plant.D),
            StateSpace(A, B[:, :-1], C, D[:, :-1]),  # without the reference
            self.request.sample_time,
            self.request.delay,
        )

    @property
    def stabilises(self) -> bool:
        return all(it.real < 0 for it in self.poles)

    @property
    def note(self) -> str:
        """What the observer cannot see, though it dies away."""
        return why_unobservable(self.plant) if self.observer else ""

    @property
    def reference_note(self) -> str:
        """Why the output cannot follow a reference, if it cannot."""
        if self.plant.unknown:
            return self.plant.unknown if self.feedback else ""  # the feed-forward needs A and B
        return "" if steady_state(self.plant) else cannot_follow(self.plant)

    # State feedback: u = −K·x, with K linear between the `gains` at `times_to_go`.

    @property
    def times_to_go(self) -> Array:
        return self.compensator.times_to_go

    @cached_property
    def gains(self) -> Array:
        """One gain is a constant. Without state feedback it is zero."""
        size, inputs = self.plant.B.shape
        return self.feedback.gains[..., :size] if self.feedback else np.zeros((1, inputs, size))

    @property
    def varies(self) -> bool:
        return len(self.times_to_go) > 1

    def gain(self, elapsed: Array) -> Array:
        """K at each of these times since the horizon began."""
        if not self.varies:
            return self.gains.repeat(len(elapsed), axis=0)
        knots = np.arange(len(self.gains))
        places = np.interp(self.times_to_go[-1] - elapsed, self.times_to_go, knots)
        low, high = (
            self.gains[np.floor(places).astype(int)],
            self.gains[np.ceil(places).astype(int)],
        )
        return low + (places % 1)[:, np.newaxis, np.newaxis] * (high - low)

    @property
    def costs(self) -> Array | None:
        """Riccati's P at each time to go."""
        return self.feedback.costs if self.feedback else None

    @property
    def integral_gain(self) -> Array | None:
        """For each input, the gain that u subtracts on ∫(output − reference) dt."""
        return self.feedback.gains[-1, :, -1] if self.feedback and self.request.integrates else None

    @property
    def feedback_poles(self) -> Poles:
        return self.feedback.poles if self.feedback and not self.plant.unknown else ()

    @property
    def observer_gain(self) -> Array | None:
        return self.observer.gain if self.observer else None

    @property
    def observer_poles(self) -> Poles:
        return self.observer.poles if self.observer else ()


@lru_cache(maxsize=16)  # dragging the set point makes a new system each frame, with the same gain
def designed(plant: Plant, request: Request) -> Design:
    try:
        with np.errstate(all="ignore"):
            return _design(plant, request)
    except SimlabError as error:
        refusal = error.message
    except ValueError:  # numpy and scipy refuse what has overflowed
        refusal = BADLY_SCALED
    return Design(plant, request, Compensator.idle(*plant.D.shape), refusal=refusal)


def _design(plant: Plant, request: Request) -> Design:
    if request.controller == "pid":
        _check_pid(plant, request)
        return Design(plant, request, pid(plant, request))
    if not request.feeds_state_back:
        return Design(plant, request, Compensator.idle(*plant.D.shape))
    if plant.unknown and (request.controller != "gain" or plant.state_reading is None):
        raise SimlabError(plant.unknown)
    feedback = state_feedback(plant, request)
    estimator = observer(plant, request, feedback.poles) if plant.state_reading is None else None
    compensator = _assembled(plant, request, feedback, estimator)
    return Design(plant, request, compensator, feedback, estimator)


def _check_pid(plant: Plant, request: Request) -> None:
    plant.stepped(request.sample_time)  # it refuses a period over which the plant runs away
    passes_through = plant.rows([plant.output])[1][0, 0] and (request.kp or request.kd)
    if passes_through and not request.sample_time:
        raise SimlabError(
            tr(
                "the input reaches {output} at once, so a continuous PID would depend on its own "
                "result. Set a sample time.",
                output=plant.output,
            )
        )


def _assembled(
    plant: Plant, request: Request, feedback: StateFeedback, estimator: Observer | None
) -> Compensator:
    """u = −K·x̂ + N·r, or with integral action u = −K·x̂ − Kq·q, which needs no N."""
    (size, inputs), period = plant.B.shape, request.sample_time
    remembers = bool(estimator and period and plant.D.any())  # a sample reads the input before it
    counts = [size * bool(estimator), inputs * remembers, request.integrates, len(plant.C), 1]
    memory = sum(counts[:3])

    # Each signal is rows over (z, y, r, applied).
    whole = np.eye(sum(counts) + inputs)
    x, before, integral, y, r, applied = np.split(whole, np.cumsum(counts))
    rows, start, estimate = [whole[:0]], np.zeros((memory, len(y))), None
    if estimator:
        A, B = plant.stepped(period)
        surprise = y - plant.C @ x - plant.D @ (before if remembers else applied)
        rows += [A @ x + B @ applied + estimator.gain @ surprise, applied[: len(before)]]
        start[:size], estimate = np.linalg.pinv(plant.C), x[:, : memory + len(y)]
    else:
        assert plant.state_reading is not None
        x = plant.state_reading @ y

    demands = -feedback.gains @ np.vstack([x, integral])
    if request.integrates:
        c, d = plant.rows([plant.output])
        is_read = estimator or plant.reading(c, d) is not None  # then with any disturbance in it
        rate = (plant.output_reading() @ y if is_read else c @ x + d @ applied) - r
        if request.anti_windup:
            speed = min(float(np.median(np.abs(feedback.poles))), 1 / period if period else np.inf)
            rate -= speed * np.linalg.pinv(feedback.gains[0, :, size:]) @ (applied - demands[0])
        rows.append(integral + period * rate if period else rate)
    elif not plant.unknown and (rest := steady_state(plant)):
        demands += (rest[1] + feedback.gains @ rest[0])[..., np.newaxis] * r
    A, B = np.hsplit(np.vstack(rows), [memory])
    return Compensator(A, B, feedback.times_to_go, demands[..., :-inputs], start, estimate)


def lost_modes(plant: Plant) -> Poles:
    return tuple(map(complex, control.controllability(plant.A, plant.B).lost_modes))


def bryson_gain(system: System, ranges: Sequence[float]) -> Array:
    """LQR by Bryson's rule: an error of 1 in any state costs as much as half an input's range."""
    A, B = linearised(system)
    return control.lqr(A, B, np.eye(len(A)), np.diag((2 / np.array(ranges)) ** 2)).K
