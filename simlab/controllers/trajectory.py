"""A plan as the loop follows it: u = u*(t) − K(t)·(x − x*(t)), and then the same at the goal.

The parameter `plan` holds all of it, gains included, so it replays on any machine with no solver,
and stays what it is when the plant turns out to differ from the one that it was made for.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from simlab.controllers.plant import Cells
from simlab.core.values.arrays import Array
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Parameter

PLAN = "plan"  # the name of the controller, and of its parameter


class Trajectory(NamedTuple):
    """A row for each cell. The last one never ends: it holds the goal."""

    times: Array  # when each cell begins, from 0
    phases: Array  # x* then
    bulges: Array  # x* halfway through, less the mean of its two ends: it is a parabola
    inputs: Array  # u*, which is constant on the cell
    gains: Array  # [cell, input, variable]: K then; it is linear from one to the next

    @staticmethod
    def width(size: int, inputs: int) -> int:
        return 1 + 2 * size + inputs * (1 + size)

    @classmethod
    def of(cls, rows: Cells, size: int, inputs: int) -> Self:
        t, *parts, gains = np.hsplit(np.array(rows), np.cumsum([1, size, size, inputs]))
        return cls._make([t[:, 0], *parts, gains.reshape(-1, inputs, size)])

    @property
    def rows(self) -> Cells:
        table = np.hstack([it.reshape(len(it), -1) for it in self])
        return tuple(map(tuple, table.tolist()))


@dataclass(eq=False)
class TrajectoryRows(Parameter[Cells]):
    """Simlab writes it, so it is checked as a whole."""

    def read(self, value: Any, degrees: bool = False) -> Cells:
        try:
            table = np.array(() if isinstance(value, str) and value == "[]" else value, float)
        except (TypeError, ValueError, OverflowError):
            table = np.array(np.nan)
        if table.shape == (0,):
            return ()
        is_table = table.ndim == 2 and table.size and (np.abs(table) <= LARGEST).all()
        if not (is_table and table[0, 0] == 0 and (np.diff(table[:, 0]) > 0).all()):
            raise self.error(
                tr(
                    "{name} must be rows of numbers whose times rise from 0, as Simlab saves "
                    "them. Make the plan again.",
                    name=self.name,
                )
            )
        return tuple(map(tuple, table.tolist()))

    def allowed(self) -> str:
        return tr("as Simlab saves it")
