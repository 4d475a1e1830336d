import numpy as np
import pytest
import sympy
from numpy.polynomial.polynomial import polyder, polyval
from sympy import Matrix, atan, cos, cosh, log, sin, sinh, sqrt, tan

from simlab.core.compiler import codegen, recurrences
from simlab.core.compiler.cache import digest
from simlab.core.compiler.generated import Generated
from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.mechanics.dynamics import run_callback

t, x, v, y, w, z, held, p, a, b, c = sympy.symbols("t x v y w z held p a b c", real=True)
HALF = sympy.S.Half


def terms_of(state, results, start, linear=None):
    source = codegen.HEADER + recurrences.series("series", t, state, [p], results, linear)
    module = Generated("test", lambda: source, digest(source))
    constants = np.r_[1.3, np.full(module.series_scratch, np.nan)]
    terms = np.zeros((TAYLOR_ORDER + 1, len(results)))
    run_callback(module.series.address, 0.4, np.array(start), constants, terms.ravel())
    return terms


def assert_solves(terms, rates):
    reach = (1e-9 / np.abs(terms[-2:]).max()) ** (1 / TAYLOR_ORDER)
    for s in (0, -reach / 2, reach / 2):
        expected = rates(0.4 + s, *polyval(s, terms))
        assert polyval(s, polyder(terms)) == pytest.approx(expected, abs=1e-11, rel=0)


def test_every_rule_solves_its_equation():
    results = [
        p * held * sin(x * y) - cos(p * t) ** 3 + tan(x / 3) + x**2.0,
        atan(x) * log(2 + y**2) + sinh(v) / cosh(y) + sqrt(1 + x**2) + t,
        (sqrt(x**2 + v**2) - p) * x / sqrt(x**2 + v**2) + y**5 + x**-2,
        p**2,
    ]
    terms = terms_of([x, v, y, z, held], results, [0.7, -0.3, 0.0, 1.0, 2.0])
    assert_solves(
        terms, sympy.lambdify([t, x, v, y, z], [it.subs({p: 1.3, held: 2}) for it in results])
    )


def test_unknown_accelerations_are_solved_for_at_every_order():
    matrix = Matrix([[3 + x**2, cos(x - y), HALF], [cos(x - y), 2, sin(y)], [HALF, sin(y), p]])
    forcing = Matrix([-sin(x) * w**2, v * w - y, p])
    mass, force = (sympy.lambdify([x, v, y, w], it.subs(p, 1.3)) for it in (matrix, forcing))

    def rates(t, x, v, y, w, z):
        a, b, c = np.linalg.solve(mass(x, v, y, w), force(x, v, y, w)).ravel()
        return v, a, w, b, c * v

    linear = ([a, b, c], matrix, forcing)
    assert_solves(terms_of([x, v, y, w, z], [v, a, w, b, c * v], [1, 2, -1, 0.5, 0], linear), rates)


@pytest.mark.parametrize(
    "force",
    [abs(v), sympy.sign(v), sympy.Max(x, 0), sqrt(x**2 + v**2), sympy.tanh(1e4 * v), x**50, x**p],
)
def test_what_a_series_could_step_over_is_refused(force):
    assert recurrences.series("series", t, [x, v], [p], [v, -force]) == ""


def test_a_kink_in_a_constant_is_harmless():
    terms = terms_of([x], [abs(p) * x], [1.0])
    assert polyval(1.0, terms) == pytest.approx(np.exp(1.3), rel=1e-14)
