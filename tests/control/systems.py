"""Systems that several tests use, and an integrator that shares no code with simlab.control."""

from itertools import pairwise

import numpy as np
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

OSCILLATOR = np.array([[0.0, 1], [-1, 0]]), np.array([[0.0], [1]])
CART = (
    np.array([[0, 1, 0, 0], [0, 0, -1.962, 0], [0, 0, 0, 1], [0, 0, 23.544, 0]]),
    np.array([[0.0], [1], [0], [-2]]),
)
TWIN_PENDULUMS = np.kron(np.eye(2), [[0, 1], [9, 0]]), np.array([[0.0], [1], [0], [1]])
STIFF = -np.diag([1, 1e2, 1e4, 1e6]), np.ones((4, 1))
MOTOR = (
    np.array([[0, 1, 0], [0, -1.0865, 8487], [0, -9964, -1454545]]),
    np.array([[0.0], [0], [363636]]),
)


def _cart_pole(M=0.5, m=0.2, b=0.1, inertia=0.006, length=0.3, g=9.8):
    """The state is x, ẋ, θ and θ̇."""
    mass = [[M + m, -m * length], [-m * length, inertia + m * length**2]]
    rates = np.linalg.solve(mass, [[0, -b, 0, 0, 1], [0, 0, m * g * length, 0, 0]])
    both = np.array([[0, 1, 0, 0, 0], rates[0], [0, 0, 0, 1, 0], rates[1]])
    return both[:, :4], both[:, 4:], np.eye(4)[[0, 2]]


# A, B and C of a cart-pole, a DC motor's speed and an aircraft's pitch.
TEXTBOOK = {
    "cart-pole": _cart_pole(),
    "motor": (np.array([[-10, 1], [-0.02, -2]]), np.array([[0.0], [2]]), np.eye(2)[:1]),
    "aircraft": (
        np.array([[-0.313, 56.7, 0], [-0.0139, -0.426, 0], [0, 56.7, 0]]),
        np.array([[0.232], [0.0203], [0]]),
        np.eye(3)[2:],
    ),
}

seeds = st.integers(0, 10**6)


def chain(n):
    """n integrators, driven at one end."""
    return np.eye(n, k=1), np.eye(n)[:, -1:]


def random_system(seed, most_states=6):
    """A, B and the generator that made them."""
    random = np.random.default_rng(seed)
    states, inputs = random.integers(1, most_states + 1), random.integers(1, 4)
    return random.normal(size=(states, states)), random.normal(size=(states, inputs)), random


def rotation(random, n):
    return np.linalg.qr(random.normal(size=(n, n)))[0]


def final(rate, x0, start, end, method="DOP853"):
    run = solve_ivp(rate, (start, end), np.array(x0, float), method, rtol=1e-11, atol=1e-13)
    assert run.success
    return run.y[:, -1]


def apply_plan(A, B, x0, plan, method="DOP853"):
    """Where a piecewise constant plan takes x0, integrated arc by arc."""
    A, B, x = np.array(A, float), np.array(B, float), x0
    for start, end in pairwise(plan.edges):
        push = B @ plan.u((start + end) / 2)
        x = final(lambda t, x, push=push: A @ x + push, x, 0, end - start, method)
    return np.array(x)


def oscillator_time(x, v):
    """The least time for ẍ + x = u, |u| ≤ 1, by following circles to the switching curve."""
    below = np.sign(x) * -np.sqrt(1 - (abs(x) % 2 - 1) ** 2)
    if v < below:
        x, v = -x, -v
    # Now u = −1: turn about (−1, 0) to the half circle about (2k + 1, 0).
    radius = np.hypot(x + 1, v)
    k = max(0, int(np.ceil((radius - 1) / 2)) - 1)
    apart = 2 * k + 2
    across = (radius**2 - 1 + apart**2) / (2 * apart)
    down = np.sqrt(max(0.0, radius**2 - across**2))
    first = (np.arctan2(v, x + 1) + np.arctan2(down, across)) % (2 * np.pi)
    return first + k * np.pi + np.pi - np.arctan2(down, across - apart)


def double_integrator_time(x, v):
    side = np.where(x + v * np.abs(v) / 2 > 0, 1, -1)
    return side * v + 2 * np.sqrt(side * x + v**2 / 2)
