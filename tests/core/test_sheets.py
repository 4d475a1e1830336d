"""The layouts are those of real instruments; the numbers are made up."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab import SimlabError
from simlab.core.values.sheets import read_sheet


@pytest.mark.parametrize(
    ("text", "columns", "left_out"),
    [
        ("mass_A\nt\tx\n0.0\t1.5\n0.5\t-2\n", [("t", ""), ("x", "")], [1]),
        ("t,h\n0.0,1.5\n0.5,-2\n", [("t", ""), ("h", "")], []),
        (
            '"Time (s)","Acceleration x (m/s^2)"\n0.0E0,1.5E0\n5.0E-1,-2.0E0\n',
            [("Time", "s"), ("Acceleration x", "m/s^2")],
            [],
        ),
        (
            "\ufeffZeit t / s;Rate w_1 / rad/s\r\n0;1,5\r\n0,5;-2\r\n",
            [("Zeit t", "s"), ("Rate w_1", "rad/s")],
            [],
        ),
        ("% a b c\n0 1.5\n0.5 -2\n", [("", ""), ("", "")], [1]),
        ("# t x\n0 1.5\n0.5 -2\n", [("t", ""), ("x", "")], []),
        ("Rate;50\nt;U\ns;V\n0;1,5\n\n0,5;(2)\nMean;0\n", [("t", "s"), ("U", "V")], [1, 7]),
        ("time_ms,Point A\n0,1.5\n# paused\n0.5,-2\n", [("time", "ms"), ("Point A", "")], [3]),
    ],
)
def test_layouts_of_instruments(text, columns, left_out):
    sheet = read_sheet(text, "data")
    assert [(it.name, it.unit) for it in sheet.columns] == columns
    assert [sheet.numbers(it, it.unit) for it in sheet.columns] == [[0, 0.5], [1.5, -2]]
    assert [it.line for it in sheet.left_out] == left_out


def test_blanks_and_short_rows_are_not_a_number_and_units_convert():
    sheet = read_sheet("t [ms];a [°];b\n0;;1\n500;180\n1000;NaN;3", "data")
    found = [sheet.numbers(*it) for it in zip(sheet.columns, ("s", "rad", ""), strict=True)]
    nan = math.nan
    np.testing.assert_array_equal(found, [[0, 0.5, 1], [nan, math.pi, nan], [1, nan, 3]])


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 3), min_size=1, max_size=5),
    st.sampled_from(["\t.", "\t,", ";.", ";,", ",.", " .", " ,"]),
    st.sampled_from([".2f", ".17g", ".6E"]),
)
def test_what_is_written_is_read_back(rows, marks, form):
    separator, point = marks
    cells = [[format(it, form) for it in row] for row in [(0.25, 0.5, 0.75), *rows]]
    text = "\n".join(separator.join(it).replace(".", point) for it in cells)
    sheet = read_sheet(text, "data")
    found = np.transpose([sheet.numbers(it, "") for it in sheet.columns])
    assert found.tolist() == [[float(it) for it in row] for row in cells]


@given(st.text('0159,;. \t\n"-e#%()[]/xm', max_size=40))
def test_any_text_gives_a_table_or_a_plain_error(text):
    try:
        sheet = read_sheet(text, "data")
        assert all(len(sheet.numbers(it, "m")) == len(sheet.lines) for it in sheet.columns)
    except SimlabError as error:
        assert str(error).isprintable()
