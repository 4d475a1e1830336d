import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import simlab

SMALL_SWING = {"order": 1, "theta0": 1e-4, "until": 3}


def test_a_grid_of_measures_and_signals():
    vary = {"g": [4, 9], "length": np.array([1, 2, 3])}
    found = simlab.sweep("pendulum", vary, ["period", "theta1", "max_omega1"], **SMALL_SWING)
    assert found["g"].tolist() == [4, 4, 4, 9, 9, 9]
    omega = np.sqrt(found["g"] / found["length"])
    assert found["period"] == pytest.approx(math.tau / omega)
    assert found["theta1"] == pytest.approx(1e-4 * np.cos(3 * omega), abs=1e-9)
    assert found["max_omega1"][3] == pytest.approx(3e-4, rel=1e-4)


def test_any_executor_will_do():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        found = simlab.sweep("pendulum", {"g": [4, 9]}, ["period"], pool, **SMALL_SWING)
    assert found["period"] == pytest.approx([math.pi, math.tau / 3])


@pytest.mark.parametrize(
    ("vary", "measure"),
    [({}, ["period"]), ({"g": []}, ["period"]), ({"g": 3}, ["period"]), ({"g": [1]}, [])],
)
def test_an_empty_sweep_is_refused(vary, measure):
    with pytest.raises(simlab.SimlabError):
        simlab.sweep("pendulum", vary=vary, measure=measure)


def test_a_trace_is_a_mapping_that_suggests_names():
    trace = simlab.run("damped", until=1)
    assert trace.get("theta2") is None and trace.units["omega1"] == "rad/s"
    with pytest.raises(simlab.SimlabError, match='Did you mean "theta1"'):
        trace["theta"]
