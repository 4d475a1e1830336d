"""Straight lines of arithmetic, handed to LLVM directly.

numba's analysis of a function grows faster than its length, and takes seconds for a chain of
twenty. Lines in which everything is a float and nothing branches need no analysis. Each operation
is the one that numba would emit, in the same order, so the results are the same to the bit. But
0**-2 is ∞ here, where numba would leave the function with its results unwritten.
"""

import ast
import math
import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

_FLOAT = ir.DoubleType()
_MODULES = {"math": math, "numpy": np}
_ARITHMETIC = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_COMPARISONS = {ast.Gt: ">", ast.Lt: "<", ast.GtE: ">=", ast.LtE: "<=", ast.Eq: "=="}


def lowered(lines: str) -> Any:
    """A function `(t, state, constants, out)` for compiled code, from `codegen`'s assignments."""

    @intrinsic
    def run(_: Any, t: Any, state: Any, constants: Any, out: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            names = dict(zip(("t", "state", "constants", "out"), arguments, strict=True))
            emitter = _Emitter(context, builder, names)
            for statement in ast.parse(lines).body:
                emitter.assign(statement)
            return context.get_dummy_value()

        return numba.void(t, state, constants, out), emit

    return run


class _Emitter:
    def __init__(self, context: Any, builder: Any, names: dict[str, Any]) -> None:
        self.context, self.builder, self.names = context, builder, names

    def assign(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self.names[name] = self.value(value)
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(int(index)))], value):
                self.builder.store(self.value(value), self._address(name, index))
            case ast.AugAssign(ast.Name(name) as target, operation, value):
                self.names[name] = self.value(ast.BinOp(target, operation, value))
            case _:
                raise NotImplementedError(ast.unparse(statement))

    def value(self, node: ast.expr) -> Any:
        builder = self.builder
        match node:
            case ast.Name(name):
                return self.names[name]
            case ast.Constant(int(number) | float(number)):
                return _FLOAT(float(number))
            case ast.Attribute(ast.Name(module), name):
                return _FLOAT(getattr(_MODULES[module], name))
            case ast.Subscript(ast.Name(name), ast.Constant(int(index))):
                return builder.load(self._address(name, index))
            case ast.UnaryOp(ast.USub(), operand):
                return builder.fneg(self.value(operand))
            case ast.BinOp(base, ast.Pow(), exponent):
                return self._power(self.value(base), exponent)
            case ast.BinOp(left, operation, right):
                write = getattr(builder, _ARITHMETIC[type(operation)])
                return write(self.value(left), self.value(right))
            case ast.Compare():
                return builder.uitofp(self._truth(node), _FLOAT)
            case ast.IfExp(ast.Compare() as test, yes, no):
                return builder.select(self._truth(test), self.value(yes), self.value(no))
            case ast.Call(ast.Name("float"), [ast.Constant(str(word))]):  # as sympy writes ∞
                return _FLOAT(float(word))
            case ast.Call(ast.Name("abs"), [argument]):
                return self._call(abs, self.value(argument))
            case ast.Call(ast.Attribute(ast.Name(module), name), arguments):
                return self._call(getattr(_MODULES[module], name), *map(self.value, arguments))
        raise NotImplementedError(ast.unparse(node))

    def _address(self, name: str, index: int) -> Any:
        return self.builder.gep(self.names[name], [ir.IntType(64)(index)])

    def _truth(self, test: ast.Compare) -> Any:
        (comparison,), (right,) = test.ops, test.comparators
        sign = _COMPARISONS[type(comparison)]
        return self.builder.fcmp_ordered(sign, self.value(test.left), self.value(right))

    def _call(self, function: Any, *values: Any) -> Any:
        typing, floats = self.context.typing_context, (numba.float64,) * len(values)
        kind = typing.resolve_value_type(function)
        signature = typing.resolve_function_type(kind, floats, {})
        return self.context.get_function(kind, signature)(self.builder, values)

    def _power(self, base: Any, exponent: ast.expr) -> Any:
        """A whole power is a product of squares."""
        match exponent:
            case ast.UnaryOp(ast.USub(), ast.Constant(int()) as positive):
                return self.builder.fdiv(_FLOAT(1.0), self._power(base, positive))
            case ast.Constant(int(whole)):
                product = _FLOAT(1.0)
                for bit in range(whole.bit_length()):
                    product = self.builder.fmul(product, base) if whole >> bit & 1 else product
                    base = self.builder.fmul(base, base)
                return product
        return self._call(operator.pow, base, self.value(exponent))
