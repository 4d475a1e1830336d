"""What a motion asks of the joints and of the base. Every array has a row for each moment.

Rest is the motion with no rates, so static and dynamic loads are one calculation.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simlab.core.compiler.generated import derived
from simlab.core.values.arrays import Array
from simlab.models.arm.linkage import Linkage, Mask

code = derived("simlab.models.arm.derivation")

G = 9.81
BY_TORQUE, BY_TIPPING = slice(None, -2), slice(-2, None)  # the columns of `Loads.reserves`


class Build(NamedTuple):
    """All that a load depends on, beyond the geometry and the payload."""

    masses: tuple[float, ...]
    ratings: tuple[float, ...]
    base_mass: float
    base_width: float
    counterweight: float
    counterweight_x: float
    joint_masses: tuple[float, ...]
    pedestal: float
    bolted: bool
    safety_factor: float

    @property
    def ballast_x(self) -> float:
        """Where the counterweight really is: it stays on the base."""
        return min(max(self.counterweight_x, -self.base_width / 2), self.base_width / 2)


class Efforts(NamedTuple):
    """What each kilogram of each body needs. The bodies are the links, and then the payload."""

    joints: Array
    centres: Array
    fx: Array
    fy: Array
    moment: Array  # about the shoulder


def efforts(
    linkage: Linkage, angles: Array, rates: Array | None = None, accelerations: Array | None = None
) -> Efforts:
    joints = linkage.joints(angles)
    swings, turning = np.zeros_like(joints), np.zeros(joints.shape[:2])
    if rates is not None and accelerations is not None:
        headings = [it.cumsum(axis=1) for it in (angles, rates, accelerations)]
        swings[:, 1:, 0], swings[:, 1:, 1] = code.span_acceleration(linkage.lengths, *headings)
        swings, turning[:, :-1] = swings.cumsum(axis=1), headings[2]
    centres, swings = _at_centres(joints), _at_centres(swings)
    x, y, ax, ay = centres[..., 0], centres[..., 1], swings[..., 0], swings[..., 1]
    lengths = np.append(linkage.lengths, 0.0)
    return Efforts(joints, centres, *code.effort_per_kg(G, lengths, x, y, ax, ay, turning))


def _at_centres(at_joints: Array) -> Array:
    centres = at_joints.copy()
    centres[:, :-1] = (at_joints[:, :-1] + at_joints[:, 1:]) / 2
    return centres


@dataclass(frozen=True, eq=False)
class Loads:
    build: Build
    efforts: Efforts
    carried: Array | float  # kg at the tip

    @cached_property
    def _masses(self) -> Array:
        masses = np.empty_like(self.efforts.fy)
        masses[:, :-1], masses[:, -1] = self.build.masses, self.carried
        return masses

    @cached_property
    def torques(self) -> Array:
        """At each joint; positive when it holds up a weight toward +x."""
        joints, _, *needs = self.efforts
        fx, fy, moment = ((self._masses * it)[:, ::-1].cumsum(axis=1)[:, :0:-1] for it in needs)
        return moment - joints[:, :-1, 0] * fy + joints[:, :-1, 1] * fx

    @cached_property
    def cog(self) -> Array:
        """The centre of gravity of the whole: links, payload, base and counterweight."""
        build = self.build
        first_moment = np.einsum("rb,rbk->rk", self._masses, self.efforts.centres)
        first_moment[:, 0] += build.counterweight * build.ballast_x
        total = self._masses.sum(axis=1, keepdims=True) + build.base_mass + build.counterweight
        return first_moment / total

    @cached_property
    def _on_base(self) -> tuple[Array, Array]:
        """The arm's downward force on the base, and its moment."""
        force, moment = self._masses * self.efforts.fy, self._masses * self.efforts.moment
        return force.sum(axis=1), moment.sum(axis=1)

    def _on_ground(self, build: Build) -> tuple[Array, Array]:
        force, moment = self._on_base
        weight = G * (build.base_mass + build.counterweight)
        return force + weight, moment + G * build.counterweight * build.ballast_x

    @cached_property
    def zmp(self) -> Array:
        """Where the ground must push: under the centre of gravity at rest, NaN on lift-off."""
        force, moment = self._on_ground(self.build)
        return moment / np.where(force > 0, force, np.nan)

    @cached_property
    def margin(self) -> Array:
        """From the zero-moment point to the nearer edge of the base; negative beyond it."""
        return np.where(np.isnan(self.zmp), -np.inf, self.build.base_width / 2 - np.abs(self.zmp))

    @cached_property
    def safety(self) -> Array:
        """About the worse edge: the moments that right the arm, over those that overturn it."""
        build, factors = self.build, []
        edge = build.base_width / 2
        for side in (-1, 1):
            moments = self._masses * (edge * self.efforts.fy - side * self.efforts.moment)
            righting = np.maximum(moments, 0).sum(axis=1) + G * (
                build.base_mass * edge + build.counterweight * (edge - side * build.ballast_x)
            )
            overturning = np.maximum(-moments, 0).sum(axis=1)
            unbounded = np.full_like(righting, np.inf)
            factors.append(np.divide(righting, overturning, out=unbounded, where=overturning > 0))
        return np.minimum(*factors)

    def righting(self, build: Build) -> Array:
        """The net moment that holds the base of `build` down, about each of its two edges."""
        force, moment = self._on_ground(build)
        hold = force * build.base_width / 2
        return np.column_stack([hold - moment, hold + moment])

    @cached_property
    def reserves(self) -> Array:
        """The moment to spare against each way to fail. Each is linear in the payload."""
        ratings = np.array(self.build.ratings)
        spare = (ratings - self.torques, ratings + self.torques, self.righting(self.build))
        return np.concatenate(spare, axis=1)

    @property
    def overloaded(self) -> Mask:
        return (self.reserves[:, BY_TORQUE] < 0).any(axis=1)

    @property
    def tipping(self) -> Mask:
        return (self.reserves[:, BY_TIPPING] < 0).any(axis=1)

    @property
    def joint_use(self) -> Array:
        """The greatest share of its rating that any joint takes."""
        return (np.abs(self.torques) / self.build.ratings).max(axis=1)

    @property
    def base_use(self) -> Array:
        """The share of the way to the base's edge that the zero-moment point has gone."""
        return 1 - self.margin / (self.build.base_width / 2)

    def payload_range(self, ways: slice = slice(None)) -> tuple[Array, Array]:
        """The least and greatest payload that leave these of the `reserves` unspent."""
        empty = replace(self, carried=0.0).reserves[:, ways]
        per_kg = replace(self, carried=1.0).reserves[:, ways] - empty
        with np.errstate(divide="ignore", invalid="ignore"):
            bounds = -empty / per_kg
        least = np.where(per_kg > 0, bounds, 0.0).max(axis=1)
        unaffected = np.where((per_kg == 0) & (empty < 0), -np.inf, np.inf)
        return np.maximum(least, 0.0), np.where(per_kg < 0, bounds, unaffected).min(axis=1)

    def capacity(self, ways: slice = slice(None)) -> Array:
        """The most that could be carried: 0 where nothing can."""
        least, greatest = self.payload_range(ways)
        return np.where(greatest >= least, greatest, 0.0)
