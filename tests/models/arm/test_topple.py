import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

from simlab.core.engine.commands import Act, Command, Experiment, Set, Snapshot
from simlab.core.engine.motion import Motion, simulate
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.signals import Rows
from simlab.files.setup_reading import read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.models.arm import ARM

GRAB = Command(800, Set({"loaded": True}))
LADEN = {
    "pedestal": 0.8,
    "joint_masses": (9, 4, 2),
    "counterweight": 10,
    "counterweight_x": -0.5,
}


def grabbing(*more, **parameters):
    """An arm that takes the block far out, at t = 4 s."""
    arm = ARM.system({"target": (8, 5), "topple": True, **parameters})
    return Experiment(arm, (GRAB, *more))


def run(experiment, until=12):
    return simulate(experiment, np.arange(200 * until) / 200)


def time_of(trace, kind):
    (t,) = [it.t for it in trace.marks if it.label.endswith(kind)]
    return t


def particles(arm, states):
    """Masses, and their places x + iy. A rod has the inertia of two halves at its Gauss points."""
    tips = arm.places(Rows(np.zeros(len(states)), states)) @ [1, 1j]
    found = []
    for state, ends in zip(states, tips, strict=True):
        angle, (x, y) = arm.tilt(state)
        fixed = np.array([0, -1j * arm.pedestal, arm.counterweight_x - 1j * arm.pedestal])
        shoulder, *on_base = x + 1j * y + (fixed - x - 1j * y) * np.exp(-1j * angle)
        joints = np.append(shoulder, ends)
        rods = [joints[:-1] + (0.5 + it / math.sqrt(12)) * np.diff(joints) for it in (-1, 1)]
        found.append(np.concatenate([*rods, joints, on_base]))
    halves = [it / 2 for it in arm.masses] * 2
    rest = [*arm.joint_masses, arm.payload, arm.base_mass, arm.counterweight]
    return np.array(halves + rest), np.array(found)


def motion_of(experiment, times, h=1e-5):
    states = Motion(experiment).states(np.add.outer(times, [-h, 0, h]).ravel())
    masses, places = particles(experiment.system, states)
    return masses, places[1::3], (places[2::3] - places[::3]) / (2 * h)


@pytest.mark.parametrize("design", [{}, LADEN, LADEN | {"target": (-8, 5)}])
def test_it_conserves_energy_until_it_lands_on_the_ground(design):
    experiment = grabbing(**design)
    trace = run(experiment)
    times = np.linspace(time_of(trace, "Topples") + 0.01, time_of(trace, "Landed") - 0.001, 30)
    masses, places, velocities = motion_of(experiment, times)
    kinetic, potential = np.abs(velocities) ** 2 @ masses / 2, 9.81 * places.imag @ masses
    assert kinetic[-1] > 300 and np.ptp(kinetic + potential) < 1e-6 * kinetic[-1]
    assert trace["y"].min() == trace["y"][-1] == approx(-experiment.system.pedestal, abs=1e-9)
    assert np.sign(trace["tilt"][-1]) == np.sign(experiment.system.target[0])
    assert np.ptp(trace["theta2"][801:]) == 0


def test_it_lands_when_a_falling_body_would():
    experiment = grabbing()
    trace = run(experiment)
    masses, (places,), _ = motion_of(experiment, np.array([3.9]))
    arms, end = places - 1.5, math.atan2(5, 8 - 1.5)
    inertia, moment = masses @ np.abs(arms) ** 2, 9.81 * masses @ arms

    def slowness(root):  # of the tilt
        return 2 * root / math.sqrt(-2 * (moment * np.expm1(-1j * root**2)).imag / inertia)

    fall = quad(slowness, 0, math.sqrt(end))[0]
    assert time_of(trace, "Landed") - time_of(trace, "Topples") == approx(fall, abs=1e-6)


def test_the_joints_angular_momentum_goes_to_the_whole():
    arm = ARM.system({"target": (1, 8), "topple": True, "loaded": True, **LADEN})
    aim = Command(800, Act("aim", (9.0, 4.0)))
    t = time_of(run(Experiment(arm, (aim,))), "Topples")

    def momentum(arm, at):
        masses, places, velocities = motion_of(Experiment(arm, (aim,)), np.array([at]), 1e-7)
        return ((places - (1.5 - 0.8j)).conj() * velocities).imag @ masses

    assert momentum(arm, t + 1e-6) == approx(momentum(arm, t - 1e-6), rel=1e-4)


def test_it_lands_on_an_obstacle():
    trace = run(grabbing(obstacles=[(7, 0, 5, 2)]))
    assert trace["y"][-1] == approx(2, abs=1e-5) and time_of(trace, "Landed") < 6


def test_it_rocks_back_when_the_block_is_let_go_in_time():
    trace = run(grabbing(Command(830, Set({"loaded": False}))))
    assert trace["tilt"].max() > 0.005 and trace["tilt"].min() >= 0 == trace["tilt"][-1]
    assert time_of(trace, "Rocked back") > 4.15 and trace["x"][-1] == approx(8)


@pytest.mark.parametrize(
    "design",
    [
        {"bolted": True},
        {"topple": False},
        {"target": (9, 0)},
        {"base_mass": 300, "safety_factor": 3},
    ],
    ids=["bolted", "off", "propped on the ground", "only short of its safety factor"],
)
def test_it_does_not_topple(design):
    trace = run(grabbing(**design), 6)
    assert not trace["tilt"].any() and trace["tipping"][-1] == ("bolted" not in design)


@pytest.mark.parametrize("change", [Act("stand_up", ()), Set({"bolted": True})])
def test_stood_up_it_stays_up(change):
    trace = run(grabbing(Command(1500, Act("aim", (9.0, 1.0))), Command(1600, change)))
    assert trace["tilt"][1599] > 0.5 and not trace["tilt"][1600:].any()
    assert not trace["tipping"][1600:].any() and trace["holding"][-1]


def test_an_arm_that_stands_in_no_pose_says_so():
    limits = (("60deg", "70deg"), (0, 0.1), (0, 0.1))
    trace = run(grabbing(Command(1600, Act("stand_up", ())), limits=limits))
    assert trace.marks[-1].kind == "cannot_stand" and trace["tilt"][-1] > 0


def test_in_a_job_it_goes_over_with_the_block_in_hand():
    arm = ARM.system({"topple": True, "waypoints": "[2.5 0 grab; 2.5 5; 9 4 release]"})
    trace = run(Experiment(arm), 30)
    assert trace["holding"][-1] and trace["y"][-1] == approx(0, abs=1e-9)
    assert time_of(trace, "Topples") < time_of(trace, "Landed") < arm.job.duration + 3
    assert "Released" not in [it.label for it in trace.marks]


def test_a_fall_replays_and_goes_on_from_a_saved_snapshot():
    live = Simulation(grabbing(Command(850, Act("aim", (0.0, 9.0)))))
    live.seek(900)
    snapshot = Snapshot(900, tuple(live.state.tolist()))
    text = setup_text(Setup(ARM, Experiment(live.system, (), snapshot)))
    resumed = Simulation(read_setup(text, "saved").experiment)
    for it in (live, resumed):
        it.seek(1400)
    assert live.value("tilt") > 0.5 and resumed.state == approx(live.state)
    live.seek(900)
    assert tuple(live.state.tolist()) == snapshot.state


@pytest.mark.parametrize("end, outcome", [(1.3, "Rocked back"), (2.6, "Landed")])
def test_a_job_that_brakes_too_hard_rocks_the_base_or_throws_it_over(end, outcome):
    job = {"waypoints": f"[1 6 move; {end} 6 move]", "speed": 20, "acceleration": 12}
    trace = run(Experiment(ARM.system({"topple": True, "loaded": True, **job})), 8)
    assert trace["margin"].min() > 0 and trace["tilt"].max() > 0
    assert time_of(trace, "Topples") < time_of(trace, outcome)


@pytest.mark.parametrize("preset", (None, "pick-and-place"))
def test_whatever_is_done_to_it_the_state_can_be_saved_and_the_block_is_somewhere(preset):
    rng = np.random.default_rng(3)
    simulation = Simulation(Experiment(ARM.build(preset).replace({"topple": True})))
    values = {
        "payload": (5, 40, 200),
        "links": (2, 3, 4),
        "pedestal": (0, 1),
        "base_width": (0.5, 3),
        "obstacles": ((), [(6, 0, 3, 1)]),
    }
    toppled = 0
    for _ in range(150):
        simulation.seek(simulation.tick + int(rng.integers(0, 150)))
        name = rng.choice(list(values))
        changes = [
            Set({str(name): values[name][rng.integers(len(values[name]))]}),
            Set({"loaded": not simulation.system.loaded}),
            Act("stand_up", ()),
            *[Act("aim", tuple(rng.uniform((-12, -1), (12, 8))))] * 2,
        ]
        simulation.apply(changes[rng.integers(len(changes))])
        arm, now = simulation.system, (simulation.t, simulation.state)
        toppled += arm.toppled(simulation.state)
        assert arm.admits(*now) and simulation.value("y") >= -arm.pedestal - 1e-9
        assert len(arm.blocks(*now)) + (arm.block_in_hand(*now) is not None) == 1
    assert toppled > 10
