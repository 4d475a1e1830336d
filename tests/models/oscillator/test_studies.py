import numpy as np
import pytest

import simlab
from simlab import SimlabError
from simlab.models.oscillator import OSCILLATOR


def columns(report):
    return dict(zip(report.table.header, zip(*report.table.rows, strict=True), strict=True))


def series(chart, label):
    return next(it for it in chart.series if it.label == label)


STIFF = {"mass": 2, "stiffness": 5, "rest_length": 1, "max_force": 1.5, "x0": 2.5, "v0": -1}
DAMPED = {"damping": 0.3, "x0": 3, "v0": 1}


@pytest.mark.parametrize(
    ("values", "own", "time"), [(STIFF, "exact", 5.06913346), (DAMPED, "bisection", 4.3442267)]
)
def test_three_methods_agree_and_each_arrives(values, own, time):
    table = columns(simlab.study("oscillator", "methods", **values))
    assert table["method"] == (own, "shooting", "direct")
    assert table["time [s]"] == pytest.approx([time] * 3, abs=1e-5)
    assert max(table["final miss [m]"]) < 1e-8
    assert min(table["iterations"][1:]) > 0


def test_a_method_that_fails_is_reported_beside_the_others():
    report = simlab.study("oscillator", "methods", x0=1e-300, v0=0)
    assert columns(report)["method"] == ("exact",)
    assert any("did not converge" in it for it in report.notes)


@pytest.mark.parametrize("values", [STIFF, DAMPED, {"damping": 3}])
def test_the_switches_fall_on_the_zeros_of_the_adjoint(values):
    report = simlab.study("oscillator", "adjoint", **values)
    assert np.abs(columns(report)["p₂ there"]).max() < 1e-8
    p, u = series(report.charts[1], "p₂"), series(report.charts[1], "u / max_force")
    clear = (np.abs(p.y) > 1e-6) & (p.x > 0) & (p.x < u.x[-1] - 1e-9)
    assert np.sign(p.y[clear]) == pytest.approx(np.interp(p.x[clear], u.x, u.y))


def test_whole_half_turns_give_discs():
    options = {"time": np.pi, "count": 2}
    report = simlab.study("oscillator", "sets", options, stiffness=4, max_force=2)
    for label, radius in (("Earlier sets", 1), ("Edge at T", 2)):
        edge = series(report.charts[0], label)
        assert np.hypot(edge.x, edge.y)[np.isfinite(edge.x)] == pytest.approx(radius)


def test_the_sets_grow_until_they_reach_the_start():
    film = list(OSCILLATOR.study("sets", OSCILLATOR.build()).run(OSCILLATOR.build()))
    edges = [series(it.charts[0], "Edge at T") for it in film]
    assert (np.diff([np.hypot(it.x, it.y).mean() for it in edges[::6]]) > 0).all()
    assert np.hypot(edges[-1].x + 5, edges[-1].y - 2).min() < 0.1


@pytest.mark.parametrize("values", [STIFF, DAMPED, {"damping": 3}])
def test_the_map_has_the_time_from_the_middle_of_each_cell(values):
    options = {"cells": 11, "radius": 5.5, "centre": [1, -2]}
    field = simlab.study("oscillator", "map", options, **values).charts[0].field
    system = OSCILLATOR.build().replace(values)
    for row, column in np.ndindex(11, 11):
        plan = system.course_from(complex(column - 4, row - 7)).plan
        assert field.values[row, column] == pytest.approx(plan.time, rel=0.01)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("methods", {"x0": 0, "v0": 0}, "starts at rest"),
        ("adjoint", {"x0": 0, "v0": 0}, "starts at rest"),
        ("methods", {"max_force": 1e-3}, "switches"),
        ("adjoint", {"max_force": 1e-3}, "switches"),
        ("map", {"max_force": 1e-3}, "switches"),
    ],
)
def test_what_cannot_be_done_is_said(name, values, cause):
    with pytest.raises(SimlabError, match=cause):
        simlab.study("oscillator", name, **values)
