"""The simpler system that a study needs, and what must then be said about it."""

from dataclasses import dataclass
from typing import Generic

from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Values
from simlab.studies.study import Pick, S

SMOOTH_THEORY = tr("The linear theory leaves out drag and dry friction.")
_LEFT_OUT = {
    Effect.ROUGHNESS: tr("Drag and dry friction are left out."),
    Effect.FRICTION: tr("Damping is left out."),
    Effect.DRIVE: tr("The drive is left off."),
    Effect.CONTROL: tr("The controller is left off."),
}


@dataclass(frozen=True)
class Simplified(Generic[S]):
    """`changes` are the parameters that bring the scene itself nearest to `system`."""

    system: S
    changes: Values
    notes: tuple[str, ...]

    def start_at(self, phase: Array) -> Pick:
        return Pick({**self.changes, **self.system.starting_at(phase)})


def simplified(system: S, *effects: Effect, coordinates: int | None = None) -> Simplified[S]:
    """With no drive and no controller, without `effects`, and with so many coordinates."""
    if Effect.FRICTION in effects and system.has(Effect.ROUGHNESS):
        effects = (*effects, Effect.ROUGHNESS)
    effects = (*effects, Effect.DRIVE, Effect.CONTROL)
    notes, changes = [_LEFT_OUT[it] for it in effects if system.has(it)], {}
    if system.has(Effect.DRIVE) and system.periodic_drive:
        name = system.periodic_drive.amplitude_parameter
        changes = {name: 0} if name else {}
    if coordinates and (resizing := system.resized(coordinates)) and resizing.changes:
        system = system.replace(resizing.changes)
        notes, changes = [resizing.note, *notes], {**resizing.changes, **changes}
    return Simplified(system.without(*effects), changes, tuple(notes))


def can_swing_freely(system: System, coordinates: int | None = None) -> bool:
    """Whether `simplified` leaves a mechanism on which nothing acts from outside."""
    fits = not coordinates or (
        system.resized(coordinates) is not None and not system.constraint_count
    )
    return (
        fits and system.has_energy and not (system.has_aperiodic_force or system.first_order_states)
    )
