import ast
import math
from pathlib import Path

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager, ft2font
from pygame import FRect as Rect

import simlab
from simlab.core.values.reports import Axis, Chart, Field, Series
from simlab.ui.axes import Scale
from simlab.ui.canvas import SMALL, Canvas
from simlab.ui.charts import Frame, draw_chart
from simlab.ui.theme import THEMES

WHITE = (255, 255, 255)


def canvas(scale=1):
    pygame.font.init()
    return Canvas((300, 200), scale, THEMES["dark"])


def ink(canvas):
    return pygame.surfarray.array_red(canvas.surface) / 255


@pytest.mark.parametrize("scale", [1, 2])
def test_a_line_covers_its_true_area_with_soft_edges(scale):
    it = canvas(scale)
    it.line([(10, 10), (70, 90)], WHITE, 4)
    assert ink(it).sum() == pytest.approx((100 * 4 + math.pi * 4) * scale**2, rel=0.02)
    assert ((ink(it) > 0.1) & (ink(it) < 0.9)).sum() > 100


def test_a_translucent_line_is_no_darker_where_it_crosses_itself():
    it = canvas()
    it.line([(10, 10), (90, 90), (90, 10), (10, 90)], WHITE, 6, 0.5)
    assert ink(it).max() == pytest.approx(0.5, abs=0.01)


wild = st.floats() | st.floats(-500, 500)


@given(st.lists(st.tuples(wild, wild), min_size=3, max_size=5), wild)
def test_wild_coordinates_stay_inside_the_clip(points, radius):
    it = canvas()
    with it.clipped(Rect(100, 50, 100, 100)), np.errstate(all="ignore"):
        it.line(points, WHITE, dash=5)
        it.dots(points, WHITE, radius)
        it.polygon(points, WHITE)
        it.arrow(*points[:2], WHITE)
        it.text("x", points[0], WHITE)
        it.fill(Rect(points[0], points[1]), WHITE)
        it.box(Rect(points[0], points[1]), WHITE)
    assert ink(it).sum() == pytest.approx(ink(it)[100:200, 50:150].sum())


def frame(y_axis=Axis("y")):  # noqa: B008
    return Frame(Rect(0, 0, 300, 200), Scale(Axis("x"), 0, 1, 0, 300), Scale(y_axis, 0, 1, 0, 1))


@given(st.integers(0, 119_999), st.integers(0, 2**32))
def test_thinning_hides_no_peak(place, seed):
    ys = np.random.default_rng(seed).normal(size=120_000)
    ys[place], ys[place - 1] = 50, -60
    points = frame().points(np.linspace(0, 1, len(ys)), ys)
    assert len(points) < 2500
    assert (points[:, 1].min(), points[:, 1].max()) == (-60, 50)


def test_a_line_breaks_where_an_angle_passes_the_seam():
    points = frame(Axis("θ", "rad", wraps=True)).points(
        np.linspace(0, 1, 4), np.array([2, 3, 4, 5.0])
    )
    np.testing.assert_allclose(points[:, 1], [2, 3, np.nan, 4 - math.tau, 5 - math.tau])


def test_a_narrow_axis_has_more_ticks_than_its_zero():
    labels = [label for _, label in Scale(Axis(""), -4, 4, 0, 160).ticks(44)]
    assert labels == ["−4", "−2", "0", "2", "4"]


def test_ticks_are_round_in_the_unit_shown():
    linear = Scale(Axis("θ", "rad"), -math.pi, math.pi, 0, 360)
    assert [label for _, label in linear.ticks(60)] == ["−180", "−90", "0", "90", "180"]
    log = Scale(Axis("θ", "rad", log=True), -2, 1, 0, 90)
    assert {label: place for place, label in log.ticks(20)}["10"] == pytest.approx(
        log.place(math.radians(10))
    )


@given(st.lists(st.floats(), max_size=6), st.booleans(), st.booleans())
def test_any_data_can_be_charted(values, log, equal):
    it, data = canvas(), np.array(values)
    field = Field(np.resize(data, (2, 2)), (0, 1), (0, 1), Axis("z", log=log)) if equal else None
    chart = Chart(
        "c", Axis("x"), Axis("y", "rad", log=log), (Series("s", data, data),), field, equal
    )
    assert it.rect.contains(draw_chart(it, it.rect, chart).rect)


@pytest.mark.parametrize("label", ["Distance to the twin", "A name that goes on and on " * 3])
def test_a_long_caption_stays_beside_its_axis_and_keeps_its_unit(label):
    it, lines = canvas(), []
    it.upright_text = lambda text, centre, colour: lines.insert(0, (text, centre[0]))
    area = draw_chart(it, Rect(0, 0, 300, 150), Chart("c", Axis("x"), Axis(label, "m"))).rect
    assert all(it.width_of(text, SMALL) <= area.height + 8 and x > 6 for text, x in lines)
    whole = " ".join(text for text, _ in lines)
    assert whole == f"{label} [m]" if len(label) < 30 else whole.endswith("… [m]")


def test_the_font_has_every_letter_of_every_text_in_the_program():
    glyphs = ft2font.FT2Font(font_manager.findfont("DejaVu Sans")).get_charmap()
    letters = set("₁₂ẋθ→≈∞")
    for path in Path(simlab.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {it.value for it in nodes if isinstance(it, ast.Expr)}
        texts = (it.value for it in nodes if isinstance(it, ast.Constant) and it not in docstrings)
        letters.update(*(it for it in texts if isinstance(it, str)))
    assert {it for it in letters if it.isprintable() and ord(it) not in glyphs} == set()
