"""The instruments beside the arm: the torque gauge, or a bar for each joint."""

import math

from pygame import FRect as Rect

from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_number, format_quantity
from simlab.core.values.palette import nth_hue
from simlab.models.arm.readings import Readings
from simlab.scenes.arm.figure import arc
from simlab.ui.canvas import LARGE, SMALL, Canvas
from simlab.ui.theme import Colour
from simlab.ui.widgets import Column

_FULL_SCALE = 1.25  # of the rating
_SWEEP = math.radians(105)  # to each side of the top


def take_card(canvas: Canvas, column: Column, height: float) -> Rect:
    card = column.take(height, 8)
    canvas.box(card, canvas.theme.panel, 8, canvas.theme.edge)
    return card


def draw_gauge(canvas: Canvas, column: Column, torque: float, rating: float) -> None:
    theme, share = canvas.theme, abs(torque) / rating
    room, radius = column.take(110, 8), 58
    centre = (room.left + 68, room.top + 66)

    def angle(share: float) -> float:
        return _SWEEP * (2 * min(share / _FULL_SCALE, 1) - 1)

    canvas.line(arc(centre, radius, -_SWEEP, _SWEEP), theme.control, 9)
    canvas.line(arc(centre, radius, angle(1.02), _SWEEP), theme.faded("red", 0.35), 9)
    canvas.line(arc(centre, radius, -_SWEEP, angle(share)), "red" if share > 1 else "blue", 9)
    mark = [arc(centre, radius + it, angle(1), angle(1))[0] for it in (-9, 9, 14)]
    canvas.line(mark[:2], "ink", 2)
    canvas.text(format_quantity(rating, "N·m"), tuple(mark[2]), theme.muted, SMALL)
    x, y = centre
    value = format_number(round(abs(torque), 3 - math.floor(math.log10(rating))))
    canvas.text(value, (x, y - 12), "red" if share > 1 else None, LARGE + 4, "center", True, 92)
    canvas.text("N·m", (x, y + 8), theme.muted, SMALL, "center")
    canvas.text(tr("Base torque"), (x, y + 32), size=12, align="center")


def draw_loads(canvas: Canvas, cards: Column, readings: Readings) -> None:
    """A thick bar for each joint's static torque, and a thin one for its torque in motion."""
    arm, static, dynamic = readings.design, readings.static, readings.dynamic
    pitch = 30 if arm.links <= 4 else 20
    figures = _figures(readings)
    card = take_card(canvas, cards, 40 + 18 * len(figures) + pitch * arm.links)
    column = Column(card.left + 10, card.top + 6, card.width - 20)
    row = column.take(20, 2)
    canvas.text(tr("Torque [N·m]"), row.midleft, size=12, bold=True)
    canvas.text(tr("static / dynamic"), row.midright, canvas.theme.muted, SMALL, "right")
    for i, rating in enumerate(arm.torque_limit):
        torques = abs(static.torques[0, i]), abs(dynamic.torques[0, i])
        allowed = rating / arm.safety_factor
        _draw_bars(canvas, column.take(pitch), arm.joint_name(i), nth_hue(i), torques, allowed)
    column.take(4)
    for label, text, colour in figures:
        row = column.take(18)
        canvas.text(label, row.midleft, canvas.theme.muted, 12)
        canvas.text(text, row.midright, colour, 12, "right")


def _figures(readings: Readings) -> list[tuple[str, str, Colour | None]]:
    arm, static, dynamic = readings.design, readings.static, readings.dynamic
    figures: list[tuple[str, str, Colour | None]]
    if arm.bolted:
        moment = (dynamic if readings.playing[0] else static).anchor_moment[0]
        figures = [(tr("Anchor moment"), format_quantity(round(abs(moment), 6), "N·m"), None)]
    else:
        margin, safety = static.margin[0], format_number(static.safety[0], 3)
        figures = [
            (tr("Tipping margin"), _length(margin), "red" if margin < 0 else None),
            (tr("▲ Zero-moment point"), _length(dynamic.zmp[0]), "violet"),
            (tr("Safety factor"), safety, "red" if static.tipping[0] else None),
        ]
    if arm.safety_factor > 1:
        figures.append((tr("Required safety factor"), format_number(arm.safety_factor), None))
    capacity = format_quantity(static.capacity()[0], "kg", 3)
    return [*figures, (tr("Could lift here"), capacity, None)]


def _length(metres: float) -> str:
    return tr("lifts off") if math.isnan(metres) else format_quantity(round(metres, 4), "m", 3)


def _draw_bars(
    canvas: Canvas, row: Rect, name: str, hue: Colour, torques: tuple[float, float], rating: float
) -> None:
    theme, roomy = canvas.theme, row.height > 24
    text = " / ".join(
        format_number(round(it, 3 - math.floor(math.log10(rating)))) for it in torques
    )
    y = row.top + 7 if roomy else row.centery
    canvas.text(name, (row.left, y), theme.muted, SMALL)
    over = torques[0] > rating
    canvas.text(text, (row.right, y), "red" if over else None, SMALL, "right", room=96 + 50 * roomy)
    track = Rect(row.left, row.top + 16, row.width, 10)
    if not roomy:
        track = Rect(row.left + 44, row.centery - 5, row.width - 142, 10)
    canvas.fill(track, theme.control)
    for torque, top, height in zip(torques, (0, 7), (6, 3), strict=True):
        width = track.width * min(torque / rating / _FULL_SCALE, 1)
        colour = "red" if torque > rating else hue
        canvas.fill(Rect(track.left, track.top + top, width, height), colour)
    canvas.fill(Rect(track.left + track.width / _FULL_SCALE, track.top - 1, 2, 12), "ink")
