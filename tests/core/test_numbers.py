import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab import SimlabError
from simlab.core.values.numbers import format_quantity, read_number, split_list, split_matrix


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("90deg", math.pi / 2),
        ("90°", math.pi / 2),
        ("180 DEG", math.pi),
        ("pi/2", math.pi / 2),
        ("pi/3", math.pi / 3),
        ("2pi", math.tau),
        ("1e-3", 0.001),
        ("0,5", 0.5),
        ("0,125", 0.125),
        ("−1,25", -1.25),
        ("2^8", 256),
        ("-2**2", -4),
        ("sqrt(9) + 1/4", 3.25),
    ],
)
def test_numbers_as_people_type_them(text, value):
    assert read_number(text) == value


@pytest.mark.parametrize(
    "text",
    ["", "nan", "inf", "1e999", "1/0", "9^9^9", "(-1)^0.5", "1,000", "two", "__import__('os')"],
)
def test_what_is_no_number_is_refused_in_one_line(text):
    with pytest.raises(SimlabError) as error:
        read_number(text)
    assert "\n" not in str(error.value)


def test_the_window_takes_plain_angles_as_degrees():
    assert read_number("90", "rad", degrees=True) == math.pi / 2
    assert read_number("pi/2", "rad", degrees=True) == math.pi / 2
    assert read_number("1.5 rad", "rad", degrees=True) == 1.5
    assert read_number("180°/s", "rad/s", degrees=True) == math.pi
    assert read_number("2 kg", "kg") == 2


@pytest.mark.parametrize("text", ["[1,0.7]", "1, 0.7", "[1 0.7]", "1; 0,7", "1,0.7", "(1, 0.7)"])
def test_lists(text):
    assert [read_number(it) for it in split_list(text)] == [1, 0.7]


def test_a_bare_decimal_comma_is_one_number():
    assert split_list("0,7") == ["0,7"]
    assert split_list("1 - 0.3") == ["1 - 0.3"]


@pytest.mark.parametrize(
    "text", ["[0 1; -1 0]", "[[0, 1], [-1, 0]]", "0\t1\n-1\t0\n", "[0,1;-1,0]"]
)
def test_matrices(text):
    assert [[read_number(it) for it in row] for row in split_matrix(text)] == [[0, 1], [-1, 0]]


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_reads_back_exactly(value):
    assert read_number(repr(value)) == value


@given(st.text("0123456789.,e+-*/^() pidegsqrt°", max_size=25) | st.text(max_size=10))
def test_any_text_gives_a_finite_number_or_a_simlab_error(text):
    try:
        assert math.isfinite(read_number(text))
    except SimlabError as error:
        assert str(error).isprintable()


def test_quantities_are_shown_in_degrees_with_a_true_minus():
    assert format_quantity(-math.pi / 2, "rad") == "−90°"
    assert format_quantity(5439.645, "N·m") == "5440 N·m"
    assert format_quantity(math.nan, "s") == "– s"
