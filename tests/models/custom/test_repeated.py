"""Models of many like parts, against their closed forms."""

import numpy as np
from pytest import approx
from scipy.linalg import eigh
from scipy.special import ellipj, ellipk

from simlab.api.model import load_model

G = 9.81

CART_WITH_60_OSCILLATORS = """
[repeat]
i = "1..60"
[coordinates]
x = 0
"s{i}" = "cos({i})"
[energy]
kinetic = ["20 * x_dot^2", "(x_dot + s{i}_dot)^2 / 2"]
potential = "{i}/2 * s{i}^2"
"""


def columns(trace, stem, count):
    return np.column_stack([trace[f"{stem}{i}"] for i in range(1, count + 1)])


def test_the_spring_chain_is_the_sum_of_its_normal_modes():
    trace = load_model("spring-chain", k=90, m=2).run(until=10)
    i = np.arange(1, 20)
    shapes = np.sin(np.pi * np.outer(i, i) / 20) / np.sqrt(10)
    frequencies = 2 * np.sqrt(90 / 2) * np.sin(np.pi * i / 40)
    shares = shapes @ (2 * np.exp(-((i - 7) ** 2) / 6))
    exact = (shares * np.cos(np.outer(trace["t"], frequencies))) @ shapes
    assert columns(trace, "y", 19) == approx(exact, abs=1e-7)


def test_a_preset_of_the_spring_chain_is_one_mode():
    trace = load_model("spring-chain").preset("mode-3").run(until=5)
    swing = np.cos(2 * np.sqrt(40) * np.sin(3 * np.pi / 40) * trace["t"])
    shape = 1.5 * np.sin(3 * np.pi * np.arange(1, 20) / 20)
    assert columns(trace, "y", 19) == approx(np.outer(swing, shape), abs=1e-7)


def test_the_spring_chain_linearises_where_it_sags():
    A, _ = load_model("spring-chain", g=5).linearize()
    frequencies = 2 * np.sqrt(40) * np.sin(np.pi * np.arange(1, 20) / 40)
    assert np.sort(np.linalg.eigvals(A).imag)[19:] == approx(frequencies)


def test_the_pendulum_wave_follows_jacobis_solution_and_is_in_line_again_after_a_cycle():
    trace = load_model("pendulum-wave").run(until=30)
    angles, start = columns(trace, "theta", 15), np.radians(20)
    k = np.sin(start / 2)
    phases = np.outer(trace["t"], np.sqrt(G / columns(trace, "l", 15)[0]))
    exact = 2 * np.arcsin(k * ellipj(ellipk(k**2) - phases, k**2)[0])
    assert angles == approx(exact, abs=1e-6)
    halfway = np.abs(trace["t"] - 15).argmin()
    assert angles[halfway] == approx(start * (-1) ** np.arange(15, 30), abs=1e-6)
    assert angles[-1] == approx(start, abs=1e-6)


def test_a_cart_with_sixty_oscillators_moves_as_its_matrices_say(tmp_path):
    """The cart comes first and touches all, so a solve in the file's order would be too long."""
    path = tmp_path / "cart.toml"
    path.write_text(CART_WITH_60_OSCILLATORS)
    trace = load_model(path).run(until=5)
    i = np.arange(1, 61)
    mass = np.eye(61)
    mass[0] = mass[:, 0] = 1
    mass[0, 0] = 100
    squares, shapes = eigh(np.diag([0, *i]), mass)
    shares = np.linalg.solve(shapes, [0, *np.cos(i)])
    exact = (shares * np.cos(np.outer(trace["t"], np.sqrt(np.abs(squares))))) @ shapes.T
    assert np.column_stack([trace["x"], columns(trace, "s", 60)]) == approx(exact, abs=1e-7)
