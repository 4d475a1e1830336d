import math

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import simlab
from simlab.core.engine.commands import Act, Experiment
from simlab.core.engine.simulation import Simulation
from simlab.models.pendulum.system import Pendulum

# Final states from scipy's DOP853, confirmed by MuJoCo.
TRAJECTORIES = [
    (
        {"length": [1], "mass": [1], "damping": [0], "theta0": [3.0], "omega0": [0]},
        10,
        [2.925055675701407],
        [0.5116953847103716],
    ),
    (
        {"length": [0.5], "mass": [2], "damping": [0.3], "theta0": [1.0], "omega0": [4]},
        5,
        [0.041554970178833715],
        [-1.3986345004051544],
    ),
    (
        {
            "length": [1, 0.7],
            "mass": [2, 0.5],
            "damping": [0, 0],
            "theta0": [2.0, -1.0],
            "omega0": [0, 1],
        },
        4,
        [-1.3191381962563156, -15.092489933635084],
        [3.1039303474040754, -2.141392520875083],
    ),
    (
        {
            "length": [1, 1, 1],
            "mass": [1, 1, 1],
            "damping": [0, 0, 0],
            "theta0": [1.5707963267948966, 1.5707963267948966, 1.5707963267948966],
            "omega0": [0, 0, 0],
        },
        4,
        [1.0688175692552286, 0.8577150116693595, 1.312747368399624],
        [-5.087879214735391, 1.732489831189503, -1.2279148263136657],
    ),
    (
        {
            "length": [1, 1, 1],
            "mass": [1, 1, 1],
            "damping": [0.1, 0.1, 0.1],
            "theta0": [1.5707963267948966, 1.5707963267948966, 1.5707963267948966],
            "omega0": [0, 0, 0],
        },
        4,
        [0.6323807057684955, 1.0954186903259284, 1.1109850169144042],
        [-3.5510241726866223, -1.3856500066082131, -0.07437656497704333],
    ),
    (
        {
            "length": [0.4, 0.3, 0.5, 0.2, 0.6],
            "mass": [1, 3, 0.5, 2, 1],
            "damping": [0.05, 0, 0.02, 0.01, 0],
            "theta0": [1, 0.5, -0.5, 2, 0],
            "omega0": [0, 1, 0, -1, 0],
        },
        2,
        [
            0.3845267444210547,
            -0.1947103644598874,
            0.340589438316071,
            5.164985074985462,
            1.3733639264420368,
        ],
        [
            2.4043654937755172,
            -5.38793283992361,
            0.48163841415330627,
            10.018749323568972,
            7.925062793293113,
        ],
    ),
]


@pytest.mark.parametrize("method", Pendulum.method.options)
@pytest.mark.parametrize(("values", "end", "theta", "omega"), TRAJECTORIES)
def test_reference_trajectories(values, end, theta, omega, method):
    trace = simlab.run("pendulum", until=end, order=len(theta), method=method, **values)
    for link in range(len(theta)):
        assert trace[f"theta{link + 1}"][-1] == pytest.approx(theta[link], abs=1e-6)
        assert trace[f"omega{link + 1}"][-1] == pytest.approx(omega[link], abs=1e-6)


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_the_tension_form_equals_the_full_euler_lagrange_derivation(n):
    """Derived here by sympy's own `euler_equations`, with nothing of Simlab's."""
    random = np.random.default_rng(n)
    length, mass, damping = random.uniform(0.2, 3, (3, n))
    t = sympy.Symbol("t")
    angles = [sympy.Function(f"q{i}")(t) for i in range(n)]
    x = y = lagrangian = 0
    for angle, rod, bob in zip(angles, length, mass, strict=True):
        x, y = x + rod * sympy.sin(angle), y - rod * sympy.cos(angle)
        lagrangian += bob * ((x.diff(t) ** 2 + y.diff(t) ** 2) / 2 - 9.81 * y)
    residuals = [it.lhs for it in sympy.euler_equations(lagrangian, angles, t)]
    for _ in range(3):
        theta, omega = random.uniform(-4, 4, (2, n))
        values = {"length": length, "mass": mass, "damping": damping}
        system = Pendulum({"order": n, "theta0": theta, "omega0": omega, **values})
        alpha = system.dynamics(system.start()).rates_at(0, system.start())[1 : 2 * n : 2]
        known = {
            it.diff(t, k): sympy.Float(column[i])
            for k, column in enumerate((theta, omega, alpha))
            for i, it in enumerate(angles)
        }
        torques = [float(it.xreplace(known)) for it in residuals]
        assert torques == pytest.approx(damping * omega, abs=1e-9)


def test_large_lengths_and_masses_keep_their_energy():
    trace = simlab.run("pendulum", until=500, every=1, length=200, mass=40, g=1, theta0=[1, 0])
    assert trace["energy"] == pytest.approx(-16644.837, abs=1e-3)


@pytest.mark.parametrize(
    "values", [{"length": [1, 1e-3]}, {"length": [1e-3, 1]}, {"mass": [1e4, 1]}, {"mass": [1, 1e4]}]
)
def test_very_unlike_links_keep_their_energy(values):
    trace = simlab.run("pendulum", until=2, theta0=[2, 1], **values)
    assert np.ptp(trace["energy"]) < 1e-6 * np.ptp(trace["potential"])


def test_very_heavy_damping_creeps_as_theory_says():
    """With no inertia to speak of, tan(θ/2) decays at the rate m·g·l/c."""
    trace = simlab.run("pendulum", until=1, order=1, damping=1e4, theta0=1)
    creep = 2 * math.atan(math.tan(0.5) * math.exp(-9.81e-4))
    assert trace["theta1"][-1] == pytest.approx(creep, abs=2e-7)


links = st.integers(1, 6).flatmap(
    lambda n: st.fixed_dictionaries(
        {
            "order": st.just(n),
            **{
                name: st.lists(st.floats(low, 3), min_size=n, max_size=n)
                for name, low in (("length", 0.2), ("mass", 0.2), ("theta0", -3), ("omega0", -3))
            },
        }
    )
)


@given(links)
def test_energy_is_conserved_without_damping(values):
    assert np.ptp(simlab.run("pendulum", until=3, **values)["energy"]) < 1e-6


@given(links, st.floats(0.01, 3))
def test_damping_only_ever_turns_energy_into_heat(values, damping):
    trace = simlab.run("pendulum", until=3, damping=damping, **values)
    assert np.diff(trace["energy"]).max() < 1e-8
    assert np.ptp(trace["energy"] + trace["heat"]) < 1e-6


def test_two_hundred_links():
    trace = simlab.run("pendulum", until=2, every=0.1, order=200, theta0="90deg")
    assert np.abs(trace["energy"]).max() < 1e-8 * 9.81 * 200 * 201 / 2
    assert trace["y200"][-1] == pytest.approx(-9.81 * 2**2 / 2, rel=1e-6)  # still in free fall


@pytest.mark.parametrize(("text", "angle"), [("90deg", math.pi / 2), ("180°", math.pi)])
def test_a_typed_start_is_exactly_that_angle(text, angle):
    assert simlab.run("pendulum", until=0, theta0=text)["theta2"].tolist() == [angle]


def test_the_triple_pendulum_keeps_its_energy_for_100_s():
    trace = simlab.run("pendulum", until=100, every=0.05, theta0="90deg")
    assert np.abs(trace["energy"]).max() < 1e-8 * 6 * 9.81


def test_a_placed_bob_is_where_it_was_put_and_at_rest():
    simulation = Simulation(Experiment(Pendulum()))
    simulation.seek(100)
    simulation.apply(Act("place", (3, -1.2, 0.8)))
    assert [simulation.value(it) for it in ("x3", "y3")] == pytest.approx([-1.2, 0.8], abs=1e-3)
    assert simulation.value("kinetic") == 0
