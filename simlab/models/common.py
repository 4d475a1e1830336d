"""Parameters and signals that several systems share, so that they read the same everywhere."""

from collections.abc import Callable

from simlab.core.mechanics.signals import Rows, Signal
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Number

Column = Callable[[Rows], Array]

GRAVITY = {"Moon": 1.62, "Mars": 3.71, "Earth": 9.81, "Jupiter": 24.79}


def gravity(least: float = 0.0) -> Number:
    return Number(
        9.81,
        "m/s²",
        (least, 1000),
        span=(least, 30),
        help=tr("Acceleration of gravity"),
        label=tr("Gravity"),
        landmarks=GRAVITY,
    )


def energy_signals(
    kinetic: Column,
    potential: Column,
    heat: Column,
    work: Column,
    reference: Column,
    reveals: tuple[str, ...] = (),
) -> dict[str, Signal]:
    """The energy balance. `reference` is the energy at the start, plus each jump made by hand."""

    def energy(rows: Rows) -> Array:
        return rows.once(kinetic) + rows.once(potential)

    def drift(rows: Rows) -> Array:
        return energy(rows) + heat(rows) - work(rows) - reference(rows)

    return {
        "kinetic": Signal(
            tr("Kinetic"), "J", lambda it: it.once(kinetic), "orange", reveals=reveals
        ),
        "potential": Signal(
            tr("Potential"), "J", lambda it: it.once(potential), "blue", reveals=reveals
        ),
        "heat": Signal(tr("Heat"), "J", heat, "pink", reveals=reveals),
        "work": Signal(tr("Work done"), "J", work, "green", reveals=reveals),
        "drift": Signal(tr("Drift"), "J", drift, "grey", reveals=reveals),
        "energy": Signal(tr("Total energy"), "J", energy, "ink", reveals=reveals),
    }
