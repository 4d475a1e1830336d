"""Whatever is passed to a public function gives a result or one line of SimlabError."""

from functools import partial

import numpy as np
import pytest

import simlab

ODD = [None, "x", "", b"x", -1, 1e308, np.nan, 1j, [], [None], [[1], [1, 2]], {1: 2}, {1}, len]
ODD += [np.zeros((2, 2, 2)), np.array(1.0), np.array([1.0, 2.0]), range(10**12)]
SOURCE = {"scene_or_file": "damped", "preset": "moon", "parameters": {}}
LISTS = {"waypoints": [(3, 3)], "limits": (-1, 1), "target": (1, 2), "loaded": True}
SWEEP = {"vary": {"g": [1]}, "measure": ["x1"], "executor": None, "until": 0.01}
SOLVE = {"U_0": [1, 0], "start": 0, "end": 1, "n_step": 3, "method": "RK45", "tol": 1e-6}
CALLS = [
    (simlab.run, SOURCE | {"until": 0.01, "every": 0.01, "g": 1, "length": 1, "method": "RK45"}),
    (partial(simlab.run, "arm", 0), LISTS),
    (partial(simlab.run, "balance", 0), {"A": [[0, 1], [1, 0]], "x0": 1, "poles": "auto"}),
    (simlab.sweep, SOURCE | SWEEP),
    (lambda g, name: simlab.sweep("damped", {"g": g}, [name], until=0), {"g": [1], "name": "x1"}),
    (simlab.study, SOURCE | {"scene_or_file": "pendulum", "name": "modes", "options": {}}),
    (lambda file, k: simlab.load_model(file, k=k), {"file": "spring-pendulum", "k": 1}),
    (lambda name: simlab.run("damped", 0)[name], {"name": "t"}),
    (simlab.Pendulum, {"order": 1, "length": 1, "g": 1}),
    (simlab.Pendulum(1).pendulum_solver, SOLVE),
    (simlab.Oscillator, {"mass": 1, "damping": 0}),
    (simlab.Oscillator().min_time, {"x0": 1, "v0": 1, "method": "exact"}),
    (simlab.Arm, {"lengths": [1, 1], "masses": 1, "limits": (-1, 1), "base_mass": 1}),
    (simlab.Arm().solve, {"target": (1, 2), "start": [0, 0, 0]}),
    (simlab.Arm().statics, {"angles": [0, 0, 0], "payload": 1}),
    (simlab.Arm().verdict, {"waypoints": [(3, 3)], "payload": 1, "speed": 1}),
]


@pytest.mark.parametrize(("function", "good"), CALLS)
def test_odd_arguments(function, good):
    function(**good)
    for name in good:
        refusals = []
        for odd in ODD:
            try:
                function(**good | {name: odd})
            except simlab.SimlabError as error:
                refusals.append(str(error))
        assert len(refusals) > len(ODD) - 5, name
        assert not any("\n" in it for it in refusals)
