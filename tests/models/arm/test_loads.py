import numpy as np
import pytest

import simlab.api.arm
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.models.arm import ARM
from simlab.models.arm.loads import Loads, efforts

G = 9.81


def lagrange(lengths, masses, payload, angles, rates, accelerations):
    """Motor torques from the textbook's M·φ̈ + C·φ̇² + ∂V/∂φ, in the absolute headings φ."""
    n = len(lengths)
    arms = np.vstack([np.tri(n) - np.eye(n) / 2, np.ones(n)]) * lengths  # body by link
    weights = np.append(masses, payload)
    inertia = arms.T @ (weights[:, None] * arms) + np.diag(masses * lengths**2 / 12)
    phi, rate, acceleration = (np.cumsum(it) for it in (angles, rates, accelerations))
    apart = phi[:, None] - phi
    on_links = (inertia * np.cos(apart)) @ acceleration + (inertia * np.sin(apart)) @ rate**2
    on_links -= G * (weights @ arms) * np.sin(phi)
    return np.cumsum(on_links[::-1])[::-1]


@pytest.mark.parametrize("links", range(2, 9))
def test_inverse_dynamics_agree_with_the_mass_matrix(links):
    rng = np.random.default_rng(links)
    lengths, masses = rng.uniform(0.2, 5, (2, links))
    arm = simlab.api.arm.Arm(lengths, masses)
    for motion in rng.uniform(-2, 2, (20, 3, links)):
        expected = -lagrange(lengths, masses, 7.0, *motion)  # a motor holds +x back
        assert arm.torques(*motion, payload=7) == pytest.approx(expected, rel=1e-9, abs=1e-7)


def test_at_rest_they_are_the_static_torques():
    arm, angles = simlab.api.arm.Arm(), [0.4, 1.0, -0.7]
    still = arm.torques(angles, [0] * 3, [0] * 3, payload=40)
    assert list(still) == list(arm.statics(angles, payload=40).joint_torques)


def test_the_motors_work_is_the_change_of_energy():
    from scipy.integrate import simpson

    arm = ARM.system({"waypoints": [(6, 2, 0), (3, 8, 0)], "speed": 9, "acceleration": 9})
    begin, duration = arm.job.strokes[1][:2]
    trace = simulate(Experiment(arm), np.linspace(begin, begin + 0.6 * duration, 2001))
    angles, rates, torques = (
        np.column_stack([trace[f"{name}{i}"] for i in (1, 2, 3)])
        for name in ("theta", "omega", "dynamic_torque")
    )
    lengths, turning = np.array(arm.lengths), rates.cumsum(axis=1)
    spans = lengths * np.exp(1j * angles.cumsum(axis=1))
    energy = (5 * lengths**2 / 24 * turning**2).sum(axis=1)
    for mass, shares in (*((5, it) for it in np.tri(3) - np.eye(3) / 2), (40, np.ones(3))):
        energy += mass * (np.abs((spans * turning) @ shares) ** 2 / 2 + G * (spans @ shares).real)
    work = simpson(-(torques * rates).sum(axis=1), x=trace["t"])
    assert work == pytest.approx(energy[-1] - energy[0], rel=1e-7)


def test_the_zero_moment_point_of_an_upright_arm_that_starts_to_turn():
    arm = ARM.build()
    still, turning = np.zeros((1, 3)), np.array([[0.1, 0, 0]])
    loads = Loads(arm.build, efforts(arm.linkage, still, still, turning), 40.0)
    inertia = 5 * (2.5**2 + 7**2 + 10.2**2 + (5**2 + 4**2 + 2.4**2) / 12) + 40 * 11.4**2
    assert loads.zmp[0] == pytest.approx(-inertia * 0.1 / (115 * G))


def test_an_arm_that_whirls_its_base_off_the_ground_is_tipping():
    arm = ARM.build()
    still, whirling = np.zeros((1, 3)), np.array([[5.0, 0, 0]])
    loads = Loads(arm.build, efforts(arm.linkage, still, whirling, still), 40.0)
    assert loads.tipping[0] and np.isnan(loads.zmp[0]) and loads.margin[0] == -np.inf
