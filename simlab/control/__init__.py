"""Linear control theory for ẋ = Ax + Bu: arrays in, results that explain themselves out.

The manual is docs/control.md. scipy and sympy load when a function first needs them.
"""

from simlab.control.feedback import gramian_feedback
from simlab.control.flow import transition
from simlab.control.gramians import gramian, gramian_test, hum
from simlab.control.kalman import controllability
from simlab.control.least_time import min_time
from simlab.control.null_controllability import null_controllability
from simlab.control.observers import kalman_gain, observability, observer_gain
from simlab.control.placement import place
from simlab.control.quadratic import dlqr, lqr, riccati
from simlab.control.regions import gramian_ellipse, null_controllable_set, reachable_set
from simlab.control.sampling import discretize
from simlab.control.stability import stability
from simlab.control.symbolic import rank_test
from simlab.control.time_map import min_time_map

__all__ = [
    "controllability",
    "discretize",
    "dlqr",
    "gramian",
    "gramian_ellipse",
    "gramian_feedback",
    "gramian_test",
    "hum",
    "kalman_gain",
    "lqr",
    "min_time",
    "min_time_map",
    "null_controllability",
    "null_controllable_set",
    "observability",
    "observer_gain",
    "place",
    "rank_test",
    "reachable_set",
    "riccati",
    "stability",
    "transition",
]
