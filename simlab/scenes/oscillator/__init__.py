"""The bang-bang oscillator: the mass on its spring, beside its phase plane."""

from simlab.scenes.oscillator.scene import OscillatorScene

__all__ = ["OscillatorScene"]
