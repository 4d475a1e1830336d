"""The floors, walls and tracks of a model, on screen."""

from collections.abc import Iterator

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.models.custom.poses import Places, Poses
from simlab.models.custom.scenery import Scenery
from simlab.models.custom.surfaces import Box, Surface, normals
from simlab.scenes.drawing import draw_ground
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas

_BEYOND = 80  # on screen: a surface is traced this far out of sight, as it may be moved into it


def on_screen(camera: Camera, places: Places) -> Array:
    return camera.points(np.stack([places.real, places.imag], axis=-1))


class Grounds:
    def __init__(self, scenery: Scenery) -> None:
        self._scenery = scenery
        self._traced: tuple[object, list[tuple[Surface, Places]]] = (None, [])

    def draw(
        self, canvas: Canvas, camera: Camera, area: Rect, now: Poses, skins: Array, weight: float
    ) -> None:
        """`skins` are how far each point is drawn beyond its true outline, on screen."""
        scenery, rail = self._scenery, canvas.theme.faded("grey", 0.55)
        curves = [(it.is_solid, curve) for it, curve in self.curves(camera, area, now, skins)]
        for track in scenery.tracks:
            curve = scenery.path(track, now)
            if track.side:
                curve = curve[:: -track.side]
                curve = self._moved_off(curve, track.point, 0.0)
            curves.append((bool(track.side), curve))
        for is_solid, curve in curves:
            if is_solid:
                draw_ground(canvas, on_screen(camera, curve), camera.origin, 11 * max(weight, 0.7))
            else:
                canvas.line(on_screen(camera, curve), rail, 4 * weight)

    def curves(
        self, camera: Camera, area: Rect, now: Poses, skins: Array
    ) -> list[tuple[Surface, Places]]:
        """Each surface where its body touches it. They are kept while nothing moves them."""
        surfaces = self._scenery.surfaces.values()
        t = now.values["t"] if any(it.is_timed for it in surfaces) else 0.0
        key = (camera, tuple(area), t, skins.tolist())
        if key != self._traced[0]:
            wide = area.inflate(2 * _BEYOND, 2 * _BEYOND)
            box = Box(*(complex(*camera.world(it)) for it in (wide.bottomleft, wide.topright)))
            found = [
                (it, curve)
                for it in surfaces
                for curve in self._touched(it, t, box, skins[it.point] / camera.scale)
            ]
            self._traced = key, [(it, _trimmed(it, curve, found)) for it, curve in found]
        return self._traced[1]

    def _touched(self, surface: Surface, t: float, box: Box, skin: float) -> Iterator[Places]:
        is_centre = surface.grip == surface.point
        if is_centre:  # it may be far from what its body touches
            reach = np.nan_to_num(self._scenery.start.reach(surface.point, np.array([1, 1j])))
            box = Box(box.low - complex(*reach), box.high + complex(*reach))
        for curve in surface.trace(t, box):
            if not surface.is_solid:
                yield curve
            elif is_centre:
                yield self._moved_off(curve, surface.point, skin)
            else:
                yield curve - skin * normals(curve)

    def _moved_off(self, curve: Places, point: int, skin: float) -> Places:
        """From the path of a body's centre to what the body touches, on its right."""
        outward = -normals(curve)
        return curve + outward * (self._scenery.start.reach(point, outward) + skin)


def _trimmed(surface: Surface, curve: Places, others: list[tuple[Surface, Places]]) -> Places:
    """A flat wall ends where it meets another that bounds the same body."""
    for other, wall in others:
        meets = other.point == surface.point and other.is_flat and other.is_solid
        if meets and surface.is_flat and surface.is_solid and other is not surface:
            heights = ((curve - wall[0]) * normals(wall)[0].conjugate()).real
            if heights.prod() < 0 and np.ptp(heights) > 1e-6 * abs(curve[1] - curve[0]):
                corner = curve[0] + (curve[1] - curve[0]) * heights[0] / (heights[0] - heights[1])
                curve = np.where(heights < 0, corner, curve)
    return curve
