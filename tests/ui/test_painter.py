"""A picture that is patched from frame to frame equals one that is painted whole."""

from functools import partial
from itertools import pairwise

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from pygame import FRect as Rect

from simlab.models.catalogue import MODELS
from simlab.ui.canvas import Canvas
from simlab.ui.theme import THEMES

place = st.floats(-40, 200)
point = st.tuples(place, place)
points = st.lists(point, min_size=3, max_size=6)
rect = st.builds(Rect, point, st.tuples(st.floats(0, 150), st.floats(0, 150)))
hue = st.sampled_from(["blue", "orange", "green"])
shape = st.one_of(
    st.tuples(st.sampled_from(["fill", "box"]), rect, hue),
    st.tuples(st.just("veil"), rect, hue, st.just(0.4)),
    st.tuples(
        st.just("line"), points, hue, st.floats(0.5, 9), st.just(0.6), st.sampled_from([0, 7])
    ),
    st.tuples(st.just("dots"), points, hue, st.floats(0.5, 20), st.just(0.6)),
    st.tuples(st.just("polygon"), points, hue),
    st.tuples(st.sampled_from(["text", "upright_text"]), st.just("θ = 12°"), point, hue),
)


def draw(canvas, shapes, order):
    def one(clip, kind, *arguments):
        with canvas.clipped(clip):
            getattr(canvas, kind)(*arguments)

    canvas.begin()
    for index in order:
        how, clip, is_kept = shapes[index % len(shapes)]
        drawing = lambda: one(clip or canvas.rect, *how)  # noqa: B023, E731
        canvas.kept(index, how, drawing) if is_kept else drawing()
    return pygame.image.tobytes(canvas.surface, "RGB")


@given(
    st.lists(st.tuples(shape, st.none() | rect, st.booleans()), min_size=5, max_size=9),
    st.lists(st.lists(st.integers(0, 8), min_size=3, max_size=12), min_size=6, max_size=6),
    st.sampled_from([1, 1.25, 1.8]),
)
def test_marks_may_come_and_go_and_change_places(shapes, frames, scale):
    pygame.font.init()
    patched = Canvas((240, 200), scale, THEMES["dark"])
    for order in frames:
        for step in (order, order[1:], [*order[1:], order[0]]):
            whole = Canvas(patched.size, scale, patched.theme)
            assert draw(patched, shapes, step) == draw(whole, shapes, step)


@given(points, st.sampled_from([1, 1.8]))
def test_a_flood_covers_the_pixels_that_are_inside(corners, scale):
    canvas = Canvas((240, 200), scale, THEMES["dark"])
    canvas.flood(corners, (255, 0, 0))
    centres = (np.indices(canvas.size).reshape(2, -1).T + 0.5) / scale
    outline, red = Path(corners), pygame.surfarray.array_red(canvas.surface).ravel()
    shifts = 1e-6 * np.array([[1, 0.3], [-1, -0.3], [0.3, -1], [-0.3, 1]])  # off any edge
    inside = np.array([outline.contains_points(centres + it) for it in shifts])
    assert red[inside.all(axis=0)].all() and not red[~inside.any(axis=0)].any()


@given(
    st.lists(shape, min_size=6, max_size=6),
    st.lists(st.permutations(range(6)), min_size=4, max_size=4),
)
def test_marks_may_change_within_groups_that_stay(shapes, orders):
    def drawn(canvas, order):
        def group(indices):
            canvas.veil(canvas.rect, "blue", 0.1)
            for kind, *arguments in (shapes[it] for it in indices):
                getattr(canvas, kind)(*arguments)

        canvas.begin()
        for indices in (order[:2], order[2:5]):
            canvas.kept(len(indices), indices, partial(group, indices))
        return pygame.image.tobytes(canvas.surface, "RGB")

    pygame.font.init()
    patched = Canvas((240, 200), 1, THEMES["dark"])
    for order in orders:
        assert drawn(patched, order) == drawn(Canvas(patched.size, 1, patched.theme), order)


def test_only_what_moved_is_painted():
    canvas = Canvas((400, 300), 1, THEMES["dark"])
    painted = []
    for x in (50, 50, 200):
        canvas.begin()
        canvas.fill(canvas.rect, canvas.theme.stage)
        canvas.disc((x, 100), 10, "blue")
        painted.append([it.center for it in canvas.paint()])
    assert painted == [[(200, 150)], [], [(50, 100), (200, 100)]]


@pytest.mark.parametrize(
    ("number", "size"), list(enumerate([(1024, 600), (1800, 1100)] * 3, 1))[:5]
)
def test_a_patched_frame_equals_a_full_repaint(launch, number, size):
    ui = launch(list(MODELS)[number - 1], size=size)
    ui.tab.shows_panels = True
    x, y = ui.scene.stage.center
    steps = [
        lambda: ui.play(0.3),
        lambda: ui.player.simulation.seek(2100),  # the plots now scroll
        lambda: ui.drag((x + 60, y + 40), (x - 50, y + 70)),
        lambda: ui.move("presets"),
        lambda: ui.click("menu view"),
        lambda: ui.key("esc"),
        lambda: ui.wheel((x, y), 2),
        lambda: ui.wheel("panel", -2),
        lambda: ui.key("space", "left"),
    ]
    for index, step in enumerate(steps):
        step()
        ui.frames(2)
        assert not ui.stale_part(), index


def test_plots_and_read_outs_take_turns_but_are_exact_once_paused(launch):
    ui = launch("damped")

    def looks():
        regions = (ui.region(it) for it in ("plot 1", "plot 2", "panel"))
        return [pygame.image.tobytes(ui.window.canvas.copy(it), "RGB") for it in regions]

    ui.play(0.5)
    seen = [ui.frames(1) or looks() for _ in range(13)]
    changes = [sum(a != b for a, b in pairwise(part)) for part in zip(*seen, strict=True)]
    assert changes == [4, 4, 2]  # 20 and 10 times a second
    ui.key("space")
    paused = looks()
    ui.window.canvas.forget()
    ui.shell.draw()
    assert looks() == paused


def test_the_canvas_is_the_window_itself(launch):
    ui = launch("damped")
    assert ui.window.canvas.surface is ui.window.handle.get_surface()


def test_a_screen_with_other_pixels_gets_a_copy(launch, monkeypatch):
    monkeypatch.setattr("simlab.app.window.MASKS", (0xFF, 0xFF00, 0xFF0000, 0))
    ui = launch("damped")
    ui.play(0.3)
    own, shown = ui.window.canvas.surface, ui.window.handle.get_surface()
    assert own is not shown
    assert pygame.image.tobytes(own, "RGB") == pygame.image.tobytes(shown, "RGB")
