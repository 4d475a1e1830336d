"""Chang's (Silverman-Meadows) rank test, for A(t) and B(t) given as sympy expressions.

With B₀ = B and Bₖ₊₁ = A·Bₖ − dBₖ/dt, an analytic system is controllable on every interval exactly
when [B₀, …, Bₙ₋₁] has full rank at some time, and then it has at almost every time.
"""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from simlab.control import arguments
from simlab.control.result import Result
from simlab.control.systems import takes_system
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_DIGITS = 150
_POINTS = 4
_MOST_STATES = 30


@dataclass(frozen=True)
class RankTest(Result):
    """The rank of `matrix` = [B₀, …, Bₙ₋₁], for almost every time and value of other symbols."""

    rank: int
    states: int
    matrix: Any = field(repr=False)

    @property
    def controllable(self) -> bool:
        return self.rank == self.states

    @property
    def summary(self) -> str:
        if self.controllable:
            return tr(
                "Controllable on every interval: [B₀, B₁, …] has rank {rank} of {states}.",
                rank=self.rank,
                states=self.states,
            )
        return tr(
            "Not controllable on any interval: [B₀, B₁, …] has rank {rank} of {states}.",
            rank=self.rank,
            states=self.states,
        )


@takes_system
def rank_test(A: Any, B: Any, t: Any) -> RankTest:
    """Whether ẋ = A(t)x + B(t)u is controllable. The entries are analytic in the symbol `t`."""
    import sympy

    if not isinstance(t, sympy.Symbol):
        raise SimlabError(tr('t must be the symbol for time. Make it with sympy.Symbol("t").'), "t")
    entries_A, entries_B = _expressions("A", A, t), _expressions("B", B, t)
    shaped_A, shaped_B = arguments.system(np.zeros(entries_A.shape), np.zeros(entries_B.shape))
    dynamics = sympy.Matrix(entries_A.reshape(shaped_A.shape))
    blocks = [sympy.Matrix(entries_B.reshape(shaped_B.shape))]
    for _ in range(1, dynamics.rows):
        checkpoint()
        blocks.append((dynamics * blocks[-1] - blocks[-1].diff(t)).applyfunc(sympy.expand_mul))
    matrix = sympy.ImmutableMatrix.hstack(*blocks)
    return RankTest(_generic_rank(matrix), dynamics.rows, matrix)


def _expressions(name: str, value: Any, t: Any) -> Any:
    """An array of exact sympy expressions. Text is refused, since sympy would run it as code."""
    import sympy
    from sympy.core.function import AppliedUndef

    rough = [sympy.Piecewise, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.DiracDelta, sympy.Mod]
    rough += [sympy.Min, sympy.Max, sympy.floor, sympy.ceiling, sympy.frac]
    value = arguments.dense(name, value)
    try:
        entries = np.array(value.tolist() if hasattr(value, "tolist") else value, dtype=object)
    except ValueError:
        raise SimlabError(
            tr("{name} has rows of unequal length. Check its entries.", name=name), name
        ) from None
    arguments.require_size(name, entries.shape or (1,), _MOST_STATES)
    for index, entry in np.ndenumerate(entries):
        if not isinstance(entry, sympy.Expr):
            if not isinstance(entry, Real):
                raise SimlabError(
                    tr(
                        "{name} must hold numbers and sympy expressions, in rows of equal length. "
                        "Text is not read: build it from symbols.",
                        name=name,
                    ),
                    name,
                )
            entry = sympy.S.One * entry
        if entry.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
            raise SimlabError(
                tr("{name} holds NaN or infinity. Use finite numbers.", name=name), name
            )
        if entry.has(AppliedUndef) or any(part.has(t) for part in entry.atoms(*rough)):
            raise SimlabError(
                tr(
                    "{name} must be a known, analytic function of t. Use gramian_test for others.",
                    name=name,
                ),
                name,
            )
        if any(symbol.name == t.name and symbol != t for symbol in entry.free_symbols):
            raise SimlabError(
                tr("{name} holds another symbol named like t. Use one and the same.", name=name),
                name,
            )
        # As typed, so that 0.1 + 0.2 is 0.3.
        exact = {x: sympy.Rational(f"{float(x):.15g}") for x in entry.atoms(sympy.Float)}
        entries[index] = entry.xreplace(exact)
    return entries


def _generic_rank(matrix: Any) -> int:
    """The largest rank at a few random points, in high precision.

    Elimination on the expressions themselves can take a disguised zero for a pivot.
    """
    import mpmath  # type: ignore[import-untyped]  # comes with sympy
    import sympy

    precise = mpmath.mp.clone()
    precise.dps = _DIGITS
    random, ranks = np.random.default_rng(0), []
    for _ in range(_POINTS):
        checkpoint()
        point = {
            symbol: sympy.Rational(int(random.integers(10**5, 10**6)), 1_000_003)
            * (-1 if symbol.is_negative else 1)
            for symbol in sorted(matrix.free_symbols, key=str)
        }
        values = matrix.xreplace(point).evalf(_DIGITS, chop=True)
        if all(value.is_finite for value in values):
            sizes = precise.svd(precise.matrix(values.tolist()), compute_uv=False)
            ranks.append(sum(size > max(sizes) * 10.0 ** (20 - _DIGITS) for size in sizes))
        if matrix.rows in ranks:
            break
    if not ranks:
        raise SimlabError(tr("A and B have no finite value for 0 < t < 1. Shift the time."), "A")
    return max(ranks)
