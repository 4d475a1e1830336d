"""Seeded random mechanisms with contacts never gain energy, never sink in, and never hang."""

from functools import cache

import numpy as np
import pytest

from simlab.core.engine.motion import Motion
from simlab.core.engine.trace import Trace
from simlab.files.models import read_model

TIMES = np.linspace(0, 4, 801)
STEPS = 20_000  # a run that needs more is as good as hung

# For each body: its entries, its coordinates, and each (x, y, radius, spin) by which it can touch.


def disc(name, x, y):
    entries = f"""[points.{name}]
x = "{name}x"
y = "{name}y"
angle = "{name}a"
mass = "m{name}"
inertia = "m{name} * 0.02"
"""
    starts = {f"{name}x": x, f"{name}y": y, f"{name}a": 0}
    return entries, starts, [(name, 0.2, f"{name}a_dot")]


def polygon(name, x, y, corners):
    entries, starts, _ = disc(name, x, y)
    for i, (u, v) in enumerate(corners):
        entries += f"""[points.{name}{i}]
x = "{name}x + ({u})*cos({name}a) - ({v})*sin({name}a)"
y = "{name}y + ({u})*sin({name}a) + ({v})*cos({name}a)"
"""
    return entries, starts, [(f"{name}{i}", 0, "0") for i in range(len(corners))]


def in_a_bin(bodies, between=(), constraints=""):
    """A floor and two leaning walls. Each of `between` is a pair of discs, of radius 0.2."""
    contacts = []
    for point, radius, spin in (it for body in bodies for it in body[2]):
        for tilt, depth in (("0", 0), ("left", 1), ("(-right)", 1)):
            gap = f"{point}_x*sin({tilt}) + {point}_y*cos({tilt}) + {depth} - {radius}"
            slip = f"{point}_x_dot*cos({tilt}) - {point}_y_dot*sin({tilt}) + {radius}*{spin}"
            contacts.append((gap, slip))
    for a, b in between:
        dx, dy = f"({b}x - {a}x)", f"({b}y - {a}y)"
        across = f"({b}x_dot - {a}x_dot)*{dy} - ({b}y_dot - {a}y_dot)*{dx}"
        slip = f"({across})/0.4 + 0.2*({a}a_dot + {b}a_dot)"
        contacts.append((f"sqrt({dx}^2 + {dy}^2) - 0.4", slip))
    names = ["left", "right", *(f"m{next(iter(it[1]))[:-1]}" for it in bodies)]
    names += [f"{it}{i}" for i in range(3) for it in ("e", "mu")]
    text = "[parameters]\n" + "".join(f"{it} = 1\n" for it in names) + "[coordinates]\n"
    text += "".join(f"{name} = {start}\n" for it in bodies for name, start in it[1].items())
    text += "".join(it[0] for it in bodies) + constraints
    for i, (gap, slip) in enumerate(contacts):
        text += f'[contacts.c{i}]\ngap = "{gap}"\nslip = "{slip}"\n'
        text += f'restitution = "e{i % 3}"\nfriction = "mu{i % 3}"\n'
    return text


KINDS = {
    "discs": in_a_bin(
        [disc("p", -0.3, 0.5), disc("q", 0.3, 0.6), disc("r", 0, 1.2)], ["pq", "qr", "pr"]
    ),
    "box": in_a_bin([polygon("p", 0, 0.7, [(u, v) for u in (-0.2, 0.2) for v in (-0.12, 0.12)])]),
    "linked": in_a_bin(
        [disc("p", -0.3, 0.5), disc("q", 0.3, 0.5)],
        constraints='[constraints]\nrod = "sqrt((px - qx)^2 + (py - qy)^2) - 0.6"\n',
    ),
}


@cache
def model_of(kind):
    return read_model(KINDS[kind], f"{kind}.toml")


def random_system(kind, seed):
    random, model = np.random.default_rng(seed), model_of(kind)
    plain, rough = model.system({}), seed % 4 > 0
    values = {"left": random.uniform(0.8, 1.57), "right": random.uniform(0.8, 1.57)}
    for i in range(3):
        values[f"e{i}"] = random.choice([0, 1, *random.uniform(0, 0.9, 3)])
        values[f"mu{i}"] = rough * random.choice([0, *random.uniform(0, 1, 3)])
    values |= {it: 10 ** random.uniform(-1, 1) for it in ("mp", "mq", "mr") if it in plain.values}
    rates = {it.name: random.normal(0, 2) for it in plain.variables[1::2]}
    if kind == "linked":
        rates["qx_dot"] = rates["px_dot"]
    return model.system(values | rates)


def check(kind, seed):
    system = random_system(kind, seed)
    motion, segments = Motion.alone(system), []
    while (done := sum(len(it.rows.t) for it in segments)) < len(TIMES) and not motion.failure:
        segments += motion.sample(TIMES[done:], deadline=0)  # one short burst
        assert motion.flow.steps < STEPS
    if motion.failure:
        assert "Painlevé" in motion.failure
        assert seed % 4, "a smooth mechanism has no paradox"
    trace = Trace(segments, motion.marks, ())
    energy, scale = trace["energy"], np.abs(trace["energy"]).max()
    assert np.diff(energy).max() < 1e-7 * scale
    assert np.abs(trace["drift"]).max() < 1e-6 * scale
    first, count = system.restraints.constraints, system.restraints.contacts
    for segment in segments:
        for t, state in zip(segment.rows.t[::4], segment.rows.states[::4], strict=True):
            assert system.restraints.table(t, state).values[first : first + count].min() > -1e-8
    return motion


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", [*range(10), 14, 27, 289])
def test_no_gain_of_energy_no_sinking_and_no_hanging(kind, seed):
    assert any(it.kind == "impact" for it in check(kind, seed).marks)
