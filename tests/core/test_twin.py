import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab.core.engine.commands import Act, Command, Experiment
from simlab.core.engine.motion import simulate
from simlab.models.pendulum import PENDULUM

TIMES = np.linspace(0, 3, 31)
PHASE = ("theta1", "omega1", "theta2", "omega2")


def trace(times=TIMES, commands=(), **parameters):
    return simulate(Experiment(PENDULUM.system({"order": 2, **parameters}), commands), times)


def test_the_distance_is_that_between_two_separate_runs():
    first, second = trace(theta0=[2, 1]), trace(theta0=[2.001, 1])
    expected = np.sqrt(sum((first[name] - second[name]) ** 2 for name in PHASE))
    twinned = trace(theta0=[2, 1], twin=True)
    assert twinned["distance"] == pytest.approx(expected, abs=1e-7)
    assert twinned["theta2"] == pytest.approx(first["theta2"], abs=1e-7)
    assert "distance" not in first


@given(st.floats(1e-9, 1))
def test_the_twin_starts_its_offset_away(offset):
    distance = trace(np.zeros(1), twin=True, twin_offset=offset)["distance"]
    assert distance[0] == pytest.approx(offset, rel=1e-6)


def test_chaos_parts_the_twins_and_a_gentle_swing_does_not():
    times = np.linspace(0, 20, 201)
    wild, gentle = (
        simulate(Experiment(PENDULUM.build(it)), times)["distance"]
        for it in ("butterfly", "gentle")
    )
    assert wild.max() > 1
    assert gentle.max() < 0.01


def test_a_whole_turn_is_no_distance():
    system = PENDULUM.system({"order": 1})
    gap = system.separation(np.array([0.1, 0.0]), np.array([0.3 + 4 * math.pi, 4 * math.pi]))
    assert gap == pytest.approx([0.2, 4 * math.pi])


def test_letting_go_sets_the_twin_off_anew():
    commands = Command(200, Act("hold", (2, 1, -1))), Command(400, Act("release"))
    distance = trace(commands=commands, twin=True)["distance"]
    assert distance[20] == pytest.approx(1e-3)


def test_a_twinned_system_can_go_to_another_process():
    system = PENDULUM.build("butterfly")
    assert pickle.loads(pickle.dumps(system)).values == system.values
