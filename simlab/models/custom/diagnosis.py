"""Why a model cannot start, or cannot go on: a value out of its domain, or a loss of inertia."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.formulas import OutOfDomain, edges
from simlab.core.values.messages import tr
from simlab.models.custom.description import Declared, Description
from simlab.models.custom.mechanism import Mechanism
from simlab.models.custom.restraint_checks import Finding, out_of_range
from simlab.models.custom.scope import Scope, Undefined

_VANISHED = 1e-4  # of its size at the start
_LOOK_AHEAD = (0.0, 1e-12, 1e-9, 1e-6)  # s: where the step that failed may have gone


def check_state(system: Mechanism, t: float, state: Array, dated: Callable[[str], str]) -> None:
    """`dated` puts the cause in a sentence that says which state this is."""
    if finding := flaw(system, t, state):
        raise system.description.error(finding[0], dated(finding[1]))


def flaw(system: Mechanism, t: float, state: Array) -> Finding | None:
    """Why no motion can begin from this state, or from this phase, whatever the controller."""
    state = state[system.plant_layout.phase]
    model, scope = system.description, system.scope(t, state)
    if fault := scope.fault():
        return fault.line, fault.advice
    if finding := next(out_of_range(scope), None):
        return finding
    if finding := _missing_inertia(model, system.kinematics.frame(t, state).mass):
        return finding
    if np.isfinite(
        [*system.open_dynamics.rates_at(t, state), *np.hstack(system.energies(Rows.of(t, state)))]
    ).all():
        return None
    vague = tr("a force or an energy is not a finite number. Start a little way off.")
    return _at_an_edge(scope, scope, 0.0) or (model.principals[0].line, vague)


def why_stuck(system: Mechanism, t: float, state: Array) -> Finding:
    """Why no step can be taken from this state, the last good one."""
    model, size = system.description, system.layout.phase_size
    start = system.scope(0.0, system.start_phase)
    rates = np.nan_to_num(system.free_dynamics.rates_at(t, state)[:size], posinf=0, neginf=0)
    if finding := _at_an_edge(start, system.scope(t, state), _VANISHED):
        return finding
    for step in _LOOK_AHEAD:
        if fault := system.scope(t + step, state[:size] + step * rates).fault():
            return fault.line, fault.advice
    scale = np.diag(system.kinematics.frame(0.0, system.start_phase).mass)
    if moved := _weakest_motion(model, system.kinematics.frame(t, state).mass, scale, _VANISHED):
        return moved[0].line, tr(
            "the mass matrix turns singular: {cause}. Add a mass, or choose other coordinates.",
            cause=_without_inertia(moved),
        )
    changes = np.append(rates[system.layout.rates], rates[system.layout.first_order])
    fastest = model.principals[int(np.argmax(np.abs(changes)))]
    return fastest.line, (
        tr(
            "{name} changes too fast to follow. Look for a force that grows without bound, or for "
            "a sign() that chatters, which tanh() can replace.",
            name=fastest.name,
        )
    )


def _at_an_edge(start: Scope, now: Scope, share: float) -> Finding | None:
    """A formula that has come within this share of its first distance from blowing up."""
    near: list[tuple[float, int, str]] = []
    for formula in now.description.formulas():
        with suppress(OutOfDomain, Undefined):
            first = {part: margin for part, _, margin in edges(formula.tree, start)}
            for part, cause, margin in edges(formula.tree, now):
                if (left := abs(margin / (first.get(part) or 1.0))) <= share:
                    near.append((left, formula.line, cause))
    if not near:
        return None
    _, line, cause = min(near, key=lambda it: it[:2])
    return line, tr("{cause}. Keep the motion away from there.", cause=cause)


def _missing_inertia(model: Description, mass: Array) -> Finding | None:
    """What keeps a mass matrix from being positive definite."""
    for it, inertia in zip(model.coordinates, np.diag(mass), strict=True):
        if inertia < 0:
            return it.line, tr(
                "{name} has a negative inertia, {inertia:.3g}. Check the masses.",
                name=it.name,
                inertia=inertia,
            )
        if inertia == 0:
            return it.line, (
                tr(
                    "{name} has no inertia, so the mass matrix is singular. "
                    "Check the masses, or start elsewhere.",
                    name=it.name,
                )
            )
    if moved := _weakest_motion(model, mass, np.diag(mass), 1e-13):
        return moved[0].line, tr(
            "the mass matrix is singular: {cause}. Add a mass, or choose other coordinates.",
            cause=_without_inertia(moved),
        )
    return None


def _weakest_motion(model: Description, mass: Array, scale: Array, least: float) -> list[Declared]:
    """The coordinates that can move with less than this share of the inertias in `scale`."""
    with np.errstate(all="ignore"):
        root = np.sqrt(np.abs(scale))
        scaled = mass / root / root[:, np.newaxis]
    if not (scaled.size and np.isfinite(scaled).all()):
        return []
    sizes, motions = np.linalg.eigh(scaled)
    if sizes[0] > least:
        return []
    shares = np.abs(motions[:, 0]) / np.abs(motions[:, 0]).max()
    return [it for it, share in zip(model.coordinates, shares, strict=True) if share > 0.1]


def _without_inertia(coordinates: list[Declared]) -> str:
    *others, last = (it.name for it in coordinates)
    if not others:
        return tr("{name} has no inertia", name=last)
    return tr(
        "{others} and {last} can move together with no inertia", others=", ".join(others), last=last
    )
