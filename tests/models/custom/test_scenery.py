"""What is recognised in a model's formulas, against plane geometry. Nothing is compiled."""

import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simlab.core.values.errors import SimlabError
from simlab.files.models import read_model
from simlab.files.places import assets
from simlab.models.custom.scenery import Pair, Scenery, Track
from simlab.models.custom.surfaces import Box, normals

VIEW = Box(-3 - 3j, 3 + 3j)
BALL = """
[parameters]
a = 0.3
h = 0.5
[coordinates]
x = { start = 0.3, unit = "m" }
y = { start = 2, unit = "m" }
[points.ball]
x = "x"
y = "y"
mass = 1
"""
POLAR = """
[coordinates]
r = { start = 2, unit = "m" }
theta = 0.2
[points.ball]
x = "r*sin(theta)"
y = "r*cos(theta)"
mass = 1
"""
LADDER = """
[coordinates]
x = { start = 1, unit = "m" }
y = { start = 2, unit = "m" }
a = "120deg"
[points.ladder]
x = "x"
y = "y"
angle = "a"
mass = 1
inertia = "1/3"
shape = "bar"
size = 2
[contacts.floor]
gap = "y - sin(a)"
[contacts.wall]
gap = "x + cos(a)"
"""
PARALLELOGRAM = """
[coordinates]
a = 1
b = 0
c = 1.05
[points.left]
x = "cos(a)/2"
y = "sin(a)/2"
angle = "a"
{bar}
[points.top]
x = "cos(a) + cos(b)/2"
y = "sin(a) + sin(b)/2"
angle = "b"
{bar}
[points.right]
x = "1 + cos(c)/2"
y = "sin(c)/2"
angle = "c"
{bar}
[constraints]
pin_x = "cos(a) + cos(b) - 1 - cos(c)"
pin_y = "sin(a) + sin(b) - sin(c)"
""".format(bar='mass = 1\ninertia = "1/12"\nshape = "bar"\nsize = 1')


def scenery(text, **values):
    model = read_model(text, "model.toml").system.description
    return Scenery(model, model.start_values() | values)


def with_gap(text, gap):
    return f'{text}[contacts.it]\ngap = "{gap}"\n'


def curves(found, name="it", t=0.0):
    return found.surfaces[name].trace(t, VIEW)


@given(st.floats(-3, 3), st.floats(-2, 2))
def test_a_slope_lies_where_its_gap_closes_and_faces_the_free_side(a, h):
    (line,) = curves(scenery(with_gap(BALL, "y*cos(a) - x*sin(a) - h"), a=a, h=h))
    normal = 1j * cmath.exp(1j * a)
    assert (line / normal).real == approx([h, h], abs=1e-9)
    assert normals(line) == approx([normal, normal])


def test_a_shaken_table_moves():
    found = scenery(with_gap(BALL, "y - h*sin(t)"))
    assert curves(found, t=math.pi / 6)[0].imag == approx([0.25, 0.25])


@pytest.mark.parametrize(
    ("text", "gap", "outward"),
    [
        (BALL, "x^2 + y^2 - 1.5^2", 1),
        (BALL, "sqrt(ball_x^2 + ball_y^2) - 1.5", 1),
        (BALL.replace("start = 2", "start = 1"), "1.5 - sqrt(x^2 + y^2)", -1),
        (BALL.replace('x = "x"', 'x = "-x"'), "x^2 + y^2 - 1.5^2", 1),
        (POLAR, "r - 1.5", 1),
    ],
    ids=["dome", "by name", "bowl", "mirrored", "polar"],
)
def test_a_circle_is_found_however_it_is_written(text, gap, outward):
    found = curves(scenery(with_gap(text, gap)))
    assert sum(np.abs(np.diff(it)).sum() for it in found) == approx(3 * math.pi, rel=0.01)
    for curve in found:
        assert np.abs(curve) == approx(1.5, abs=2e-3)
        assert normals(curve) == approx(outward * curve / 1.5, abs=0.05)


def test_a_constraint_is_a_wire_unless_a_rod_shows_it():
    found = scenery(BALL + '[constraints]\nit = "y - 2*cos(x - 0.3)"')
    (wire,) = curves(found)
    assert wire.imag == approx(2 * np.cos(wire.real - 0.3), abs=2e-3)
    assert not found.surfaces["it"].is_solid
    assert not scenery(BALL + 'link = "rod"\n[constraints]\nit = "x^2 + y^2 - 4.09"').surfaces


def test_a_limit_on_an_angle_is_a_stop_across_the_path():
    text = POLAR.replace('r = { start = 2, unit = "m" }', "").replace("r*", "")
    (stop,) = curves(scenery(with_gap(text, "theta + 0.3")))
    assert stop.mean() == approx(1j * cmath.exp(0.3j), abs=1e-4)
    assert normals(stop)[0] == approx(cmath.exp(0.3j), abs=0.01)


def test_a_ladder_touches_with_its_ends():
    found = scenery(LADDER)
    assert curves(found, "floor")[0].imag == approx([0, 0], abs=1e-9)
    assert curves(found, "wall")[0].real == approx([0, 0], abs=1e-9)
    assert found.push("floor", found.start) == approx((1.5 + (2 - 0.75**0.5) * 1j, 1j))
    assert found.push("wall", found.start) == approx((0.5 + (2 + 0.75**0.5) * 1j, 1))


@pytest.mark.parametrize(("gap", "pull"), [("3 - sqrt(x^2 + y^2)", 1), ("9 - x^2 - y^2", 4)])
def test_a_string_has_its_length_and_pulls_along_itself(gap, pull):
    found = scenery(with_gap(BALL + 'link = "string"\n', gap), x=0)
    assert (found.strings, found.surfaces) == ({"it": Pair(0, None)}, {})
    assert found.length("it", found.start) == approx(3)
    assert found.push("it", found.start) == approx((2j, -1j * pull))


@pytest.mark.parametrize(("phi", "free"), [(-1, 1), (1, 0.4)])
def test_a_string_that_is_caught_on_a_peg_has_less_of_its_length_free(phi, free):
    found = scenery((assets() / "models/galileos-peg.toml").read_text(encoding="utf-8"), d=0.6)
    assert found.length("string", found.start.changed({"phi": phi})) == approx(free)


def test_a_floor_under_a_bob_on_a_string_is_a_floor():
    found = scenery(with_gap(BALL + 'link = "string"\n', "y"))
    assert not found.strings and curves(found)[0].imag == approx([0, 0], abs=1e-9)


def test_a_gap_between_two_bodies_is_no_wall():
    text = BALL.replace('y = "y"', 'y = 0\nmass = 1\n[points.other]\nx = "y"\ny = 0')
    found = scenery(with_gap(text, "y - x - 0.2"))
    assert not found.surfaces
    assert found.push("it", found.start) == approx((0.3, -1))


def test_a_linkage_is_assembled_and_has_its_pivots_and_pins():
    found = scenery(PARALLELOGRAM)
    grips, (a, b, c) = found.start.grips[0], found.start.positions[0]
    assert (b, c) == approx((0, a), abs=1e-9)
    assert grips[found.pivots] == approx([0, 1], abs=1e-9)
    assert set(np.round(grips[found.pins] - cmath.exp(1j * a), 6)) == {0, 1}
    assert not found.surfaces


@pytest.mark.parametrize(("angle", "side"), [("-x/h", -1), ("x/h", 1), ("x/h/2", 0)])
def test_a_track_is_ground_only_for_a_disc_that_rolls(angle, side):
    text = BALL.replace('y = { start = 2, unit = "m" }', "").replace('y = "y"', "y = 0")
    disc = f'angle = "{angle}"\nshape = "disc"\nsize = "h"\nlink = "track"'
    assert scenery(text + disc).tracks == [Track(0, "x", side)]


def test_a_view_follows_its_parameters_until_they_spoil_it():
    text, places = BALL + '[view]\nx = ["a", "4*h"]', np.array([-7 + 1j, 9 + 2j])
    assert scenery(text, h=1).framed(places).tolist() == [[0.3, 1], [4, 2]]
    assert scenery(text, h=0).framed(places).tolist() == [[-7, 1], [9, 2]]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("x = 3", "needs two ends"),
        ("x = [2, 1]", "runs from 2 to 1"),
        ('y = [0, "x"]', "parameters only"),
        ("z = [0, 1]", '"z"'),
    ],
)
def test_a_faulty_view_is_refused_by_its_line(entry, cause):
    with pytest.raises(SimlabError, match=f"line 13: .*{cause}"):
        scenery(f"{BALL}[view]\n{entry}")
