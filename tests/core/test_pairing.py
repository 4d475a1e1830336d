import math
from dataclasses import replace

import numpy as np
import pytest

from simlab.core.engine.integrator import Integrator
from simlab.core.engine.pairing import paired
from simlab.models.pendulum.system import Pendulum


@pytest.mark.parametrize("method", ["Taylor", "DOP853"])
def test_each_of_a_pair_moves_as_it_would_alone_by_either_method(method):
    first, second = (Pendulum({"order": 1, "theta0": 1e-4, "g": g}) for g in (4, 9))
    flows = (it.dynamics(it.start()) for it in (first, second))
    pair = replace(paired(*flows, first.layout.size), method=method)
    out = np.empty((1, 2 * first.layout.size))
    Integrator(pair, 0, np.r_[first.start(), second.start()]).advance(np.ones(1), out, 1000)
    angles = out[0, :: first.layout.size]
    assert angles == pytest.approx([1e-4 * math.cos(2), 1e-4 * math.cos(3)], abs=1e-9)
