import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab import SimlabError
from simlab.core.engine import simulation as simulation_module
from simlab.core.engine.commands import Act, Experiment, Set
from simlab.core.engine.history import KEPT_TICKS
from simlab.core.engine.motion import sample_times, simulate
from simlab.core.engine.simulation import Simulation
from simlab.models.pendulum import DAMPED, PENDULUM

coordinates = st.floats(-4, 4)
changes = st.one_of(
    st.builds(lambda n: Set({"order": n}), st.integers(1, 5)),
    st.builds(lambda g: Set({"g": g}), st.floats(0, 30)),
    st.builds(
        Act, st.sampled_from(["hold", "place"]), st.tuples(st.just(2.0), coordinates, coordinates)
    ),
    st.just(Act("release")),
    st.just(Act("push", (1.0,))),
)


def fresh(model=PENDULUM, **values):
    return Simulation(Experiment(model.system(values)))


def replayed(simulation):
    again = Simulation(simulation.experiment())
    again.seek(simulation.tick)
    return again.state.tolist()


@given(
    st.sampled_from([PENDULUM, DAMPED]),
    st.lists(st.tuples(st.integers(-80, 120), changes), max_size=8),
)
def test_any_session_replays_bit_for_bit_and_its_energy_adds_up(model, steps):
    simulation = fresh(model)
    for ticks, change in steps:
        simulation.seek(simulation.tick + ticks)
        simulation.apply(change)
    simulation.seek(simulation.tick + 100)
    assert replayed(simulation) == simulation.state.tolist()
    assert abs(simulation.value("drift")) < 1e-5


def test_rewinding_and_doing_the_same_again_gives_the_same_state():
    simulation, ends = fresh(), []
    for _ in range(2):
        simulation.seek(700)
        simulation.apply(Set({"g": 3}))
        simulation.seek(6000)
        ends.append(simulation.state.tolist())
    assert ends[0] == ends[1]


def test_rewinding_and_playing_on_is_the_run_that_never_rewound():
    simulation = fresh()
    for tick in (3000, 123, 6000):
        simulation.seek(tick)
    trace = simulate(Experiment(PENDULUM.build()), sample_times(0, 30, 7.5))
    assert simulation.value("theta3") == trace["theta3"][-1]


def test_going_on_from_the_middle_of_a_drag_lets_go():
    simulation = fresh()
    simulation.apply(Act("hold", (3, 1, 1)))
    simulation.seek(200)
    simulation.seek(100)
    simulation.apply(Set({"g": 5}))
    assert simulation.system.hand(simulation.state)[0] == 0
    assert not simulation.has_future


def test_a_bad_change_loses_nothing():
    simulation = fresh()
    simulation.seek(200)
    simulation.seek(100)
    for change in (Set({"mass": -1}), Act("hold", (1,)), Act("replace")):
        with pytest.raises(SimlabError):
            simulation.apply(change)
    assert (simulation.history.end, simulation.experiment().commands) == (201, ())


def test_ten_minutes_are_kept_and_no_more_than_a_little_over():
    simulation = fresh(order=1, theta0=1e-4)
    for minutes in range(1, 25):
        simulation.seek(minutes * 12_000)
        angles = simulation.recent("theta1", 600)
    kept = simulation.history.end - simulation.history.first
    assert KEPT_TICKS < kept < 1.02 * KEPT_TICKS
    t = np.linspace(840, 1440, 120_001)
    assert angles == pytest.approx(1e-4 * np.cos(np.sqrt(9.81) * t), abs=1e-7)


def test_a_long_log_of_commands_is_cut_without_changing_the_replay(monkeypatch):
    monkeypatch.setattr(simulation_module, "MAX_COMMANDS", 40)
    simulation = fresh()
    for step in range(100):
        simulation.seek(3 * step)
        simulation.apply(Act("hold", (3, np.sin(step / 9), -2)))
    simulation.seek(500)
    assert len(simulation.experiment().commands) <= 40
    assert replayed(simulation) == simulation.state.tolist()


def test_a_link_that_was_not_there_yet_has_no_value():
    simulation = fresh(order=1)
    simulation.seek(10)
    simulation.apply(Set({"order": 2}))
    assert np.isnan(simulation.trace()["theta2"]).tolist() == [True] * 10 + [False]
    assert [(it.t, it.label) for it in simulation.marks] == [(0.05, "Changed order")]
