"""The Poincaré section of a driven pendulum: its state once in each cycle of the drive."""

import math
from collections.abc import Iterator

import numpy as np

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Count
from simlab.core.values.reports import Axis, Chart, Report, Series
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.runner import Runner, part
from simlab.studies.study import Study

_TRANSIENT = 300  # cycles


class Strobe(Study):
    name = "poincare"
    title = tr("Poincaré section")
    help = tr(
        "The driven motion seen once a cycle: a point if it repeats, a fractal if it is chaotic"
    )

    cycles = Count(
        10_000, "", (10, 1e6), span=(1000, 1e5), log=True, help=tr("Number of cycles of the drive")
    )

    def run(self, system: DampedPendulum) -> Iterator[Report | float]:
        if not system.drive:
            raise SimlabError(
                tr('this section needs a drive. Set drive above 0, or choose the preset "chaotic".')
            )
        runner, points = Runner(system), np.empty((0, 2))
        yield from part(runner.states(np.arange(_TRANSIENT) / system.drive_frequency), 0, math.inf)
        batches = np.array_split(_TRANSIENT + np.arange(self.cycles), 10)
        for index, batch in enumerate(batches):
            states = yield from part(runner.states(batch / system.drive_frequency), index, 10)
            points = np.vstack([points, system.separation(0 * states, states)[:, :2]])
            distinct = len(np.unique(points[-200:].round(4), axis=0))
            repeats = distinct <= min(16, len(points) // 4)
            seen = Series("", points[:, 0], points[:, 1], "blue", "marks" if repeats else "dots")
            low, high = points[:, 1].min(), points[:, 1].max()
            margin = max(0.05 * (high - low), 0.1 * system.drive_frequency)
            axes = (
                Axis("θ₁", "rad", (-math.pi, math.pi)),
                Axis("ω₁", "rad/s", (low - margin, high + margin)),
            )
            every = (
                tr("every cycle")
                if distinct == 1
                else tr("every {distinct} cycles", distinct=distinct)
            )
            yield Report(
                self.title,
                (Chart(tr("Once a cycle of the drive"), *axes, (seen,)),),
                notes=(
                    tr("The motion repeats {every}.", every=every)
                    if repeats
                    else tr("The motion does not repeat."),
                    tr("The first {transient} cycles are left out.", transient=_TRANSIENT),
                ),
                progress=(index + 1) / 10,
            )
