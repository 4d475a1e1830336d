"""Fits any system to a measurement, by multiple shooting over stretches that grow."""

from simlab.studies.fitting.result import Fit
from simlab.studies.fitting.search import best_fit, fits
from simlab.studies.fitting.unknowns import fittable

__all__ = ["Fit", "best_fit", "fits", "fittable"]
