import math

import numpy as np
import pytest

import simlab
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.models.pendulum import DAMPED, PENDULUM


def trace_of(model, seconds=2.0, **values):
    return simulate(Experiment(model.build().replace(values)), np.arange(0, seconds, 0.001))


@pytest.mark.parametrize("degrees", [0, 60, 90, 170])
def test_one_rod_bears_the_closed_form_and_pushes_near_the_top(degrees):
    trace = trace_of(PENDULUM, order=1, mass=2, length=0.7, theta0=f"{degrees}deg")
    expected = 2 * 9.81 * (3 * np.cos(trace["theta1"]) - 2 * math.cos(math.radians(degrees)))
    assert trace["tension1"] == pytest.approx(expected, abs=1e-6)
    assert (trace["tension1"].min() < -1) == (degrees > 90)


def test_at_rest_each_rod_bears_the_weight_below_it():
    trace = trace_of(PENDULUM, 0.01, order=3, mass=[1, 2, 4], theta0=0)
    found = [trace[f"tension{i}"][-1] for i in (1, 2, 3)]
    assert found == pytest.approx([7 * 9.81, 6 * 9.81, 4 * 9.81])


@pytest.mark.parametrize(
    "losses", [{"damping": 0}, {"damping": 0.3, "drag": 0.1, "drive": 4}, {"friction": [0.5, 3]}]
)
def test_two_rods_obey_newton_with_accelerations_from_differences(losses):
    trace = trace_of(DAMPED, order=2, mass=[1, 2], length=[1, 0.6], theta0=[1.2, 0.3], **losses)
    force = 0
    for i, mass in ((2, 2), (1, 1)):
        place = trace[f"x{i}"] + 1j * trace[f"y{i}"]
        force = force + mass * (np.diff(place, 2) / 0.001**2 + 9.81j)
        upwards = 1j * np.exp(1j * trace[f"theta{i}"][1:-1])
        miss = np.abs(trace[f"tension{i}"][1:-1] - (force / upwards).real)
        assert np.quantile(miss, 0.99) < 0.01  # differences fail where a link sticks or slips


def test_a_table_has_the_tension_only_on_demand():
    plain = simlab.run("pendulum", 0.1, order=2)
    full = simlab.run("pendulum", 0.1, order=2, export_tension=True)
    assert [it for it in full if it not in list(plain)] == ["tension1", "tension2"]
    assert np.array_equal(plain["tension2"], full["tension2"])
    assert full.units["tension1"] == "N"
