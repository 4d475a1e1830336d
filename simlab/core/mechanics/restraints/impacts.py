"""Jumps of the state: impacts, and the tiny ones that keep what touches from drifting."""

from simlab.core.compiler.kernels import Pointer, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.journal import IMPACT, note
from simlab.core.mechanics.restraints.complementarity import couple, decide, pose
from simlab.core.mechanics.restraints.rows import BY_TIME, COEFFICIENT, JACOBIAN, VALUE
from simlab.core.mechanics.restraints.workspace import (
    CARRIED,
    CLOSING,
    CONTACTS,
    COORDINATES,
    CULPRIT,
    ENGAGED,
    ENGAGED_COUNT,
    FORCE,
    FREE,
    GIVE,
    HEAT,
    HELD,
    JOURNAL,
    MODE,
    RESPONSE,
    ROWS,
    UNDECIDED,
    UNFORCED,
    WORK,
    block,
    motion_of,
    row_of,
    write_mobility,
)

_SHIFTS = 12  # of Newton's method
_SUNK = 100.0  # times the gap that counts as touching
_ROUNDS = 1000  # of impacts at one moment, after which they lose their bounce


@helper
def push(p: Pointer, target: Pointer) -> float:
    """Add W·Jᵀ·force to every second number. Returns the power of what moves the restraints."""
    keep_loops()
    n, power, carried = int(p[COORDINATES]), 0.0, block(p, CARRIED)
    for a in range(int(p[ENGAGED_COUNT])):
        i = int(block(p, ENGAGED)[a])
        force, row, give = block(p, FORCE)[i], row_of(p, i), pointer(block(p, GIVE), i * n)
        power -= force * row[BY_TIME]
        for k in range(n):
            target[2 * k] += force * give[k]
            power -= force * row[JACOBIAN + k] * carried[k]
    return power


@helper
def disengage(p: Pointer) -> None:
    keep_loops()
    for i in range(int(p[ROWS])):
        block(p, MODE)[i], block(p, UNDECIDED)[i] = FREE, 0.0


@helper
def close_gaps(t: float, state: Pointer, p: Pointer) -> bool:
    """Shift to 0 the gaps that have drifted. False if there is no room. It writes the table."""
    keep_loops()
    mode, undecided, deepest = block(p, MODE), block(p, UNDECIDED), 0.0
    for shift in range(_SHIFTS + 1):
        write_mobility(t, state, p)
        disengage(p)
        furthest = deepest = 0.0
        for i in range(int(p[CONTACTS])):
            gap, (speed, rest, touch) = row_of(p, i)[VALUE], motion_of(p, i, state)
            if gap <= touch:
                lasts = abs(speed) <= rest and gap > 0 and shift < 2
                mode[i], undecided[i] = HELD, not lasts
                furthest = max(furthest, (gap if lasts else -gap) / touch)
                if -gap > deepest * touch:
                    deepest, p[CULPRIT] = -gap / touch, i
        if furthest < 0.01 or shift == _SHIFTS:
            break
        couple(p)
        for a in range(int(p[ENGAGED_COUNT])):
            i = int(block(p, ENGAGED)[a])
            pose(p, i, row_of(p, i)[VALUE], abs(row_of(p, i)[VALUE]))
        if decide(p):
            push(p, state)
        elif shift >= 2:
            break
    return deepest < _SUNK


@helper
def _gather(state: Pointer, p: Pointer, everything: bool) -> bool:
    """Engage the gaps that are closing, with those that rest and have no bounce to pass on."""
    keep_loops()
    contacts, closing = int(p[CONTACTS]), False
    mode, undecided = block(p, MODE), block(p, UNDECIDED)
    disengage(p)
    for i in range(contacts):
        row, (speed, rest, touch) = row_of(p, i), motion_of(p, i, state)
        is_dead = speed <= rest and row[COEFFICIENT] <= 0
        if row[VALUE] <= touch and (speed < -rest or is_dead or everything):
            mode[i], undecided[i] = HELD, 1.0
            closing |= speed < -rest
            if row_of(p, i + contacts)[COEFFICIENT] > 0:
                mode[i + contacts], undecided[i + contacts] = HELD, 1.0
    return closing


@helper
def _impulses(state: Pointer, p: Pointer, share: float) -> tuple[bool, float, float]:
    """With a share of each restitution: whether they exist, their heat, and its terms' size."""
    keep_loops()
    engaged, heat, size = block(p, ENGAGED), 0.0, 0.0
    for a in range(int(p[ENGAGED_COUNT])):
        i = int(engaged[a])
        speed, rest, touch = motion_of(p, i, state)
        bounce = min(max(row_of(p, i)[COEFFICIENT], 0.0), 1.0) if i < p[CONTACTS] else 0.0
        if (bounce * speed) ** 2 < 2 * block(p, CLOSING)[i] * touch:
            bounce = 0.0  # too low to clear the contact: it would only chatter, for ever if elastic
        pose(p, i, speed * (1 + share * bounce), abs(speed) + 1e7 * rest)
    found = decide(p)
    for a in range(int(p[ENGAGED_COUNT])):
        i = int(engaged[a])
        impulse, before = block(p, FORCE)[i], motion_of(p, i, state)[0]
        change = block(p, RESPONSE)[i] - block(p, UNFORCED)[i]
        heat, size = heat - impulse * (before + change / 2), size + abs(impulse * before)
    return found, heat, size


@helper
def collide(t: float, state: Pointer, p: Pointer) -> bool:
    """Newton's law at every gap that is closing, in rounds until none is. False if they jam.

    So a blow travels along a row of balls one contact at a time, and a bar that falls flat
    rebounds flat. With friction that law can gain energy, and then the bounce is cut to gain none.
    """
    keep_loops()
    for count in range(_ROUNDS + 2):
        if not _gather(state, p, count >= _ROUNDS):
            return True
        couple(p)
        safe = 0.0
        excessive = share = 1.0 if count < _ROUNDS else 0.0
        for halving in range(42):
            found, heat, size = _impulses(state, p, share)
            if found and heat >= -1e-12 * size:
                safe = share
            else:
                excessive = share
            if safe == excessive or halving == 41:
                break
            share = (safe + excessive) / 2 if halving < 40 else safe
        if not found:
            return False
        for i in range(int(p[CONTACTS])):
            speed, rest, _ = motion_of(p, i, state)
            if count <= p[CONTACTS] and block(p, FORCE)[i] > 0 and speed < -1e3 * rest:
                note(block(p, JOURNAL), t, IMPACT, i)
        state[int(p[HEAT])] += heat
        state[int(p[WORK])] += push(p, pointer(state, 1))
    return False
