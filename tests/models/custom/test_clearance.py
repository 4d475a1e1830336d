"""Starts, sliders, the twin, rewind and studies, where a model has contacts."""

import math

import numpy as np
import pytest
from pytest import approx

import simlab
from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.motion import simulate
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.linear import minimal
from simlab.core.values.errors import SimlabError
from simlab.core.values.notices import SimlabWarning
from simlab.files.models import read_model

G = 9.81
BALL = """
[parameters]
e = 0.5
level = 0
roof = 10
[coordinates]
y = 1
[equilibrium]
y = 0
[points.ball]
y = "y"
mass = 2
[contacts.floor]
gap = "y - level"
restitution = "e"
[contacts.ceiling]
gap = "roof - y"
"""


def ball(**values):
    return read_model(BALL, "ball.toml").system(values)


def run(system, until, *commands):
    return simulate(Experiment(system, commands), np.linspace(0, until, 201))


def test_a_start_inside_the_floor_is_moved_out_and_said_to_be():
    with pytest.warns(SimlabWarning, match="0.5 inside the contact floor"):
        assert ball(y=-0.5).start()[0] == approx(0, abs=1e-10)


def test_a_start_with_no_room_is_refused_by_the_contacts_name():
    with pytest.raises(SimlabError, match=r"gap of (floor|ceiling).*Leave more room"):
        ball(level=3, roof=2).start()


def test_a_floor_that_a_slider_raises_lifts_the_ball_with_no_drift():
    trace = run(ball(y=0), 1, Command(100, Set({"level": 0.4})))
    assert trace["y"][trace["t"] > 0.501] == approx(0.4, abs=1e-9)
    assert trace["drift"] == approx(0, abs=1e-8)


def test_a_point_placed_in_the_floor_stops_on_it():
    system = ball()
    state = system.start()
    system.act("place", (1, 0, -3), 0.0, state)
    assert state[0] == approx(0, abs=1e-10)


def test_the_twin_bounces_at_its_own_time():
    def height(drop):
        fall = math.sqrt(2 * drop / G)
        return G * fall / 2 * (0.7 - fall) - G / 2 * (0.7 - fall) ** 2

    def speed(drop):
        return 1.5 * math.sqrt(2 * G * drop) - G * 0.7

    trace = run(ball(twin=True, twin_offset=0.01), 0.7)
    apart = math.hypot(height(1.01) - height(1), speed(1.01) - speed(1))
    assert (trace["y"][-1], trace["distance"][-1]) == approx((height(1), apart), abs=1e-8)


def test_rewind_and_replay_repeat_the_bounces_to_the_bit():
    simulation = Simulation(Experiment(ball()))
    simulation.seek(300)
    simulation.apply(Set({"level": 0.2}))
    simulation.apply(Act("place", (1, 0, 2)))
    simulation.seek(460)
    state, replay = simulation.state.copy(), Simulation(simulation.experiment())
    simulation.seek(50)
    simulation.seek(460)
    replay.seek(460)
    assert state[1] > 0  # on its way up again
    assert np.array_equal(simulation.state, state) and np.array_equal(replay.state, state)


def test_a_ball_that_comes_to_rest_forgets_its_start(tmp_path):
    path = tmp_path / "ball.toml"
    path.write_text(BALL)
    assert simlab.sweep(path, {"e": [0.5]}, ["lyapunov"])["lyapunov"] == [-math.inf]


def test_smooth_theories_are_refused_with_their_cause():
    with pytest.raises(SimlabError, match="contact floor is closed"):
        minimal(ball(y=0))
    with pytest.raises(SimlabError, match="a plan needs smooth equations"):
        _ = ball().forced
