"""The robot arm from Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.parameters import Numbers
from simlab.files.waypoints import named_or_given
from simlab.models.arm import system
from simlab.models.arm.linkage import Pose
from simlab.models.arm.loads import Loads, efforts
from simlab.models.arm.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Statics:
    """The loads in one pose at rest. Torques are positive for a weight toward +x."""

    cog: Array  # (x, y) of links, payload, base and counterweight together
    torque: float  # at the shoulder
    joint_torques: Array
    is_stable: bool
    overloaded: bool
    margin: float  # from the centre of gravity to the nearer edge of the base
    safety: float  # righting over overturning moments
    capacity: float  # the greatest payload in this pose
    anchor_moment: float  # on the bolts or the ground, about the middle of the base


class Arm:
    """A planar arm of 2 to 8 links, in SI units. Whatever is not given is as in the window.

    `limits` is a (low, high) for each joint. One mass, pair of limits or rating stands for every
    link. `obstacles` are rows of left, bottom, width and height. The `safety_factor` counts in
    `is_stable`, `overloaded` and `capacity` as it does in a verdict.
    """

    def __init__(
        self,
        lengths: ArrayLike | None = None,
        masses: ArrayLike | None = None,
        limits: ArrayLike | None = None,
        base_mass: float | None = None,
        base_width: float | None = None,
        torque_limit: ArrayLike | None = None,
        *,
        counterweight: float | None = None,
        counterweight_x: float | None = None,
        pedestal: float | None = None,
        bolted: bool | None = None,
        joint_masses: ArrayLike | None = None,
        speed_limit: ArrayLike | None = None,
        safety_factor: float | None = None,
        obstacles: ArrayLike | None = None,
    ) -> None:
        given = _given(
            lengths=lengths,
            masses=masses,
            limits=limits,
            base_mass=base_mass,
            base_width=base_width,
            torque_limit=torque_limit,
            counterweight=counterweight,
            counterweight_x=counterweight_x,
            pedestal=pedestal,
            bolted=bolted,
            joint_masses=joint_masses,
            speed_limit=speed_limit,
            safety_factor=safety_factor,
            obstacles=obstacles,
        )
        # Only `lengths` sets the number of links, so that any other list of the wrong size is told.
        listed = lengths is not None and not np.isscalar(lengths)
        given["links"] = len(
            system.Arm.lengths.read(lengths if listed else system.Arm.lengths.default)
        )
        self._system = system.Arm(given)

    def __repr__(self) -> str:
        return f"<Arm of {self._system.links} links, reaching {self._system.linkage.reach:g} m>"

    def solve(self, target: ArrayLike, start: ArrayLike | None = None) -> Pose:
        """The pose that puts the tip on `target` (x, y), or else the nearest allowed pose.

        It is found from the angles `start`; without them, from an arch with its elbow up.
        """
        x, y = system.Arm.target.read(target)
        begin = None if start is None else self._per_joint("start", start, "rad")
        return self._system.linkage.solve((x, y), begin)

    def statics(self, angles: ArrayLike, payload: float = 0.0) -> Statics:
        """The loads at rest, with `payload` kilograms at the tip."""
        loads = self._loads(payload, self._per_joint("angles", angles, "rad"))
        return Statics(
            cog=loads.cog[0],
            torque=float(loads.torques[0, 0]),
            joint_torques=loads.torques[0],
            is_stable=not loads.tipping[0],
            overloaded=bool(loads.overloaded[0]),
            margin=float(loads.margin[0]),
            safety=float(loads.safety[0]),
            capacity=float(loads.capacity()[0]),
            anchor_moment=float(loads.anchor_moment[0]),
        )

    def torques(
        self, angles: ArrayLike, rates: ArrayLike, accelerations: ArrayLike, payload: float = 0.0
    ) -> Array:
        """Inverse dynamics: the torque at each joint in this motion, signed as in `statics`."""
        return self._loads(
            payload,
            self._per_joint("angles", angles, "rad"),
            self._per_joint("rates", rates, "rad/s"),
            self._per_joint("accelerations", accelerations, "rad/s²"),
        ).torques[0]

    def verdict(
        self,
        waypoints: Sequence[Sequence[float | str]] | Array | str | Path,
        payload: float | None = None,
        *,
        speed: float | None = None,
        acceleration: float | None = None,
        timing: str | None = None,
        safety_factor: float | None = None,
        obstacles: ArrayLike | None = None,
    ) -> Verdict:
        """Can it do this job? `waypoints` is a list of them, or a CSV file.

        A waypoint is (x, y), or (x, y, action), or (x, y, action, dwell); the action is "move",
        "pass", "grab" or "release". `timing` is "smooth" or "fastest". A `safety_factor` or
        `obstacles` take the place of the arm's own.
        """
        if not (job := system.Arm.waypoints.read(named_or_given(waypoints))):
            raise SimlabError(
                tr("{name} is empty. Give at least one, such as [(3, 2)].", name="waypoints"),
                "waypoints",
            )
        given = _given(waypoints=job, payload=payload, speed=speed, acceleration=acceleration)
        given |= _given(timing=timing, safety_factor=safety_factor, obstacles=obstacles)
        return self._system.replace(given).trial.verdict

    def _loads(self, payload: float, *motion: Array) -> Loads:
        needs = efforts(self._system.linkage, *(it[np.newaxis] for it in motion))
        return Loads(self._system.build, needs, system.Arm.payload.read(payload))

    def _per_joint(self, name: str, values: ArrayLike, unit: str) -> Array:
        numbers = Numbers(0, unit, (-1e9, 1e9), item="joint", help="").named(name).read(values)
        if len(numbers) != self._system.links:
            raise SimlabError(
                tr_count(
                    "{name} has {count} entry, but the arm has {links} joints. Give one for each.",
                    "{name} has {count} entries, but the arm has {links} joints. "
                    "Give one for each.",
                    len(numbers),
                    name=name,
                    links=self._system.links,
                ),
                name,
            )
        return np.array(numbers)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
