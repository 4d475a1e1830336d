"""One step of Radau IIA with five stages: implicit, of order 9, and stable however stiff.

The step's polynomial u satisfies the equations at five nodes. Newton's method finds its values Z
there, with a Jacobian J from differences. In the eigenvectors of the matrix that differentiates u,
its one large system falls into three of the state's own size, (λ/h − J)·w = r.

It is a callback, so that it is compiled only where it may be needed. Its `out` is the integrator's
clock, which its own memory follows: the polynomial first.
"""

import math

import numpy as np
from numpy.polynomial import Legendre

from simlab.core.compiler.kernels import Pointer, call, callback, helper, pointer
from simlab.core.compiler.simd import WIDTH, keep_loops
from simlab.core.engine.steps import (
    BEGIN,
    CLOCK_SIZE,
    END,
    FAILED,
    IMPLICIT_DEGREE,
    LIMIT,
    MOVING,
    PREVIOUS,
    RATES,
    ROW,
    SCALE,
    SMALLEST_STEP,
    STEP,
    TOLERANCE,
    TRIAL,
)

_S = IMPLICIT_DEGREE
_ROOTS = np.sort(np.array((Legendre.basis(_S) - Legendre.basis(_S - 1)).roots(), float))
_NODES = np.append((_ROOTS[:-1] + 1) / 2, 1)
_POWERS = np.arange(1, _S + 1)
_DENSE = np.linalg.inv(_NODES[:, np.newaxis] ** _POWERS)  # from Z to the coefficients of u
_SLOPES = _POWERS * _NODES[:, np.newaxis] ** (_POWERS - 1) @ _DENSE  # from Z to h·u̇
_WOBBLE = np.abs(np.prod(np.linspace(0, 1, 201)[:, np.newaxis] - np.r_[0, _NODES], axis=1)).max()


def _eigensystem() -> tuple[np.ndarray, ...]:
    """The real eigenvalue and one of each pair, whose other half counts by doubling."""
    values, vectors = np.linalg.eig(_SLOPES)
    kept = np.argsort(values.imag)[_S // 2 :]
    back = vectors[:, kept] * np.where(values[kept].imag, 2, 1)
    return values[kept], np.linalg.inv(vectors)[kept], np.ascontiguousarray(back)


_EIGENVALUES, _INTO, _BACK = _eigensystem()
_SYSTEMS = len(_EIGENVALUES)
_TIGHTEST = 1e-12  # tolerance: Newton's method has to get well below it
_ROUNDING = 3e-14
_ITERATIONS, _CONVERGED = 8, 0.03


def memory_size(n: int) -> int:
    return (_S + 1 + 3 * _S + 5 + _SYSTEMS) * n + (1 + 2 * _SYSTEMS) * n * n + WIDTH


@helper(forceinline=True)
def _get(numbers: Pointer, index: int) -> complex:
    return complex(numbers[2 * index], numbers[2 * index + 1])


@helper(forceinline=True)
def _put(numbers: Pointer, index: int, value: complex) -> None:
    numbers[2 * index], numbers[2 * index + 1] = value.real, value.imag


@helper(fastmath={"contract"})
def _factor(jacobian: Pointer, shift: complex, n: int, lu: Pointer, swaps: Pointer) -> None:
    """L·U of shift − J, with row exchanges. The diagonal is left as its reciprocals."""
    keep_loops()
    for i in range(n * n):
        _put(lu, i, (shift if i % (n + 1) == 0 else 0j) - jacobian[i])
    for k in range(n):
        best, largest = k, 0.0
        for i in range(k, n):
            size = abs(lu[2 * (i * n + k)]) + abs(lu[2 * (i * n + k) + 1])
            if size > largest:
                best, largest = i, size
        swaps[k] = best
        for j in range(2 * n):
            lu[2 * k * n + j], lu[2 * best * n + j] = lu[2 * best * n + j], lu[2 * k * n + j]
        pivot = _get(lu, k * n + k)
        inverse = pivot.conjugate() * (1 / (pivot.real**2 + pivot.imag**2))
        _put(lu, k * n + k, inverse)
        for i in range(k + 1, n):
            share = _get(lu, i * n + k) * inverse
            _put(lu, i * n + k, share)
            for j in range(k + 1, n if share else 0):
                _put(lu, i * n + j, _get(lu, i * n + j) - share * _get(lu, k * n + j))


@helper(fastmath={"contract"})
def _solve(lu: Pointer, swaps: Pointer, n: int, x: Pointer) -> None:
    keep_loops()
    for i in range(n):
        total = _get(x, int(swaps[i]))
        _put(x, int(swaps[i]), _get(x, i))
        for j in range(i):
            total -= _get(lu, i * n + j) * _get(x, j)
        _put(x, i, total)
    for i in range(n - 1, -1, -1):
        total = _get(x, i)
        for j in range(i + 1, n):
            total -= _get(lu, i * n + j) * _get(x, j)
        _put(x, i, total * _get(lu, i * n + i))


@helper
def _differences(
    clock: Pointer, state: Pointer, constants: Pointer, slope: Pointer, other: Pointer, out: Pointer
) -> None:
    """The rates at the step's start, and their Jacobian."""
    keep_loops()
    rates, n, t = int(clock[RATES]), int(clock[MOVING]), clock[END]
    call(rates, t, state, constants, slope)
    for j in range(n):
        kept = state[j]
        state[j] += 1.5e-8 * max(abs(kept), 1e-3)
        call(rates, t, state, constants, other)
        for i in range(n):
            out[i * n + j] = (other[i] - slope[i]) / (state[j] - kept)
        state[j] = kept


@helper
def _allow(clock: Pointer, state: Pointer, jacobian: Pointer, allowed: Pointer) -> None:
    """The tolerance, plus what rounding the state does to the step: a stiff force magnifies it."""
    keep_loops()
    n, tolerance = int(clock[MOVING]), max(clock[TOLERANCE], _TIGHTEST)
    for i in range(n):
        noise = 0.0
        for j in range(n):
            noise += abs(jacobian[i * n + j] * state[j])
        allowed[i] = (
            _ROUNDING * noise / (abs(jacobian[i * n + i]) + _EIGENVALUES[0].real / clock[STEP])
        )
        allowed[i] += tolerance * (1 + abs(state[i]))


@helper(fastmath={"contract"})
def _extrapolate(clock: Pointer, poly: Pointer, state: Pointer, h: float, z: Pointer) -> None:
    """Newton's first guess: the last step's polynomial carried on, if there is one."""
    keep_loops()
    n = int(clock[MOVING])
    for s in range(_S):
        for i in range(n):
            total = 0.0
            for k in range(_S, -1 if clock[PREVIOUS] else _S, -1):
                total = total * (1 + _NODES[s] * h / clock[PREVIOUS]) + poly[k * n + i]
            z[s * n + i] = total - state[i] if clock[PREVIOUS] else 0.0


@helper(fastmath={"contract"})
def _collocate(
    clock: Pointer, state: Pointer, constants: Pointer, h: float, z: Pointer, lu: Pointer
) -> bool:
    """Improve Z until it converges. After it lie the residuals, a work vector and the swaps."""
    keep_loops()
    n, trial = int(clock[MOVING]), pointer(state, TRIAL * int(clock[ROW]))
    residuals, changes = pointer(z, _S * n), pointer(z, 2 * _S * n)
    w, swaps = pointer(z, 3 * _S * n), pointer(z, (3 * _S + 2) * n)
    allowed, before = pointer(z, -n), math.inf
    for _ in range(_ITERATIONS):
        for s in range(_S):
            for i in range(n):
                trial[i], changes[s * n + i] = state[i] + z[s * n + i], 0.0
            row = pointer(residuals, s * n)
            call(int(clock[RATES]), clock[END] + _NODES[s] * h, trial, constants, row)
            for j in range(_S):
                for i in range(n):
                    row[i] -= _SLOPES[s, j] / h * z[j * n + i]
        for k in range(_SYSTEMS):
            for i in range(n):
                total = 0j
                for s in range(_S):
                    total += _INTO[k, s] * residuals[s * n + i]
                _put(w, i, total)
            _solve(pointer(lu, 2 * k * n * n), pointer(swaps, k * n), n, w)
            for s in range(_S):
                for i in range(n):
                    changes[s * n + i] += (_BACK[s, k] * _get(w, i)).real
        size = 0.0
        for s in range(_S):
            for i in range(n):
                z[s * n + i] += changes[s * n + i]
                size += (changes[s * n + i] / allowed[i]) ** 2
        size = math.sqrt(size / (_S * n))
        if size < _CONVERGED:
            return True
        if not size < before:
            break
        before = size
    return False


@helper(fastmath={"contract"})
def _error(
    clock: Pointer,
    slope: Pointer,
    guess: Pointer,
    h: float,
    z: Pointer,
    lu: Pointer,
) -> float:
    """That of the step's end or of its polynomial, whichever is more, in units of what is allowed.

    The first is how far u misses the equations at the start, smoothed so that stiff parts count
    little. The second follows from how far the last polynomial missed this step's end.
    """
    keep_loops()
    n, share = int(clock[MOVING]), _WOBBLE if clock[PREVIOUS] else 0.0
    w, swaps = pointer(z, 3 * _S * n), pointer(z, (3 * _S + 2) * n)
    for i in range(n):
        defect = slope[i]
        for s in range(_S):
            defect -= _DENSE[0, s] * z[s * n + i] / h
        _put(w, i, complex(defect))
    _solve(lu, swaps, n, w)
    for s in range(_S + 1):
        share *= h / (h + clock[PREVIOUS] * (1 - (_NODES[s] if s < _S else 0.0)))
    allowed, total = pointer(z, -n), 0.0
    for i in range(n):
        error = max(abs(w[2 * i]), share * abs(z[(_S - 1) * n + i] - guess[i]))
        total += (error / allowed[i]) ** 2
    return math.sqrt(total / n)


@callback(fastmath={"contract"})
def step(t: float, state: Pointer, constants: Pointer, clock: Pointer) -> None:
    keep_loops()
    n, poly = int(clock[MOVING]), pointer(clock, CLOCK_SIZE)
    slope, guess = pointer(poly, (_S + 1) * n), pointer(poly, (_S + 2) * n)
    z = pointer(guess, 2 * n)  # just before it is the error that each variable is allowed
    swaps = pointer(z, (3 * _S + 2) * n)
    jacobian = pointer(swaps, _SYSTEMS * n)
    lu, growth = pointer(jacobian, n * n), 4.0
    _differences(clock, state, constants, slope, guess, jacobian)
    while True:
        if not clock[STEP] >= SMALLEST_STEP * max(1.0, abs(t)):
            clock[FAILED] = 1
            return
        end = min(t + clock[STEP], clock[LIMIT])
        h, factor = end - t, 0.3
        for k in range(_SYSTEMS):
            factors = pointer(lu, 2 * k * n * n)
            _factor(jacobian, _EIGENVALUES[k] * (1 / h), n, factors, pointer(swaps, k * n))
        _allow(clock, state, jacobian, pointer(z, -n))
        _extrapolate(clock, poly, state, h, z)
        for i in range(n):
            guess[i] = z[(_S - 1) * n + i]
        if _collocate(clock, state, constants, h, z, lu):
            error = _error(clock, slope, guess, h, z, lu)
            factor = 0.85 * error ** (-1 / (_S + 1))
            if error <= 1:
                break
        clock[STEP], growth = h * (factor if factor > 0.1 else 0.1), 1.0
    clock[STEP], clock[PREVIOUS] = h * min(growth, factor), h
    clock[BEGIN], clock[END], clock[SCALE] = t, end, 1 / h
    for i in range(n):
        poly[i] = state[i]
        state[i] += z[(_S - 1) * n + i]
        for k in range(_S):
            total = 0.0
            for s in range(_S):
                total += _DENSE[k, s] * z[s * n + i]
            poly[(k + 1) * n + i] = total
