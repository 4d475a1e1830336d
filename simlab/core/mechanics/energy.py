"""The energy account: T + V + heat − work stays at its reference, and the rest is drift.

Heat and work are integrated, never inferred, so the drift is a true check on the integrator.
"""

from collections.abc import Callable

import numpy as np

from simlab.core.mechanics.description import Energies
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows, Signal, stored
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue

TOTALS = ("heat", "work")
HELD = ("reference",)  # the energy at the start, plus each jump made by hand


def book(layout: Layout, state: Array, now: Energies, before: Energies | None = None) -> None:
    """Enter a jump from `before`, or open the account."""
    kinetic, potential, excess = before or (0, 0, 0)
    state[[layout.reference]] += now.kinetic + now.potential - (kinetic + potential)
    state[[layout.work]] -= now.excess - excess


def drift_and_scale(layout: Layout, states: Array, energies: Energies) -> tuple[Array, float]:
    """The drift in each of some states, and the energy that is in play among them."""
    kinetic, potential, excess = energies
    heat, work = states[:, layout.heat], states[:, layout.work] + excess
    fallen = states[:, layout.reference] - potential
    rounding = 1e-5 * np.abs(potential).max()  # at rest, nothing else is
    return kinetic + heat - work - fallen, np.abs([kinetic, heat, work, fallen]).max() + rounding


def signals(
    layout: Layout, energies: Callable[[Rows], Energies], behind: tuple[str, ...]
) -> dict[str, Signal]:
    """`behind` names the parameters that went into the stored totals."""
    heat, reference = stored(layout.heat), stored(layout.reference)

    def work(rows: Rows) -> Array:
        return rows.states[:, layout.work] + rows.once(energies).excess

    def total(rows: Rows) -> Array:
        return rows.once(energies).kinetic + rows.once(energies).potential

    def drift(rows: Rows) -> Array:
        return total(rows) + heat(rows) - work(rows) - reference(rows)

    def computed(label: str, compute: Callable[[Rows], Array], hue: Hue) -> Signal:
        return Signal(label, "J", compute, hue)

    def booked(label: str, compute: Callable[[Rows], Array], hue: Hue) -> Signal:
        return Signal(label, "J", compute, hue, reveals=behind)

    return {
        "kinetic": computed(tr("Kinetic"), lambda it: it.once(energies).kinetic, "orange"),
        "potential": computed(tr("Potential"), lambda it: it.once(energies).potential, "blue"),
        "heat": booked(tr("Heat"), heat, "pink"),
        "work": booked(tr("Work done"), work, "green"),
        "drift": booked(tr("Drift"), drift, "grey"),
        "energy": computed(tr("Total energy"), total, "ink"),
    }
