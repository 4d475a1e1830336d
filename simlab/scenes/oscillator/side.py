"""Beside the phase plane: the clock, the mass on its spring, and the force against time."""

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.messages import tr, tr_count
from simlab.core.values.numbers import format_quantity
from simlab.core.values.reports import Axis, Chart, Series
from simlab.models.oscillator.course import SIGN_HUES
from simlab.scenes.drawing import draw_hatching, draw_spring
from simlab.scenes.oscillator.standing import Standing
from simlab.ui.canvas import LARGE, SMALL, Canvas
from simlab.ui.charts import draw_chart

CLOCK_HEIGHT = 76

_HALF = 20  # of the side of the mass


def draw_clock(canvas: Canvas, rect: Rect, now: Standing) -> None:
    shows = (rect, now.optimum, now.system.manual and object())  # a race's clock runs
    canvas.kept("least time", shows, lambda: _draw_clock(canvas, rect, now))


def _draw_clock(canvas: Canvas, rect: Rect, now: Standing) -> None:
    plan, muted, left = now.optimum.plan, canvas.theme.muted, rect.left + 4
    clocks = [(tr("Least time"), format_quantity(plan.time, "s", 5))]
    count = plan.switch_count
    remark = tr_count("{count} switch", "{count} switches", count) if count else tr("No switches")
    if now.system.manual and not now.is_preview and plan.time:
        clocks = [(tr("Least time"), f"{plan.time:.2f} s"), (tr("Your time"), f"{now.clock:.2f} s")]
        remark = tr("{lost:.2f} s lost so far", lost=now.lost)
        if not now.ring:
            share = now.lost / plan.time
            remark = tr(
                "{lost:.2f} s over the least time ({share:.0%})", lost=now.lost, share=share
            )
    room = rect.width / len(clocks)
    for index, (label, text) in enumerate(clocks):
        x, size = left + index * room, LARGE + 8 if room > 115 else LARGE + 2
        canvas.text(label, (x, rect.top + 10), muted)
        canvas.text(
            text, (x, rect.top + 36), "green" if index else None, size, bold=True, room=room
        )
    canvas.text(remark, (left, rect.top + 62), muted, room=rect.width)


def draw_mass(canvas: Canvas, rect: Rect, now: Standing, extent: float) -> None:
    """`extent` is the stretch that takes the mass to the end of its track."""
    theme, system, wall = canvas.theme, now.system, rect.left + 10
    floor, rest = rect.centery + _HALF + 4, rect.centerx + 18
    x = rest + min(max(now.here.real / extent, -1), 1) * max(rect.width / 2 - 48, 10)
    y, face = floor - _HALF - 1, x - _HALF

    def draw_track() -> None:
        canvas.line([(rest, floor - 2.4 * _HALF), (rest, floor + 12)], theme.edge, 1, dash=6)
        canvas.text("x = l", (rest, floor + 22), theme.muted, SMALL, "center")
        draw_hatching(canvas, (wall, floor), (rect.right, floor))
        draw_hatching(canvas, (wall, floor - 3 * _HALF), (wall, floor))

    canvas.kept("track", rect, draw_track)
    if system.damping:
        draw_spring(canvas, (wall, y - 9), (face, y - 9), theme.muted, 7, 7)
        _draw_dashpot(canvas, wall, face, y + 10)
    else:
        draw_spring(canvas, (wall, y), (face, y), theme.muted, 10, 7)
    canvas.box(Rect(face, y - _HALF, 2 * _HALF, 2 * _HALF), system.signals["x"].hue)
    canvas.text("m", (x, y), theme.on_accent, align="center", bold=True)
    above, sign = y - _HALF - 12, now.sign
    if sign:
        canvas.arrow((x - 12 * sign, above), (x + 34 * sign, above), SIGN_HUES[sign], 3.5)
        canvas.text("u", (x - 22 * sign, above - 1), SIGN_HUES[sign], align="center")
    elif now.at_rest:
        canvas.text(tr("at rest"), (x, above), theme.muted, align="center")


def _draw_dashpot(canvas: Canvas, wall: float, face: float, y: float) -> None:
    middle, half, gap = (wall + face) / 2, min((face - wall) / 3, 11), (np.nan, np.nan)
    left, right = middle - half, middle + half
    cup = [(right, y - 5), (left, y - 5), (left, y + 5), (right, y + 5)]
    piston = [(middle, y - 3), (middle, y + 3), gap, (middle, y), (face, y)]
    canvas.line([(wall, y), (left, y), gap, *cup, gap, *piston], canvas.theme.muted, 1.6)


def draw_force(canvas: Canvas, rect: Rect, now: Standing) -> None:
    """The optimal u(t), with a line at the present; and the hand's, if it pushes."""
    optimum, elapsed, system = now.optimum, now.elapsed, now.system
    shows = (rect, system, optimum, optimum.arcs(elapsed).edges[0], system.manual and object())
    frame = canvas.kept("force", shows, lambda: draw_chart(canvas, rect, _force(now), large=True))
    if 0 < elapsed < frame.x.high and not now.at_rest:
        canvas.fill(Rect(frame.x.place(elapsed), frame.rect.top, 1, frame.rect.height), "ink")


def _force(now: Standing) -> Chart:
    arcs, force, manual = now.optimum.arcs(now.elapsed), now.system.max_force, now.system.manual
    times, levels = np.repeat(arcs.edges, 2), np.r_[0, np.repeat(force * arcs.signs, 2), 0]
    series = [Series("", times, levels, "grey", "faint")]
    for sign in (1, -1):
        heights = np.where(levels * sign > 0, levels, np.nan)
        series.append(Series("", times, heights, SIGN_HUES[sign], "dashed" if manual else "line"))
    begin, end = arcs.edges[0], arcs.edges[-1] or 1.0
    if manual and now.elapsed:
        clock, _, pushes = now.trail
        series.append(Series(tr("Yours"), clock, pushes, "green"))
        end = max(end, now.clock)
    end += 0.06 * (end - begin)
    axes = Axis(tr("Time"), "s", (begin, end)), Axis("u", "N", (-1.3 * force, 1.3 * force))
    return Chart(tr("Optimal force"), *axes, tuple(series))
