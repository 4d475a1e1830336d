"""From sympy expressions to the text of a callback that writes their motion's Taylor series.

Order k of a sum, a product or a function follows from the orders up to k of its arguments. All
that needs more than the newest and the oldest order is a sum Σ aⱼ·bₖ₋ⱼ over 0 < j < k. The callback
takes every such sum at once, in lanes, and then finishes the order in straight lines.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import sympy

from simlab.core.compiler import codegen
from simlab.core.compiler.codegen import Expr
from simlab.core.compiler.elimination import Elimination
from simlab.core.compiler.simd import WIDTH
from simlab.core.compiler.taylor import TAYLOR_ORDER

# A step is judged at its beginning alone. So whatever can lie flat and then rise within one step
# is left to Runge-Kutta: exp, tanh and high powers, as well as everything that has a kink.
_FUNCTIONS = (sympy.sin, sympy.cos, sympy.tan, sympy.sinh, sympy.cosh, sympy.atan, sympy.log)
_HIGHEST_POWER = 8
_MOST_SUMS = 96  # beyond this, compiling takes longer than it ever saves
_SPANS = (4, 8, 16)  # how many sums are taken at once: 16 keep the processor from waiting


class _Unsuitable(Exception):
    pass


class _Program:
    """Lines for order 0, where the series `s` is the variable `s0`, and for order k: `sk`."""

    def __init__(self, names: dict[Expr, str], varying: set[Expr], poles: set[Expr]) -> None:
        self.first: list[str] = []
        self.later: list[str] = []
        self.sums: list[tuple[str, str]] = []
        self.known: dict[Expr, str] = {}
        self._names = names
        self._varying = varying
        self._poles = poles
        self._numbers = count()

    def varies(self, expression: Expr) -> bool:
        return not self._varying.isdisjoint(expression.free_symbols)

    def define(self, first: str, later: str) -> str:
        name = f"s{next(self._numbers)}_"
        self.first.append(f"{name}0 = {first}")
        self.later.append(f"{name}k = {later}")
        return name

    def constant(self, expression: Expr) -> str:
        return f"({codegen.scalar(expression, self._names)})"

    def inner(self, left: str, right: str) -> str:
        """Σ leftⱼ·rightₖ₋ⱼ over 0 < j < k."""
        if (left, right) not in self.sums:
            self.sums.append((left, right))
        if len(self.sums) > _MOST_SUMS:
            raise _Unsuitable
        return f"sums[{self.sums.index((left, right))}]"

    def of(self, expression: Expr) -> str:
        """The name of an expression's series."""
        if expression not in self.known:
            if not self.varies(expression):
                self.known[expression] = self.define(self.constant(expression), "0.0")
            elif expression.is_Add or expression.is_Mul:
                self.known[expression] = self._combination(expression)
            elif expression.is_Pow:
                self.known[expression] = self._power(*expression.args)
            else:
                self._function(expression)
        return self.known[expression]

    def _combination(self, expression: Expr) -> str:
        weights: dict[Expr, Expr] = defaultdict(int)
        for term in sympy.Add.make_args(expression):
            weight, rest = term.as_independent(*self._varying, as_Add=False)
            weights[rest] += weight
        if expression in weights:
            *others, last = expression.as_ordered_factors()
            return self._product(self.of(sympy.Mul(*others)), self.of(last))
        offset = self.constant(weights.pop(sympy.S.One, 0))
        terms = [f"{self.constant(weight)} * {self.of(it)}" for it, weight in weights.items()]
        first = " + ".join([offset, *(f"{it}0" for it in terms)])
        return self.define(first, " + ".join(f"{it}k" for it in terms))

    def _product(self, a: str, b: str) -> str:
        return self.define(f"{a}0 * {b}0", f"{self.inner(a, b)} + {a}0 * {b}k + {a}k * {b}0")

    def _power(self, base: Expr, power: Expr) -> str:
        if not power.is_Number or abs(power) > _HIGHEST_POWER:
            raise _Unsuitable
        if power == 1:
            return self.of(base)
        if power > 0 and power % 1 == 0:  # as products, which also hold where the base is 0
            half = int(power) // 2
            return self._product(self.of(base**half), self.of(base ** (int(power) - half)))
        if power > 0 and not (base.is_positive or base in self._poles):
            raise _Unsuitable  # a root has a kink at 0, as speed has at rest
        # From u·ḟ = power·f·u̇.
        u, du = self.of(base), self._slope(base)
        f = self.define(f"{u}0 ** {float(power)!r}", "")
        rise = f"{float(power + 1)!r} * (over * {self.inner(du, f)} + {u}k * {f}0)"
        self.later[-1] += f"({rise} - {self.inner(u, f)} - {u}k * {f}0) * (1 / {u}0)"
        return f

    def _function(self, expression: Expr) -> None:
        """From ḟ = f′(u)·u̇, which needs f′ only up to the order before. So f′ may depend on f."""
        if not isinstance(expression, _FUNCTIONS):
            raise _Unsuitable
        u, du = self.of(expression.args[0]), self._slope(expression.args[0])
        self.known[expression] = self.define(f"math.{expression.func.__name__}({u}0)", "")
        line = len(self.later) - 1
        derivative = self.of(expression.fdiff())
        self.later[line] += f"over * {self.inner(du, derivative)} + {u}k * {derivative}0"

    def _slope(self, expression: Expr) -> str:
        """The series of t·d/dt."""
        key = ("slope", expression)
        if key not in self.known:
            self.known[key] = self.define("0.0", f"k * {self.of(expression)}k")
        return self.known[key]

    def solve(self, unknowns: Sequence[Expr], matrix: Expr, forcing: Expr) -> None:
        """M₀·xₖ = bₖ − Σ Mⱼ·xₖ₋ⱼ over j > 0, with one L·D·Lᵀ of M₀ for every order."""
        n = len(unknowns)
        lower = {(i, j): self.of(matrix[i, j]) for i in range(n) for j in range(i + 1)}
        for i, side in enumerate([self.of(it) for it in forcing]):
            known = ""
            for j in range(n):
                if self.varies(matrix[cell := (max(i, j), min(i, j))]):
                    known += f" - {self.inner(lower[cell], f'x{j}_')} - {lower[cell]}k * x{j}_0"
            self.first.append(f"x{i}_0 = {side}0")
            self.later.append(f"x{i}_k = {side}k{known}")
        self.first += [f"m{i}_{j} = {name}0" for (i, j), name in lower.items()]
        solver = Elimination(n)
        self.first += solver.factoring() + solver.solving([f"x{i}_0" for i in range(n)])
        self.later += solver.solving([f"x{i}_k" for i in range(n)])
        self.known |= {it: f"x{i}_" for i, it in enumerate(unknowns)}


def series(
    name: str,
    t: Expr,
    state: Sequence[Expr],
    constants: Sequence[Expr],
    results: Sequence[Expr],
    linear: tuple[Sequence[Expr], Expr, Expr] | None = None,
) -> str:
    """The series, to `TAYLOR_ORDER`, for the rates that `codegen.callback` writes from the same.

    It defines the callback `name`, which needs `name_scratch` more numbers after its constants.
    It is "" where a series would be unsafe, or too long.
    """
    unknowns, matrix, forcing = linear or ((), sympy.zeros(0), ())
    results, n = [sympy.S(it) for it in results], len(results)
    names = {it: f"p{i}" for i, it in enumerate([*constants, *state[n:]])}
    powers = (it for whole in (*results, *matrix, *forcing) for it in whole.atoms(sympy.Pow))
    poles = {it.base for it in powers if it.exp.is_negative}
    program = _Program(names, {t, *state[:n], *unknowns}, poles)
    program.known[t] = program.define("t", "1.0 if k == 1 else 0.0")
    for i in range(n):
        program.known[state[i]] = program.define(f"state[{i}]", f"r{i} * over")
    try:
        program.solve(unknowns, matrix, forcing)
        rates = [program.of(it) for it in results]
    except _Unsuitable:
        return ""

    span = next((it for it in _SPANS if it >= len(program.sums)), _SPANS[-1])
    blanks = ["0.0"] * (-len(program.sums) % span)
    row = [f"{a}k" for a, _ in program.sums] + blanks + [f"{b}k" for _, b in program.sums] + blanks
    # Whole lanes are stored: a load that spans several recent stores has to wait for them all.
    groups = {i: ", ".join(row[i : i + span]) for i in range(0, len(row), span)}
    sources = [f"constants[{i}]" for i in range(len(constants))]
    sources += [f"state[{i}]" for i in range(n, len(state))]
    start = WIDTH * math.ceil(len(constants) / WIDTH)
    each_order = [
        "over = 1 / k",
        f"convolve(sums, {len(row) // 2}, {span}, k)",
        *program.later,
        *(f"put(sums, k * {len(row)} + {i}, lanes_of(({it})))" for i, it in groups.items()),
        *(f"out[k * {n} + {i}] = r{i} * over" for i in range(n)),
        *(f"r{i} = {it}k" for i, it in enumerate(rates)),
    ]
    lines = [
        "keep_loops()",
        *(f"p{i} = {it}" for i, it in enumerate(sources)),
        f"sums = grouped(pointer(constants, {start}), {span})",
        *program.first,
        *(f"out[{i}], r{i} = state[{i}], {it}0" for i, it in enumerate(rates)),
        f"for k in range(1, {TAYLOR_ORDER}):",
        *(f"    {line}" for line in each_order),
        *(f"out[{TAYLOR_ORDER * n + i}] = r{i} / {TAYLOR_ORDER}" for i in range(n)),
    ]
    return (
        "\n\nfrom simlab.core.compiler.kernels import pointer\n"
        "from simlab.core.compiler.simd import grouped, keep_loops, lanes_of, put\n"
        "from simlab.core.compiler.taylor import convolve\n\n"
        f"{name}_scratch = {start - len(constants) + len(row) * TAYLOR_ORDER}\n\n\n"
        '@callback(fastmath={"contract"})\n'
        f"def {name}(t, state, constants, out):\n" + "".join(f"    {it}\n" for it in lines)
    )
