import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import simlab

CART = Path(__file__).parents[1] / "fixtures" / "format-1" / "model.toml"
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


def test_a_point_that_cannot_be_run_is_named():
    with pytest.raises(simlab.SimlabError, match=r"^at m = 0\.0: .*no inertia"):
        simlab.sweep(CART, {"m": [1, 0]}, ["x"], until=0.1)


def test_a_failure_stops_the_work_of_the_other_threads():
    """Left to run, the second point would take days."""
    with pytest.raises(simlab.SimlabError, match="no inertia"):
        simlab.sweep(CART, {"m": [0, 1]}, ["x"], until=1e6, k=1e9)


def test_one_number_can_stand_for_a_matrix_and_links_may_come_and_go():
    found = simlab.sweep("balance", {"A": [-1, 2]}, ["x1"], until=1, x0=1, controller="none")
    assert found["A"].tolist() == [-1, 2] and found["x1"] == pytest.approx(np.exp([-1, 2]))
    found = simlab.sweep("pendulum", {"order": [2, 1]}, ["theta2"], until=0, theta0=1)
    np.testing.assert_array_equal(found["theta2"], [1, math.nan])
