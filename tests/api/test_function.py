"""A controller of the user's own: as a function, and as a file on the command line."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simlab
from simlab.api.running import prepared
from simlab.cli import main
from simlab.controllers import function_file
from simlab.controllers.function import Function
from simlab.core.engine import simulation as live
from simlab.core.engine.commands import Act, Set
from simlab.core.engine.motion import sample_times, simulate
from simlab.files.setup_reading import read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup

CRANE = "gantry-crane"
SOURCE = "def control(t, y):\n    return -10 * y['x'] - 14 * y['x_dot'] + 25 * y['theta']\n"


def steady(t, y):
    return -10 * y["x"] - 14 * y["x_dot"] + 25 * y["theta"]


@pytest.mark.parametrize(
    "loop",
    [
        {"sample_time": 0.01},
        {"sample_time": 0.02, "delay": 0.03, "noise": 0.001, "seed": 3},
        {"sample_time": 0.003, "delay": 0.001, "noise": 0.01, "disturbance": 2},
    ],
)
@pytest.mark.parametrize(("scene", "u"), [(CRANE, "F"), ("balance", "u")])
def test_lqr_as_a_function_gives_the_run_of_the_built_in(scene, u, loop):
    system = prepared(scene, None, {"controller": "lqr", **loop}).system
    built_in = simlab.run(scene, 1, controller="lqr", **loop)
    own = simlab.run(scene, 1, controller=lambda t, y: -system.gain @ list(y.values()), **loop)
    assert np.ptp(built_in[u]) > 0.1
    for name in (u, *system.sensor_names):
        assert own[name] == pytest.approx(built_in[name], abs=1e-9)


def test_it_sees_each_sample_once_and_its_answer_is_held_delayed_and_limited():
    seen = []

    def ramp(t, y):
        seen.append((t, list(y), y["reference"]))
        return {"F": 500 * t}

    crane = simlab.load_model(CRANE, controller=ramp, sensors="x, theta", reference=0.5)
    trace = crane.run(0.2, sample_time=0.02, delay=0.04)
    assert seen == [(k / 50, ["x", "theta"], 0.5) for k in range(11)]
    assert trace["F"] == pytest.approx(np.clip(10 * (np.arange(41) // 4 - 2), 0, 40))


def test_a_constant_force_gives_the_momentum_of_newtons_law():
    trace = simlab.run(CRANE, 1, controller=lambda t, y: 3, c=0)
    momentum = 6 * trace["x_dot"] + 2 * 1.5 * np.cos(trace["theta"]) * trace["theta_dot"]
    assert momentum == pytest.approx(3 * trace["t"], abs=1e-7)


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda t, y: None, "returned None. Return one number, for F"),
        (lambda t, y: [1, 2], r"returned \[1.0, 2.0\]"),
        (lambda t, y: "3", "returned '3'"),
        (lambda t, y: 1j, "returned 1j"),
        (lambda t, y: math.nan if t else 0, "t = 0.005 s it returned nan for F"),
        (lambda t, y: y["theta1"], r'test_function.py, line \d+: "theta1" is not.*"theta"'),
        (lambda t, y: 1 / t, r"test_function.py, line \d+: ZeroDivisionError"),
        (lambda y: 0, "TypeError.*argument"),
        ("python", "never runs code"),
    ],
)
def test_a_fault_is_one_line(function, said):
    with pytest.raises(simlab.SimlabError, match=said) as caught:
        simlab.run(CRANE, 0.1, controller=function)
    assert "\n" not in str(caught.value)


def test_what_cannot_use_a_function_refuses():
    with pytest.raises(simlab.SimlabError, match="no inputs"):
        simlab.run("damped", controller=steady)
    with ThreadPoolExecutor(1) as pool, pytest.raises(simlab.SimlabError, match="executor"):
        simlab.sweep(CRANE, {"m": [1]}, ["x"], pool, controller=steady)
    with pytest.raises(simlab.SimlabError, match="built-in"):
        simlab.fit(CRANE, {"t": range(9), "x": range(9)}, ["m"], controller=steady)
    with pytest.raises(simlab.SimlabError, match="built-in"):
        simlab.sweep(CRANE, {"m": [1]}, ["lyapunov"], controller=steady)
    for study in ("fan", "integrators", "bode"):
        with pytest.raises(simlab.SimlabError, match="built-in"):
            simlab.study(CRANE, study, controller=steady)


def test_the_step_study_gives_it_the_reference():
    def follow(t, y):
        return steady(t, y) + 10 * y["reference"]

    own = simlab.study(CRANE, "step", controller=follow, sample_time=0.05)
    built_in = simlab.study(CRANE, "step", gain=[[10, 14, -25, 0]], sample_time=0.05)
    figures = [[row[1] for row in it.table.rows] for it in (own, built_in)]
    assert figures[0] == pytest.approx(figures[1], abs=1e-3)


def test_a_controller_that_cannot_be_designed_is_not_left_out_in_silence():
    with pytest.warns(simlab.SimlabWarning):
        trace = simlab.load_model(CRANE).run(0.1, controller="lqr", sensors="theta")
    assert not trace["F"].any()


def test_a_sweep_runs_it_at_each_point_and_notices_a_memory():
    sweep = {"vary": {"m": [1, 3]}, "measure": ["x"], "until": 0.5, "sample_time": 0.05}
    own = simlab.sweep(CRANE, controller=steady, **sweep)
    built_in = simlab.sweep(CRANE, gain=[[10, 14, -25, 0]], **sweep)
    assert own["x"] == pytest.approx(built_in["x"], abs=1e-9)
    calls = iter(range(1000))
    with pytest.warns(simlab.SimlabWarning, match="start anew"):
        simlab.sweep(CRANE, controller=lambda t, y: next(calls), **sweep)


CHANGES = [Act("push", (1, 1)), Act("release"), Set({"sample_time": 0.007}), Set({"m": 3})]


@settings(max_examples=12)
@given(
    st.sampled_from([0.002, 0.01, 1 / 60]),
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from(CHANGES)), max_size=4),
    st.sampled_from([16, 40_000]),
)
def test_a_saved_run_replays_to_the_bit_without_it(period, changes, most):
    setup = prepared(CRANE, None, {"controller": "python", "sample_time": period, "noise": 0.01})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live, "MAX_COMMANDS", most)
        run = live.Simulation(setup.experiment)
        run.connect(Function(steady))
        for tick, change in changes:
            run.seek(tick)
            run.apply(change)
        run.seek(40)
    text = setup_text(Setup(setup.model, run.experiment()))
    saved, trace = read_setup(text, "saved").experiment, run.trace()
    again = simulate(saved, trace["t"])
    assert all(np.array_equal(again[name], trace[name]) for name in trace)
    with pytest.raises(simlab.SimlabError, match=r"choose the controller again|never runs code"):
        simulate(saved, sample_times(trace["t"][0], 0.3, 0.005))


def test_the_command_line_runs_a_file_and_its_setup_repeats_the_table(tmp_path, capfd):
    file, out = tmp_path / "mine.py", tmp_path / "run.csv"
    file.write_text(SOURCE + "print('hello')\n")
    assert main(["run", CRANE, "--controller", str(file), "--until", "0.2", "--out", str(out)]) == 0
    assert capfd.readouterr() == ("", "hello" + os.linesep)
    file.unlink()
    saved = tmp_path / "run.toml"
    assert np.array_equal(simlab.run(saved)["x"], simlab.run(CRANE, 0.2, controller=steady)["x"])
    with pytest.raises(simlab.SimlabError, match="never runs code"):
        simlab.run(saved, m=5)  # the same forces on another load would be an open loop
    assert simlab.run(saved, controller=lambda t, y: 7)["F"] == pytest.approx(7)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def control(t, y)\n", "mine.py, line 1: SyntaxError"),
        ("x = 1\n", "no function control"),
        ("import sys\ndef control(t, y):\n    sys.exit(3)\n", "line 3: SystemExit: 3"),
        ("def control(t, y):\n    return input()\n", "line 2: EOFError"),
        ("import os\nos._exit(0)\n", "ended without an answer"),
        ("\nwhile True: pass\n", "still loading"),
    ],
)
def test_a_faulty_file_is_one_line(source, said, tmp_path, capsys, monkeypatch):
    if "while" in source:
        monkeypatch.setattr(function_file, "LONGEST_LOAD", 0.2)
    (tmp_path / "mine.py").write_text(source)
    assert main(["run", CRANE, "--controller", str(tmp_path / "mine.py")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line


def test_a_stuck_file_ends_when_its_parent_is_gone(tmp_path):
    (tmp_path / "mine.py").write_text("while True: pass")
    command = [sys.executable, function_file.function_worker.__file__, tmp_path / "mine.py"]
    command.insert(1, "-P")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        try:
            child.stdin.write(b'[true, 0, {}, 0, ["F"]]\n')
            child.stdin.close()
            child.stdout.close()  # as the parent's death does
            assert child.wait(30) == 0
        finally:
            child.kill()
