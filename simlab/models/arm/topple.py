"""A machine that goes over: its joints lock, and it turns as one body about an edge of its base.

The tilt is positive toward +x, as the joints' angles are. A place is x + iy, from that edge, so a
tilt α multiplies it by exp(−iα).
"""

import math
from functools import cached_property, lru_cache

import numpy as np

from simlab.core.compiler.kernels import Pointer, callback
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.values.arrays import Array
from simlab.models.arm.design import Design
from simlab.models.arm.loads import G, Loads, efforts

LANDS, ROCKS_BACK = range(2)  # the guards
# The constants: the tilt's index, the weight's pull when level and when on its side, the side (±1),
# and the tilt at which it lands.
_TILT, _LEVEL_PULL, _SIDE_PULL, _SIDE, _LANDING = range(5)

_PROPPED = 1e-6  # rad: with less room than this to fall, it leans on what it touches
_SCAN = np.linspace(0, 1, 1025)
_HAIR = 1e-13  # rad, so that a guard is never 0 at the start


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    at = int(p[_TILT])
    for i in range(at):
        out[i] = 0.0
    out[at] = state[at + 1]
    out[at + 1] = p[_LEVEL_PULL] * math.cos(state[at]) + p[_SIDE_PULL] * math.sin(state[at])


@callback
def guards(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    tilt = p[_SIDE] * state[int(p[_TILT])]
    out[LANDS], out[ROCKS_BACK] = p[_LANDING] - tilt + _HAIR, tilt + _HAIR


@lru_cache(maxsize=8)
def _falling(*constants: float) -> Dynamics:
    moving = int(constants[_TILT]) + 2
    return Dynamics(
        rates, np.array(constants), moving, tolerance=1e-12, guards=guards, guard_count=2
    )


def pivot_of(design: Design, side: Array | float) -> Array:
    """The edge of the base on that side (±1), or its middle for 0."""
    return np.multiply.outer(side, (design.base_width / 2, 0)) + np.array((0, design.footing))


def tilted(points: Array, tilt: Array | float, pivot: Array) -> Array:
    """Rows of (x, y), for one tilt or for each of many."""
    turn = np.expm1(-1j * np.asarray(tilt))[..., np.newaxis]
    shift = turn * _complex(points - pivot[..., np.newaxis, :])
    return points + np.stack([shift.real, shift.imag], axis=-1)


def _complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


class RigidArm:
    """The machine in one pose with `carried` kg in hand, about its edge on `side` (±1)."""

    def __init__(self, design: Design, angles: Array, carried: float, side: float) -> None:
        self.design, self.side, build = design, side, design.build
        self._pivot, self._joints = pivot_of(design, side), design.linkage.joints(angles)
        self._chain = _complex(self._joints - self._pivot)
        on_base = np.array([0.0, build.ballast_x]) - self._pivot[0]
        self._places = np.append(self._lumped(self._chain), on_base)
        self._masses = np.array(
            [*build.masses, *build.joint_masses, carried, build.base_mass, build.counterweight]
        )
        self._spins = np.array(build.masses) * design.linkage.lengths**2 / 12
        self._inertia = self._masses @ np.abs(self._places) ** 2 + self._spins.sum()
        self._pull = G * (self._masses @ self._places) / self._inertia

    @staticmethod
    def _lumped(at_joints: Array) -> Array:
        """At the middle of each link, and then at each joint and the tip."""
        return np.append((at_joints[:-1] + at_joints[1:]) / 2, at_joints)

    def falls_at(self, tilt: float) -> bool:
        """Whether its weight turns it outward."""
        return bool(self.side * (self._pull * np.exp(-1j * tilt)).real > 0)

    def rate_on_locking(self, speeds: Array) -> float:
        """The joints' angular momentum about the edge goes to the whole, if it lifts the base."""
        turning = speeds.cumsum()
        velocities = self._lumped(np.append(0, (-1j * turning * np.diff(self._chain)).cumsum()))
        orbits = -self._masses[:-2] @ (self._places[:-2].conj() * velocities).imag
        rate = float((orbits + self._spins @ turning) / self._inertia)
        return rate if self.side * rate > 0 else 0.0

    @cached_property
    def landing(self) -> float:
        """The size of the tilt at which it first meets the ground or an obstacle."""
        drop = self.design.footing - self.design.linkage.ground  # from a bank
        heights = np.where(self._chain.imag > -drop, self._chain.imag, 0.0 - drop)
        out = self.side * self._chain.real
        bearings = np.arctan2(heights, out) + 2 * np.pi * ((heights < 0) & (out < 0))
        below = np.arctan2(drop, np.sqrt(np.maximum(heights**2 + out**2 - drop**2, 0)))
        low, high = 0.0, max(float((bearings + below).min()), 0.0)
        outline = np.vstack([pivot_of(self.design, 0.0), self._joints])
        for _ in range(3):
            tilts = low + _SCAN * (high - low)
            hits = self.design.cell.hit_by(tilted(outline, self.side * tilts, self._pivot))
            if not hits.any():
                return high
            low, high = tilts[max(hits.argmax() - 1, 0)], tilts[hits.argmax()]
        return float(low)

    @property
    def is_propped(self) -> bool:
        return self.landing < _PROPPED

    def dynamics(self) -> Dynamics:
        pull = complex(self._pull)
        return _falling(self.design.layout.tilt, pull.real, pull.imag, self.side, self.landing)


def steady_pose(design: Design, carried: float) -> Array | None:
    """Upright, if it stands so. Otherwise the clear pose that stands best, if any does."""
    linkage = design.linkage
    poses = np.vstack([linkage.home, linkage.scattered(4096)])
    lean = np.abs(Loads(design.build, efforts(linkage, poses), carried).cog[:, 0])
    steady = (lean < design.base_width / 2) & linkage.above_ground(poses)
    steady &= ~linkage.crosses(poses) & ~design.cell.hit_by(linkage.joints(poses))
    if not steady.any():
        return None
    return poses[0 if steady[0] else np.where(steady, lean, np.inf).argmin()]
