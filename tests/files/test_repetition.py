"""[repeat] stands for the entries that one would type, and each mistake gets its line and cause."""

import tomllib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab.core.values.errors import SimlabError
from simlab.files.models import read_model
from simlab.files.models_values import ModelDocument
from simlab.files.repetition import written_out

REPEAT = '[repeat]\nn = 3\ni = "1..n"\nj = "2..n"\n'
CHAIN = f"""{REPEAT}[parameters]
"k{{j}}" = "10*{{j}}"
m = 1
[coordinates]
"x{{i}}" = 0
[points]
"p{{i}}" = {{ x = "{{i}} + x{{i}}", mass = "m", link = "spring" }}
[energy]
potential = "k{{j}}/2*(x{{j}} - x{{j - 1}})^2"
"""


def edited(old, new):
    assert CHAIN.count(old) == 1
    return read_model(CHAIN.replace(old, new), "m.toml")


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ('coordinates."x{i}" = "{i}/{n}"', 'coordinates = { x1 = "1/3", x2 = "2/3", x3 = "3/3" }'),
        ('parameters."a{j}" = "{2 - j}^2"', 'parameters = { a2 = "0^2", a3 = "(-1)^2" }'),
        ('name = "Chain of {n}"', 'name = "Chain of 3"'),
        ('energy.kinetic = ["a", "x{j}*x{j - 1}"]', 'energy.kinetic = ["a", "x2*x1", "x3*x2"]'),
        ('energy.kinetic = "x{mod(i, n) + 1}"', 'energy.kinetic = ["x2", "x3", "x1"]'),
        ('quantities.q = "x{j} + y{j}"', 'quantities.q = ["x2 + y2", "x3 + y3"]'),
        ('constraints.c = "(x{j} - 1)"', 'constraints.c = ["(x2 - 1)", "(x3 - 1)"]'),
        ('states.z.rate = "x{j}"', 'states.z.rate = ["x2", "x3"]'),
        (
            'forces."x{j}" = "x{j}*x{i}"',
            'forces = { x2 = ["x2*x1", "x2*x2", "x2*x3"], x3 = ["x3*x1", "x3*x2", "x3*x3"] }',
        ),
        (
            'repeat.later = "i + 1..n"\nenergy.potential = "x{i}*x{later}"',
            'energy.potential = ["x1*x2", "x1*x3", "x2*x3"]',
        ),
        (
            'contacts."c{j}".gap = "x{j} - x{j - 1}"',
            'contacts = { c2.gap = "x2 - x1", c3.gap = "x3 - x2" }',
        ),
        (
            'points."a{j}".x = 0\npoints."b{j}".from = "a{j}"',
            'points = { a2.x = 0, b2.from = "a2", a3.x = 0, b3.from = "a3" }',
        ),
        (
            'coordinates."x{j}" = { start = 0, unit = "m" }\ncoordinates.x3 = 1',
            'coordinates = { x2 = { start = 0, unit = "m" }, x3 = { start = 1, unit = "m" } }',
        ),
        (
            'presets."p{j}"."x{j}_{j}" = "{j}deg"',
            'presets = { p2.x2_2 = "2deg", p3.x3_3 = "3deg" }',
        ),
    ],
)
def test_what_is_written_out_is_what_one_would_type_in_that_order(short, long):
    text = f'repeat.n = 3\nrepeat.i = "1..n"\nrepeat.j = [2, "n"]\n{short}'
    document = ModelDocument(text, "m.toml")
    assert repr(written_out(document, document.data)) == repr(tomllib.loads(long))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        *(
            ('"1..n"', it, 3, "i must be a count, such as 20, or a range")
            for it in ('"1:n"', '"1-n"', '"1 to n"', '"1...n"', '"1.."', "true", "[1, 2, 3]")
        ),
        ("n = 3", "n = 2.5", 2, "must give a whole number"),
        ("n = 3", "n = 1001", 2, "within ±1000"),
        ("n = 3", "n = 65", 8, "may have 64 entries, not 65"),
        ('"1..n"', '"n..1"', 3, "the range of i is empty"),
        ('"1..n"', '"1..N"', 3, 'Did you mean "n"?'),
        ('"2..n"', '"i + 1"', 4, "cannot depend on the index i"),
        ('"2..n"', '"1..n"', 13, 'no symbol "x0"'),
        ("j - 1", "j - 3", 13, "-1, which cannot be part of a name"),
        ("j - 1", "j/2", 13, "not 1.5"),
        ("j - 1", "mod(j, 0)", 13, "must give a whole number"),
        ("j - 1", "9^9^9", 13, "must give a whole number"),
        ("j - 1", "min(j, 2)", 13, "mod(a, b) only"),
        ("j - 1", "m", 13, 'no "m" in [repeat]'),
        (")^2", ")^2 + x1^2", 13, "would be added more than once"),
        (")^2", ")^2 + x{i}^2", 13, "would be added more than once"),
        (")^2", ")^2 +", 13, "cannot read"),
        ("10*{j}", "10*j", 6, "Write {j}"),
        ("10*{j}", "10{j}", 6, "runs into a number"),
        ("10*{j}", "10*{i}", 6, "i has no value here"),
        ('"x{i}" =', "x{i} =", 9, "Put a name with braces in quotes"),
        ('"x{i}" =', '"x{i}{j}" =', 9, "runs into a number"),
        ("= 0\n", '= 0\n"x{j}" = 1\n', 10, "x2 comes out twice"),
        ("= 0\n", '= 0\nx2 = "far"\n', 10, "is not a number"),
        ("mass =", "mas =", 11, 'Did you mean "mass"?'),
        (REPEAT, "", 2, "Add [repeat]"),
        ("n = 3", 'n = 3\na = "1..999"\nb = "1..999"\nc = "999..a + b - 1000"', 5, "5000 copies"),
        ("m = 1", f'"m{{i}}_{{j}}" = {{ help = "{"a" * 40_000}" }}', 7, "200000 characters"),
    ],
    ids=lambda it: str(it)[:20],
)
def test_a_mistake_gets_its_line_and_cause(old, new, line, cause):
    with pytest.raises(SimlabError) as caught:
        edited(old, new)
    assert str(caught.value).startswith(f"m.toml, line {line}: ")
    assert cause in str(caught.value)


def test_braces_in_the_words_of_a_file_with_no_repeat_are_kept():
    text = 'help = "On {x, y}"\n[coordinates]\nx = 0\n[energy]\nkinetic = "x_dot^2"'
    assert read_model(text, "m.toml").system.description.help == "On {x, y}"


@given(st.integers(0, len(CHAIN)), st.integers(0, 3), st.text('{}ijn.-*/"[]09', max_size=3))
def test_a_slip_of_the_hand_gives_a_model_or_a_message(place, lost, typed):
    with suppress(SimlabError):
        model = read_model(CHAIN[:place] + typed + CHAIN[place + lost :], "m.toml")
        assert model.system.description.coordinates


@pytest.mark.parametrize(
    ("count", "groups"),
    [
        (3, [None, "Start", "Start"]),
        (12, ["k₂ to k₁₂", "Start x₁ to x₁₂", "Start rates of x₁ to x₁₂"]),
    ],
)
def test_many_numbered_sliders_get_sections_of_their_own(count, groups):
    schema = edited("n = 3", f"n = {count}").system.schema
    assert [schema[it].group or None for it in ("k2", "x2", "x2_dot")] == groups
    assert not schema["m"].group
