"""The value of any name at one moment, straight from the formulas. Slow, but it can explain."""

import math
from collections.abc import Mapping

from simlab.core.values.formulas import CONSTANTS, Formula, OutOfDomain, evaluate
from simlab.core.values.messages import tr
from simlab.models.custom.description import Description


class Undefined(ArithmeticError):
    """The formula on this line has no value."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line
        self.advice = tr("{cause}. Change the formula, or the values in it.", cause=cause)


class Scope(dict[str, float]):
    """Points and quantities are worked out when they are asked for. Velocities stay unknown."""

    def __init__(self, description: Description, values: Mapping[str, float]) -> None:
        super().__init__({name: float(value) for name, value in values.items()})
        self.description = description

    def __missing__(self, name: str) -> float:
        if name in self.description.velocities:
            return math.nan
        formula = self.description.definitions.get(name)
        self[name] = self.value(formula) if formula else CONSTANTS[name]
        return self[name]

    def value(self, formula: Formula) -> float:
        try:
            return evaluate(formula.tree, self)
        except OutOfDomain as fault:
            raise Undefined(formula.line, fault.message) from None

    def fault(self) -> Undefined | None:
        """What is wrong with the first formula that has no value, if there is one."""
        try:
            for formula in self.description.formulas():
                self.value(formula)
        except Undefined as fault:
            return fault
        return None
