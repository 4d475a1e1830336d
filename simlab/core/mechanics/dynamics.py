"""A system's equations as machine code, which the integrator calls by address."""

import math
from dataclasses import dataclass, replace

import numpy as np

from simlab.core.compiler.kernels import Callback, call, kernel, pointer
from simlab.core.compiler.taylor import LONGEST_STEP
from simlab.core.values.arrays import Array

# 1/s: how fast a state that is off its constraints is drawn back. Every step is stable at this.
RETURN_RATE = 2 / LONGEST_STEP


@dataclass(frozen=True, eq=False)
class Dynamics:
    """A system as the integrator sees it.

    A state is `moving` variables and then held ones (inputs, modes), which change only at a
    restart. Each callback is `(t, state, constants, out)`, and may use its copy of `constants`
    as scratch space. `rates` writes the derivatives. `guards` writes `guard_count` values whose
    changes of sign are events. `series`, which "Taylor" needs, writes the state's Taylor
    coefficients as `order` + 1 rows of `moving` numbers.

    `sharp` writes `sharp_count` distances, each of which nears 0 where a force that has lain flat
    may rise at once, as in a pulse. A change of 2 in one is small. It and `guards` get the
    constants from `own_constants` on, which is past those of any wrapper.

    With a `switch`, which gets those too, the equations have modes that follow from the state. It
    writes them among the constants at a restart, and again at each zero of a guard, where it may
    also change the moving variables. Those zeros never leave the integrator, but it may note
    them in a `journal`, which begins so far into its constants. The first `reported_guards` are
    not the switch's, and do leave. After a switch or a restart, steps are `first_step` long at
    most, and no more than double, so guards are watched even where the motion is a plain parabola.

    A `sampler` makes timed changes to the held variables, and never leaves the integrator either.
    It makes whichever are due, and writes the time of the next. It is called then, and at each
    restart, with the constants from `sampler_constants` on.
    """

    rates: Callback
    constants: Array
    moving: int
    method: str = "DOP853"
    tolerance: float = 1e-10
    guards: Callback | None = None
    guard_count: int = 0
    series: Callback | None = None
    order: int = 0
    sharp: Callback | None = None
    sharp_count: int = 0
    own_constants: int = 0
    switch: Callback | None = None
    sampler: Callback | None = None
    sampler_constants: int = 0
    journal: int | None = None
    reported_guards: int = 0
    first_step: float = math.inf

    def by_stages(self) -> "Dynamics":
        """Without the series, and so for a Runge-Kutta method."""
        method = "DOP853" if self.method == "Taylor" else self.method
        return replace(self, method=method, series=None, order=0)

    def wrapped(self, rates: Callback, header: Array) -> "Dynamics":
        """Under a kernel that calls these rates by address. Its constants come before theirs."""
        return replace(
            self.by_stages(),
            rates=rates,
            constants=np.concatenate([header, self.constants]),
            own_constants=self.own_constants + len(header),
            sampler_constants=self.sampler_constants + len(header),
        )

    def rates_at(self, t: float, state: Array) -> Array:
        """The derivatives of the moving variables."""
        out, state, constants = np.zeros(self.moving), np.array(state, float), self.constants.copy()
        if self.switch:
            run_callback(self.switch.address, t, state, constants[self.own_constants :], out)
        run_callback(self.rates.address, t, state, constants, out)
        return out


@kernel("void(i8, f8, f8[::1], f8[::1], f8[::1])")
def run_callback(address: int, t: float, state: Array, constants: Array, out: Array) -> None:
    call(address, t, pointer(state, 0), pointer(constants, 0), pointer(out, 0))
