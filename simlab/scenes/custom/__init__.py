"""The scene of any model file."""

from simlab.scenes.custom.scene import CustomScene

__all__ = ["CustomScene"]
