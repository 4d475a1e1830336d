"""The linear plant that a controller is designed for, with its sensors and its output."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from simlab.control.sampling import held
from simlab.controllers.poles import Poles, poles_of
from simlab.core.mechanics.linear import Linear
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_MOST_GROWTH = 1e12  # within one sample; beyond it, rounding swamps the modes that decay

Row = tuple[float, ...]
Cells = tuple[Row, ...]
Measurable = Mapping[str, tuple[Iterable[float], Iterable[float]]]  # a row of C, and one of D


def cells(matrix: Iterable[Iterable[float]]) -> Cells:
    return tuple(tuple(map(float, row)) for row in matrix)


@dataclass(frozen=True)
class Plant:
    """ẋ = Ax + Bu, of which the sensors read y = Cx + Du, as a value that can be a key."""

    a: Cells
    b: Cells
    states: tuple[str, ...]
    measurable: tuple[tuple[str, Cells], ...]  # whatever a sensor could read, with its two rows
    sensors: tuple[str, ...]
    output: str  # the signal that follows the reference
    unknown: str = ""  # why there is no A and B; they are then zero, and little can be designed

    @classmethod
    def of(
        cls,
        linear: Linear,
        measurable: Measurable | None = None,
        sensors: Sequence[str] = (),
        output: str = "",
        unknown: str = "",
    ) -> Self:
        """By default the sensors read the whole state, and the output is its first entry."""
        A, B = linear
        of_states = zip(linear.states, zip(np.eye(len(A)), 0 * B, strict=True), strict=True)
        rows = {name: cells(it) for name, it in {**dict(of_states), **(measurable or {})}.items()}
        return cls(
            cells(A),
            cells(B),
            linear.states,
            tuple(rows.items()),
            tuple(sensors) or linear.states,
            output or linear.states[0],
            unknown,
        )

    @cached_property
    def A(self) -> Array:
        return np.array(self.a)

    @cached_property
    def B(self) -> Array:
        return np.array(self.b)

    @cached_property
    def C(self) -> Array:
        return self.rows(self.sensors)[0]

    @cached_property
    def D(self) -> Array:
        return self.rows(self.sensors)[1]

    def rows(self, names: Sequence[str]) -> tuple[Array, Array]:
        """C and D of these signals."""
        known = dict(self.measurable)
        C, D = zip(*(known[it] for it in names), strict=True)
        return np.array(C), np.array(D)

    def reading(self, C: Array, D: Array) -> Array | None:
        """The matrix that gives Cx + Du from the sensors at once, if there is one."""
        sensed, wanted = np.hstack([self.C, self.D]), np.hstack([C, D])
        scale = np.abs(sensed).max(axis=1) + ~sensed.any(axis=1)
        matrix = wanted @ np.linalg.pinv(sensed / scale[:, np.newaxis]) / scale
        miss = np.abs(matrix @ sensed - wanted).max()
        return matrix if miss <= 1e-9 * np.abs(wanted).max() else None

    @cached_property
    def state_reading(self) -> Array | None:
        """x from y. Without it, state feedback needs an observer."""
        whole = np.eye(len(self.a))
        return whole if self.sensors == self.states else self.reading(whole, 0 * self.B)

    def output_reading(self) -> Array:
        """The row that gives the output from y."""
        if (reading := self.reading(*self.rows([self.output]))) is None:
            message = tr(
                "the sensors do not give the output {output}. Add it to them, or choose another.",
                output=self.output,
            )
            raise SimlabError(message, "sensors")
        return reading[0]

    def stepped(self, period: float) -> tuple[Array, Array]:
        """A and B from one sample to the next, or with a period of 0 as they are."""
        if not period:
            return self.A, self.B
        A, B = held(self.A, self.B, period)
        if not np.abs(A).max() < _MOST_GROWTH:
            message = tr(
                "the plant runs away between samples {period:g} s apart. Sample faster.",
                period=period,
            )
            raise SimlabError(message, "sample_time")
        return A, B

    def poles(self, gain: Array | None = None) -> Poles:
        """Those of A, or of A − BK."""
        return poles_of(self.A if gain is None else self.A - self.B @ gain)
