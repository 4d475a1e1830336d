"""From sympy expressions to the text of Python functions."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.pycode import PythonCodePrinter

from simlab.core.compiler.elimination import Elimination

Expr = Any

_MOST_ZEROS = 50  # that a callback writes one by one, and not by a loop

HEADER = """\
import math

import numpy

from simlab.core.compiler.kernels import callback, helper
from simlab.core.compiler.lowering import lowered
"""


class _FullFloats:
    def _print_Float(self, number: Expr) -> str:
        return repr(float(number))

    def _print_Integer(self, number: Expr) -> str:
        return str(number) if abs(number) < 2**31 else repr(float(number))

    def _print_Rational(self, number: Expr) -> str:
        small = max(abs(number.p), number.q) < 2**31
        return f"{number.p}/{number.q}" if small else repr(float(number))


class _ScalarPrinter(_FullFloats, PythonCodePrinter):
    pass


class _ArrayPrinter(_FullFloats, NumPyPrinter):
    pass


def scalar(expression: Expr, names: Mapping[Expr, str]) -> str:
    return _ScalarPrinter().doprint(_renamed([expression], names)[0])


def _renamed(expressions: Sequence[Expr], names: Mapping[Expr, str]) -> list[Expr]:
    """Every symbol is renamed, so that no name of a user's ever reaches the source."""
    symbols = {symbol: sympy.Symbol(name, real=True) for symbol, name in names.items()}
    return [sympy.S(it).xreplace(symbols) for it in expressions]


def _body(
    names: Mapping[Expr, str], results: Sequence[Expr], printer: Any
) -> tuple[list[str], list[str]]:
    """Lines that compute the common subexpressions, and the results in terms of them."""
    results = list(results)
    filled = [i for i, it in enumerate(results) if it is not sympy.S.Zero]
    expressions = _renamed([results[i] for i in filled], names)
    shared, reduced = sympy.cse(expressions, sympy.numbered_symbols("c", real=True))
    lines = [f"{name} = {printer.doprint(value)}" for name, value in shared]
    printed = dict(zip(filled, map(printer.doprint, reduced), strict=True))
    return lines, [printed.get(i, "0") for i in range(len(results))]


def _define(decorator: str, name: str, arguments: Sequence[str], lines: Sequence[str]) -> str:
    body = "".join(f"    {line}\n" for line in lines)
    return f"\n\n{decorator}def {name}({', '.join(arguments)}):\n{body}"


def function(
    name: str, arguments: Sequence[Expr], results: Sequence[Expr], compiled: bool = True
) -> str:
    """A function of these symbols: a helper for kernels, or else plain numpy for whole columns."""
    names = {symbol: f"a{index}" for index, symbol in enumerate(arguments)}
    lines, values = _body(names, results, _ScalarPrinter() if compiled else _ArrayPrinter())
    decorator = "@helper\n" if compiled else ""
    return _define(decorator, name, list(names.values()), [*lines, f"return {', '.join(values)}"])


def callback(
    name: str,
    t: Expr,
    state: Sequence[Expr],
    constants: Sequence[Expr],
    results: Sequence[Expr],
    linear: tuple[Sequence[Expr], Expr, Expr] | None = None,
) -> str:
    """A callback that writes `results`.

    With `linear` = (x, M, b), the results may use the unknowns x of M·x = b. M is symmetric
    positive definite, and the unknowns are NaN where it is not.
    """
    unknowns, matrix, forcing = linear or ((), sympy.zeros(0), ())
    n = len(unknowns)
    names = {t: "t"}
    for prefix, symbols in (("y", state), ("p", constants), ("x", unknowns)):
        names |= {symbol: f"{prefix}{index}" for index, symbol in enumerate(symbols)}
    lines = [f"y{i} = state[{i}]" for i in range(len(state))]
    lines += [f"p{i} = constants[{i}]" for i in range(len(constants))]
    if n:
        cells = [(i, j) for i in range(n) for j in range(i + 1) if i == j or matrix[i, j] != 0]
        solver = Elimination(n, [(i, j) for i, j in cells if i != j])
        shared, values = _body(names, [*(matrix[it] for it in cells), *forcing], _ScalarPrinter())
        targets = [*(f"m{i}_{j}" for i, j in cells), *(f"x{i}" for i in range(n))]
        lines += [*shared, *(f"{a} = {b}" for a, b in zip(targets, values, strict=True))]
        lines += solver.factoring() + solver.solving([f"x{i}" for i in range(n)])
    shared, values = _body(names, results, _ScalarPrinter())
    is_sparse = values.count("0") > _MOST_ZEROS
    written = (f"out[{i}] = {it}" for i, it in enumerate(values) if it != "0" or not is_sparse)
    body, arguments = "\n".join([*lines, *shared, *written]), ["t", "state", "constants", "out"]
    clearing = [f"for i in range({len(values)}):", "    out[i] = 0"] if is_sparse else []
    calling = _define(
        "@callback\n", name, arguments, [*clearing, f"_{name}({', '.join(arguments)})"]
    )
    return f'\n\n_{name} = lowered("""\n{body}\n"""){calling}'
