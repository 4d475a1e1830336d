"""Functions that numba turns into machine code on first use, and caches.

A `helper` is compiled into its callers. A `kernel` is called from Python. A `callback` is called
by the integrator through its address, which lets one cached integrator serve every system.
None of them can allocate, and none holds the GIL unless it asks to.
"""

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from types import CodeType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, is_jitted

from simlab.core.compiler.cache import Miss, cache_entry, digest, file_digest
from simlab.core.compiler.generated import Generated
from simlab.core.compiler.storage import Storage
from simlab.core.platform.loading import few_collections

Function = Callable[..., Any]
Pointer = Any  # float64*, which compiled code indexes like an array

_POINTER = numba.types.CPointer(numba.float64)
_CALLBACK = numba.void(numba.float64, _POINTER, _POINTER, _POINTER)


def _options(**others: Any) -> dict[str, Any]:
    # Without numba's runtime there is no reference counting in the inner loops.
    return {"error_model": "numpy", "_nrt": False, **others}


def helper(function: Any = None, **options: Any) -> Any:
    """Compile a function into each kernel that calls it. Options are numba's."""
    decorate = numba.njit(**_options(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options))
    return decorate(function) if function else decorate


class _Compiled:
    def __init__(self, function: Function, options: dict[str, Any]) -> None:
        self.function = function
        self.options = _options(**options)

    def build(self, storage: Storage | None = None) -> Any:
        raise NotImplementedError

    @cached_property
    def machine_code(self) -> Any:
        # numba watches only the caller's own file, so the folder's name answers for the rest.
        folder = cache_entry(f"simlab_{self.function.__name__}_{fingerprint(self.function)}")
        with global_compiler_lock, few_collections():
            for _ in range(2):
                try:
                    return self.build(Storage(self.function, folder))
                except (Miss, numba.core.errors.NumbaError):
                    raise
                except Exception:  # a damaged pickle can raise anything at all
                    shutil.rmtree(folder, ignore_errors=True)
            return self.build()

    def prepare(self) -> None:
        """Compile now, or load from the cache, rather than at the first call."""
        _ = self.machine_code


class Kernel(_Compiled):
    def __init__(self, function: Function, signature: str, options: dict[str, Any]) -> None:
        super().__init__(function, options)
        self.signature = signature

    def build(self, storage: Storage | None = None) -> Any:
        options = {"nogil": True, "no_cfunc_wrapper": True, **self.options}
        compiled = numba.njit(**options)(self.function)
        compiled._cache = storage or compiled._cache
        compiled.compile(self.signature)
        compiled.disable_compile()
        return compiled

    def __call__(self, *arguments: Any) -> Any:
        return self.machine_code(*arguments)


class Callback(_Compiled):
    """A function `(t, state, constants, out)` of a time and three pointers."""

    def build(self, storage: Storage | None = None) -> Any:
        signature = _CALLBACK.args, _CALLBACK.return_type
        compiled: Any = CFunc(self.function, signature, {}, self.options)
        compiled._cache = storage or compiled._cache
        compiled.compile()
        return compiled

    @property
    def address(self) -> int:
        return int(self.machine_code.address)


def kernel(signature: str, **options: Any) -> Callable[[Function], Kernel]:
    return lambda function: Kernel(function, signature, options)


def callback(function: Any = None, **options: Any) -> Any:
    return Callback(function, options) if function else lambda it: Callback(it, options)


def fingerprint(function: Function) -> str:
    """A digest of all that goes into a function's machine code, and of the compiler's version."""
    return digest(numba.__version__, np.__version__, *sorted(set(_ingredients(function, set()))))


def _ingredients(function: Any, seen: set[int]) -> Iterator[str]:
    if id(function) in seen:
        return
    seen.add(id(function))
    yield file_digest(__file__)
    yield _source(function)
    used = {name: function.__globals__.get(name) for name in _names(function.__code__)}
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    for name, value in (
        used | dict(zip(function.__code__.co_freevars, cells, strict=True))
    ).items():
        if isinstance(value, Generated):
            value.prepare()  # cached machine code imports the modules of its helpers
            yield value.fingerprint
        elif is_jitted(value):
            yield from _ingredients(value.py_func, seen)
        elif isinstance(value, numba.core.extending._Intrinsic):
            yield _source(value._defn)
        elif isinstance(value, np.ndarray):
            yield f"{name}={value.tobytes().hex()}"
        elif isinstance(value, int | float | str | tuple):
            yield f"{name}={value!r}"


def _source(function: Any) -> str:
    if isinstance(module := sys.modules.get(function.__module__), Generated):
        return module.fingerprint
    return file_digest(function.__code__.co_filename)


def _names(code: CodeType) -> set[str]:
    inner = (_names(it) for it in code.co_consts if isinstance(it, CodeType))
    return set(code.co_names).union(*inner)


@intrinsic
def _call(_: Any, address: Any, t: Any, state: Any, constants: Any, out: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(ir.VoidType(), [it.type for it in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], shape.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return numba.void(numba.int64, *_CALLBACK.args), emit


@intrinsic
def _offset(_: Any, block: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = arguments[0]
        if isinstance(block, numba.types.Array):
            start = context.make_array(block)(context, builder, start).data
        return builder.gep(start, [arguments[1]])

    return _POINTER(block, numba.int64), emit


# In compiled code: `call(address, t, state, constants, out)` runs a callback, and
# `pointer(block, index)` points to an element of a contiguous array or beyond another pointer.
call: Any = _call
pointer: Any = _offset
