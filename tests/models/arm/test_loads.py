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


@pytest.mark.parametrize(
    ("motion", "torques"),
    [  # from MuJoCo's mj_inverse, on the model in benchmarks/arm.py
        (((0.4, 1, -0.7), (0, 0, 0), (0, 0, 0)), (3810.31557147, 2597.40399614, 644.6171022)),
        (
            ((0.4, 1, -0.7), (0.5, -1.2, 2), (1.5, 0.3, -0.8)),
            (-3997.12812556, -2061.70135587, -796.80224064),
        ),
        (
            ((-1.1, -0.6, 1.9), (-2, 0.7, 1), (-0.4, 2, 1.3)),
            (-7852.54844722, -3054.45979133, -2849.74583865),
        ),
    ],
)
def test_torques_with_joint_masses_agree_with_mujoco(motion, torques):
    arm = simlab.api.arm.Arm(joint_masses=(12, 8, 3))
    assert arm.torques(*motion, payload=40) == pytest.approx(torques, abs=1e-6)


def test_joint_masses_and_a_pedestal_move_the_centre_of_gravity():
    arm = simlab.api.arm.Arm(joint_masses=(12, 8, 3), pedestal=2, counterweight=10)
    level, moment = arm.statics([np.pi / 2, 0, 0]), 98.5 + 8 * 5 + 3 * 9 - 10
    assert level.cog == pytest.approx((moment / 108, -2 * 70 / 108))
    assert level.margin == pytest.approx(1.5 - moment / 108)
    assert level.anchor_moment == pytest.approx(G * moment)


@pytest.mark.parametrize(
    "design", [{"pedestal": 2}, {"pedestal": 5, "obstacles": [(-2, -5, 4, 3)]}]
)
def test_inertia_tips_the_arm_about_the_foot_of_its_pedestal(design):
    arm = ARM.system(design)
    still, turning = np.zeros((1, 3)), np.array([[0.1, 0, 0]])
    loads = Loads(arm.build, efforts(arm.linkage, still, still, turning), 40.0)
    inertia = 5 * (2.5**2 + 7**2 + 10.2**2 + (5**2 + 4**2 + 2.4**2) / 12) + 40 * 11.4**2
    assert loads.zmp[0] == pytest.approx(-0.1 * (inertia + 2 * 554.5) / (115 * G))


def test_a_bolted_arm_cannot_tip():
    level = simlab.api.arm.Arm(bolted=True).statics([np.pi / 2, 0, 0], payload=40)
    assert level.is_stable and level.overloaded and level.margin == level.safety == np.inf
    assert level.anchor_moment == pytest.approx(5439.645)
    assert level.capacity == pytest.approx((4500 / G - 98.5) / 11.4)


def test_with_a_safety_factor_the_reserves_are_linear_and_run_out_just_there():
    arm = ARM.system({"safety_factor": 1.5, "joint_masses": 2, "counterweight": 50, "pedestal": 1})
    angles, rates, turning = np.random.default_rng(0).uniform(-1, 1, (3, 2000, 3))

    def loads(k, carried=20.0):
        needs = efforts(arm.linkage, angles, k**0.5 * rates / 2, k * turning / 2)
        return Loads(arm.build, needs, carried)

    spent = loads(1).reserves < 0
    assert 0.1 < loads(1).tipping.mean() < 0.9
    assert (spent[:, 6:].any(axis=1) == (loads(1).safety < 1.5)).all()
    assert (spent[:, :6].any(axis=1) == (np.abs(loads(1).torques) > 3000).any(axis=1)).all()
    assert ((loads(1).base_use > 1) == loads(1).tipping).all()
    for low, high in ((loads(0), loads(2)), (loads(1, 0.0), loads(1, 40.0))):
        assert np.allclose(low.reserves + high.reserves, 2 * loads(1).reserves)
