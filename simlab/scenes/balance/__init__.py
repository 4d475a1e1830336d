"""The Balance scene."""

from simlab.scenes.balance.scene import BalanceScene

__all__ = ["BalanceScene"]
