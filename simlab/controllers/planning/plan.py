"""A plan: inputs that take a system to rest at a goal, and the motion that they give."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """The inputs are constant on each cell. The cells need not be equally long."""

    times: Array  # the edges of the cells, from 0
    phases: Array  # a row for each edge, with angles unwrapped; the last is the goal
    inputs: Array  # a row for each cell, and a column for each input
    goal: Mapping[str, float]
    minimize: str  # "time" or "effort"
    miss: float  # the largest error of any variable at the end, under Simlab's own integrator
    limits: Array  # the actuators' own (low, high), a row for each input
    can_stay: bool = True  # whether inputs within the limits can keep the system at the goal
    pieces: int = 1  # in which it was checked: more if rounding alone would carry it off its path

    @property
    def time(self) -> float:
        return float(self.times[-1])

    def u(self, t: ArrayLike) -> Array:
        """The input at a time or at many, with a last axis only if there are several inputs.

        Before the plan and after it, this is the first value and the last.
        """
        values = self.inputs[np.searchsorted(self.times[1:-1], np.asarray(t), side="right")]
        return np.take(values, 0, axis=-1) if self.inputs.shape[1] == 1 else values

    @property
    def effort(self) -> float:
        """∫|u|² dt."""
        return float(np.diff(self.times) @ (self.inputs**2).sum(axis=1))

    @property
    def reserve(self) -> float:
        """The least share of any input's reach, from the middle of its range, that stays unused."""
        low, high = np.asarray(self.limits, float).T
        spare = np.minimum(self.inputs - low, high - self.inputs).min(axis=0)
        bounded = np.isfinite(high - low) & (high > low)
        return float(np.clip(2 * spare[bounded] / (high - low)[bounded], 0, 1).min(initial=1))

    @property
    def summary(self) -> str:
        found = tr(
            "The goal is reached in {time:.4g} s, with a miss of {miss:.1g}.",
            time=self.time,
            miss=self.miss,
        )
        local = (
            tr("This optimum is local: a quicker plan may exist.")
            if self.minimize == "time"
            else tr(
                "Its effort of {effort:.4g} is a local optimum: a gentler plan may exist.",
                effort=self.effort,
            )
        )
        percent = round(100 * self.reserve)
        in_hand = (
            tr("It leaves {percent} % of the input in hand for feedback.", percent=percent)
            if percent
            else tr("It leaves none of the input in hand for feedback.")
        )
        return joined([found, local, in_hand, *self.cautions])

    @property
    def cautions(self) -> list[str]:
        passing = tr("No input within the limits can hold the goal, so it is at rest only briefly.")
        unstable = tr(
            "The motion is too unstable to repeat without feedback, so the miss is the worst of "
            "{pieces} pieces.",
            pieces=self.pieces,
        )
        return [passing] * (not self.can_stay) + [unstable] * (self.pieces > 1)

    def __repr__(self) -> str:
        return f"<Plan: {self.summary}>"
