"""`WIDTH` numbers that compiled code treats as one, so that each operation is a vector instruction.

A compiler vectorises a loop only if it can prove a great deal about it. Lanes are LLVM's vector
type itself, so nothing is left to prove. Code that uses only arithmetic and the functions here
compiles from one source for plain numbers and for lanes.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model
from numba.extending import type_callable as typing_of

from simlab.core.compiler.kernels import helper
from simlab.core.values.arrays import Array

WIDTH = 8

Real = Any  # a float, or lanes of them

FUSED = {"fastmath": {"contract"}, "forceinline": True}  # options for a helper in an inner loop

_FLOAT = ir.DoubleType()


class _Lanes(numba.types.Type):
    """A plain number turns into lanes wherever it meets them."""

    def __init__(self, width: int) -> None:
        super().__init__(f"lanes{width}")
        self.vector = ir.VectorType(_FLOAT, width)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, numba.types.Number) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, numba.types.Number) else None


class _Grouped(numba.types.CPointer):
    """Points to numbers that are loaded `width` at a time. LLVM is slow unless that is 2ⁿ."""

    def __init__(self, width: int) -> None:
        super().__init__(numba.float64)
        self.name, self.width = f"grouped{width}", width

    @property
    def key(self) -> int:
        return self.width


_LANES = _Lanes(WIDTH)
_VECTOR = _LANES.vector
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
register_model(_Grouped)(models.PointerModel)


def _lanes_at(start: Any) -> _Lanes:
    return _Lanes(start.width) if isinstance(start, _Grouped) else _LANES


def _picked(builder: Any, low: Any, high: Any, picks: Sequence[int]) -> Any:
    return builder.shuffle_vector(low, high, ir.VectorType(cgutils.int32_t, len(picks))(picks))


@lower_cast(numba.types.Number, _Lanes)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    number = context.cast(builder, value, source, numba.float64)
    first = builder.insert_element(target.vector(None), number, cgutils.int32_t(0))
    return _picked(builder, first, first, [0] * target.vector.count)


def _define(function: Any, count: int, emit: Callable[..., Any]) -> None:
    """Let `function` take `count` arguments of which some are lanes."""

    def signature(*kinds: Any) -> Any:
        return next((it(*[it] * count) for it in kinds if isinstance(it, _Lanes)), None)

    typer = (lambda a: signature(a)) if count == 1 else (lambda a, b: signature(a, b))
    typing_of(function)(lambda context: typer)
    lower_builtin(function, *[_Lanes] * count)(lambda _, builder, __, it: emit(builder, *it))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [it.type for it in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)


for _name, _emit in {
    "add": ir.IRBuilder.fadd,
    "sub": ir.IRBuilder.fsub,
    "mul": ir.IRBuilder.fmul,
    "truediv": ir.IRBuilder.fdiv,
}.items():
    _define(getattr(operator, _name), 2, _emit)
    _define(getattr(operator, f"i{_name}"), 2, _emit)
_define(operator.neg, 1, ir.IRBuilder.fneg)
_define(abs, 1, lambda builder, x: _call(builder, f"llvm.fabs.v{x.type.count}f64", x.type, x))
_define(max, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))
_define(min, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a))


def zeros(rows: int, columns: int = WIDTH) -> Array:
    """An array that `as_lanes` may point to, and that `load` may read a little beyond."""
    block = np.zeros(rows * columns + 2 * WIDTH)
    first = -block.ctypes.data // block.itemsize % WIDTH
    return block[first : first + rows * columns].reshape(rows, columns)


@intrinsic
def _as_lanes(_: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], _VECTOR.as_pointer())

    return numba.types.CPointer(_LANES)(start), emit


@intrinsic(prefer_literal=True)
def _grouped(_: Any, start: Any, width: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return arguments[0]

    return _Grouped(width.literal_value)(start, width), emit


def _place(builder: Any, start: Any, index: Any, vector: Any = _VECTOR) -> Any:
    return builder.bitcast(builder.gep(start, [index]), vector.as_pointer())


def _beside(builder: Any, low: Any, own: Any, high: Any) -> tuple[Any, Any]:
    """Of three loads in a row, the lanes one before those of the middle load, and one after."""
    width = own.type.count
    before, after = list(range(width - 1, 2 * width - 1)), list(range(1, width + 1))
    return _picked(builder, low, own, before), _picked(builder, own, high, after)


@intrinsic
def _load(_: Any, start: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, index = arguments
        return builder.load(_place(builder, first, index, _lanes_at(start).vector), align=8)

    return _lanes_at(start)(start, numba.int64), emit


@intrinsic
def _neighbours(_: Any, start: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def loaded(offset: int) -> Any:
            place = builder.add(arguments[1], arguments[1].type(offset))
            return builder.load(_place(builder, arguments[0], place), align=8)

        if start.dtype == _LANES:
            pair = loaded(-1), loaded(1)
        else:  # a load that straddles two recent stores has to wait until both reach the cache
            pair = _beside(builder, loaded(-WIDTH), loaded(0), loaded(WIDTH))
        return context.make_tuple(builder, signature.return_type, pair)

    return numba.types.UniTuple(_LANES, 2)(start, numba.int64), emit


@intrinsic
def _shifted(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pair = _beside(builder, value.vector(None), arguments[0], value.vector(None))
        return context.make_tuple(builder, signature.return_type, pair)

    return numba.types.UniTuple(value, 2)(value), emit


@intrinsic
def _put(_: Any, start: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, index, value = arguments
        builder.store(value, _place(builder, start, index, value.type), align=8)
        return context.get_dummy_value()

    return numba.void(start, numba.int64, _lanes_at(start)), emit


@intrinsic
def _lanes_of(_: Any, numbers: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = signature.return_type.vector(None)
        for i, number in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            lanes = builder.insert_element(lanes, number, cgutils.int32_t(i))
        return lanes

    return _Lanes(len(numbers))(numba.types.UniTuple(numba.float64, len(numbers))), emit


@intrinsic
def _lanes_sum(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [builder.extract_element(arguments[0], cgutils.int32_t(i)) for i in range(WIDTH)]
        return functools.reduce(builder.fadd, parts)

    return numba.float64(_LANES), emit


@intrinsic
def _put_before(_: Any, start: Any, index: Any, end: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, index, end, value = arguments
        place = _place(builder, start, index)
        room = context.cast(builder, builder.sub(end, index), numba.int64, _LANES)
        mask = builder.fcmp_ordered("<", _VECTOR([float(it) for it in range(WIDTH)]), room)
        name = f"llvm.masked.store.v{WIDTH}f64.p0"
        fits = builder.icmp_signed(">=", builder.sub(end, index), end.type(WIDTH))
        with builder.if_else(fits) as (whole, part):
            with whole:  # without AVX-512, a masked store is slow
                builder.store(value, place, align=8)
            with part:
                _call(builder, name, ir.VoidType(), value, place, cgutils.int32_t(8), mask)
        return context.get_dummy_value()

    return numba.void(start, numba.int64, numba.int64, _LANES), emit


@intrinsic
def _keep_loops(_: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return numba.void(), emit


@intrinsic
def _beyond(_: Any, start: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [arguments[1]])

    return start(start, numba.int64), emit


@intrinsic
def _rough_root(_: Any, x: Any, degree: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # Read as an integer, a float is nearly its own logarithm, scaled and shifted.
        value, real = arguments[0], arguments[0].type
        whole = ir.VectorType(ir.IntType(64), WIDTH) if x == _LANES else ir.IntType(64)
        one, share = (
            context.cast(builder, it, numba.float64, x)
            for it in (_FLOAT(1023 * 2.0**52), builder.fdiv(_FLOAT(1), arguments[1]))
        )
        logarithm = builder.fsub(builder.sitofp(builder.bitcast(value, whole), real), one)
        bits = builder.fadd(builder.fmul(logarithm, share), one)
        return builder.bitcast(builder.fptosi(bits, whole), real)

    return x(x, numba.float64), emit


# In compiled code:
as_lanes: Any = _as_lanes  # (pointer): the same memory, as lanes
grouped: Any = _grouped  # (pointer, width): the same memory, to `load` and `put` so many at once
beyond: Any = _beyond  # (pointer, count): a pointer to numbers or to lanes, moved on
load: Any = _load  # (pointer, index): the numbers from that index on, as lanes
put: Any = _put  # (pointer, index, lanes): the reverse
put_before: Any = _put_before  # (pointer, index, end, lanes): the same, but nothing from `end` on
neighbours: Any = _neighbours  # (pointer, index): `load` at index − 1 and at index + 1
shifted: Any = _shifted  # (lanes): each one's neighbour before, and after; 0 beyond the ends
lanes_of: Any = _lanes_of  # (tuple of numbers)
lanes_sum: Any = _lanes_sum  # (lanes)
rough_root: Any = _rough_root  # (x, degree): to about 6 %, at a tenth of the cost of a power
# (): leave this function's loops as they are written. Unrolled and vectorised once more, short
# loops run slower, and take far longer to compile.
keep_loops: Any = _keep_loops

_ROUNDER = 1.5 * 2.0**52  # adding it pushes every fractional bit out
_PI = (3.1415926218032837, 3.1786509424591713e-08, 1.2246467991473532e-16)  # short parts first
_SINE = np.array([(-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11))])
_COSINE = np.array([(-1) ** k / math.factorial(2 * k) for k in reversed(range(11))])


@helper(**FUSED)
def sincos(angle: Real) -> tuple[Real, Real]:
    """The sine and cosine to a few parts in 10¹⁶, without a branch or a call."""
    half_turns = (angle * (1 / math.pi) + _ROUNDER) - _ROUNDER
    odd = half_turns - 2.0 * ((0.5 * half_turns + _ROUNDER) - _ROUNDER)
    sign = 1.0 - 2.0 * abs(odd)
    rest = angle - half_turns * _PI[0] - half_turns * _PI[1] - half_turns * _PI[2]
    square, sine, cosine = rest * rest, 0.0, 0.0
    for k in range(len(_SINE)):
        sine, cosine = sine * square + _SINE[k], cosine * square + _COSINE[k]
    return sign * rest * sine, sign * cosine
