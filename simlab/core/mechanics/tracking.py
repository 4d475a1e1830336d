"""Tracked positions of a bob as an angle, about a pivot that may be unknown."""

from typing import NamedTuple

import numpy as np

from simlab.core.mechanics.points import places_at
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array


class Circle(NamedTuple):
    centre: complex
    radius: float


def circle_of(x: Array, y: Array) -> Circle | None:
    """The circle that the points lie on, or None if they show none.

    It is about the origin wherever that serves, since a shallow arc fixes its own centre poorly.
    """
    points = (x + 1j * y)[np.isfinite(x + y)]
    if len(points) < 5 or not points.std():
        return None
    points = points[:: len(points) // 50_000 + 1]
    radii, fitted = np.abs(points), _taubin(points)
    scatter = float(np.abs(points - fitted.centre).std()) if fitted else np.inf
    about_line = np.linalg.eigvalsh(np.cov(points.real, points.imag)).clip(0)[0] ** 0.5
    is_arc = fitted and scatter < min(0.1 * fitted.radius, 0.8 * about_line)
    if radii.std() < 0.1 * min(points.std(), radii.mean()) and radii.std() <= 2 * scatter:
        return Circle(0j, float(radii.mean()))
    return fitted if is_arc else None


def _taubin(points: Array) -> Circle | None:
    """Taubin's algebraic fit, which unlike the plain one does not shrink a short, noisy arc."""
    middle, size = points.mean(), points.std()
    scaled = (points - middle) / size
    terms = np.column_stack([(np.abs(scaled) ** 2 - 1) / 2, scaled.real, scaled.imag])
    a, b, c = np.linalg.svd(terms, full_matrices=False)[2][-1]
    if abs(a) < 1e-6:
        return None
    centre = complex(middle - size * complex(b, c) / a)
    return Circle(centre, float(np.abs(points - centre).mean()))


def bearings(system: System, variable: int) -> tuple[complex, int]:
    """Where the link of this angle points at 0, and 1 if it turns anticlockwise or else −1."""
    if system.points:
        phases = np.zeros((3, system.layout.size))
        phases[:, system.layout.phase] = system.start_phase
        phases[:, variable] = 0, np.pi / 2, np.pi
        places = places_at(system, 0.0, phases) @ np.array([1, 1j])
        zero, quarter, half = places[:, np.argmax(np.abs(places[0] - places[2]))]
        if abs(link := (zero - half) / 2) > 0:
            return link / abs(link), 1 if ((quarter - half - link) / link).imag > 0 else -1
    return -1j, 1


def unwrapped(angles: Array) -> Array:
    """Without jumps of a whole turn, and starting within half a turn of 0."""
    angles, known = angles.copy(), np.isfinite(angles)
    if known.any():
        whole = np.unwrap(angles[known])
        angles[known] = whole - 2 * np.pi * np.rint(whole[0] / (2 * np.pi))
    return angles
