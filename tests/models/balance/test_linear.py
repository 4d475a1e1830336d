import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simlab
from simlab import SimlabError, control
from simlab.controllers.poles import moved, parsed, written
from simlab.models.balance import BALANCE
from simlab.models.balance.compare import Compare
from simlab.models.balance.system import Balance

CHAIN = "[0 1 0; 0 0 1; 0 0 0]"


def test_a_new_size_fits_whatever_was_not_given():
    system = Balance({"poles": "-1, -2, -3, -4"}).replace({"A": CHAIN})
    assert (system.plant, system.states, system.poles) == ("linear", 3, "auto")
    assert (system.B, system.x0) == (((0,), (1,), (0,)), (2, 1, 0))
    assert system.replace({"B": "[0 0 1]"}).B == ((0,), (0,), (1,))
    assert system.replace({"B": [[1, 0], [0, 0], [0, 1]]}).inputs == 2
    assert system.replace({"states": 2, "inputs": 2}).B == ((0, 0), (1, 0))
    assert Balance({"A": -1, "B": [1, 2, 3]}).B == ((1, 2, 3),)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"A": "[1 2 3; 4 5 6]"}, "A must be square, but it is 2×3"),
        ({"A": "[]"}, "empty"),
        ({"B": "[]"}, "empty"),
        ({"A": np.eye(9)}, "8 states"),
        ({"A": CHAIN, "states": 2}, "states is 2"),
        ({"A": CHAIN, "B": [0, 1]}, "B must have 3 rows like A, but it is 2×1"),
        ({"B": np.ones((2, 4))}, "3 columns"),
        ({"x0": [1, 2, 3]}, "x0 has 3 entries"),
        ({"x0": []}, "x0 has 0 entries"),
        ({"state_weight": [1, 2, 3]}, "state_weight has 3 entries"),
        ({"poles": "-1±2i"}, "4 states"),
        ({"poles": "Fast"}, '"Fast" is not a pole'),
        ({"poles": "1e999"}, "within"),
    ],
)
def test_a_wrong_shape_is_explained(values, words):
    with pytest.raises(SimlabError, match=words):
        Balance(values)


@pytest.mark.parametrize(
    "given",
    ["-1±2i, -3", "[-1+2i -1-2i -3]", "−1 + 2j; −3", "-1 +- 2i -3", [-1 - 2j, -1 + 2j, -3]],
    ids=str,
)
def test_poles_are_read_as_people_write_them(given):
    system = Balance({"A": CHAIN, "B": [0, 0, 1], "controller": "poles", "poles": given})
    assert system.poles == "-1±2i, -3"
    np.testing.assert_allclose(system.design.gains[0], [[15, 11, 5]])  # (s² + 2s + 5)(s + 3)


@pytest.mark.parametrize(
    ("text", "poles"),
    [
        ("-1,5; -2,5", [-1.5, -2.5]),
        ("-1,5 -2,5", [-1.5, -2.5]),
        ("-1,5", [-1.5]),
        ("−1,5 ± 2,5i", [-1.5 + 2.5j, -1.5 - 2.5j]),
        ("-1,-2", [-1, -2]),
        ("[-1,5]", [-1, 5]),
        ("p = [-1 -2];", [-1, -2]),
        ("-1, " * 249 + "-1234567", [-1] * 249 + [-1234567]),
    ],
)
def test_poles_are_parted_as_any_list_is(text, poles):
    assert list(parsed(text)) == poles


@pytest.mark.parametrize(
    ("text", "cause"), [("-1,5, -2", "one number or two"), ("-1, x", '^observer_poles: "x"')]
)
def test_doubtful_poles_are_refused(text, cause):
    with pytest.raises(simlab.SimlabError, match=cause):
        Balance({"observer_poles": text})


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(-9, 9), st.integers(-2, 2)), max_size=8))
def test_dragged_poles_stay_in_conjugate_pairs(drags):
    poles = parsed("-1±2i, -3, -3, -4")
    for index, real, imag in drags:
        poles = moved(poles, poles[index % 5], complex(real, imag))
        assert len(poles) == 5 and any(it.real == real for it in poles)
        assert np.isrealobj(np.poly(poles))
        np.testing.assert_array_equal(np.sort(parsed(written(poles))), np.sort(poles))


def test_the_double_integrator_has_the_textbook_gains():
    system = BALANCE.build("double-integrator")
    np.testing.assert_allclose(system.design.gains[0], [[1, math.sqrt(3)]])
    mirrored = system.replace({"controller": "gramian", "decay_rate": 1.5})
    np.testing.assert_allclose(mirrored.design.gains[0], [[9, 6]], rtol=1e-6)


def test_each_horizon_follows_the_scalar_closed_form():
    """For ẋ = u with unit weights, K = tanh(T − t), so x is in proportion to cosh(T − t)."""
    plant = {"A": 0, "B": 1, "x0": 1, "controller": "riccati", "horizon": 2, "final_weight": 0}
    trace = simlab.run("balance", until=5, **plant)
    laps, t = np.divmod(trace["t"], 2)
    expected = np.cosh(2 - t) / np.cosh(2) ** (laps + 1)
    for name in ("x1", "x1_linear"):
        np.testing.assert_allclose(trace[name], expected, rtol=1e-4)
    np.testing.assert_allclose(trace["u"], -np.tanh(2 - t) * expected, atol=1e-4)


@pytest.mark.parametrize(
    "values", [{}, {"order": 2}, {"A": [[0, 3], [-3, 0.2]], "B": np.eye(2), "input_weight": 9}]
)
def test_the_gain_table_agrees_with_integrating_the_riccati_equation(values):
    system = Balance({"controller": "riccati", "horizon": 3, **values})
    Q, times = np.diag(system.request.weights), np.linspace(0, 3, 200)
    plant = system.linear
    expected = control.riccati(plant.A, plant.B, Q, system.input_weight, 3, 10 * Q).K(times)
    errors = np.abs(system.design.gain(times) - expected).max(axis=(1, 2))
    assert (errors < 3e-3 * np.abs(expected).max(axis=(1, 2))).all()


def test_each_input_is_bounded_on_its_own():
    trace = simlab.run("balance", until=1, A=np.zeros((2, 2)), B=np.eye(2), x0=[5, 0.5])
    np.testing.assert_allclose(trace["x1"], 5 - trace["t"])
    np.testing.assert_allclose(trace["u2"], -0.5 * np.exp(-trace["t"]), atol=1e-9)


def test_a_refused_design_keeps_the_system_and_runs_without_control():
    system = BALANCE.build("twin-pendulums").replace({"controller": "lqr"})
    assert "mode at 1 cannot be moved" in system.design.refusal
    assert BALANCE.measures["rank"].compute(system) == 2
    trace = simlab.run("balance", until=2, **system.values)
    assert not trace["u"].any()
    np.testing.assert_allclose(trace["x1"], 0.3 * np.cosh(trace["t"]), rtol=1e-8)


def test_the_unstable_preset_is_rescued_only_from_nearby_and_never_overflows():
    values = BALANCE.build("unstable").values
    assert abs(simlab.run("balance", until=30, **values)["x1"][-1]) < 1e-6
    far = simlab.run("balance", until=2000, every=10, **values | {"x0": [2, 0]})
    assert far.marks[0].label == "Ran away: the force was at its limit"
    assert all(np.isfinite(it).all() for it in far.values())


def compared(system, **options):
    report = list(Compare(options).run(system))[-1]
    return report, {name: cells for name, *cells in report.table.rows}


def test_the_comparison_of_the_double_integrator_has_the_closed_forms():
    system = Balance({"plant": "linear", "x0": [1, 0], "u_max": 4, "poles": "-1, -1"})
    _, rows = compared(system, duration=3)
    assert rows["Least time"][:3] == pytest.approx([1, 16, 4])
    assert rows["Least energy"][:3] == pytest.approx([3, 12 / 27, 6 / 9])
    assert rows["LQR"][1:3] == pytest.approx([1 / (2 * math.sqrt(3)), 1], 1e-6)
    t, energy, peak, *_ = rows["Placed poles"]  # x = (1 + t)·e⁻ᵗ
    assert math.hypot(1 + t, t) * math.exp(-t) == pytest.approx(0.02, 1e-4)
    assert [energy, peak] == pytest.approx([0.25, 1], 1e-6)


def test_the_plans_for_three_links_are_drawn_from_the_start_to_rest():
    report, rows = compared(BALANCE.build("three-links"), state=7, duration=5)
    assert report.table.header[1:4] == ("time [s]", "energy [N²·s]", "peak force [N]")
    assert min(rows, key=lambda it: rows[it][0]) == "Least time"
    for series in report.charts[0].series[:2]:
        assert series.y[[0, -1]] == pytest.approx([math.radians(1), 0], abs=1e-5)


def test_what_cannot_be_compared_is_explained():
    report, rows = compared(BALANCE.build("twin-pendulums"))
    assert rows["Least time"][3] == "not possible" and "ran away" in rows["Placed poles"][3]
    assert sum("cannot" in it for it in report.notes) == 3
    with pytest.raises(SimlabError, match="already at rest"):
        compared(Balance({"theta0": 1e-200}))
