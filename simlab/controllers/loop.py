"""The one closed loop of every system with inputs, and its part of the state.

The loop adds to the plant's layout only what its settings need:

    controller   the compensator's z: integrated if it is continuous, and else held
    samples      how many have been taken
    reading      what the sensors gave at the last, and `estimate`, what the observer made of it
    demands      those on their way through the delay, newest first, and `held`, the one that acts
    disturbed    1 once the disturbance has begun
    begun        when the Riccati horizon under way began, or the plan
    cell         the plan's cell that is under way; the last one holds its goal
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from simlab.controllers.compensator import Compensator
from simlab.controllers.settings import LoopSettings
from simlab.controllers.trajectory import PLAN
from simlab.controllers.wiring import Wiring, loop_layout, split_delay
from simlab.core.mechanics.description import Effect, Equilibrium, Variable
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hybrid import Event
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows, Signal, column_of
from simlab.core.mechanics.system import Companion
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr


class Controlled(LoopSettings):
    """A plant gives its `plant_layout`, and passes its dynamics through `close_loop`."""

    @cached_property
    def plant_layout(self) -> Layout:
        raise NotImplementedError

    @property
    def cut_out(self) -> int:
        """The index of an entry that holds u at 0 while it is set, or −1."""
        return -1

    @property
    def loop_turns(self) -> Array:
        return self.turns

    @property
    def coordinates(self) -> tuple[Variable, ...]:
        """The design needs them before the `layout` can be known."""
        return self.variables[self.plant_layout.positions]

    # The wiring.

    @cached_property
    def layout(self) -> Layout:
        """It is the same with the loop left out, so that one state suits both."""
        moving: dict[str, int] = {}
        held = {"disturbed": 0} if self.setting("disturbance") else {}
        if self.has_controller:
            law, inputs = self.design.compensator, len(self.input_variables)
            if law.size:
                (held if self.period else moving)["controller"] = law.size
            if (self.design.varies or self.trajectory) and "begun" not in self.plant_layout:
                held["begun"] = 0
            if self.trajectory:
                held["cell"] = 0
            if self.period:
                lag, _ = split_delay(self.setting("delay"), self.period)
                held |= {"samples": 0, "reading": len(self.sensor_names), "held": inputs}
                held["demands"] = (lag + 1) * inputs
            if self.period and law.estimate is not None:
                held["estimate"] = len(self.variables)
        return loop_layout(self.plant_layout, tuple(moving.items()), tuple(held.items()))

    @cached_property
    def wiring(self) -> Wiring:
        size, inputs = len(self.variables), len(self.input_variables)
        opened = Wiring(
            self.layout,
            Compensator.idle(size, inputs),
            Equilibrium(np.zeros(size), self.idle_inputs),
            np.eye(size),
            np.zeros((size, inputs)),
            np.array([it.limits for it in self.input_variables]),
            self.loop_turns,
            cut_out=self.cut_out,
            disturbance=self.setting("disturbance") if self.has(Effect.CONTROL) else 0.0,
            onset=self.setting("disturbance_time"),
        )
        if not self.is_closed:
            return opened
        reference = self.reference_in_use
        centres = reference * (np.array(self.linear.states) == self.output_name)
        return replace(
            opened,
            compensator=self._compensator,
            trajectory=self.trajectory,
            goal=self.operating_point,
            C=self.linear.C,
            D=self.linear.D,
            turns=self.loop_turns * (np.abs(centres) < math.pi),  # a longer way is meant as given
            centres=centres,
            reference=reference,
            period=self.period,
            delay=self.setting("delay"),
            noise=np.array(self.setting("noise")),
            seed=self.setting("seed"),
            repeats=self.setting("controller") == "python",
        )

    @property
    def _compensator(self) -> Compensator:
        law, trajectory = self.design.compensator, self.trajectory
        if not trajectory or (reading := self.linear.state_reading) is None:
            return law
        gains = np.pad(-trajectory.gains @ reading, [(0, 0), (0, 0), (0, 1)])
        return replace(law, times_to_go=trajectory.times[-1] - trajectory.times, gains=gains)

    def close_loop(self, plant: Dynamics, first_input: int, ideal: bool = False) -> Dynamics:
        """`plant` reads its inputs from its constants, from `first_input` on.

        The `ideal` loop is that of the linear theory: no limit, wrapping, noise or cut-out.
        """
        wiring = self.wiring
        if ideal:
            limits = np.full_like(wiring.limits, math.inf, float) * (-1, 1)
            wiring = replace(wiring, limits=limits, turns=0 * wiring.turns, noise=0, cut_out=-1)
        return wiring.around(plant, first_input)

    # What can be read.

    def input_values(self, rows: Rows) -> Array:
        """What the actuators give: after the delay and the limits, without the disturbance."""
        return self.wiring.inputs(rows)

    def plant_inputs(self, rows: Rows) -> Array:
        """With the disturbance."""
        inputs = rows.once(self.input_values)
        if not self.setting("disturbance"):
            return inputs
        disturbed = inputs.copy()
        disturbed[:, 0] += self._disturbance(rows)
        return disturbed

    def _disturbance(self, rows: Rows) -> Array:
        return np.where(rows.t >= self.wiring.onset, self.wiring.disturbance, 0.0)

    @property
    def has_observer(self) -> bool:
        return self.is_closed and self.design.compensator.estimate is not None

    def estimate(self, state: Array) -> Array | None:
        """The phase as the observer has it."""
        return self._estimates(Rows.of(0.0, state))[0] if self.has_observer else None

    def _estimates(self, rows: Rows) -> Array:
        return self.wiring.estimates(rows)

    def measured(self, t: float, state: Array) -> dict[str, float]:
        """What the controller sees: in a sampled loop, the last sample with its noise."""
        return dict(zip(self.sensor_names, self._reading(t, state).tolist(), strict=True))

    def _reading(self, t: float, state: Array) -> Array:
        if self.wiring.period:
            return state[self.layout.reading]
        phase = self.wiring.goal.phase + self.wiring.errors(state)
        return self.linear.C @ phase + self.linear.D @ self.plant_inputs(Rows.of(t, state))[0]

    def outputs(self) -> dict[str, Signal]:
        if not self.input_variables:
            return {}
        found, first = {}, self.input_variables[0]
        for index, it in enumerate(self.variables if known(lambda: self.has_observer) else ()):
            label, column = (
                tr("{signal} estimate", signal=it.label),
                column_of(self._estimates, index),
            )
            found[f"{it.name}_estimate"] = Signal(label, it.unit, column, "pink", it.wraps)
        if name := known(lambda: self.output_name):
            unit = next((it.unit for it in self.variables if it.name == name), "")
            found["reference"] = Signal(tr("Reference"), unit, self._reference, "grey")
        if known(lambda: bool(self.setting("disturbance"))):
            found["disturbance"] = Signal(tr("Disturbance"), first.unit, self._disturbance, "red")
        for index, each in enumerate(
            self.input_variables if known(lambda: self.trajectory) else ()
        ):
            label, column = tr("{signal} planned", signal=each.label), partial(self._planned, index)
            found[f"{each.name}_planned"] = Signal(label, each.unit, column, "grey")
        return {self.own_signal(name): it for name, it in found.items()}

    def _reference(self, rows: Rows) -> Array:
        return np.full(len(rows.t), self.wanted_output)

    def _planned(self, index: int, rows: Rows) -> Array:
        assert self.trajectory
        return self.trajectory.inputs[rows.states[:, self.layout.cell].astype(int), index]

    def has_plan_of(self, other: Self) -> bool:
        return bool(
            self.trajectory and other.trajectory and self.setting(PLAN) == other.setting(PLAN)
        )

    def is_following(self, state: Array) -> bool:
        """Whether a plan is under way, and has not yet come to holding its goal."""
        return bool(self.trajectory and state[self.layout.cell] < len(self.trajectory.times) - 1)

    # The loop's part of the state.

    @property
    def memory(self) -> list[int]:
        places, entries = np.arange(self.layout.size), self.layout.entries
        names = ("controller", "demands", "held") if self.is_closed else ()
        return [int(i) for it in names if it in entries for i in places[entries[it]]]

    def state_at(self, phase: Array) -> Array:
        state = super().state_at(phase)
        self.reset_loop(0.0, state)
        return state

    def admits(self, t: float, state: Array) -> bool:
        at = self.layout
        if self.trajectory and state[at.cell] not in range(len(self.trajectory.times)):
            return False
        return super().admits(t, state) and ("begun" not in at or 0 <= state[at.begun] <= t)

    def refit(self, previous: Self, state: Array) -> Array:
        """Entries are carried over by name. A longer delay repeats its oldest demand."""
        at, before = self.layout, previous.layout
        if at is before:
            return state
        fitted = np.zeros(at.size)
        for name in at.entries.keys() & before.entries.keys():
            if np.size(old := state[before.entries[name]]) == np.size(fitted[at.entries[name]]):
                fitted[at.entries[name]] = old
        if at.phase != before.phase:
            fitted[at.phase] = super().refit(previous, state)[at.phase]
        if "demands" in at and "demands" in before:
            queue, count = state[before.demands], len(fitted[at.demands])
            oldest = queue[-len(self.input_variables) :]
            fitted[at.demands] = np.append(queue, np.resize(oldest, count))[:count]
        return fitted

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        state = super().adopt(previous, t, state)
        self.resume_loop(previous, t, state)
        return state

    def reset_loop(self, t: float, state: Array) -> None:
        """Switch the controller on at this moment, with nothing yet on its way to the plant."""
        at = self.layout
        if "begun" in at:
            state[at.begun] = t
        if at is self.plant_layout:
            return
        if (
            trajectory := self.trajectory
        ):  # what is put down near the goal has only to be held there
            to_start, to_goal = (self.separation(it, state) for it in trajectory.phases[[0, -1]])
            is_there = to_goal @ to_goal < to_start @ to_start
            state[at.cell] = is_there * (len(trajectory.times) - 1)
        wiring = self.wiring
        if wiring.compensator.size:
            state[at.controller] = 0
            self._sample_afresh(t, state)  # for the first reading, from which z starts
            at_rest = np.hstack([wiring.C, wiring.D]) @ np.concatenate(wiring.goal)
            state[at.controller] = wiring.compensator.start @ (self._reading(t, state) - at_rest)
        self._sample_afresh(t, state)

    def _sample_afresh(self, t: float, state: Array) -> None:
        at, wiring = self.layout, self.wiring
        if wiring.period:
            state[at.samples], state[at.held] = 0, wiring.goal.inputs
            state[at.demands] = np.resize(wiring.goal.inputs, len(state[at.demands]))
        wiring.settle(t, state)

    def resume_loop(self, previous: Self, t: float, state: Array) -> None:
        """After a change of parameters. A controller that is only retuned keeps its memory."""
        at = self.layout
        has_horizon = "begun" in at and not self.trajectory  # a system without inputs has no design
        if has_horizon and (self.linear, self.request) != (previous.linear, previous.request):
            state[at.begun] = t
        if at is self.plant_layout:
            return
        wiring, law = self.wiring, self.wiring.compensator
        if self._structure != previous._structure:
            progress = state[[at.begun, at.cell]] if self.trajectory else ()
            self.reset_loop(t, state)
            if self.has_plan_of(previous):
                state[[at.begun, at.cell]] = progress
                self._sample_afresh(t, state)
            if wiring.period:  # the plant is under way, and cannot wait for the delay
                state[at.held] = newest = state[at.demands][: len(wiring.limits)].copy()
                state[at.demands] = np.resize(newest, len(state[at.demands]))
            return
        if law.estimate is not None and law.size:  # z is counted from a goal that may have moved
            by_memory, by_sensors = np.hsplit(law.estimate, [law.size])
            moved = wiring.goal.phase - previous.wiring.goal.phase
            shift = by_sensors @ wiring.C @ moved - moved
            state[at.controller] += np.linalg.pinv(by_memory) @ shift
        if wiring.period:
            state[at.samples] = self.sample_number(t) + 1
        wiring.settle(t, state)

    @property
    def _structure(self) -> tuple[object, ...]:
        """What gives the entries of z, and of the samples, their meaning."""
        if not self.is_closed:
            return ()
        law, kind = self.design.compensator, self.setting("controller")
        sizes = law.size, len(self.variables), len(self.input_variables), law.estimate is None
        family = kind if kind in ("pid", "python") else ""
        plan = self.setting(PLAN) if self.trajectory else ()
        return family, plan, sizes, self.sensor_names, self.output_name, bool(self.period)

    def next_update(self, t: float, state: Array) -> float:
        if self.is_closed and self.trajectory:
            end = state[self.layout.begun] + self.trajectory.times[-1]
            return end if end > t else math.inf
        if not (self.is_closed and self.design.varies):
            return math.inf
        return max(state[self.layout.begun] + self.setting("horizon"), math.nextafter(t, math.inf))

    def update(self, t: float, state: Array) -> Event | None:
        """A plan ends, or a new horizon begins."""
        if self.trajectory:
            self.wiring.settle(t, state)
        else:
            state[self.layout.begun] = t
        return None

    # A controller outside the compiled loop.

    @cached_property
    def companion(self) -> Companion | None:
        """A user's function has a memory of its own, so it cannot serve a second copy."""
        return None if self.setting("controller") == "python" else super().companion

    def set_demand(self, t: float, state: Array, values: Sequence[float]) -> None:
        """Replace the last sample's demands. They meet the same delay and limits as any others."""
        state[self.layout.demands][: len(values)] = values
        self.wiring.settle(t, state)
