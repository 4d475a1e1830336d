import re

import numba
import numpy as np
import pytest

from simlab.core.compiler import simd
from simlab.core.compiler.kernels import kernel, pointer
from simlab.core.compiler.simd import WIDTH, load, put_before, rough_root, sincos


@kernel("void(f8[::1], f8[:, ::1])")
def functions(x, out):
    for i in range(0, len(x), WIDTH):
        value = load(pointer(x, 0), i)
        sin, cos = sincos(value)
        put_before(pointer(out[0], 0), i, len(x), sin)
        put_before(pointer(out[1], 0), i, len(x), cos)
        put_before(pointer(out[2], 0), i, len(x), rough_root(abs(value), 17))


def applied(values):
    x, out = simd.zeros(1, len(values))[0], np.full((3, len(values) + WIDTH), 7.0)
    x[:] = values
    functions(x, out)
    assert (out[:, len(x) :] == 7).all()
    return out[:, : len(x)]


def test_sincos_is_as_good_as_the_library():
    x = np.r_[np.random.default_rng(0).uniform(-1, 1, 999) * np.logspace(-9, 7, 999), np.pi / 2]
    x = np.r_[x, np.pi * np.arange(-6, 7)]
    sin, cos, _ = applied(x)
    assert np.abs(sin - np.sin(x)).max() < 6e-16
    assert np.abs(cos - np.cos(x)).max() < 6e-16
    assert sin[-13:] == pytest.approx(np.sin(x[-13:]), rel=1e-12, abs=0)  # 180° is not upright


def test_the_rough_root_is_within_seven_percent():
    x = np.logspace(-300, 300, 1001)
    assert applied(x)[2] == pytest.approx(x ** (1 / 17), rel=0.07, abs=0)


def test_lanes_are_vectors_in_the_machine_code():
    compiled = numba.njit(functions.signature)(functions.function)
    (signature,) = compiled.signatures
    assert re.search(rf"fmul[a-z ]* <{WIDTH} x double>", compiled.inspect_llvm(signature))
