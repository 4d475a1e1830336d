"""What a system's settings make of its loop: the sensors, the timing and the design."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from simlab.controllers.checks import check_settings, check_timing, fit_settings
from simlab.controllers.design import Design, designed
from simlab.controllers.feedback import SAME_TIME
from simlab.controllers.pid import starting_gains
from simlab.controllers.plant import Measurable, Plant
from simlab.controllers.request import Request
from simlab.controllers.trajectory import PLAN, Trajectory
from simlab.controllers.usage import LoopUsage, is_used, listed, warn_unused
from simlab.core.engine.commands import TICKS_PER_SECOND
from simlab.core.mechanics.description import Effect, Equilibrium
from simlab.core.mechanics.linear import Linear, linearised
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import Hidden
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Values

# A delay or noise needs samples. Where no sample time is given, they are this fine.
_FINE_PERIOD = 0.001  # s
_FINE_LAG = 50  # samples in the delay, at most


class LoopSettings(LoopUsage):
    """A system with the parameters of `loop_parameters`, or else with no inputs."""

    # What a plant may say of itself.

    @cached_property
    def measurable(self) -> Measurable:
        """Whatever a sensor could read, with its row of C and its row of D."""
        unmoved, rows = np.zeros(len(self.input_variables)), np.eye(len(self.variables))
        return {it.name: (row, unmoved) for it, row in zip(self.variables, rows, strict=True)}

    @property
    def state_weights(self) -> tuple[float, ...]:
        """The diagonal of Q, unless Q is given."""
        return self.setting("state_weight")

    @property
    def output_name(self) -> str:
        """The signal that follows the reference."""
        return (*listed(self.setting("output")), self.variables[0].name)[0]

    @property
    def linearisation(self) -> Linear:
        """The A and B that are designed for."""
        return linearised(self)

    @property
    def idle_inputs(self) -> Array:
        """The inputs while no controller sets them."""
        return np.zeros(len(self.input_variables))

    # New settings.

    def replace(self, changes: Values) -> Self:
        """A PID that is chosen with no gains gets some to start from."""
        successor = super().replace(changes)
        if self.own("controller") not in self.schema:
            return successor
        warn_unused(self, successor, changes)
        given = {self.parameter(it).name for it in changes}
        gains = [self.own(it) for it in ("kp", "ki", "kd")]
        if self.own("controller") not in given or successor.setting("controller") != "pid":
            return successor
        if any(it in given or successor.values[it] for it in gains):
            return successor
        starting = starting_gains(successor.linear, successor.request)
        ours = {self.own(name): it for name, it in starting.items() if self.own(name) not in given}
        return successor.replace(successor.values | ours)

    def _fit_lists(self, changes: dict[str, Any]) -> None:
        super()._fit_lists(changes)
        if self.own("controller") in self.schema:
            fit_settings(self, changes, self.measurable)

    def check(self) -> None:
        super().check()
        if self.own("controller") in self.schema:
            check_settings(self, self.measurable)
            check_timing(self, self.period)

    @property
    def caveat(self) -> str:
        """What must be said beside any poles or margins."""
        return ""

    @property
    def cautions(self) -> list[str]:
        """Where the loop that runs is not the one that was asked for."""
        if not self.is_closed:
            return []
        design = self.design
        if design.refusal:
            return [tr("Running without control: {refusal}", refusal=design.refusal)]
        is_ignored = self.reference_in_use and design.reference_note
        return [design.reference_note] if is_ignored else []

    # The design.

    @property
    def operating_point(self) -> Equilibrium:
        """x* and u*, from which the controller counts."""
        if trajectory := self.trajectory:
            return Equilibrium(trajectory.phases[-1], trajectory.inputs[-1])
        if self.has_equilibrium:
            return self.equilibrium
        return Equilibrium(np.zeros(len(self.variables)), self.idle_inputs)

    @property
    def sensor_names(self) -> tuple[str, ...]:
        return listed(self.setting("sensors")) or tuple(it.name for it in self.variables)

    @property
    def wanted_output(self) -> float:
        """The value that the output is steered to."""
        rows = np.concatenate([list(it) for it in self.measurable[self.output_name]])
        return float(rows @ np.concatenate(self.operating_point)) + self.reference_in_use

    @property
    def reference_in_use(self) -> float:
        return 0.0 if self.trajectory else self.setting("reference")

    @cached_property
    def linear(self) -> Plant:
        try:
            linear, unknown = self.linearisation, ""
        except Hidden:
            raise
        except SimlabError as error:
            states = tuple(it.name for it in self.variables)
            inputs, size = tuple(it.name for it in self.input_variables), len(states)
            linear = Linear(np.zeros((size, size)), np.zeros((size, len(inputs))), states, inputs)
            unknown = error.message
        return Plant.of(linear, self.measurable, self.sensor_names, self.output_name, unknown)

    @cached_property
    def request(self) -> Request:
        return Request.of(self, self.state_weights, self.period)

    @cached_property
    def design(self) -> Design:
        design = designed(self.linear, self.request)
        if self.setting("controller") != PLAN or self.trajectory:
            return design
        if self.setting(PLAN):
            return replace(design, refusal=self.needs_whole_state)
        return replace(design, refusal=tr("there is no plan to follow. Set a goal, to make one."))

    @cached_property
    def trajectory(self) -> Trajectory | None:
        """The plan that is followed. It brings its own gains, so the design is idle."""
        if self.setting("controller") != PLAN or not (rows := self.setting(PLAN)):
            return None
        trajectory = Trajectory.of(rows, len(self.variables), len(self.input_variables))
        return None if self.linear.state_reading is None else trajectory

    @property
    def needs_whole_state(self) -> str:
        return tr(
            "a plan is followed from the whole state. Set {name} to auto.", name=self.own("sensors")
        )

    def uses(self, name: str) -> bool:
        """Whether one of the loop's parameters bears on the loop as it is set."""
        return is_used(self, name)

    @property
    def has_controller(self) -> bool:
        """A typed gain of all 0 is none."""
        controller = self.setting("controller") or "none"
        return bool(np.any(self.setting("gain"))) if controller == "gain" else controller != "none"

    @property
    def is_closed(self) -> bool:
        """Whether a controller sets the inputs."""
        return self.has_controller and Effect.CONTROL not in self.omitted

    @property
    def gain(self) -> Array | None:
        if not self.is_closed or self.setting("controller") in ("pid", "python", PLAN):
            return None
        return None if self.design.refusal else self.design.gains[-1]

    @cached_property
    def effects(self) -> set[Effect]:
        return {Effect.CONTROL} if self.has_controller or self.setting("disturbance") else set()

    # The timing.

    @cached_property
    def period(self) -> float:
        """The sample time that runs, or 0 for a continuous loop."""
        if given := self.setting("sample_time"):
            return given
        delay = self.setting("delay") or 0.0
        if self.setting("controller") == "python":
            return max(1 / TICKS_PER_SECOND, delay / _FINE_LAG)
        is_ideal = not delay and not np.any(self.setting("noise"))
        return 0.0 if is_ideal else max(_FINE_PERIOD, delay / _FINE_LAG)

    @property
    def loop_note(self) -> str:
        """A sentence, if the loop is sampled although no sample time is given."""
        if self.setting("sample_time") or not (self.period and self.has_controller):
            return ""
        return tr(
            "This loop cannot be continuous, so it is sampled every {period:.3g} ms. "
            "Set {name} to choose.",
            period=1000 * self.period,
            name=self.own("sample_time"),
        )

    def sample_moment(self, number: int) -> float:
        """When a sample is taken. The first is number 0."""
        t = number * self.period
        tick = round(t * TICKS_PER_SECOND) / TICKS_PER_SECOND
        return tick if math.isclose(t, tick, rel_tol=0, abs_tol=SAME_TIME) else t

    def sample_number(self, t: float) -> int:
        """That of the last sample at or before `t`."""
        nearest = round(t / self.period)
        return nearest - (self.sample_moment(nearest) > t)
