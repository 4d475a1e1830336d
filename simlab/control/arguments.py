"""Turn what a caller typed into checked arrays, or say in one line what is wrong with it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.control.systems import is_system
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count

Varying = ArrayLike | Callable[[float], ArrayLike]
"""A matrix, or a function of time that gives one."""

MOST_STATES = 500  # and inputs
MOST_INTEGRATED = 100  # states, where a whole matrix is carried through time
LARGEST = 1e100  # so that a product of three entries is still a number
_ROUNDING = 1e-10  # how far from symmetric or semidefinite a weight may be, for its size
_SINGULAR = 1e-15  # an eigenvalue, for the largest


def dense(name: str, value: Any) -> Any:
    """A sparse matrix as an array, and anything else but a system as it is."""
    if is_system(value):
        raise SimlabError(
            tr("{name} is a system, which can only come first. Pass numbers.", name=name), name
        )
    if not hasattr(value, "toarray"):
        return value
    require_size(name, value.shape, MOST_STATES)  # before it fills the memory
    return value.toarray()


def require_size(name: str, shape: tuple[int, ...], most: int) -> None:
    if max(shape) > most:
        message = tr(
            "{name} is {shape}, but the limit here is {most} rows and columns. Reduce the model.",
            name=name,
            shape="×".join(map(str, shape)),
            most=most,
        )
        raise SimlabError(message, name)


def numbers(name: str, value: object, kind: type = float) -> Any:
    """`value` as a new array of finite numbers of type `kind`, of any shape."""
    value = dense(name, value)
    if callable(value):
        raise SimlabError(
            tr("{name} must be constant here, but is a function. Pass numbers.", name=name), name
        )
    try:
        raw = np.asarray(value)
        # numpy would read text as a number, and drop an imaginary part with only a warning.
        if raw.dtype.kind == "c" and not raw.imag.any():
            raw = raw.real
        is_text = raw.dtype.kind == "O" and any(isinstance(x, str | bytes) for x in raw.flat)
        if value is None or is_text or raw.dtype.kind not in "biufO" + "c" * (kind is complex):
            raise TypeError
        array: Any = raw.astype(kind)
    except (TypeError, ValueError, OverflowError):
        message = tr(
            "{name} must hold only real numbers, in rows of equal length. Check its entries.",
            name=name,
        )
        if kind is complex:
            message = tr(
                "{name} must hold only numbers, in rows of equal length. Check its entries.",
                name=name,
            )
        raise SimlabError(message, name) from None
    if not np.isfinite(array).all():
        raise SimlabError(tr("{name} holds NaN or infinity. Use finite numbers.", name=name), name)
    if (np.abs(array) > LARGEST).any():
        raise SimlabError(
            tr(
                "{name} holds a number above {largest:g}. Use larger units.",
                name=name,
                largest=LARGEST,
            ),
            name,
        )
    return array


def shape_of(array: Array) -> str:
    """Such as 2×3. A flat list counts as a row."""
    return "×".join(map(str, np.atleast_2d(array).shape))


def square(name: str, value: object, size: int | None = None, most: int = MOST_STATES) -> Array:
    given = numbers(name, value)
    matrix = given.reshape(1, 1) if given.size == 1 else given
    rows = size or (len(matrix) if matrix.size else 1)
    if matrix.shape == (rows, rows):
        require_size(name, matrix.shape, most)
        return matrix
    shape = shape_of(given)
    message = tr("{name} must be square, but is {shape}. Check its rows.", name=name, shape=shape)
    if size:
        message = tr(
            "{name} must be {size}×{size}, but is {shape}. Check its rows.",
            name=name,
            size=size,
            shape=shape,
        )
    raise SimlabError(message, name)


def input_matrix(value: object, states: int, name: str = "B") -> Array:
    """A flat list is a column, or, if there is only one state, a row."""
    given = numbers(name, value)
    matrix = given
    if given.ndim < 2:
        matrix = given.reshape(1, -1) if states == 1 else given.reshape(-1, 1)
    if matrix.ndim != 2 or len(matrix) != states or not matrix.size:
        raise SimlabError(
            tr_count(
                "{name} must have {count} row like A, but is {shape}. "
                "Give a row per state and a column per input.",
                "{name} must have {count} rows like A, but is {shape}. "
                "Give a row per state and a column per input.",
                states,
                name=name,
                shape=shape_of(given),
            ),
            name,
        )
    require_size(name, matrix.shape, MOST_STATES)
    return matrix


def system(A: object, B: object, most: int = MOST_STATES) -> tuple[Array, Array]:
    dynamics = square("A", A, most=most)
    return dynamics, input_matrix(B, len(dynamics))


def sensed_system(A: object, C: object, most: int = MOST_STATES) -> tuple[Array, Array]:
    """A and C. A flat list is a row, or, if there is only one state, a column."""
    dynamics, given = square("A", A, most=most), numbers("C", C)
    matrix = given
    if given.ndim < 2:
        matrix = given.reshape(-1, 1) if len(dynamics) == 1 else given.reshape(1, -1)
    if matrix.ndim != 2 or matrix.shape[1] != len(dynamics) or not matrix.size:
        message = tr_count(
            "C must have {count} column like A, but is {shape}. "
            "Give a column per state and a row per sensor.",
            "C must have {count} columns like A, but is {shape}. "
            "Give a column per state and a row per sensor.",
            len(dynamics),
            shape=shape_of(given),
        )
        raise SimlabError(message, "C")
    require_size("C", matrix.shape, MOST_STATES)
    return dynamics, matrix


def state(name: str, value: object, states: int) -> Array:
    vector = numbers(name, value)
    if vector.size != states or max(vector.shape, default=1) != states:
        raise SimlabError(
            tr_count(
                "{name} must be a list of {count} number, but is {shape}. Give one per state.",
                "{name} must be a list of {count} numbers, but is {shape}. Give one per state.",
                states,
                name=name,
                shape=shape_of(vector),
            ),
            name,
        )
    return vector.ravel()


def number(name: str, value: object) -> float:
    array = numbers(name, value)
    if array.size != 1:
        raise SimlabError(
            tr("{name} is {shape}. Give a single number.", name=name, shape=shape_of(array)), name
        )
    return array.item()


def positive(name: str, value: object) -> float:
    if (amount := number(name, value)) <= 0:
        raise SimlabError(
            tr("{name} must be above 0, but is {amount:g}.", name=name, amount=amount), name
        )
    return amount


def bounded_system(A: object, B: object, u_max: object) -> tuple[Array, Array, Array]:
    """A, B and the bound on each input."""
    dynamics, inputs = system(A, B)
    bounds, count = numbers("u_max", u_max), inputs.shape[1]
    if bounds.size not in (1, count):
        raise SimlabError(
            tr(
                "u_max is {shape}. Give one number, or one per column of B ({count}).",
                shape=shape_of(bounds),
                count=count,
            ),
            "u_max",
        )
    return dynamics, inputs, np.ones(count) * [positive("u_max", bound) for bound in bounds.flat]


def weight(name: str, value: object, size: int, *, definite: bool = False) -> Array:
    """A symmetric weight. One number stands for a multiple of I, a flat list for a diagonal."""
    given = numbers(name, value)
    if given.ndim == 0 or given.shape == (size,):
        given = np.eye(size) * given
    matrix = square(name, given, size)
    noise = _ROUNDING * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > noise:
        raise SimlabError(tr("{name} is not symmetric. Use ({name} + {name}ᵀ)/2.", name=name), name)
    matrix = (matrix + matrix.T) / 2
    values, vectors = np.linalg.eigh(matrix)
    if definite and values[0] <= _SINGULAR * values[-1]:
        raise SimlabError(
            tr(
                "{name} is not positive definite: it has the eigenvalue {eigenvalue:.4g}. "
                "Give every input a cost above 0.",
                name=name,
                eigenvalue=values[0],
            ),
            name,
        )
    if values[0] < -noise:
        raise SimlabError(
            tr(
                "{name} is not positive semidefinite: it has the eigenvalue {eigenvalue:.4g}. "
                "Use weights of 0 or more.",
                name=name,
                eigenvalue=values[0],
            ),
            name,
        )
    return matrix if values[0] >= 0 else (vectors * values.clip(0)) @ vectors.T


def sensor_noise(name: str, value: object, sensors: int) -> Array:
    """A covariance that leaves no sensor exact, in the forms that `weight` takes."""
    matrix = weight(name, value, sensors)
    values = np.linalg.eigvalsh(matrix)
    if values[0] <= _SINGULAR * values[-1]:
        message = tr(
            "{name} is not positive definite: it has the eigenvalue {eigenvalue:.4g}. "
            "Give every sensor a noise above 0.",
            name=name,
            eigenvalue=values[0],
        )
        raise SimlabError(message, name)
    return matrix


def in_time(
    name: str, value: Any, check: Callable[[str, Any], Array], start: float = 0.0
) -> Callable[[float], Array]:
    """`value` as a function of time, whose every result has passed `check`."""
    if not callable(value := dense(name, value)):
        constant = check(name, value)
        return lambda t: constant
    try:
        first = value(start)
    except TypeError as error:
        raise SimlabError(
            tr(
                "{name} must be a function of t alone. Calling it gave: {error}.",
                name=name,
                error=error,
            ),
            name,
        ) from error

    def check_at(t: float, matrix: object) -> Array:
        try:
            return check(f"{name}({t:g})", matrix)
        except SimlabError as error:
            raise SimlabError(error.message, name) from None

    shape = check_at(start, first).shape

    def checked(t: float) -> Array:
        matrix = check_at(t, value(t))
        if matrix.shape != shape:
            raise SimlabError(
                tr(
                    "{name} changes its shape at t = {t:g}. Keep one shape throughout.",
                    name=name,
                    t=t,
                ),
                name,
            )
        return matrix

    return checked


def varying_dynamics(A: object, start: float = 0.0) -> Callable[[float], Array]:
    return in_time("A", A, lambda name, value: square(name, value, most=MOST_INTEGRATED), start)


def varying_system(
    A: object, B: object
) -> tuple[Callable[[float], Array], Callable[[float], Array]]:
    dynamics = varying_dynamics(A)
    states = len(dynamics(0.0))
    return dynamics, in_time("B", B, lambda name, value: input_matrix(value, states, name))


def sample(function: Callable[[Array], Array], t: ArrayLike) -> Array:
    """Let a function of a flat array of times take one time, or an array of any shape."""
    times = numbers("t", t)
    values = function(times.ravel() if times.size else np.zeros(1))[: times.size]
    return values.reshape(times.shape + values.shape[1:])
