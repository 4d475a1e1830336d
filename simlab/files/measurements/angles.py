"""The angle of each link, from the places of its bob in a video."""

from functools import partial
from typing import Any

import numpy as np

from simlab.core.mechanics.tracking import bearings, circle_of, unwrapped
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_number, with_unit
from simlab.files.measurements.assignment import Assignment, places_of


def angles_from_places(table: Assignment, rows: Any) -> tuple[dict[str, Array], set[str]]:
    """Those that come from places, and the roles used up. Each link hangs from the last."""
    angles: dict[str, Array] = {}
    done: set[str] = set()
    pivot: Any = None
    y_is_down = False
    names = [it.name for it in table.system.variables]
    for angle, pair in places_of(table.system).items():
        if angle in table.uses or not all(it in table.uses for it in pair):
            break
        unit, done = table.uses[pair[0]].unit, done.union(pair)
        x, y = (table.values(it, rows, unit or table.uses[it].unit) for it in pair)
        labels = {axis: table.uses[it].channel.label for axis, it in zip("xy", pair, strict=True)}
        zero, sense = known(partial(bearings, table.system, names.index(angle)), (-1j, 1))
        if pivot is None:
            if not (circle := circle_of(x, y)):
                table.notes.append(
                    tr(
                        "No angle follows from {x} and {y}: they lie on no clear arc.",
                        x=labels["x"],
                        y=labels["y"],
                    )
                )
                table.spare += [table.uses[it].channel for it in pair]
                break
            pivot = circle.centre
            is_above = np.nanmedian(y) > pivot.imag
            y_is_down = is_above if zero.imag < 0.5 else unit == "px"
            _note_pivot(table, angle, pivot, circle.radius, unit, y_is_down)
        else:
            table.notes.append(
                tr(
                    "{signal} is worked out from {x} and {y}, about the bob before it.",
                    signal=angle,
                    x=labels["x"],
                    y=labels["y"],
                )
            )
        link, pivot = x + 1j * y - pivot, x + 1j * y
        angles[angle] = unwrapped(sense * np.angle((link.conj() if y_is_down else link) / zero))
    return angles, done


def _note_pivot(
    table: Assignment, angle: str, pivot: complex, radius: float, unit: str, y_is_down: bool
) -> None:
    x, y, distance = (with_unit(format_number(it), unit) for it in (pivot.real, pivot.imag, radius))
    if pivot:
        note = tr(
            "{signal} is worked out from x and y, which lie on a circle of radius {radius} "
            "about ({x}, {y}).",
            signal=angle,
            radius=distance,
            x=x,
            y=y,
        )
    else:
        note = tr(
            "{signal} is worked out from x and y, which lie {radius} from a pivot at the origin.",
            signal=angle,
            radius=distance,
        )
    table.notes.append(joined([note, tr("y is taken to point down.")]) if y_is_down else note)
