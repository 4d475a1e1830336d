"""Reading model files: what is accepted, and the line and cause of what is not."""

import math
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from simlab.core.values.errors import SimlabError
from simlab.core.values.formulas import FUNCTIONS
from simlab.files.formats import is_model
from simlab.files.models import read_model
from simlab.models.custom.description import Link
from simlab.models.custom.scope import Scope

TEXT = """format = 1
name = "Spring pendulum"

[parameters]
m = { value = 1, unit = "kg", min = 0.1, max = 10 }
k = { value = 40, unit = "N/m", min = 1, max = 200 }
rest = 1

[coordinates]
r = { start = 1.2, unit = "m" }
theta = { start = "30deg", rate = 0, unit = "rad" }

[points.bob]
x = "r*sin(theta)"
y = "-r*cos(theta)"
mass = "m"
link = "spring"

[energy]
potential = "k/2 * (r - rest)^2"
"""
POTENTIAL = "k/2 * (r - rest)^2"


def edited(old, new):
    assert old in TEXT
    return read_model(TEXT.replace(old, new), "m.toml")


def test_a_file_declares_its_parameters_and_signals():
    model = read_model(TEXT, "m.toml")
    system = model.build()
    assert (model.name, system.title, model.source) == ("spring-pendulum", "Spring pendulum", TEXT)
    assert list(system.values)[:8] == ["m", "k", "rest", "g", "r", "theta", "r_dot", "theta_dot"]
    assert (system.values["g"], system.values["theta"]) == (9.81, math.radians(30))
    assert system.schema["k"].limits == (1, 200)
    assert list(system.signals)[:6] == ["r", "r_dot", "theta", "theta_dot", "bob_x", "bob_y"]
    assert system.signals["theta"].wraps and not system.signals["r"].wraps


def test_an_angle_on_a_torsion_spring_does_not_wrap():
    assert not edited(POTENTIAL, "k*theta^2").build().signals["theta"].wraps


def test_models_are_told_from_setups():
    assert is_model(tomllib.loads(TEXT))
    assert is_model({"Energy": {}})
    assert not is_model({"scene": "pendulum", "parameters": {}})
    assert not is_model({"model": TEXT, "parameters": {}})


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ('"2^8"', 256),
        ('"2**3^2"', 512),
        ('"-r^2"', -1.44),
        ('"r² − 2·r"', -0.96),
        ('"0,5"', 0.5),
        ("3", 3),
        ('["k", 2, "bob_x"]', 42.6),
        ('"cos(60deg) + atan2(1, 1)*4/pi + max(ln(1), -3)"', 1.5),
    ],
)
def test_formulas_mean_what_they_say(formula, value):
    model = edited(f'"{POTENTIAL}"', formula).system.description
    assert Scope(model, model.start_values()).value(model.potential) == approx(value)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("[parameters]", "[Parameters]"),
        ('link = "spring"', 'LINK = " Spring "'),
        ("start = 1.2", 'Start = "1,2 m"'),
        ('"30deg"', '"30°"'),
        (', rate = 0, unit = "rad"', ""),
        ("format = 1\n", "\n"),
    ],
)
def test_other_spellings_give_the_same_model(old, new):
    assert edited(old, new).system.description == read_model(TEXT, "m.toml").system.description


def test_a_greek_name_needs_no_quotes():
    assert edited("theta", "θ").build().values["θ"] == math.radians(30)


def test_a_link_hangs_from_the_point_before_unless_it_says():
    more = """[points.b]\nx = 1\nlink = "rod"
[points.c]\nx = "r + theta"\nlink = ["track", "spring", "string"]\nfrom = ["origin", "bob"]\n"""
    points = read_model(TEXT + more, "m.toml").system.description.points
    assert [it.links for it in points] == [
        (Link("spring", "origin"),),
        (Link("rod", "bob"),),
        (Link("track", "theta"), Link("spring", "origin"), Link("string", "bob")),
    ]


DOUBLING = "[quantities]\na0 = 1\n" + "".join(f'a{i + 1} = "a{i}*a{i}"\n' for i in range(30))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("r - rest", "r - rets", 20, 'no symbol "rets". Did you mean "rest"?'),
        ("r*sin", "r*sine", 14, 'no function "sine". Did you mean "sin"?'),
        ("r*sin(theta)", "r(theta)", 14, "To multiply, write r*("),
        ("r*sin(theta)", "r sin(theta)", 14, "put an operator"),
        ("sin(theta)", "sin(theta, r)", 14, "sin takes 1 value, not 2"),
        ("sin(theta)", "sin", 14, "sin is a function"),
        ('"r*sin(theta)"', "r*sin(theta)", 14, "text in quotes"),
        ("r*sin(theta)", "r_dot", 14, "cannot depend on a rate"),
        ("r*sin(theta)", "bob_x", 14, "bob_x is defined by itself"),
        (POTENTIAL, "__import__('os')", 20, "has no meaning"),
        (POTENTIAL, "r.real", 20, "has no meaning"),
        (POTENTIAL, "r^101", 20, "exponent may be ±100 at most"),
        (POTENTIAL, "9^9^9^9", 20, "too large"),
        (POTENTIAL, "1e999", 20, "too large"),
        (POTENTIAL, "(" * 50 + "r" + ")" * 50, 20, "nested more than 40 deep"),
        (POTENTIAL, "r+" * 1500 + "r", 20, "2000 characters"),
        (POTENTIAL, "log(rest - r)", 20, "log needs a value above 0, but rest - r is -0.2"),
        (POTENTIAL, "1/(rest - 1)", 20, "divides by rest - 1, which is 0"),
        ("[energy]", DOUBLING + "[energy]", 32, "may have 5000 parts"),
        ("[energy]", "#" * 50_000, 19, "50000 characters"),
        ("potential", "potental", 20, 'Did you mean "potential"?'),
        ("[energy]", "[forces]", 20, 'no coordinate "potential"'),
        ("[energy]", '[equilibrium]\nr = "theta"\n[energy]', 20, "on parameters only"),
        ("[energy]", "[presets.a]\nk = 0\n[energy]", 20, "k must be above 0"),
        ("rest = 1", "[inputs]\nrest = 1", 21, "input rest can act only through [forces]"),
        ('mass = "m"', "", 10, "r has no inertia"),
        ("\n[points", "phi = 0\n[points", 12, "phi has no inertia"),
        ("\n[points", "".join(f"q{i} = 0\n" for i in range(63)) + "[points", 9, "64 entries"),
        ("rest = 1", "t = 1", 7, "t is the time already"),
        ("rest = 1", "r_dot = 1", 7, "r_dot is the rate of r already"),
        ("rest = 1", '"my rest" = 1', 7, "cannot be a name"),
        ("rest = 1", 'rest = 1\nM = { value = "heavy" }', 8, "not a number"),
        ("rest = 1", "rest = nan", 7, "not a finite number"),
        ("rest = 1", "rest = true", 7, "not a number"),
        ("value = 40", "value = 400", 6, "beyond its min or max"),
        ("min = 1,", "min = 200,", 6, "min of k must be below its max"),
        ('"rad"', '"deg"', 11, "angles are in radians"),
        ('"N/m"', '"N],x"', 6, "a unit cannot have ]"),
        ('"spring"', '"sprng"', 17, 'Did you mean "spring"?'),
        ('"spring"', '"spring"\nfrom = "wall"', 18, 'no point "wall"'),
        ("format = 1", "format = 3", 1, "update Simlab"),
    ],
    ids=lambda it: str(it)[:20],
)
def test_a_mistake_gives_its_line_and_cause(old, new, line, cause):
    with pytest.raises(SimlabError) as error:
        edited(old, new)
    assert str(error.value).startswith(f"m.toml, line {line}: ")
    assert cause in str(error.value)


def check_model_or_error(text):
    try:
        model = read_model(text, "m.toml")
    except SimlabError as error:
        assert str(error).startswith("m.toml") and "\n" not in str(error)
    else:
        assert model.source == text
        assert set(model.system.description.phase_names) <= set(model.build().signals)


WORDS = [
    *FUNCTIONS,
    *"+-*/^(),.°",
    "**",
    " ",
    "r",
    "theta_dot",
    "bob_y",
    "t",
    "g",
    "pi",
    "0",
    "1e99",
]
FORMULAS = st.recursive(
    st.sampled_from(["r", "k", "t", "r_dot", "bob_x", "bob_y_dot", "0", "-1", "1e300", "0.5"]),
    lambda inner: (
        st.builds("({}){}({})".format, inner, st.sampled_from("+-*/^"), inner)
        | st.builds("{}({})".format, st.sampled_from(list(FUNCTIONS)), inner)
    ),
) | st.lists(st.sampled_from(WORDS)).map("".join)
VALUES = FORMULAS.map('"{}"'.format) | st.sampled_from(
    ["[]", "{}", "[[1]]", "[{}]", "{ value = {} }", "inf", "true", "1979-05-27", "9" * 400, '""']
)
KEYS = st.sampled_from(
    [
        *("name", "help", "parameters", "coordinates", "points", "energy", "forces", "presets"),
        *("parameters.g", "parameters.a.min", "inputs.u", "inputs.g", "coordinates.g", "forces.r"),
        *("points.p", "points.p.x", "points.bob.from", "points.bob.along", "energy.kinetic"),
        *("quantities.g", "quantities.bob_x", "quantities.a.unit", "equilibrium", "equilibrium.r"),
        *("presets.a", "presets.a.k", "presets.a.gain", "points.bob.link", "points.bob.mass"),
    ]
)


@settings(max_examples=300)
@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_values_give_a_model_or_a_simlab_error(entries):
    base = {"parameters.k": 2, "coordinates.r": 1, "points.bob.x": '"r"', "points.bob.mass": 1}
    kept = {key: it for key, it in base.items() if key.split(".")[0] not in entries}
    check_model_or_error("".join(f"{key} = {it}\n" for key, it in (kept | entries).items()))


@settings(max_examples=300)
@given(st.integers(0, len(TEXT)), st.integers(0, 30), st.text(max_size=8) | FORMULAS)
def test_any_edit_gives_a_model_or_a_simlab_error(position, length, inserted):
    check_model_or_error(TEXT[:position] + inserted + TEXT[position + length :])


@given(st.text())
def test_any_text_gives_a_model_or_a_simlab_error(text):
    check_model_or_error(text)
