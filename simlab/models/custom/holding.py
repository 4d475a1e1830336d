"""The hand on a point that only states move. They have no inertia, so it sets them outright."""

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, callback, pointer
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hand import PLACED
from simlab.core.mechanics.hybrid import Event, action
from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.models.custom import diagnosis
from simlab.models.custom.restrained import Restrained

_STEPS = 20
_SHARES = 0.5 ** np.arange(12)  # of a step, of which the best is taken
_RATES, _COUNT, _ENTRIES = range(3)  # the kernel's constants; those of the rates follow


class StateHolding(Restrained):
    def states_behind(self, point: float) -> list[int]:
        """The entries of the phase that move a point, from 1; none if a coordinate moves it."""
        model, index = self.description, self.numbered(point) - 1
        if not model.states or index >= len(model.drawn):
            return []
        entries = [model.phase_names.index(it) for it in model.sliding(model.drawn[index])]
        return entries if min(entries, default=0) >= 2 * len(model.coordinates) else []

    def dynamics(self, state: Array) -> Dynamics:
        """Held states stay put, as under a voltage clamp, and the rest goes on."""
        at, point = self.layout, state[self.layout.point]
        entries = self.states_behind(point) if point else []
        if not entries:
            return super().dynamics(state) if self.coordinates else self.free_dynamics
        if not state[at.grip]:
            return self.free_dynamics
        free = self.unrestrained_dynamics
        header = np.array([free.rates.address, len(entries), *entries], float)
        return self.restrain(free.wrapped(clamped, header))

    @action
    def hold(self, t: float, state: Array, point: float, x: float, y: float) -> Event | None:
        if self.states_behind(point):
            self._bring(t, state, point, np.array([x, y]))
        return super().hold(t, state, point, x, y)

    @action
    def place(self, t: float, state: Array, point: float, x: float, y: float) -> Event:
        if self.coordinates and not self.states_behind(point):
            return super().place(t, state, point, x, y)
        self._bring(t, state, point, np.array([x, y]))
        return PLACED

    @action
    def push(self, t: float, state: Array, point: float, direction: float) -> Event | None:
        return None if self.states_behind(point) else super().push(t, state, point, direction)

    def _bring(self, t: float, state: Array, point: float, target: Array) -> None:
        """Gauss-Newton. The state stays as it is if no motion could begin from the answer."""
        entries, index = self.states_behind(point), self.numbered(point) - 1
        phase = state[self.layout.phase].copy()
        axes = np.eye(len(phase))[entries]

        def misses(phases: Array) -> Array:
            return np.nan_to_num(target - places_at(self, t, phases)[:, index], nan=1e100)

        for _ in range(_STEPS if entries else 0):
            nudges = 1e-6 * (1 + np.abs(phase[entries, np.newaxis]))
            slopes = (misses(phase - nudges * axes) - misses(phase + nudges * axes)) / (2 * nudges)
            step = np.linalg.lstsq(slopes.T, misses(phase)[0], rcond=None)[0] @ axes
            trials = phase + np.outer([0, *_SHARES], step)
            if not (best := int(np.hypot(*misses(trials).T).argmin())):
                break
            phase = trials[best]
        if not diagnosis.flaw(self, t, phase):
            state[self.layout.phase] = phase


@callback
def clamped(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    count = int(p[_COUNT])
    call(int(p[_RATES]), t, state, pointer(p, _ENTRIES + count), out)
    for i in range(count):
        out[int(p[_ENTRIES + i])] = 0.0
