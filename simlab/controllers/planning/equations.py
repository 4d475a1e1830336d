"""A problem's equations in CasADi, by running the code that sympy wrote on CasADi's symbols."""

import math
from types import SimpleNamespace
from typing import Any

import casadi
import numpy as np

from simlab.controllers.planning.problem import Problem
from simlab.core.values.arrays import Array

_ALIKE = "sin cos tan asin acos atan atan2 sinh cosh tanh exp log sqrt sign"
_NUMPY = SimpleNamespace(
    **{it: getattr(casadi, it) for it in _ALIKE.split()},
    **{f"arc{it}": getattr(casadi, f"a{it}") for it in ("sin", "cos", "tan", "tan2")},
    **dict.fromkeys(("max", "maximum"), casadi.fmax),
    **dict.fromkeys(("min", "minimum"), casadi.fmin),
    abs=casadi.fabs,
    ln=casadi.log,
    pi=math.pi,
    e=math.e,
)


class Equations:
    """ẋ = rates(t, x, u), with t counted from the start of the plan."""

    def __init__(self, problem: Problem) -> None:
        self.size, self.inputs = len(problem.start), len(problem.limits)
        t, x, u = self.symbols()
        scope: dict[str, Any] = {"numpy": _NUMPY, "abs": casadi.fabs}
        exec(problem.source, scope)  # noqa: S102 - Simlab's text, no user's
        arguments = *casadi.vertsplit(x), *problem.constants, *casadi.vertsplit(u)
        rates = casadi.SX(casadi.vertcat(*scope["sides"](problem.start_time + t, *arguments)))
        if n := problem.coordinates:
            mass, forcing, others = casadi.vertsplit(rates, [0, n * n, n * n + n, rates.numel()])
            accelerations = casadi.solve(casadi.reshape(mass, n, n), forcing)
            pairs = casadi.vec(casadi.horzcat(x[problem.rates], accelerations).T)
            rates = casadi.vertcat(pairs, others)
        self.rates = casadi.Function("rates", [t, x, u], [rates], {"cse": True})
        self.is_linear = bool(casadi.is_linear(rates, casadi.vertcat(x, u)))
        self.is_constant = self.is_linear and not casadi.depends_on(rates, t)
        slopes = [casadi.jacobian(rates, x), casadi.jacobian(rates, u), rates]
        self._slopes = casadi.Function("slopes", [t, x, u], slopes)

    def symbols(self) -> tuple[Any, Any, Any]:
        return casadi.SX.sym("t"), casadi.SX.sym("x", self.size), casadi.SX.sym("u", self.inputs)

    def slopes(self, t: float, phase: Array, inputs: Array) -> tuple[Array, Array, Array]:
        """A, B and the rates there. An entry that has no value is 0."""
        A, B, rates = (
            np.nan_to_num(it.full(), posinf=0, neginf=0) for it in self._slopes(t, phase, inputs)
        )
        return A, B, rates.ravel()

    def cell(self, steps: int) -> Any:
        """(t, x, u, h) → x after a time h, by so many steps of the classical Runge-Kutta method."""
        t, x, u = self.symbols()
        length = casadi.SX.sym("h")
        h, end = length / steps, x
        for i in range(1 if self.is_constant else steps):
            k1 = self.rates(t + i * h, end, u)
            k2 = self.rates(t + (i + 0.5) * h, end + h / 2 * k1, u)
            k3 = self.rates(t + (i + 0.5) * h, end + h / 2 * k2, u)
            k4 = self.rates(t + (i + 1) * h, end + h * k3, u)
            end = end + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        if self.is_constant:  # each step is the same matrix, so squaring it doubles the steps
            point = casadi.vertcat(x, u)
            step: Any = casadi.horzcat(*casadi.linear_coeff(end, point))
            step = casadi.vertcat(step, casadi.SX.eye(point.numel() + 1)[self.size :, :])
            end = (casadi.mpower(step, steps) @ casadi.vertcat(point, 1))[: self.size]
        return casadi.Function("cell", [t, x, u, length], [end])

    def can_stay(self, t: float, phase: Array, limits: Array, scale: Array) -> bool:
        """Whether some input within the limits makes every rate 0. `scale` is a large rate."""
        inputs = np.clip(0, *limits.T)
        for _ in range(20):
            _, B, rates = self.slopes(t, phase, inputs)
            step = np.linalg.lstsq(B / scale[:, np.newaxis], rates / scale, rcond=None)[0]
            inputs = np.clip(inputs - step, *limits.T)
        return bool(np.abs(rates / scale).max() < 1e-4)
