"""An arm's parameters, and what follows from them before it moves.

        θ₂  ●───────●  θ₃        The origin is the shoulder, y is up, and the ground is at
           ╱         ╲           y = −pedestal. Each angle is measured from the link before it,
      θ₁  ╱           ▣ payload  the first from the upward vertical, and is positive toward +x.
──────▟███●███▙──────────────    Links are uniform rods.
"""

import math
from functools import cached_property

from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Choice, Count, Flag, Matrix, Number, Numbers
from simlab.models.arm.fabrik import MOST_LINKS
from simlab.models.arm.job import Job, job_of
from simlab.models.arm.linkage import Linkage, Point, linkage_of
from simlab.models.arm.loads import Build
from simlab.models.arm.obstacles import Boxes, Obstacles
from simlab.models.arm.timing import Pace
from simlab.models.arm.waypoints import ACTIONS, MOVE, Waypoints

FARTHEST = 1e6  # m, of a target

_MASS = (0, 1e7)


class Design(System):
    payload = Number(
        40, "kg", _MASS, span=(0.1, 400), log=True, help=tr("Mass of the block, carried at the tip")
    )
    loaded = Flag(False, label=tr("Holding the block"), help=tr("Whether the block is in hand"))
    guard = Flag(False, help=tr("Stop at the edge of the safe region while following a target"))

    links = Count(3, "", (2, MOST_LINKS), group=tr("Links"), help=tr("Number of links"))
    lengths = Numbers(
        (5, 4, 2.4),
        "m",
        (1e-3, 1e3),
        span=(0.1, 10),
        log=True,
        per="links",
        group=tr("Links"),
        label=tr("Length"),
        help=tr("Length of each link, from the shoulder out"),
    )
    masses = Numbers(
        5,
        "kg",
        (1e-4, 1e6),
        span=(0.1, 100),
        log=True,
        per="links",
        group=tr("Links"),
        label=tr("Mass"),
        help=tr("Mass of each link, a uniform rod"),
    )
    limits = Matrix(
        (("-90deg", "90deg"), ("-150deg", "150deg"), ("-120deg", "120deg")),
        "rad",
        (-math.tau, math.tau),
        per="links",
        columns=("low", "high"),
        item="joint",
        group=tr("Joints"),
        help=tr("Least and greatest angle of each joint"),
    )
    torque_limit = Numbers(
        4500,
        "N·m",
        (1e-4, 1e12),
        span=(1, 20000),
        log=True,
        per="links",
        item="joint",
        group=tr("Joints"),
        label=tr("Torque rating"),
        help=tr("Greatest torque that each joint may bear"),
    )
    speed_limit = Numbers(
        0,
        "rad/s",
        (0, 1e6),
        span=(0, 2 * math.pi),
        per="links",
        item="joint",
        group=tr("Joints"),
        label=tr("Speed rating"),
        help=tr("Greatest speed at which each joint may turn; 0 for no limit"),
    )
    joint_masses = Numbers(
        0,
        "kg",
        (0, 1e6),
        span=(0, 50),
        per="links",
        item="joint",
        group=tr("Joints"),
        label=tr("Joint mass"),
        help=tr("A point mass, such as a motor, at the joint where each link begins"),
    )

    base_width = Number(
        3,
        "m",
        (1e-3, 1e4),
        span=(0.1, 20),
        log=True,
        group=tr("Base"),
        help=tr("Width of the base"),
    )
    base_mass = Number(
        60,
        "kg",
        _MASS,
        span=(0.5, 2000),
        log=True,
        group=tr("Base"),
        help=tr("Mass of the base, at its foot"),
    )
    counterweight = Number(
        0, "kg", _MASS, span=(0, 500), group=tr("Base"), help=tr("A point mass on the base")
    )
    counterweight_x = Number(
        -1,
        "m",
        (-1e4, 1e4),
        span=(-3, 3),
        group=tr("Base"),
        label=tr("Counterweight at"),
        help=tr("Where the counterweight stands; beyond the base, it stands at the edge"),
    )
    pedestal = Number(
        0,
        "m",
        (0, 1e4),
        span=(0, 5),
        group=tr("Base"),
        help=tr("Height of the shoulder, which stays the origin, above the ground"),
    )
    bolted = Flag(False, group=tr("Base"), help=tr("The base is anchored, and cannot tip"))
    topple = Flag(False, group=tr("Base"), help=tr("An arm that tips really goes over"))

    target = Numbers(
        (6, 6),
        "m",
        (-FARTHEST, FARTHEST),
        span=(-12, 12),
        parts=("x", "y"),
        group=tr("Job"),
        help=tr("Where the tip is to go, when there are no waypoints"),
    )
    waypoints = Waypoints(
        (),
        "m",
        (-FARTHEST, FARTHEST),
        columns=("x", "y", "action", "dwell"),
        landmarks=ACTIONS,
        new_row=(1, 1),
        item="waypoint",
        most=200,
        starts=True,
        group=tr("Job"),
        help=tr(
            "The job: rows of x, y, an action and perhaps a dwell in seconds. The action is "
            "move (0), grab (1), release (−1) or pass (2)"
        ),
    )
    speed = Number(
        2,
        "m/s",
        (1e-3, 100),
        span=(0.05, 10),
        log=True,
        starts=True,
        group=tr("Job"),
        help=tr("Top speed of the tip, and of every joint, in a job"),
    )
    acceleration = Number(
        1,
        "m/s²",
        (1e-3, 1e3),
        span=(0.1, 20),
        log=True,
        starts=True,
        group=tr("Job"),
        help=tr("Greatest acceleration of the tip, and of every link, in a job"),
    )
    timing = Choice(
        "smooth",
        ("smooth", "fastest"),
        labels={"smooth": tr("Smooth"), "fastest": tr("Fastest cycle")},
        starts=True,
        group=tr("Job"),
        help=tr(
            "A smooth job keeps to the speed and acceleration; the fastest takes the least time "
            "that torque, joint speed and tipping allow"
        ),
    )
    safety_factor = Number(
        1,
        "",
        (1, 100),
        span=(1, 3),
        group=tr("Job"),
        help=tr("Required of each torque rating over its load, and of righting over overturning"),
    )
    obstacles = Boxes(
        (),
        "m",
        (-FARTHEST, FARTHEST),
        columns=("left", "bottom", "width", "height"),
        new_row=(2, 0, 1, 1),
        most=50,
        starts=True,
        group=tr("Obstacles"),
        help=tr("Walls, shelves and conveyors: rows of left, bottom, width and height"),
    )
    tip_speed = Flag(
        True,
        group=tr("Joints"),
        label=tr("Limit the tip's speed"),
        help=tr("Follow a target no faster than a heavy machine would"),
    )

    def check(self) -> None:
        for joint, (low, high) in enumerate(self.limits, 1):
            if low > high:
                raise SimlabError(
                    tr(
                        "{name} must be (low, high), but joint {joint} has ({low:g}°, {high:g}°). "
                        "Swap them.",
                        joint=joint,
                        low=math.degrees(low),
                        high=math.degrees(high),
                        name="limits",
                    ),
                    "limits",
                )
        _ = self.linkage  # which must have a pose above the ground

    @cached_property
    def linkage(self) -> Linkage:
        return linkage_of(self.lengths, self.limits, self.pedestal)

    @cached_property
    def footing(self) -> float:
        """The y on which the base stands: the ground, or a table or a bank under all of it."""
        tops = [
            bottom + height
            for left, bottom, width, height in self.obstacles
            if left <= -self.base_width / 2 and self.base_width / 2 <= left + width
        ]
        return max([self.linkage.ground, *(it for it in tops if it <= 0)])

    @cached_property
    def build(self) -> Build:
        base = (self.base_mass, self.base_width, self.counterweight, self.counterweight_x)
        mounting = (0.0 - self.footing, self.bolted, self.safety_factor)
        return Build(self.masses, self.torque_limit, *base, self.joint_masses, *mounting)

    @cached_property
    def speed_limits(self) -> tuple[float, ...]:
        """Each joint's `speed_limit`, infinite where it has none."""
        return tuple(it or math.inf for it in self.speed_limit)

    @property
    def target_point(self) -> Point:
        return self.target[0], self.target[1]

    @cached_property
    def cell(self) -> Obstacles:
        return Obstacles(self.obstacles, self.linkage.ground)

    @cached_property
    def job(self) -> Job:
        """Without waypoints, the job is to hold the payload at the target."""
        waypoints = self.waypoints or ((*self.target, MOVE),)
        pace = Pace(self.speed, self.acceleration, self.speed_limits)
        loading = (self.build, self.payload) if self.timing == "fastest" else None
        return job_of(self.linkage, waypoints, self.cell, pace, loading)

    def joint_name(self, index: int) -> str:
        if self.links <= 3:
            return (tr("Shoulder"), tr("Elbow"), tr("Wrist"))[index]
        return tr("Joint {number}", number=index + 1)
