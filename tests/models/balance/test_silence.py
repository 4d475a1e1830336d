"""What is given is used or said to be unused, and a number says what it measures."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm, solve_continuous_are

import simlab
from simlab.cli import main
from simlab.core.engine.commands import Experiment
from simlab.core.values.notices import SimlabWarning, listening
from simlab.core.values.parameters import Number
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.models.balance import BALANCE
from simlab.models.balance.system import Balance

PITCH = {"A": [[-0.313, 56.7, 0], [-0.0139, -0.426, 0], [0, 56.7, 0]], "B": [0.232, 0.0203, 0]}
MOTOR = {"A": [[0, 1, 0], [0, -1.0865, 8487], [0, -9964, -1454545]], "B": [0, 0, 363636]}


@pytest.fixture
def heard():
    notices = []
    with listening(notices.append):
        yield notices


def compared(options=None, **values):
    report = simlab.study("balance", "compare", options, **values)
    return report, {
        row[0]: dict(zip(report.table.header, row, strict=True)) for row in report.table.rows
    }


def settling_time(weights, start, states):
    """Of the aircraft's pitch under a bounded LQR, by scipy alone."""
    A, B, t = np.array(PITCH["A"]), np.array(PITCH["B"]), np.arange(0, 60, 1e-3)
    K = B @ solve_continuous_are(A, B[:, None], np.diag(weights), 1)
    x = solve_ivp(
        lambda _, x: A @ x + B * np.clip(-K @ x, -1, 1),
        (0, 60),
        start,
        t_eval=t,
        rtol=1e-9,
        atol=1e-12,
    ).y
    sizes = np.linalg.norm(x[states], axis=0)
    return t[sizes > 0.02 * sizes[0]][-1]


@pytest.mark.parametrize(
    ("weights", "start", "states", "timed_by"),
    [
        ([0, 0, 50], [0, 0, -0.2], [2], "x₃"),
        ([0, 1, 50], [0, 0, -0.2], [1, 2], "x₂, x₃"),
        ([1, 1, 50], [0, 0, -0.2], [0, 1, 2], "whole state"),
        ([0, 0, 50], [0.1, 0, 0], [0, 1, 2], "whole state"),  # the output starts at rest
    ],
)
def test_feedback_is_timed_by_its_output_and_the_table_says_so(weights, start, states, timed_by):
    _, rows = compared(**PITCH, state_weight=weights, x0=start)
    assert rows["LQR"]["time [s]"] == pytest.approx(settling_time(weights, start, states), abs=5e-3)
    assert rows["LQR"]["timed by"] == rows["Placed poles"]["timed by"] == timed_by
    assert rows["Least energy"]["timed by"] == "whole state"
    assert list(rows["LQR"])[:5] == ["method", "time [s]", "energy", "peak force", "outcome"]


def test_a_state_that_is_not_there_to_plot_is_named():
    report, _ = compared({"state": 5}, plant="linear")
    assert "no state 5" in report.notes[-1]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"plant": "linear", "set_point": 1}, "set_point is not used while plant is linear"),
        ({"A": -1, "B": 1, "MAX_FORCE": 5}, "max_force is not used while plant is linear"),
        ({"x0": [1, 0]}, "x0 is not used while plant is cart"),
        ({"horizon": 2}, "horizon is not used .* set controller to riccati"),
        ({"poles": "-1, -2, -3, -4"}, "poles is used only by Compare"),
        ({"controller": "none", "angle_weight": 5}, "angle_weight is used only by Compare"),
    ],
)
def test_a_value_that_is_not_used_is_named(values, words):
    with pytest.warns(SimlabWarning, match=words) as caught:
        simlab.run("balance", until=0.01, **values)
    assert len(caught) == 1


@pytest.mark.parametrize("controller", ["lqr", "poles", "gramian", "riccati", "none"])
@pytest.mark.parametrize("plant", Balance.plant.options)
def test_each_number_changes_the_loop_or_gets_a_warning_and_never_both(heard, plant, controller):
    def loop(it):
        return it.linear, it.design.gains.tolist(), it.limit, it.goal, it.edge

    system = Balance({"plant": plant, "controller": controller})
    for name, parameter in system.schema.items():
        is_its_own = hasattr(Balance, name) and name != "reach_time"  # which is only drawn
        if isinstance(parameter, Number) and is_its_own:
            heard.clear()
            changed = system.replace({name: 3 * parameter.default + 0.5})
            assert (loop(changed) == loop(system)) == bool(heard), name


def test_the_command_line_names_it_once(capsys):
    line = "run balance --until 0.01 --set plant=linear --set set_point=1"
    assert not main(line.split())
    assert capsys.readouterr().err.count("set_point is not used") == 1


def test_presets_saved_setups_and_the_comparison_get_no_warning(heard, tmp_path):
    for preset in BALANCE.presets:
        simlab.run("balance", until=0.01, preset=preset)
    left_over = Balance({"plant": "linear", "order": 2, "set_point": 1, "horizon": 2})
    (path := tmp_path / "a.toml").write_text(setup_text(Setup(BALANCE, Experiment(left_over))))
    simlab.run(path, until=0.01)
    compared(controller="gramian")
    assert heard == []


def test_the_window_gives_no_warning_for_its_own_changes(launch, heard):
    ui = launch("balance", controller="gramian")
    with listening(heard.append):
        ui.enter("decay_rate", "2")
        ui.key("l")
        assert (ui.system.plant, ui.system.states, ui.system.decay_rate) == ("linear", 4, 2)
        ui.key("m", "ctrl+z", "ctrl+z")
    assert heard == []


def test_a_small_motor_runs():
    A, B, start = np.array(MOTOR["A"]), np.array(MOTOR["B"])[:, None], [0.1, 0, 0]
    closed = A - B @ B.T @ solve_continuous_are(A, B, np.eye(3), 1)
    run = simlab.run("balance", until=0.02, **MOTOR, x0=start)
    end = [run[it][-1] for it in ("x1", "x2", "x3")]
    assert end == pytest.approx(expm(0.02 * closed) @ start, abs=1e-7)  # a millionth of the start


def test_the_lightest_cart_can_be_opened_as_a_linear_plant():
    cart = Balance({"length": 0.01, "mass": 0.001, "damping": 1})
    assert np.abs(cart.replace(cart.as_linear_plant()).A).max() == pytest.approx(1e7, rel=0.01)
