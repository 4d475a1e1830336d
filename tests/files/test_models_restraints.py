"""Each mistake in a body, a constraint, a contact or a dry friction gets its line and cause."""

import pytest

from simlab.core.values.errors import SimlabError
from simlab.files.models import read_model

TEXT = """[parameters]
R = 0.25
mu = 0.3
e = 0.5
[inputs]
u = 0
[coordinates]
x = 0
y = 0.25
phi = 0
s = 0
[points.disc]
x = "x"
y = "y"
mass = 2
angle = "phi"
inertia = "R^2"
shape = "disc"
size = "R"
[points.slider]
x = "s"
mass = 1
[constraints]
tie = "s - x"
[contacts.floor]
gap = "y - R"
slip = "x_dot + R*phi_dot"
friction = "mu"
restitution = "e"
[friction]
s = 0.1
"""
SLIP = '"x_dot + R*phi_dot"'


def edited(old, new):
    assert TEXT.count(old) == 1
    return read_model(TEXT.replace(old, new), "m.toml")


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('angle = "phi"', "", 17, "has an inertia but does not turn"),
        ('"R^2"', "-1", 17, "inertia of disc is -1"),
        ('"R^2"', '"x_dot"', 17, "cannot depend on a rate"),
        ('size = "R"', "size = [1, 2]", 19, "a disc has one size"),
        ('size = "R"', "", 13, "a disc has one size"),
        ('size = "R"', 'size = "-R"', 19, "is -0.25"),
        ('"disc"', '"box"', 19, "a box has two sizes"),
        ('"disc"', '"disk"', 18, 'Did you mean "disc"'),
        ('shape = "disc"', "", 19, "a size but no shape"),
        ('"s - x"', '"s = x"', 24, 'write "a - b"'),
        ('"s - x"', '{ value = "s" }', 24, "a constraint is one formula"),
        ('"s - x"', '"s_dot - x_dot"', 24, "tie cannot depend on a rate, such as s_dot"),
        ('"s - x"', '"R - t"', 24, "tie depends on no coordinate"),
        ('"s - x"', '"s - u"', 24, "the input u"),
        ("tie =", "floor =", 26, "floor is a constraint or a contact already"),
        ("\nu = 0", "\ntie_force = 0", 24, "tie_force, which is taken"),
        ("[contacts.floor]", "[contacts]", 26, "a contact is a table"),
        ('gap = "y - R"', "", 25, "floor has no gap"),
        ('"y - R"', '"y >= R"', 26, "a gap is a formula"),
        ('"y - R"', '"y + disc_y_dot"', 26, "such as disc_y_dot"),
        ('"y - R"', '"y - R*sign(x)"', 26, "would jump"),
        ('"y - R"', '"-y"', 26, "the gap of floor is -0.25"),
        (f"slip = {SLIP}", "", 28, "needs the speed at which it slides"),
        ('friction = "mu"', "", 27, "a slip but no friction"),
        (SLIP, '"abs(x_dot)"', 27, "linear in the rates"),
        (SLIP, '"x_dot*phi_dot"', 27, "linear in the rates"),
        (SLIP, '"1/x_dot"', 27, "linear in the rates"),
        (SLIP, '"x + R*phi"', 27, "must be a speed"),
        ("mu = 0.3", "mu = -0.3", 28, "the friction of floor is -0.3"),
        ("e = 0.5", "e = 1.5", 29, "the restitution of floor is 1.5"),
        ("s = 0.1", 's = "-mu"', 31, "the friction of s is -0.3"),
        ("s = 0.1", 's = "mu*floor_force"', 31, "floor_force follows from the motion"),
        ("s = 0.1", "z = 0.1", 31, 'no coordinate "z"'),
    ],
)
def test_a_mistake_gets_its_line_and_cause(old, new, line, cause):
    with pytest.raises(SimlabError) as refusal:
        edited(old, new)
    assert refusal.value.message.startswith(f"m.toml, line {line}: ")
    assert cause in refusal.value.message


@pytest.mark.parametrize(
    "slip", ['"-(disc_x_dot - 2*sin(t))/R"', '"cos(phi)*(x_dot + y*phi_dot)"', '"x_dot - 1"']
)
def test_a_slip_may_have_any_coefficients(slip):
    assert edited(SLIP, slip).system.description.contacts[0].name == "floor"


def test_the_sliders_of_coefficients_keep_to_what_is_possible():
    schema = read_model(TEXT, "m.toml").system.schema
    assert (schema["e"].limits, schema["e"].span, schema["mu"].limits[0]) == ((0, 1), (0, 1), 0)
