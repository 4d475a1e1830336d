"""A small picture of a model at its start. Nothing is derived or compiled for it."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.models.custom.description import Description
from simlab.models.custom.poses import Places, Poses
from simlab.models.custom.scenery import Scenery
from simlab.models.custom.surfaces import Box
from simlab.scenes.custom.figure import Figure, bob_radii, movers_of
from simlab.scenes.custom.framing import padded
from simlab.scenes.custom.grounds import on_screen
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas

_WEIGHT = 0.55
_ROOM = 4  # radii, to either side
_ORBIT_STEPS = 240
_ORBIT_STRIDE = 0.04  # of the states' ranges


def draw_picture(canvas: Canvas, rect: Rect, model: Description) -> None:
    """On the colour of the stage, which the caller has laid."""
    figure, box, orbit = _arranged(model)
    (left, bottom), (right, top) = box.tolist()
    camera = Camera.fitting(rect.inflate(-16, -14), (left, right), (bottom, top))
    with canvas.clipped(rect):
        figure.draw_grounds(canvas, camera, rect, figure.scenery.start)
        canvas.line(on_screen(camera, orbit), "blue", 1.5, 0.7)
        figure.draw(canvas, camera, figure.scenery.start)


@lru_cache(maxsize=64)
def _arranged(model: Description) -> tuple[Figure, Array, Places]:
    scenery = Scenery(model, model.start_values())
    start, orbit = scenery.start, _orbit(scenery)
    figure = Figure(scenery, bob_radii(start(*(it.mass for it in model.drawn))[0]), _WEIGHT)
    places = np.concatenate([scenery.extent(start), scenery.fixtures(), orbit, *_room(start)])
    return figure, padded(scenery.framed(np.append(places, _feet(scenery, places)))), orbit


def _room(start: Poses) -> Iterator[Places]:
    """Round each disc and box that can travel, so that one alone does not fill the picture."""
    for index, it in enumerate(start.model.drawn):
        if it.shape in ("disc", "box") and start.model.sliding(it):
            half = np.abs(start.outline(index) - start.centres[0, index]).max()
            yield start.centres[0, index] + _ROOM * half * np.array([-1, 1])


def _feet(scenery: Scenery, places: Places) -> Places:
    """The place on each surface that is nearest to its body."""
    around = 5 * (1 + 1j) * np.ptp(padded(scenery.framed(places)))
    feet = []
    for surface in scenery.surfaces.values():
        here = scenery.start.grips[0, surface.grip]
        curves = surface.trace(0.0, Box(here - around, here + around))
        near = [it.mean(keepdims=True) if len(it) == 2 else it for it in curves]
        if near:
            foot = min(np.concatenate(near), key=lambda it: abs(it - here))
            is_centre = surface.grip == surface.point
            body = scenery.start.outline(surface.point)[0] if is_centre else np.array([here])
            feet += list(body + foot - here)
    return np.array(feet, complex)


def _orbit(scenery: Scenery) -> Places:
    """A model of states alone has little to show, so its way is sketched, by the midpoint rule."""
    model, now = scenery.model, scenery.start
    if model.coordinates or not (movers := movers_of(model)):
        return np.zeros(0, complex)
    ranges = np.ptp([scenery.spans[it.name] for it in model.states], axis=1)
    rows = [now.positions]
    for _ in range(_ORBIT_STEPS):
        rates = now.at(rows[-1])(*model.state_rates)
        if not (speed := np.linalg.norm(rates / ranges)) > 0:
            break
        step = _ORBIT_STRIDE / speed
        midway = now.at(rows[-1] + step / 2 * rates)(*model.state_rates)
        if not np.vdot(midway / ranges, rates / ranges) > 0:  # it has come to rest
            break
        rows.append(rows[-1] + _ORBIT_STRIDE * midway / np.linalg.norm(midway / ranges))
    return now.at(np.vstack(rows)).centres[:, movers[-1]]
