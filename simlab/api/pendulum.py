"""The n-link pendulum from Python."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import MAX_DURATION, Motion, check_size
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.languages import speaking
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Count, Number, Numbers
from simlab.files.settings import Settings
from simlab.files.setups import Setup
from simlab.models.pendulum import PENDULUM
from simlab.models.pendulum.system import Chain

_START = Number(0, "s", (-MAX_DURATION, MAX_DURATION), help="").named("start")
_END = Number(0, "s", (-MAX_DURATION, MAX_DURATION), help="").named("end")
_SAMPLES = Count(2, "", (2, 1e9), help="").named("n_step")
_STATE = Numbers(0, "", (-1e4, 1e4), item="entry", help="").named("U_0")


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """Arrays with a row for each time and, for angles and positions, a column for each link."""

    t: Array
    _system: Chain
    _rows: Rows

    @property
    def theta(self) -> Array:
        return self._rows.states[:, self._system.layout.positions]

    @property
    def omega(self) -> Array:
        return self._rows.states[:, self._system.layout.rates]

    @property
    def x(self) -> Array:
        return self._rows.once(self._system.places)[..., 0]

    @property
    def y(self) -> Array:
        return self._rows.once(self._system.places)[..., 1]

    @property
    def kinetic(self) -> Array:
        return self._system.signals["kinetic"].compute(self._rows)

    @property
    def potential(self) -> Array:
        return self._system.signals["potential"].compute(self._rows)

    @cached_property
    def energy(self) -> Array:
        return self.kinetic + self.potential

    def __repr__(self) -> str:
        return f"<Solution of {self._system.order} links, {self.t[0]:g} to {self.t[-1]:g} s>"


class Pendulum:
    """Point masses on massless rods. One number for `length`, `mass` or `damping` stands for all.

    Without `order`, there are as many links as a list has entries, or else three.
    """

    def __init__(
        self,
        order: int | None = None,
        length: Any = 1,
        mass: Any = 1,
        damping: Any = 0,
        g: float = 9.81,
    ) -> None:
        values = {"length": length, "mass": mass, "damping": damping, "g": g}
        self._system = PENDULUM.system(values if order is None else {"order": order, **values})
        self._last: Solution | None = None

    def pendulum_solver(
        self,
        U_0: Any,
        start: float = 0,
        end: float = 100,
        n_step: int = 2000,
        method: str | None = None,
        tol: float | None = None,
    ) -> Solution:
        """The motion from `U_0` = [θ₁, ω₁, θ₂, ω₂, …] at `n_step` times, both ends included."""
        order, state = self._system.values["order"], _STATE.read(U_0)
        if len(state) != 2 * order:
            raise SimlabError(
                tr(
                    "U_0 must be [θ1, ω1, θ2, ω2, …], {order} numbers for {order2} links, but it "
                    "has {count}.",
                    order=2 * order,
                    order2=order,
                    count=len(state),
                )
            )
        start, end, count = _START.read(start), _END.read(end), _SAMPLES.read(n_step)
        if end <= start:
            raise SimlabError(
                tr(
                    "end must be after start, but {end:g} s is not after {start:g} s.",
                    end=end,
                    start=start,
                )
            )
        values = {"theta0": state[::2], "omega0": state[1::2], "method": method, "tol": tol}
        system: Any = self._system.replace({k: v for k, v in values.items() if v is not None})
        check_size(count, system.layout.size)
        # Nothing here depends on the time itself, so the run can count from 0.
        times = np.linspace(0, end - start, count)
        rows = Rows(times, Motion.alone(system).states(times, reports=True))
        self._last = Solution(np.append(start + times[:-1], end), system, rows)
        return self._last

    def show_animation(self) -> None:
        """Play the last solution in the window, and return when that is closed."""
        if self._last is None:
            raise SimlabError(tr("there is no solution to show. Call pendulum_solver first."))
        from simlab.app.start import open_window

        setup = Setup(PENDULUM, Experiment(self._last._system), until=float(self._last._rows.t[-1]))
        with speaking(Settings.load().spoken):
            open_window(setup, remembers=False)
