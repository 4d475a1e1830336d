"""Inverse kinematics: FABRIK within the joint limits and above the ground, compiled.

FABRIK makes the big moves, but crawls near a limit or a straight arm, so damped least squares
finishes each attempt. Both are local: where they stall, the search begins again from other poses.
Lengths are in units of the arm's whole reach.
"""

import math

import numpy as np

from simlab.core.compiler.kernels import Pointer, helper, kernel, pointer
from simlab.core.values.arrays import Array

MOST_LINKS = 8
MET = 1e-10  # a miss below this ends the search
SUNK = 1e-13  # a joint may be this far below the ground: rounding
GRAZE = 1e-14  # links that only touch do not cross

# The workspace `w` is rows of numbers. These are where they begin.
_ROW = MOST_LINKS + 1
_LENGTH, _LOW, _HIGH, _X, _Y, _POSE, _TRIAL, _STEP, _TASK, _NORMAL = range(0, 10 * _ROW, _ROW)
_LINKS, _GROUND, _AIM_X, _AIM_Y, _FIRMNESS, _FLOOR, _MISS, _DEPTH = range(_TASK, _TASK + 8)

_SWEEPS = 8
_POLISHES = 80
_CROSSED = 1e-8  # added to the miss of a pose that crosses itself, so that any other is preferred


def workspace(lengths: Array, low: Array, high: Array, ground: float) -> Array:
    w = np.zeros(_NORMAL + _ROW * _ROW)
    for first, row in ((_LENGTH, lengths), (_LOW, low), (_HIGH, high)):
        w[first : first + len(row)] = row
    w[_LINKS], w[_GROUND] = len(lengths), ground
    return w


@helper
def _clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@helper
def _wrap(angle: float) -> float:
    return angle - math.tau * np.rint(angle / math.tau)


@helper
def _limit(w: Pointer, i: int, angle: float) -> float:
    """The angle within the limits of joint `i` that points most nearly the same way."""
    middle = (w[_LOW + i] + w[_HIGH + i]) / 2
    turns = np.rint((angle - middle) / math.tau)
    return _clip(angle - math.tau * turns, w[_LOW + i], w[_HIGH + i])


@helper
def _copy(w: Pointer, source: Pointer, target: Pointer) -> None:
    for i in range(int(w[_LINKS])):
        target[i] = source[i]


@helper
def _cost(w: Pointer, pose: Pointer) -> float:
    """The squared miss, plus a penalty for joints below the floor. Notes where the joints are."""
    heading = x = y = penalty = depth = 0.0
    w[_X] = w[_Y] = 0.0
    for i in range(int(w[_LINKS])):
        heading += pose[i]
        x += w[_LENGTH + i] * math.sin(heading)
        y += w[_LENGTH + i] * math.cos(heading)
        w[_X + i + 1], w[_Y + i + 1] = x, y
        if y < w[_FLOOR]:
            penalty += w[_FIRMNESS] * (w[_FLOOR] - y) * (w[_FLOOR] - y)
            depth = w[_GROUND] - y if w[_GROUND] - y > depth else depth
    x, y = x - w[_AIM_X], y - w[_AIM_Y]
    w[_MISS], w[_DEPTH] = math.sqrt(x * x + y * y), depth
    return x * x + y * y + penalty


@helper
def _reach_backward(w: Pointer) -> None:
    """Put the tip on the target, and draw each joint after it."""
    n = int(w[_LINKS])
    x, y, outer = w[_AIM_X], w[_AIM_Y], 0.0
    for i in range(n - 1, -1, -1):
        w[_X + i + 1], w[_Y + i + 1] = x, y
        heading = math.atan2(x - w[_X + i], y - w[_Y + i])
        outer = heading if i == n - 1 else outer - _limit(w, i + 1, outer - heading)
        x -= w[_LENGTH + i] * math.sin(outer)
        y = _clip(y - w[_LENGTH + i] * math.cos(outer), w[_GROUND], math.inf)


@helper
def _reach_forward(w: Pointer, pose: Pointer) -> None:
    """From the shoulder out, point each link at its joint, as far as limits and ground allow."""
    x = y = heading = 0.0
    for i in range(int(w[_LINKS])):
        length = w[_LENGTH + i]
        angle = _limit(w, i, math.atan2(w[_X + i + 1] - x, w[_Y + i + 1] - y) - heading)
        if y + length * math.cos(heading + angle) < w[_GROUND]:
            steepest = math.acos(_clip((w[_GROUND] - y) / length, -1.0, 1.0))
            angle = _limit(w, i, math.copysign(steepest, _wrap(heading + angle)) - heading)
        pose[i] = angle
        heading += angle
        x, y = x + length * math.sin(heading), y + length * math.cos(heading)


@helper
def _linearise(w: Pointer, damping: float) -> None:
    """The normal equations of a step. A joint that is pressed against its limit takes no part."""
    n, x, y = int(w[_LINKS]), pointer(w, _X), pointer(w, _Y)
    for i in range(n):
        row = pointer(w, _NORMAL + i * _ROW)
        pull = (w[_AIM_X] - x[n]) * (y[n] - y[i]) - (w[_AIM_Y] - y[n]) * (x[n] - x[i])
        for j in range(i + 1):
            row[j] = (x[n] - x[i]) * (x[n] - x[j]) + (y[n] - y[i]) * (y[n] - y[j])
        for k in range(i + 1, n + 1):
            if y[k] < w[_FLOOR]:
                pull -= w[_FIRMNESS] * (w[_FLOOR] - y[k]) * (x[k] - x[i])
                for j in range(i + 1):
                    row[j] += w[_FIRMNESS] * (x[k] - x[i]) * (x[k] - x[j])
        stop = w[_HIGH + i] if pull > 0 else w[_LOW + i]
        row[i] += 1e30 if abs(w[_POSE + i] - stop) < 1e-12 else damping
        w[_STEP + i] = pull


@helper
def _take_step(w: Pointer) -> None:
    """Solve the normal equations by L·D·Lᵀ, for a trial pose within the limits."""
    n, step, m = int(w[_LINKS]), pointer(w, _STEP), pointer(w, _NORMAL)
    for k in range(n):
        for i in range(k + 1, n):
            factor = m[i * _ROW + k] / m[k * _ROW + k]
            step[i] -= factor * step[k]
            for j in range(k + 1, i + 1):
                m[i * _ROW + j] -= factor * m[j * _ROW + k]
    for k in range(n - 1, -1, -1):
        for i in range(k + 1, n):
            step[k] -= m[i * _ROW + k] * step[i]
        step[k] /= m[k * _ROW + k]
        w[_TRIAL + k] = _clip(w[_POSE + k] + step[k], w[_LOW + k], w[_HIGH + k])


@helper
def _descend(w: Pointer, sweeps: int) -> None:
    """Improve the pose: by FABRIK while that gains much, and then by Levenberg-Marquardt."""
    pose, trial = pointer(w, _POSE), pointer(w, _TRIAL)
    cost, caution = _cost(w, pose), 1.0
    for _ in range(_POLISHES):
        if cost < MET * MET / 100 or caution > 1e9:
            break
        if sweeps > 0:
            _reach_backward(w)
            _reach_forward(w, trial)
        else:
            _linearise(w, caution * (cost + 1e-12))
            _take_step(w)
        gain = 1 - _cost(w, trial) / cost
        if gain > 0:
            _copy(w, trial, pose)
        cost = _cost(w, pose)
        if sweeps > 0:
            sweeps = sweeps - 1 if gain > 0.5 else 0
        elif 0 <= gain < 1e-9:
            break
        else:
            caution *= 0.4 if gain > 0 else 6.0


@helper
def _attempt(w: Pointer, to_beat: float) -> float:
    """Work on the pose, and return its miss: infinite if it ends below the ground.

    The ground is soft at first, which lets the pose slide along it, and then ever firmer.
    """
    w[_FIRMNESS], w[_FLOOR] = 4.0, w[_GROUND]
    for stage in range(3):
        _descend(w, 0 if stage else _SWEEPS)
        if w[_DEPTH] <= SUNK or w[_MISS] < MET or w[_MISS] > to_beat:
            break
        w[_FIRMNESS] *= 5e3
        # At last the floor is raised by more than the penalty gives way.
        w[_FLOOR] = w[_GROUND] + stage * 1e-7 * w[_MISS]
    if w[_DEPTH] > SUNK:
        _reach_forward(w, pointer(w, _POSE))
        _cost(w, pointer(w, _POSE))
    return w[_MISS] if w[_DEPTH] <= SUNK else math.inf


@helper
def _straddles(w: Pointer, i: int, j: int) -> bool:
    """Whether link `j` has an end on each side of the line of link `i`. Link −1 is the pedestal."""
    x, y = w[_X + i + 1], w[_Y + i + 1]
    dx, dy = (0.0, w[_GROUND]) if i < 0 else (w[_X + i] - x, w[_Y + i] - y)
    near_x, near_y = (0.0, w[_GROUND]) if j < 0 else (w[_X + j], w[_Y + j])
    near = dx * (near_y - y) - dy * (near_x - x)
    far = dx * (w[_Y + j + 1] - y) - dy * (w[_X + j + 1] - x)
    return near * far < -GRAZE


@helper
def _crosses(w: Pointer) -> bool:
    """Whether a link passes through another or the pedestal, where the joints were last noted."""
    for j in range(1, int(w[_LINKS])):
        for i in range(-1, j - 1):
            if _straddles(w, i, j) and _straddles(w, j, i):
                return True
    return False


@kernel("void(f8[::1], f8[:, ::1], f8, f8[:, ::1], f8[:, ::1], f8[::1])")
def solve(
    space: Array, restarts: Array, loyalty: float, targets: Array, poses: Array, misses: Array
) -> None:
    """Move each of `poses` to its target, and write by how much it misses.

    A restart that does not meet the target either must come nearer by `loyalty` to be taken.
    Of two poses that are as near, one that does not cross itself is taken.
    """
    w, n = pointer(space, 0), poses.shape[1]
    for row in range(len(misses)):
        pose, aim = pointer(poses, row * n), pointer(targets, 2 * row)
        w[_AIM_X], w[_AIM_Y] = aim[0], aim[1]
        least = _clip(math.sqrt(aim[0] * aim[0] + aim[1] * aim[1]) - 1, 0.0, math.inf) + MET
        best = to_beat = math.inf
        for attempt in range(-1, len(restarts)):
            _copy(w, pose if attempt < 0 else pointer(restarts, attempt * n), pointer(w, _POSE))
            miss = _attempt(w, to_beat)
            crossed = _crosses(w)
            score = miss + _CROSSED if crossed else miss
            if score < to_beat or score < least:
                _copy(w, pointer(w, _POSE), pose)
                best, to_beat = miss, score - (loyalty if attempt < 0 and not crossed else MET)
            if score < least:
                break
        misses[row] = best
