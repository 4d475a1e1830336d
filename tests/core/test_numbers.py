import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab import SimlabError
from simlab.core.values.numbers import (
    format_quantity,
    read_number,
    split_list,
    split_matrix,
    told_apart,
)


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


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("50 cm", "m", 0.5),
        ("12,5mm", "m", 0.0125),
        ("1/2 in", "m", 0.0127),
        ("1e3 MM", "m", 1),
        ("250 g", "kg", 0.25),
        ("2 KG", "kg", 2),
        ("1.5 t", "kg", 1500),
        ("20ms", "s", 0.02),
        ("2 min", "s", 120),
        ("5 mN", "N", 0.005),
        ("5 MN", "N", 5e6),
        ("4.5 kNm", "N·m", 4500),
        ("3 N*cm", "N·m", 0.03),
        ("2 N/mm", "N/m", 2000),
        ("36 km/h", "m/s", 10),
        ("981 cm/s^2", "m/s²", 9.81),
        ("60 rpm", "rad/s", math.tau),
        ("180 deg/min", "rad/s", math.pi / 60),
        ("180 °/s²", "rad/s²", math.pi),
        ("90 degrees", "rad", math.pi / 2),
        ("pi/2 + 90deg", "rad", math.pi),
        ("2*sin(30deg)", "m", 1),
        ("11/s", "1/s", 11),
        ("11 1/s", "1/s", 11),
        ("500 m", "km", 0.5),
        ("3 widgets", "widgets", 3),
        ("50 %", "", 0.5),
        ("1\u202f500", "kg", 1500),
    ],
)
def test_units_convert(text, unit, value):
    assert read_number(text, unit) == pytest.approx(value, rel=1e-15)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        *[(it, "m") for it in ("2 kg", "90deg", "5 Mm", "3 furlong", "1 m + 20 cm", "(1.25)")],
        ("5 mn", "N"),
        ("5 nm", "N·m"),
        ("2 Hz", "rad/s"),
        ("2 Hz", "1/s"),
        ("1 g", "m/s²"),
        ("50 cm", ""),
    ],
)
def test_a_unit_of_another_kind_or_in_doubt_is_refused(text, unit):
    with pytest.raises(SimlabError):
        read_number(text, unit)


def test_an_angle_with_a_unit_or_from_a_function_is_not_in_degrees():
    assert read_number("30 rpm", "rad/s", degrees=True) == pytest.approx(math.pi)
    assert read_number("asin(1)", "rad", degrees=True) == math.pi / 2


def test_a_value_is_told_apart_from_its_limits():
    assert told_apart(1000001, 0, 1e6) == ["1000001", "0", "1000000"]
    assert told_apart(1 / 3, 1e6, 1e6) == ["0.333333", "1e+06", "1e+06"]


@given(st.floats(-1e300, 1e300))
def test_even_neighbours_are_told_apart(value):
    low, high = told_apart(value, math.nextafter(value, math.inf))
    assert float(low) < float(high)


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
