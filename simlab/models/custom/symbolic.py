"""A recipe in sympy: its symbols, its points and its `Mechanics`."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import sympy
from sympy.simplify.fu import TR8

from simlab.core.compiler.codegen import Expr
from simlab.core.mechanics.lagrange import TIME, Coordinate, Mechanics, derivative, time_derivative
from simlab.core.values.expressions import Call, Literal, Name, Node, Operation
from simlab.core.values.messages import tr
from simlab.models.custom.recipe import Recipe, Refused

_MOST_BITS = 1000  # in an exact number: a float's range
_GENTLE_POWER = 8
_WIDTHLESS = 1e30  # a kink has no width, so any change counts
_MOST_TERMS = 150  # in a product that is multiplied out in the hope of a shorter form


class _Plain(sympy.Function):
    """A function whose derivative is the everyday one, with no deltas and no complex parts."""

    code: str
    latex: str

    def _pythoncode(self, printer: Any) -> str:
        return self.code.format(*map(printer._print, self.args))

    _numpycode = _pythoncode

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = self.latex.format(*map(printer._print, self.args))
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


class Sign(_Plain):
    code, latex = "(1.0*({0} > 0) - 1.0*({0} < 0))", r"\mathrm{{sign}}\left({0}\right)"

    def fdiff(self, argindex: int = 1) -> Expr:
        return sympy.S.Zero


class Size(_Plain):
    code, latex = "abs({0})", r"\left|{0}\right|"

    def fdiff(self, argindex: int = 1) -> Expr:
        return Sign(self.args[0])


class Larger(_Plain):
    code, latex = "numpy.maximum({0}, {1})", r"\max\left({0}, {1}\right)"

    def fdiff(self, argindex: int = 1) -> Expr:
        return (1 + Sign(self.args[argindex - 1] - self.args[2 - argindex])) / 2


class Smaller(_Plain):
    code, latex = "numpy.minimum({0}, {1})", r"\min\left({0}, {1}\right)"

    def fdiff(self, argindex: int = 1) -> Expr:
        return (1 - Sign(self.args[argindex - 1] - self.args[2 - argindex])) / 2


class Power(_Plain):
    """A power with a variable exponent. sympy's own derivative, n·xⁿ/x, has no value at 0."""

    code, latex = "((1.0*({0}))**({1}))", r"\left({0}\right)^{{{1}}}"

    def fdiff(self, argindex: int = 1) -> Expr:
        base, exponent = self.args
        return exponent * Power(base, exponent - 1) if argindex == 1 else self * sympy.log(base)


class Angle(_Plain):
    """sympy's own atan2 turns into a complex logarithm when it doubts that a number is real."""

    code, latex = "numpy.arctan2({0}, {1})", r"\mathrm{{atan2}}\left({0}, {1}\right)"

    def fdiff(self, argindex: int = 1) -> Expr:
        y, x = self.args
        return (x if argindex == 1 else -y) / (x**2 + y**2)


_FUNCTIONS = {
    "atan2": Angle,
    "abs": Size,
    "sign": Sign,
    "max": Larger,
    "min": Smaller,
    "ln": sympy.log,
    "pi": lambda: sympy.pi,
}


def placeholder(kind: str, index: int) -> Expr:
    """A symbol that `names.py` can find in LaTeX. Constants sort first, and so are set first."""
    return sympy.Symbol(f"@{kind}{index:03}@")


class Symbolic:
    """With `switched`, the constants have two more before the inputs: 1 or 0, for whether
    friction acts and for whether the drive does.
    """

    def __init__(self, recipe: Recipe, switched: bool = True) -> None:
        self.recipe = recipe
        given = [placeholder("p", i) for i in range(recipe.parameters + recipe.inputs)]
        switches = [placeholder("s", i) for i in range(2)] if switched else []
        self.friction, drive = switches or [sympy.S.One] * 2
        self.inputs = given[recipe.parameters :]
        self.constants = [*given[: recipe.parameters], *switches, *self.inputs]
        self.coordinates = [
            Coordinate(*(placeholder(kind, i) for kind in "qvw")) for i in range(recipe.coordinates)
        ]
        self.rates = [it.rate for it in self.coordinates]
        self._named = {"t": TIME, "drive": drive} | {f"p{i}": it for i, it in enumerate(given)}
        for i, it in enumerate(self.coordinates):
            self._named |= {f"q{i}": it.position, f"v{i}": it.rate}
        self.states = [placeholder("x", i) for i in range(len(recipe.states))]
        self._named |= {f"x{i}": it for i, it in enumerate(self.states)}
        for name, tree in recipe.definitions:
            self._named[name] = self.expression(tree)
        self.places = [sympy.Matrix(self.all(it[:2])) for it in recipe.points]
        self.masses = self.all([it[2] for it in recipe.points])
        self.angles, self.inertias = (self.all(it) for it in zip(*recipe.bodies, strict=True))

    def all(self, trees: Sequence[Node]) -> list[Expr]:
        return [self.expression(it) for it in trees]

    def expression(self, node: Node) -> Expr:
        match node:
            case Literal(value):
                whole = value.is_integer() and abs(value) < 1e6
                return sympy.Integer(value) if whole else sympy.Float(value)
            case Name(text):
                return self._named[text]
            case Call("d/dt", (place,)):
                return time_derivative(self.expression(place), self.coordinates)
            case Call(function, arguments):
                build = _FUNCTIONS.get(function) or getattr(sympy, function)
                return build(*self.all(arguments)).replace(sympy.Abs, Size)
            case Operation("+", terms):
                return sympy.Add(*self.all(terms))
            case Operation("*", factors):
                return sympy.Mul(*self.all(factors))
            case Operation("^", operands):
                return _power(*self.all(operands))
        operand = self.expression(node.operands[0])
        if node.operator == "invert":
            return 1 / operand
        return -operand if node.operator == "negate" else operand * sympy.pi / 180

    @cached_property
    def jacobians(self) -> list[Expr]:
        positions = [it.position for it in self.coordinates]
        return [
            sympy.Matrix(2, len(positions), [derivative(it, q) for it in place for q in positions])
            for place in self.places
        ]

    def _kinetic_of_points(self) -> Expr:
        """Σ ½ m v², term by term in the rates, so that sin² + cos² and its kin can be folded."""
        speeds = [*self.rates, sympy.S.One]  # the last is the rate of t
        weights: dict[Expr, dict[Expr, Expr]] = {}
        for place, jacobian, mass in zip(self.places, self.jacobians, self.masses, strict=True):
            columns = jacobian.row_join(place.diff(TIME))
            moving = sorted({column for _, column in columns.todok()}) if mass != 0 else []
            for count, i in enumerate(moving, 1):
                for j in moving[:count]:
                    product = _folded(columns[:, i].dot(columns[:, j])) / (2 if i == j else 1)
                    shapes = weights.setdefault(speeds[i] * speeds[j], {})
                    shapes[product] = shapes.get(product, 0) + mass
        return sympy.Add(
            *(
                sympy.Mul(shape, mass, speed)
                for speed, shapes in weights.items()
                for shape, mass in shapes.items()
            )
        )

    @cached_property
    def mechanics(self) -> Mechanics:
        recipe = self.recipe
        kinetic, potential, dissipation, gravity = self.all(
            [recipe.kinetic, recipe.potential, recipe.dissipation, recipe.gravity]
        )
        weights = (m * gravity * it[1] for m, it in zip(self.masses, self.places, strict=True))
        spins = (
            inertia * time_derivative(angle, self.coordinates) ** 2 / 2
            for angle, inertia in zip(self.angles, self.inertias, strict=True)
        )
        forces = zip(self.coordinates, self.all(recipe.forces), strict=True)
        return Mechanics(
            self.coordinates,
            kinetic + self._kinetic_of_points() + sympy.Add(*spins),
            potential + sympy.Add(*weights),
            self.friction * dissipation,
            dict(forces),
            dict(zip(self.states, self.all(recipe.states), strict=True)),
        )

    @cached_property
    def excess(self) -> Expr:
        """T + V less the energy function q̇·∂L/∂q̇ − L: zero unless something is driven.

        `Mechanics.power` is the rate of the energy function, so the work done includes this.
        """
        mechanics, rates = self.mechanics, self.rates
        kinetic = mechanics.kinetic
        if mechanics.mass_matrix.has(*rates) or mechanics.potential.has(*rates):
            return 2 * kinetic - sum(v * p for v, p in zip(rates, mechanics.momenta, strict=True))
        still = dict.fromkeys(rates, sympy.S.Zero)
        linear = sum(it * derivative(kinetic, it).xreplace(still) for it in rates)
        return linear + 2 * kinetic.xreplace(still)

    @cached_property
    def sharp_distances(self) -> list[Expr]:
        """For `Dynamics.sharp`: one for each part of the forces that can lie flat and then rise."""
        mechanics = self.mechanics
        forces = *mechanics.forces.values(), *mechanics.first_order.values()
        whole = sympy.Tuple(mechanics.lagrangian, mechanics.dissipation, *forces)
        parts = sympy.ordered(whole.atoms(sympy.Function, sympy.Pow))
        return self._moving(_distance(it, self._moves) for it in parts)

    @cached_property
    def corners(self) -> list[Expr]:
        """Each is 0 at a kink where a momentum or the energy may jump. One in a force is safe."""
        mechanics = self.mechanics
        kinks = (
            sympy.Tuple(*self.conserved).atoms(Sign, Angle)
            if mechanics.lagrangian.has(_Plain)
            else ()
        )
        return self._moving(it.args[0] for it in sympy.ordered(kinks))

    @cached_property
    def conserved(self) -> list[Expr]:
        lagrangian, momenta = self.mechanics.lagrangian, self.mechanics.momenta
        return [*momenta, sum(p * v for p, v in zip(momenta, self.rates, strict=True)) - lagrangian]

    def _moves(self, expression: Expr) -> bool:
        return expression.has(TIME, *self.mechanics.state, *self.inputs)

    def _moving(self, expressions: Iterable[Expr]) -> list[Expr]:
        return list(dict.fromkeys(it for it in expressions if self._moves(it)))


def _distance(part: Expr, moves: Callable[[Expr], bool]) -> Expr:
    """From where a function does its changing, in units of its width; 0 for a gentle one."""
    first, second = (*part.args, sympy.S.Zero)[:2]
    if isinstance(part, sympy.exp | sympy.tanh | sympy.cosh | sympy.sinh):
        return first
    if isinstance(part, Sign | Size | Larger | Smaller):
        return _WIDTHLESS * (first - second)
    if not isinstance(part, sympy.Pow | Power):
        return sympy.S.Zero
    if moves(second):
        return second * sympy.log(first**2) / 2
    if not second.is_Number or second > _GENTLE_POWER:
        return second * (1 - first**2) / 2
    # A bump such as 1/(1 + x⁸) has tails too faint to be felt from afar.
    return _WIDTHLESS * first if -second * _degree(first, moves) >= 4 else sympy.S.Zero


def _degree(expression: Expr, moves: Callable[[Expr], bool]) -> Expr:
    """As a polynomial in whatever moves, with any function counted as a variable."""
    if not moves(expression):
        return 0
    if expression.is_Add or expression.is_Mul:
        return (max if expression.is_Add else sum)(_degree(it, moves) for it in expression.args)
    if expression.is_Pow and expression.exp.is_Number:
        return abs(expression.exp) * _degree(expression.base, moves)
    return _GENTLE_POWER if isinstance(expression, Power) else 1


def _power(base: Expr, exponent: Expr) -> Expr:
    if not exponent.is_number or exponent.has(_Plain):
        return Power(base, exponent)
    bits = max((max(abs(it.p), it.q).bit_length() for it in base.atoms(sympy.Rational)), default=0)
    if bits * abs(exponent) > 10 * _MOST_BITS:
        raise Refused(tr("a power of a power gives too large a number. Use smaller exponents."))
    return (base**exponent).replace(sympy.Abs, Size)


def _folded(product: Expr) -> Expr:
    """The shorter of an expression and its form with products of sines turned into sums."""
    if not product.has(sympy.sin, sympy.cos) or _expanded_terms(product) > _MOST_TERMS:
        return product
    waves = sympy.expand(product, power_exp=False, log=False)
    for _ in range(2):
        waves = sympy.expand(TR8(waves), power_exp=False, log=False)
    return min(sympy.factor_terms(waves), product, key=sympy.count_ops)


def _expanded_terms(expression: Expr) -> float:
    """A bound on the terms that multiplying out, with each sine as two, would go through."""
    parts = [_expanded_terms(it) for it in expression.args]
    if expression.is_Add:
        return sum(parts)
    if expression.is_Mul:
        return min(sympy.prod(parts), 1e9)
    if expression.is_Pow and expression.exp.is_number:
        return min(parts[0] ** min(float(abs(expression.exp)), 20), 1e9)
    wave = isinstance(expression, sympy.sin | sympy.cos)
    return max([1.5 if wave else 1.0, *(it for it in parts if it > 10)])
