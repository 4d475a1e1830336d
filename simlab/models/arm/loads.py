"""What a motion asks of the joints and of the base. Every array has a row for each moment.

Rest is the motion with no rates, so static and dynamic loads are one calculation.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from simlab.core.compiler.generated import derived
from simlab.core.values.arrays import Array
from simlab.models.arm.linkage import Linkage, Mask

code = derived("simlab.models.arm.derivation")

G = 9.81

_SIDES = np.array([1.0, -1.0])  # the edges of the base


class Build(NamedTuple):
    """All that a load depends on, beyond the geometry and the payload."""

    masses: tuple[float, ...]
    ratings: tuple[float, ...]
    base_mass: float
    base_width: float
    counterweight: float
    counterweight_x: float
    joint_masses: tuple[float, ...]
    pedestal: float  # from the base's foot to the shoulder
    bolted: bool
    safety_factor: float

    @property
    def ballast_x(self) -> float:
        """Where the counterweight really is: it stays on the base."""
        return min(max(self.counterweight_x, -self.base_width / 2), self.base_width / 2)

    @property
    def by_torque(self) -> slice:
        """The columns of `Loads.reserves` that are the joints', each twice."""
        return slice(2 * len(self.ratings))

    @property
    def by_tipping(self) -> slice:
        return slice(2 * len(self.ratings), None)


class Efforts(NamedTuple):
    """What each kilogram of each body needs. The bodies are the links, and then the payload."""

    joints: Array
    centres: Array
    fx: Array
    fy: Array
    moment: Array  # about the shoulder
    swings: Array  # the joints' accelerations, for the masses that sit there


def efforts(
    linkage: Linkage, angles: Array, rates: Array | None = None, accelerations: Array | None = None
) -> Efforts:
    joints = linkage.joints(angles)
    swings = pulls = np.zeros(joints.shape)
    lengths: Any = 0.0
    turning: Any = 0.0  # which count only while a link turns
    if rates is not None and accelerations is not None:
        headings = [it.cumsum(axis=1) for it in (angles, rates, accelerations)]
        swings[:, 1:, 0], swings[:, 1:, 1] = code.span_acceleration(linkage.lengths, *headings)
        swings, turning = swings.cumsum(axis=1), np.zeros(joints.shape[:2])
        pulls, lengths = _at_centres(swings), np.append(linkage.lengths, 0.0)
        turning[:, :-1] = headings[2]
    centres = _at_centres(joints)
    return Efforts(joints, centres, *_per_kg(lengths, centres, pulls, turning), swings)


def _per_kg(
    lengths: Array | float, places: Array, swings: Array, turning: Array | float
) -> tuple[Array, Array, Array]:
    x, y, ax, ay = places[..., 0], places[..., 1], swings[..., 0], swings[..., 1]
    return code.effort_per_kg(G, lengths, x, y, ax, ay, turning)


def _at_centres(at_joints: Array) -> Array:
    centres = at_joints.copy()
    centres[:, :-1] = (at_joints[:, :-1] + at_joints[:, 1:]) / 2
    return centres


@cache
def _overhangs(bodies: int) -> Array:
    """Which bodies may overturn the arm together, a column for each case.

    Up to three links it is every case. Beyond, those that alternate more than that are left out.
    """
    cases = np.array(list(product((False, True), repeat=bodies)))
    return cases[np.diff(cases).sum(axis=1) <= 3].T


@dataclass(frozen=True, eq=False)
class Loads:
    """A link and the mass at its first joint are one body. Tipping is about the base's foot.

    The safety factor divides each rating, and each moment that rights the arm.
    """

    build: Build
    efforts: Efforts
    carried: Array | float  # kg at the tip

    @cached_property
    def _masses(self) -> Array:
        masses = np.empty_like(self.efforts.fy)
        masses[:, :-1], masses[:, -1] = self.build.masses, self.carried
        return masses

    @cached_property
    def _needs(self) -> list[Array]:
        """Of each whole body: the forces along x and y, and their moment about the shoulder."""
        joints, _, *per_kg, swings = self.efforts
        needs = [self._masses * it for it in per_kg]
        if any(self.build.joint_masses):
            for need, it in zip(needs, _per_kg(0.0, joints, swings, 0.0), strict=True):
                need[:, :-1] += it[:, :-1] * self.build.joint_masses
        return needs

    @cached_property
    def torques(self) -> Array:
        """At each joint; positive when it holds up a weight toward +x."""
        joints = self.efforts.joints
        fx, fy, moment = (it[:, ::-1].cumsum(axis=1)[:, :0:-1] for it in self._needs)
        return moment - joints[:, :-1, 0] * fy + joints[:, :-1, 1] * fx

    @cached_property
    def cog(self) -> Array:
        """The centre of gravity of the whole: links, joints, payload, base and counterweight."""
        build, standing = self.build, self.build.base_mass + self.build.counterweight
        first_moment = np.einsum("rb,rbk->rk", self._masses, self.efforts.centres)
        first_moment += np.array(build.joint_masses) @ self.efforts.joints[:, :-1]
        first_moment += build.counterweight * build.ballast_x, -standing * build.pedestal
        total = self._masses.sum(axis=1, keepdims=True) + sum(build.joint_masses) + standing
        return first_moment / total

    @cached_property
    def _on_base(self) -> tuple[Array, Array]:
        """Each body's downward force on the base, and its moment about the base's middle."""
        fx, fy, moment = self._needs
        return fy, moment - self.build.pedestal * fx

    @cached_property
    def _on_ground(self) -> Array:
        """The downward force of the whole."""
        return self._on_base[0].sum(axis=1) + G * (self.build.base_mass + self.build.counterweight)

    @cached_property
    def anchor_moment(self) -> Array:
        """What the ground, or the bolts, must bear about the base's middle; signed as a torque."""
        return self._on_base[1].sum(axis=1) + G * self.build.counterweight * self.build.ballast_x

    @cached_property
    def zmp(self) -> Array:
        """Where the ground must push: under the centre of gravity at rest, NaN on lift-off."""
        return self.anchor_moment / np.where(self._on_ground > 0, self._on_ground, np.nan)

    @cached_property
    def margin(self) -> Array:
        """From the zero-moment point to the nearer edge of the base; negative beyond it.

        Only then does the arm really go over, whatever the safety factor. Bolted, it is infinite.
        """
        if self.build.bolted:
            return np.full_like(self.zmp, np.inf)
        return np.where(np.isnan(self.zmp), -np.inf, self.build.base_width / 2 - np.abs(self.zmp))

    def _about_edges(self, build: Build) -> tuple[Array, Array]:
        """The moments that right the arm about each edge: the base's, and those of the bodies."""
        (force, moment), edge = self._on_base, build.base_width / 2
        middle = G * (build.base_mass + build.counterweight) * edge
        base = middle - G * build.counterweight * build.ballast_x * _SIDES
        return base, edge * force[:, np.newaxis] - _SIDES[:, np.newaxis] * moment[:, np.newaxis]

    def _balance(self, build: Build) -> tuple[Array, Array]:
        """The sums of the moments that right and that overturn, a column for each edge."""
        base, bodies = self._about_edges(build)
        return base + np.maximum(bodies, 0).sum(axis=2), np.maximum(-bodies, 0).sum(axis=2)

    @cached_property
    def safety(self) -> Array:
        """About the worse edge: the moments that right the arm, over those that overturn it."""
        righting, overturning = self._balance(self.build)
        factors, counts = (
            np.full_like(righting, np.inf),
            (overturning > 0) & (not self.build.bolted),
        )
        return np.divide(righting, overturning, out=factors, where=counts).min(axis=1)

    def righting(self, build: Build) -> Array:
        """The moment to spare that holds the base of `build` down, about each of its two edges."""
        if build.bolted:  # any that is positive, and that no load changes
            return np.full((len(self._masses), len(_SIDES)), max(build.ratings))
        righting, overturning = self._balance(build)
        return righting / build.safety_factor - overturning

    @cached_property
    def spare(self) -> Array:
        """The `reserves`, with only the least of those about each edge."""
        ratings = np.array(self.build.ratings) / self.build.safety_factor
        spare = (ratings - self.torques, ratings + self.torques, self.righting(self.build))
        return np.concatenate(spare, axis=1)

    @cached_property
    def reserves(self) -> Array:
        """The moment to spare against each way to fail: see `Build.by_torque` and `by_tipping`.

        Each is linear in the payload, in the accelerations and in the squared rates. A safety
        factor weighs a body by whether it rights or overturns, so each such case is then a way.
        """
        build = self.build
        if build.bolted or build.safety_factor == 1:
            return self.spare
        weights = np.where(_overhangs(self._masses.shape[1]), 1, 1 / build.safety_factor)
        base, bodies = self._about_edges(build)
        cases = [it / build.safety_factor + bodies[:, i] @ weights for i, it in enumerate(base)]
        return np.concatenate([self.spare[:, build.by_torque], *cases], axis=1)

    @property
    def overloaded(self) -> Mask:
        return (self.spare[:, self.build.by_torque] < 0).any(axis=1)

    @property
    def tipping(self) -> Mask:
        """Whether it tips, or stands with less than the safety factor."""
        return (self.spare[:, self.build.by_tipping] < 0).any(axis=1)

    @property
    def joint_use(self) -> Array:
        """The greatest share of what it is allowed that any joint takes."""
        return (np.abs(self.torques) / self.build.ratings).max(axis=1) * self.build.safety_factor

    @property
    def base_use(self) -> Array:
        """The share of the way to `tipping` that the zero-moment point has gone."""
        if self.build.bolted:
            return np.zeros_like(self.zmp)
        hold = np.where(self._on_ground > 0, self._on_ground, np.nan) * self.build.base_width / 2
        return np.where(np.isnan(hold), np.inf, 1 - self.spare[:, -2:].min(axis=1) / hold)

    def payload_range(self, ways: slice = slice(None)) -> tuple[Array, Array]:
        """The least and greatest payload that leave these of the `reserves` unspent."""
        empty = replace(self, carried=0.0).spare[:, ways]
        per_kg = replace(self, carried=1.0).spare[:, ways] - empty
        with np.errstate(divide="ignore", invalid="ignore"):
            bounds = -empty / per_kg
        least = np.where(per_kg > 0, bounds, 0.0).max(axis=1)
        unaffected = np.where((per_kg == 0) & (empty < 0), -np.inf, np.inf)
        return np.maximum(least, 0.0), np.where(per_kg < 0, bounds, unaffected).min(axis=1)

    def capacity(self, ways: slice = slice(None)) -> Array:
        """The most that could be carried: 0 where nothing can."""
        least, greatest = self.payload_range(ways)
        return np.where(greatest >= least, greatest, 0.0)
