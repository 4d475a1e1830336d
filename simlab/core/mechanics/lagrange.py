"""From a Lagrangian to M(q)·q̈ = b, to code, and to typeset equations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import sympy
from sympy.printing.latex import LatexPrinter

from simlab.core.compiler import codegen
from simlab.core.compiler.codegen import Expr
from simlab.core.mechanics.description import Equation
from simlab.core.values.messages import tr

TIME = sympy.Symbol("t", real=True)


def symbols(*names: str) -> list[Expr]:
    """Real symbols, each named by the way it is typeset."""
    return [sympy.Symbol(it, real=True) for it in names]


@dataclass(frozen=True)
class Coordinate:
    position: Expr
    rate: Expr
    acceleration: Expr

    @classmethod
    def named(cls, name: str, index: object = "") -> "Coordinate":
        tail = f"_{{{index}}}" if index != "" else ""
        return cls(*symbols(name + tail, rf"\dot{{{name}}}{tail}", rf"\ddot{{{name}}}{tail}"))


@lru_cache(maxsize=1024)
def _terms_with(expression: Expr) -> dict[Expr, list[Expr]]:
    found: dict[Expr, list[Expr]] = {}
    for term in sympy.Add.make_args(expression):
        for symbol in term.free_symbols:
            found.setdefault(symbol, []).append(term)
    return found


def derivative(expression: Expr, symbol: Expr) -> Expr:
    """Of an expression or a matrix. In a long chain, few terms have any one symbol in them."""
    if isinstance(expression, sympy.MatrixBase):
        return expression.applyfunc(lambda it: derivative(it, symbol))
    return sympy.Add(*(it.diff(symbol) for it in _terms_with(sympy.S(expression)).get(symbol, ())))


def time_derivative(expression: Expr, coordinates: Sequence[Coordinate]) -> Expr:
    """d/dt along the motion, of an expression or a matrix."""
    total, used = derivative(expression, TIME), expression.free_symbols
    for it in coordinates:
        for symbol, rate in ((it.position, it.rate), (it.rate, it.acceleration)):
            if symbol in used:
                total += derivative(expression, symbol) * rate
    return total


@dataclass(frozen=True)
class Mechanics:
    """d/dt ∂L/∂q̇ − ∂L/∂q + ∂D/∂q̇ = Q, with L = kinetic − potential and Rayleigh's D.

    `first_order` gives the rate of each further state. Those can act through Q and D.
    """

    coordinates: Sequence[Coordinate]
    kinetic: Expr
    potential: Expr
    dissipation: Expr = sympy.S.Zero
    forces: Mapping[Coordinate, Expr] = field(default_factory=dict)
    first_order: Mapping[Expr, Expr] = field(default_factory=dict)

    @cached_property
    def lagrangian(self) -> Expr:
        return sympy.S(self.kinetic - self.potential)

    @cached_property
    def momenta(self) -> list[Expr]:
        return [derivative(self.lagrangian, it.rate) for it in self.coordinates]

    @cached_property
    def mass_matrix(self) -> Expr:
        matrix = sympy.zeros(len(self.coordinates))
        for i, momentum in enumerate(self.momenta):
            for j, it in enumerate(self.coordinates[i:], i):
                matrix[i, j] = matrix[j, i] = derivative(momentum, it.rate)
        return matrix

    @cached_property
    def forcing(self) -> Expr:
        """b: every term of the Euler-Lagrange equations that has no acceleration in it."""
        unaccelerated = {it.acceleration: 0 for it in self.coordinates}
        return sympy.Matrix(
            len(self.coordinates),
            1,
            [
                self.forces.get(it, 0)
                + derivative(self.lagrangian, it.position)
                - derivative(self.dissipation, it.rate)
                - time_derivative(momentum, self.coordinates).xreplace(unaccelerated)
                for it, momentum in zip(self.coordinates, self.momenta, strict=True)
            ],
        )

    @cached_property
    def heating(self) -> Expr:
        return sum(it.rate * derivative(self.dissipation, it.rate) for it in self.coordinates)

    @cached_property
    def power(self) -> Expr:
        """The rate of work of the applied forces and of whatever depends on time explicitly."""
        applied = sum(it.rate * force for it, force in self.forces.items())
        return applied - derivative(self.lagrangian, TIME)

    @property
    def state(self) -> list[Expr]:
        """q₁, q̇₁, q₂, q̇₂, …, and then the states of the first order."""
        pairs = (symbol for it in self.coordinates for symbol in (it.position, it.rate))
        return [*pairs, *self.first_order]

    def rates_source(
        self,
        name: str,
        constants: Sequence[Expr],
        held: Sequence[Expr] = (),
        integrals: Sequence[Expr] = (),
        write: Callable[..., str] = codegen.callback,
    ) -> str:
        """The callback for the state: `state`, the time integral of each of `integrals`, `held`.

        With `recurrences.series` to `write` it, it gives the Taylor series instead of the rates.
        """
        totals = [sympy.Dummy() for _ in integrals]
        rates = [symbol for it in self.coordinates for symbol in (it.rate, it.acceleration)]
        unknowns = [it.acceleration for it in self.coordinates]
        return write(
            name,
            TIME,
            [*self.state, *totals, *held],
            constants,
            [*rates, *self.first_order.values(), *integrals],
            (unknowns, self.mass_matrix, self.forcing),
        )

    def energies_source(self, constants: Sequence[Expr]) -> str:
        """`energies(*phase, *constants)`: T and V, for whole columns."""
        arguments, results = [*self.state, *constants], [self.kinetic, self.potential]
        return codegen.function("energies", arguments, results, compiled=False)

    def slopes_source(self, name: str, constants: Sequence[Expr], inputs: Sequence[Expr]) -> str:
        """A function of t, the phase and the constants, for `Slopes.of`. Inputs are constants."""
        still = {it.rate: sympy.S.Zero for it in self.coordinates}
        forcing = sympy.Matrix([*self.forcing, *self.first_order.values()])
        mass = sympy.diag(self.mass_matrix, sympy.eye(len(self.first_order)))
        at_rest = forcing.xreplace(still)  # first, as it leaves far less to differentiate
        slopes = [
            derivative(forcing, it).xreplace(still) if it in still else derivative(at_rest, it)
            for it in (*self.state, *inputs)
        ]
        whole = sympy.Matrix.hstack(mass.xreplace(still), at_rest, *slopes)
        return codegen.function(name, [TIME, *self.state, *constants], list(whole), compiled=False)

    def sides_source(self, name: str, constants: Sequence[Expr], inputs: Sequence[Expr]) -> str:
        """A variable that holds the text for `Forced.source`."""
        arguments = [TIME, *self.state, *constants, *inputs]
        sides = [*self.mass_matrix, *self.forcing, *self.first_order.values()]
        return f"\n{name} = {codegen.function('sides', arguments, sides, compiled=False)!r}\n"

    def equations(self, constraints: Sequence[Expr] = ()) -> list[Equation]:
        found = self._lagrange_equations(constraints) if self.coordinates else []
        for index, (state, rate) in enumerate(self.first_order.items()):
            left = rf"\frac{{d{latex(state)}}}{{dt}}"
            caption = "" if index else tr("Equations of the states")
            found.append(equation(caption, left, rate, of_motion=True))
        return found

    def _lagrange_equations(self, constraints: Sequence[Expr]) -> list[Equation]:
        found = [
            equation(tr("Kinetic energy"), "T", self.kinetic),
            equation(tr("Potential energy"), "V", self.potential),
            equation(tr("Lagrangian"), "L = T - V", self.lagrangian),
        ]
        if self.dissipation != 0:
            found.append(equation(tr("Dissipation"), "D", self.dissipation))
        inertia = self.mass_matrix * sympy.Matrix([it.acceleration for it in self.coordinates])
        forcing = sympy.Matrix(self.forcing)
        for number, formula in enumerate(constraints, 1):
            found.append(equation("" if number > 1 else tr("Constraints"), formula, "0"))
            slope = sympy.Matrix([formula.diff(it.position) for it in self.coordinates])
            forcing += sympy.Symbol(rf"\lambda_{{{number}}}") * slope
        for index, (left, right) in enumerate(zip(inertia, forcing, strict=True)):
            caption = "" if index else tr("Equations of motion")
            found.append(equation(caption, left, right, of_motion=True))
        return found


def equation(caption: str, left: Expr, right: Expr, of_motion: bool = False) -> Equation:
    """Each side is an expression, or LaTeX already."""
    sides = (it if isinstance(it, str) else latex(it) for it in (left, right))
    return Equation(caption, " = ".join(sides), of_motion)


class _Printer(LatexPrinter):
    def _as_ordered_terms(self, expr: Expr, order: str | None = None) -> list[Expr]:
        """x − l, and not −l + x."""
        terms = super()._as_ordered_terms(expr, order)
        first = next((i for i, it in enumerate(terms) if not it.could_extract_minus_sign()), 0)
        return [terms.pop(first), *terms]


def latex(expression: Expr) -> str:
    """As a textbook sets it: m l² θ̇², and no number that a bracket could cancel."""
    content, rest = sympy.S(expression).as_content_primitive(clear=False)
    # sympy sorts the factors of a product by their names.
    ranked = {
        it: sympy.Symbol(f"{_rank(it.name)}{it.name}", **it.assumptions0)
        for it in rest.free_symbols
    }
    names = {new: sympy.latex(old) for old, new in ranked.items()}
    return _Printer({"symbol_names": names}).doprint((content * rest).xreplace(ranked))


def _rank(name: str) -> int:
    """Masses, then other constants and positions, then rates, then accelerations."""
    ranks = ((r"\ddot", 3), (r"\dot", 2), ("m", 0), ("M", 0))
    return next((rank for start, rank in ranks if name.startswith(start)), 1)
