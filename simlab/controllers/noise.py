"""Sensor noise with no memory: a pure function of the seed, the sample and the sensor.

So a rewind or a snapshot needs no generator's state, and every controller meets the same noise.
"""

import math

import numpy as np

from simlab.core.compiler.kernels import helper


@helper
def _mixed(bits: np.uint64, number: float) -> np.uint64:
    """One round of SplitMix64, which takes in a whole number."""
    bits += (np.uint64(number) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def gaussian(seed: float, sample: float, sensor: int) -> float:
    """With mean 0 and deviation 1, by the Box-Muller transform."""
    first = _mixed(_mixed(_mixed(np.uint64(0), seed), sample), float(sensor))
    radial = (float(first >> np.uint64(11)) + 1) / 2.0**53
    turn = float(_mixed(first, 0.0) >> np.uint64(11)) / 2.0**53
    return math.sqrt(-2 * math.log(radial)) * math.cos(math.tau * turn)
