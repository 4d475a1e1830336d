"""Any system's loop, closed round its A and B in place of its own equations."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from simlab.controllers.loop import Controlled
from simlab.controllers.parameters import loop_parameters
from simlab.controllers.wiring import Wiring
from simlab.core.compiler.kernels import Pointer, callback, pointer
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.linear import along_constraints
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr

# The constants: this header, u, x* and u*, and then [A B].
_SIZE, _INPUTS, _FIRST_INPUT = range(3)


class Linearised(Controlled):
    """It has the sensors, limits and timing of `whole`, but no reference, noise or disturbance.

    The entry `spent` is ∫|u − u*|² dt.
    """

    name = "linearised"
    has_equilibrium = True

    def __init__(self, whole: Controlled) -> None:
        self._whole = whole
        self.values = {name: whole.setting(name) for name in loop_parameters()}
        self.values |= {"reference": 0.0, "disturbance": 0.0}
        self.variables = tuple(replace(it, wraps=False) for it in whole.variables)
        self.input_variables, self.equilibrium = whole.input_variables, whole.equilibrium
        self.measurable, self.linear, self.request = whole.measurable, whole.linear, whole.request
        self.plant_layout = Layout(len(self.variables), ("spent",))

    @property
    def output_name(self) -> str:
        return self._whole.output_name

    @property
    def start_phase(self) -> Array:
        rest = self.equilibrium.phase
        offset = self._whole.separation(rest, self._whole.start_phase)
        return rest + along_constraints(self._whole, offset)

    @cached_property
    def wiring(self) -> Wiring:
        return replace(super().wiring, noise=0.0)

    @cached_property
    def _dynamics(self) -> Dynamics:
        A, B, (phase, inputs) = self.linear.A, self.linear.B, self.equilibrium
        constants = np.concatenate([B.shape, inputs, phase, inputs, np.hstack([A, B]).ravel()])
        return self.close_loop(Dynamics(_rates, constants, self.plant_layout.moving), _FIRST_INPUT)

    def dynamics(self, state: Array) -> Dynamics:
        return self._dynamics

    def diagnose(self, t: float, state: Array) -> str:
        return tr("the loop is too fast to follow. Choose slower poles, or milder weights.")


@callback
def _rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    size, inputs, u = int(p[_SIZE]), int(p[_INPUTS]), pointer(p, _FIRST_INPUT)
    rest = pointer(u, inputs)
    for i in range(size):
        row = pointer(rest, (i + 1) * (size + inputs))
        out[i] = 0.0
        for j in range(size):
            out[i] += row[j] * (state[j] - rest[j])
        for j in range(inputs):
            out[i] += row[size + j] * (u[j] - rest[size + j])
    out[size] = 0.0
    for j in range(inputs):
        out[size] += (u[j] - rest[size + j]) ** 2
