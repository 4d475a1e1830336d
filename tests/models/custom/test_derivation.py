"""Any formula that a file may hold, through sympy and back, against plain differences."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser
from pytest import approx

from simlab.core.compiler import codegen
from simlab.core.values.errors import SimlabError
from simlab.core.values.formulas import FUNCTIONS
from simlab.files.models import read_model
from simlab.models.custom import derivation
from simlab.models.custom.names import named_equations
from simlab.models.custom.scope import Scope, Undefined
from simlab.models.custom.symbolic import Symbolic

MODEL = """
[parameters]
k = 1.7
[coordinates]
x = 0.6137
[energy]
kinetic = "x_dot^2 / 2"
potential = "x * ({})"
"""


FORMS = [
    *(f"{name}({', '.join(['{}'] * it.arity)})" for name, it in FUNCTIONS.items()),
    *(f"({{}}){sign}({{}})" for sign in "+-*/^" * 2),
]
FORMULAS = st.recursive(
    st.sampled_from(["x", "(x - 1)", "k", "(t + 0.3)", "2", "0.25", "pi", "30deg"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=12,
)


@given(FORMULAS)
def test_the_force_is_the_slope_of_any_potential(formula):
    try:
        system = read_model(MODEL.format(formula), "m.toml").system
        model = system.description
        low, high = (
            Scope(model, model.start_values() | {"x": 0.6137 + step}).value(model.potential)
            for step in (-1e-6, 1e-6)
        )
    except (SimlabError, Undefined):
        assume(False)
    assume(abs(high) < 1e4)
    symbolic, code, rates = Symbolic(system.recipe), {}, np.zeros(4)
    exec(codegen.HEADER, code)
    # The lines run as Python, since compiling each would take long.
    code["lowered"] = lambda lines: lambda t, state, constants, out: exec(lines, code | locals())
    exec(derivation.motion(symbolic) + derivation.equations(symbolic), code)
    code["rates"].function(0.0, np.array([0.6137, 0, 0, 0]), np.array([1.7, 1, 1]), rates)
    assert rates[1] == approx((low - high) / 2e-6, rel=1e-4, abs=1e-5)
    MathTextParser("path").parse(f"${named_equations(model, code['EQUATIONS'])[-1].latex}$")
