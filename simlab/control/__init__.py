"""Linear control theory for ẋ = Ax + Bu: arrays in, results that explain themselves out.

The manual is docs/control.md. scipy and sympy load when a function first needs them.
"""

from simlab.control.decay import Stability, stability
from simlab.control.feedback import gramian_feedback, place
from simlab.control.flow import transition
from simlab.control.gramians import GramianTest, Steering, gramian, gramian_test, hum
from simlab.control.kalman import Controllability, controllability
from simlab.control.least_time import LeastTime, min_time
from simlab.control.quadratic import Regulator, Riccati, lqr, riccati
from simlab.control.regions import Region, gramian_ellipse, null_controllable_set, reachable_set
from simlab.control.rescue import NullControllability, null_controllability
from simlab.control.symbolic import RankTest, rank_test
from simlab.control.time_map import min_time_map

__all__ = [
    "Controllability",
    "GramianTest",
    "LeastTime",
    "NullControllability",
    "RankTest",
    "Region",
    "Regulator",
    "Riccati",
    "Stability",
    "Steering",
    "controllability",
    "gramian",
    "gramian_ellipse",
    "gramian_feedback",
    "gramian_test",
    "hum",
    "lqr",
    "min_time",
    "min_time_map",
    "null_controllability",
    "null_controllable_set",
    "place",
    "rank_test",
    "reachable_set",
    "riccati",
    "stability",
    "transition",
]
