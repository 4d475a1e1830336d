"""The callbacks that add contacts and dry friction to any mechanism's rates.

In each set of modes the equations are smooth. A row's guard is positive while its mode is right,
and the switch then finds the modes anew, from the state.
"""

import math

from simlab.core.compiler.kernels import Pointer, call, callback, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.journal import LANDED, LIFTED, SLIPPED, STUCK, note
from simlab.core.mechanics.restraints.complementarity import (
    bound,
    couple,
    decide,
    is_solved,
    pose,
    slacks,
    solve,
)
from simlab.core.mechanics.restraints.impacts import close_gaps, collide, disengage, push
from simlab.core.mechanics.restraints.rows import BIAS, COEFFICIENT, JACOBIAN, VALUE
from simlab.core.mechanics.restraints.workspace import (
    ALL_RATES,
    CLOSING,
    CONTACTS,
    COORDINATES,
    CULPRIT,
    ENGAGED,
    ENGAGED_COUNT,
    FAULT,
    FORCE,
    FREE,
    FREE_RATES,
    GUARDS,
    HEADING,
    HEAT,
    HELD,
    INNER,
    INNER_GUARDS,
    INNER_OWN,
    JAMMED,
    JOURNAL,
    LEAST_LOAD,
    LEEWAY,
    LEVEL,
    LOAD,
    MODE,
    PARADOX,
    RATES,
    RESPONSE,
    ROWS,
    ROWS_CONSTANTS,
    SHARP,
    STATUS,
    TABLE,
    UNDECIDED,
    WORK,
    WRITE_ROWS,
    block,
    motion_of,
    row_of,
    write_mobility,
)

_CLEARLY = 1e4  # slacks
_UNKNOWN, _LOOSE, _FIRM = range(3)  # a STATUS: apart or sliding, pressed or stuck


@helper
def _acceleration_of(p: Pointer, i: int, of_state: Pointer) -> tuple[float, float]:
    """A row's, given the rates of the state, and the size of the terms that add up to it."""
    keep_loops()
    row = row_of(p, i)
    total, size = row[BIAS], abs(row[BIAS])
    for k in range(int(p[COORDINATES])):
        term = row[JACOBIAN + k] * of_state[2 * k + 1]
        total, size = total + term, size + abs(term)
    return total, size


@helper
def _pose_forces(p: Pointer, free: Pointer) -> None:
    """`free` has the rates that the state would have with no contact and no friction."""
    keep_loops()
    couple(p)
    for a in range(int(p[ENGAGED_COUNT])):
        i = int(block(p, ENGAGED)[a])
        total, size = _acceleration_of(p, i, free)
        pose(p, i, total, size)


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    call(int(p[RATES]), t, state, block(p, INNER), out)
    if p[FAULT]:
        out[1] = math.nan  # the step fails, and the system says why
    elif p[ENGAGED_COUNT]:
        write_mobility(t, state, p)
        _pose_forces(p, out)
        solve(p, False)
        out[int(p[WORK])] += push(p, pointer(out, 1))
        for i in range(int(p[CONTACTS]), int(p[ROWS])):
            if abs(block(p, MODE)[i]) == 1:
                out[int(p[HEAT])] -= block(p, FORCE)[i] * row_of(p, i)[VALUE]
            elif block(p, MODE)[i] == HELD and i >= 2 * p[CONTACTS]:
                for k in range(int(p[COORDINATES])):
                    if row_of(p, i)[JACOBIAN + k]:
                        out[2 * k + 1] = 0.0  # not even by rounding


@helper
def _least(a: float, b: float) -> float:
    """`a` if `b` is no number, as is the speed of a string's gap at its very pivot."""
    return b if b < a else a


@callback
def guards(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    """The inner dynamics' guards, and then one for each row.

    An open gap's also ends where the gap turns round, so no dip below 0 is too brief to be seen.
    """
    keep_loops()
    if p[INNER_GUARDS]:
        call(int(p[GUARDS]), t, state, block(p, INNER_OWN), out)
    if p[ENGAGED_COUNT]:
        call(int(p[ALL_RATES]), t, state, p, block(p, FREE_RATES))
    else:
        call(int(p[WRITE_ROWS]), t, state, block(p, ROWS_CONSTANTS), block(p, TABLE))
    contacts, own = int(p[CONTACTS]), pointer(out, int(p[INNER_GUARDS]))
    for i in range(int(p[ROWS])):
        mode, force, row = block(p, MODE)[i], block(p, FORCE)[i], row_of(p, i)
        if i >= contacts and mode == FREE:  # until a pressed contact's friction wakes
            is_pressed = i < 2 * contacts and block(p, MODE)[i - contacts] == HELD
            own[i] = -1.0 if is_pressed and row[COEFFICIENT] > 0 else 1.0
            continue
        speed, rest, touch = motion_of(p, i, state)
        level, leeway = block(p, LEVEL)[i], block(p, LEEWAY)[i]
        leeway = leeway + rest / 2 if leeway >= 0 else 0.0
        if mode != HELD:
            onward = block(p, HEADING)[i] * speed + leeway
            own[i] = _least(row[VALUE] - level, onward) if i < contacts else onward + 1e-300
            continue
        weak = slacks(p, i)[0]
        if i < contacts:
            holding = min(force + 2 * weak, abs(level) + touch / 2 - abs(row[VALUE]))
            if force > _CLEARLY * weak:
                block(p, STATUS)[i] = _FIRM
        else:
            holding = max(bound(p, i), 0.0) + 2 * weak - abs(force)
        own[i] = min(holding, leeway - abs(speed))


@callback
def sharp(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    call(int(p[SHARP]), t, state, block(p, INNER_OWN), out)


@helper
def _sort_rows(state: Pointer, p: Pointer) -> None:
    """Hold, for now, whatever is at rest. A friction that slides keeps its direction."""
    keep_loops()
    contacts, mode, undecided = int(p[CONTACTS]), block(p, MODE), block(p, UNDECIDED)
    disengage(p)
    for i in range(int(p[ROWS])):
        row, (speed, rest, touch) = row_of(p, i), motion_of(p, i, state)
        if i < contacts:
            acts = row[VALUE] <= touch and speed <= rest
        else:
            acts = i >= 2 * contacts or (mode[i - contacts] == HELD and row[COEFFICIENT] > 0)
        if acts and (i < contacts or abs(speed) <= rest + block(p, LEEWAY)[i]):
            mode[i], undecided[i] = HELD, 1.0
        elif acts:
            mode[i] = math.copysign(1.0, speed)


@helper
def _bring_to_rest(t: float, state: Pointer, p: Pointer) -> bool:
    """Take from the held rows what little speed they have. False if none is held.

    A row that is setting off keeps its own, or each event elsewhere would send it back to rest.
    """
    keep_loops()
    mode, heading = block(p, MODE), block(p, HEADING)
    holds = False
    for i in range(int(p[ROWS])):
        holds |= mode[i] == HELD
    if not holds:
        return False
    for i in range(int(p[ROWS])):
        heading[i], mode[i] = mode[i], HELD if mode[i] == HELD else FREE
    couple(p)
    for a in range(int(p[ENGAGED_COUNT])):
        i = int(block(p, ENGAGED)[a])
        pose(p, i, motion_of(p, i, state)[0], 0.0)
    solve(p, False)
    push(p, pointer(state, 1))
    for i in range(2 * int(p[CONTACTS]), int(p[ROWS])):
        for k in range(int(p[COORDINATES])):
            if mode[i] == HELD and row_of(p, i)[JACOBIAN + k]:
                state[2 * k + 1] = 0.0
    write_mobility(t, state, p)
    for i in range(int(p[ROWS])):
        mode[i] = heading[i]
    return True


@helper
def _sliding_contact(p: Pointer) -> int:
    """The CULPRIT if it slides, or else another contact that does, or −1."""
    keep_loops()
    contacts, found = int(p[CONTACTS]), -1
    for i in range(contacts):
        slides = block(p, MODE)[i + contacts] != FREE and not block(p, UNDECIDED)[i + contacts]
        if slides and (found < 0 or i == p[CULPRIT]):
            found = i
    return found


@helper
def _is_ambiguous(p: Pointer) -> bool:
    """Whether sliding friction lets a contact either press or part: Painlevé's other paradox."""
    keep_loops()
    contacts, mode, undecided = int(p[CONTACTS]), block(p, MODE), block(p, UNDECIDED)
    force, response = block(p, FORCE), block(p, RESPONSE)
    for i in range(contacts if _sliding_contact(p) >= 0 else 0):
        if undecided[i]:
            (weak, slow), pressing, parting, agrees = slacks(p, i), 0.0, 0.0, True
            for _ in range(2):
                mode[i] = HELD - mode[i]
                solve(p, True)
                agrees &= is_solved(p)
                pressing, parting = max(pressing, force[i]), max(parting, response[i])
            if agrees and pressing > _CLEARLY * weak and parting > _CLEARLY * slow:
                p[CULPRIT] = i
                return True
    return False


@helper
def _note_changes(t: float, p: Pointer) -> None:
    keep_loops()
    contacts, mode, status = int(p[CONTACTS]), block(p, MODE), block(p, STATUS)
    for i in range(int(p[ROWS])):
        before, (weak, slow) = status[i], slacks(p, i)
        if i < contacts:
            presses = before == _FIRM or block(p, FORCE)[i] > _CLEARLY * weak
            status[i] = _FIRM if mode[i] == HELD and presses else _LOOSE
            kind = LANDED if status[i] == _FIRM else LIFTED
        else:
            # One at its bound may be held still by another, as under a box with two corners.
            is_still = block(p, UNDECIDED)[i] and abs(block(p, RESPONSE)[i]) < 1e-3 * slow
            status[i] = _FIRM if mode[i] == HELD or is_still else _LOOSE
            kind = STUCK if status[i] == _FIRM else SLIPPED
            is_idle = mode[i] == FREE or not row_of(p, i)[COEFFICIENT] > 0
            if is_idle or (i < 2 * contacts and status[i - contacts] != _FIRM):
                status[i] = _UNKNOWN
        if before != _UNKNOWN and status[i] != _UNKNOWN and status[i] != before:
            note(block(p, JOURNAL), t, kind, i if i < contacts else i - contacts)


@helper
def _set_guards(state: Pointer, p: Pointer) -> None:
    """So that each starts above 0. A LEEWAY of −1 is none at all, for a stop on the dot."""
    keep_loops()
    contacts, mode = int(p[CONTACTS]), block(p, MODE)
    level, heading, leeway = block(p, LEVEL), block(p, HEADING), block(p, LEEWAY)
    for i in range(int(p[ROWS])):
        gap, (speed, rest, touch) = row_of(p, i)[VALUE], motion_of(p, i, state)
        resting = block(p, UNDECIDED)[i]
        is_slow = resting or mode[i] * speed < 0
        leeway[i] = abs(speed) if is_slow else 0.0 if i < contacts else -1.0
        if i < contacts:
            heading[i] = -1.0 if speed < -rest / 4 and not resting else 1.0
            level[i] = gap if mode[i] == HELD else min(gap, 0.0) - touch / 2 if gap <= touch else 0
        else:
            heading[i] = mode[i]
            if i < 2 * contacts and mode[i - contacts] == FREE:
                mode[i] = FREE
        block(p, UNDECIDED)[i] = 0.0
    _pose_forces(p, block(p, FREE_RATES))
    solve(p, False)


@callback
def switch(t: float, state: Pointer, p: Pointer, _: Pointer) -> None:
    """Make the impacts, and find the modes."""
    keep_loops()
    contacts, free = int(p[CONTACTS]), block(p, FREE_RATES)
    call(int(p[ALL_RATES]), t, state, p, free)  # in the modes that have just ended
    call(int(p[WRITE_ROWS]), t, state, block(p, ROWS_CONSTANTS), block(p, TABLE))
    for i in range(contacts):
        block(p, CLOSING)[i] = -_acceleration_of(p, i, free)[0]
    for i in range(contacts, int(p[ROWS])):  # what has just turned is at rest, however coarse t is
        mode, speed = block(p, MODE)[i], row_of(p, i)[VALUE]
        block(p, LEEWAY)[i] = abs(speed) if abs(mode) == 1 and mode * speed < 0 else 0.0
    p[LEAST_LOAD] = 0.0
    if not (close_gaps(t, state, p) and collide(t, state, p)):
        p[FAULT] = JAMMED
        return
    write_mobility(t, state, p)
    _sort_rows(state, p)
    for again in range(2):  # coming to rest moves the forces, and may take one past its guard
        call(int(p[RATES]), t, state, block(p, INNER), free)
        _pose_forces(p, free)
        if math.isfinite(p[LOAD]) and (not decide(p) or _is_ambiguous(p)):
            slider = _sliding_contact(p)
            p[FAULT], p[CULPRIT] = (JAMMED, p[CULPRIT]) if slider < 0 else (PARADOX, float(slider))
            return
        if again or not _bring_to_rest(t, state, p):
            break
    _note_changes(t, p)
    p[LEAST_LOAD] = p[LOAD]
    _set_guards(state, p)
