"""What the scene of any system with inputs shows of its controller."""

from simlab.scenes.control.scene import FLOOR, ControlledScene

__all__ = ["FLOOR", "ControlledScene"]
