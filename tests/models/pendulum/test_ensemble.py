import math
import time

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from simlab.core.engine.cancelling import Cancelled, Task
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.core.values.errors import SimlabError
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.ensemble import ChainEnsemble
from simlab.models.pendulum.system import Pendulum

DOUBLE = Pendulum({"order": 2})


def starts(count, links):
    return np.random.default_rng(links).uniform(-3, 3, (count, 2 * links))


def advanced(pendulum, states, until, **options):
    ensemble = ChainEnsemble(pendulum, pendulum.constants, states, 1e-12, **options)
    ensemble.advance(until)
    return ensemble


@pytest.mark.parametrize(
    "pendulum",
    [
        Pendulum({"order": 1}),
        Pendulum({"length": [1, 0.6], "mass": [2, 0.5]}),
        Pendulum({"order": 11, "damping": 0.2}),
        DampedPendulum({"order": 2, "drive": 3, "ghost": False}),
    ],
)
def test_each_member_moves_as_it_would_alone(pendulum):
    states = starts(11, pendulum.order)
    states[0, ::2], states[0, 1::2] = math.pi / 2, 0  # most of its orders vanish
    for start, end in zip(states, advanced(pendulum, states, 1.5).states, strict=True):
        values = {"theta0": start[::2], "omega0": start[1::2], "method": "DOP853", "tol": 1e-13}
        alone = simulate(Experiment(pendulum.replace(values)), np.array([1.5]))
        expected = [alone[f"theta{i + 1}"][0] for i in range(pendulum.order)]
        assert end[::2] == pytest.approx(expected, abs=1e-7)


def test_neither_neighbours_nor_cores_nor_slices_change_a_bit(monkeypatch):
    states = starts(101, 2)
    whole = advanced(DOUBLE, states, 30, workers=1).states
    monkeypatch.setattr("simlab.models.pendulum.ensemble._SLICE", 1)
    assert (advanced(DOUBLE, states[::-1], 30, workers=3).states[::-1] == whole).all()
    assert (advanced(DOUBLE, states[7], 30).states == whole[7]).all()


def textbook_rates(t, state):
    a, da, b, db = state
    cos, sin = math.cos(a - b), math.sin(a - b)
    forcing = [-db * db * sin - 2 * 9.81 * math.sin(a), da * da * sin - 9.81 * math.sin(b)]
    first, second = np.linalg.solve([[2, cos], [cos, 1]], forcing)
    return da, first, db, second


def test_flip_times_agree_with_scipy_events():
    def over(t, state):
        return max(abs(state[0]), abs(state[2])) - math.pi

    over.terminal = True
    states = starts(16, 2) * [1, 0, 1, 0]
    expected = []
    for state in states:
        options = {"rtol": 1e-11, "atol": 1e-11, "max_step": 0.02, "events": over}
        (found,) = solve_ivp(textbook_rates, (0, 4), state, "DOP853", **options).t_events
        expected.append(found[0] if len(found) else math.nan)
    assert 3 < np.isnan(expected).sum() < 13
    flips = advanced(DOUBLE, states, 4, until_flip=True).flips
    assert flips == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_work_stops_when_it_is_cancelled():
    ensemble = ChainEnsemble(DOUBLE, DOUBLE.constants, starts(20_000, 2), 1e-12, workers=2)
    task = Task()
    task.cancel()
    with pytest.raises(Cancelled):
        task.run(ensemble.advance, 1000)
    before = None
    while before != (before := ensemble.times.sum()):
        time.sleep(0.2)
    assert before < 0.01 * 20_000 * 1000


@pytest.mark.parametrize("damping", [1e-5, 1e6])
def test_hopeless_stiffness_is_an_error_and_not_a_hang(damping):
    stiff = Pendulum({"order": 2, "length": 1e-4, "mass": 1e-6, "damping": damping})
    with pytest.raises(SimlabError, match="too fast"):
        advanced(stiff, starts(20, 2), 1)
