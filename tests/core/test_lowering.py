"""Callbacks, which go to LLVM directly, against numba's own compiling and dense algebra."""

from textwrap import indent

import numpy as np
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from simlab.core.compiler import codegen
from simlab.core.compiler.elimination import Elimination
from simlab.core.mechanics.dynamics import run_callback
from simlab.models.custom.symbolic import Angle, Larger, Power, Sign, Size, Smaller


def namespace_of(source):
    found = {}
    exec(codegen.HEADER + source, found)
    return found


def test_a_callback_gives_the_bits_that_numba_does():
    t, x, y, k, a, b = sympy.symbols("t x y k a b")
    names = "sin cos tan asin acos atan sinh cosh tanh exp log sqrt"
    results = [getattr(sympy, it)(x) for it in names.split()]
    results += [kind(x, y) for kind in (Angle, Larger, Smaller, Power)]
    results += [x**power for power in (2, 3, 7, 100, -1, -2, -5, 0.3, sympy.Rational(-3, 2))]
    results += [Sign(x), Size(y), sympy.S.Zero, -sympy.pi * t / 3 + sympy.E, 2**x, a, b]
    results += [sympy.sign(y), sympy.cot(x), sympy.oo, sympy.nan]
    linear = [a, b], sympy.Matrix([[k, x], [x, 2]]), [y, t]
    source = codegen.callback("f", t, [x, y], [k], results, linear)
    plain = "@callback\ndef f(t, state, constants, out):" + indent(source.split('"""')[1], "    ")
    compiled = [namespace_of(it)["f"].build() for it in (source, plain)]
    edges = [(1, 0), (1, -0.0), (np.nan, 1), (1, np.nan), (np.inf, -1)]
    for state in [*np.random.default_rng(0).normal(size=(200, 2)), *np.array(edges)]:
        outs = np.full((2, len(results)), 7.0)
        for it, out in zip(compiled, outs, strict=True):
            run_callback(it.address, 0.4, state, np.array([1.5]), out)
        np.testing.assert_array_equal(*outs)


def test_a_pole_is_infinite_and_every_zero_is_written():
    t, x = sympy.symbols("t x")
    source = codegen.callback("f", t, [x], [], [x**-2, *[sympy.S.Zero] * 99, t])
    compiled, out = namespace_of(source)["f"].build(), np.full(102, 7.0)
    run_callback(compiled.address, 3.0, np.zeros(1), np.zeros(1), out)
    assert out.tolist() == [np.inf, *[0] * 99, 3, 7]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 25), st.floats(0, 0.5), st.integers(0, 1000))
def test_a_sparse_solve_agrees_with_a_dense_one(n, density, seed):
    random = np.random.default_rng(seed)
    lower = np.tril(random.uniform(-1, 1, (n, n)) * (random.random((n, n)) < density), -1)
    matrix, side = lower + lower.T + n * np.eye(n), random.normal(size=n)
    solver, unknowns = Elimination(n, np.argwhere(lower).tolist()), [f"x{i}" for i in range(n)]
    lines = [f"m{i}_{j} = {matrix[i, j]}" for i, j in np.argwhere(np.tril(matrix))]
    lines += [f"{name} = {value}" for name, value in zip(unknowns, side, strict=True)]
    found = namespace_of("\n".join(lines + solver.factoring() + solver.solving(unknowns)))
    answer = [found[it] for it in unknowns]
    np.testing.assert_allclose(answer, np.linalg.solve(matrix, side), atol=1e-13)


def test_a_hub_that_comes_first_does_not_couple_its_spokes():
    assert len(Elimination(61, [(i, 0) for i in range(1, 61)]).factoring()) == 61 + 2 * 60
