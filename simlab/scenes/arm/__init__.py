"""The robot arm's scene."""

from simlab.scenes.arm.scene import ArmScene

__all__ = ["ArmScene"]
