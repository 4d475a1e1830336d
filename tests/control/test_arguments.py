"""Bad input gets one line that names the argument, from every public function."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
import sympy

from simlab import control
from simlab.core.values.errors import SimlabError

t = sympy.Symbol("t")
GOOD = {
    "A": [[0, 1], [-1, 0]], "B": [0, 1], "Q": 1, "R": 1, "terminal": 0, "T": 2, "t": 1, "start": 0,
    "x0": [1, 0], "x1": [0, 0], "poles": [-1, -2], "rate": 1, "u_max": 1, "energy": 1,
    "states": (0, 1), "points": [[1, 0]], "method": "shooting", "C": [1, 0], "W": 1, "V": 1,
    "dt": 0.1,
}  # fmt: skip
BAD = [np.nan, [[np.inf, 0], [0, 1]], "1", [[1, 2], [3]], np.ones((3, 3)), [], 1j, {}, [None, 1]]
FUNCTIONS = [getattr(control, name) for name in control.__all__ if name.islower()]


def good_arguments(function):
    good = {name: GOOD[name] for name in inspect.signature(function).parameters if name in GOOD}
    if function is control.stability:
        del good["T"]  # which is only for an A that varies
    return good | {"t": t} if function is control.rank_test else good


@pytest.mark.parametrize("function", FUNCTIONS)
def test_bad_input_is_named(function):
    good = good_arguments(function)
    for name in good:
        for bad in BAD:
            if name == "A" and np.shape(bad if isinstance(bad, np.ndarray) else 0) == (3, 3):
                bad = np.ones((3, 2))
            with pytest.raises(SimlabError, match=rf"^(no )?{name}\b[^\n]*[.?]$") as caught:
                function(**good | {name: bad})
            assert caught.value.about == name


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_result_is_an_array_or_says_a_sentence(function):
    result = function(**good_arguments(function))
    if isinstance(result, np.ndarray):
        assert result.size and np.isfinite(result).all()
    else:
        assert str(result).endswith(".")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: control.place(np.eye(2), np.eye(2), [-1 + 1j, -2]), "poles.*conjugate. Add -1-1i"),
        (lambda: control.gramian(1, 1, -1), "T must be above 0"),
        (lambda: control.gramian(1, 1, 1000), "T is so long"),
        (lambda: control.gramian(lambda t: np.nan if t > 1 else 0, 1, 2), r"A\(.*NaN"),
        (lambda: control.min_time(0, 1, 1, method="shoot"), 'Did you mean "shooting"'),
        (lambda: control.min_time(GOOD["A"], [0, 1], [1e9, 0]), "too often"),
        (lambda: control.lqr(lambda t: 1, 1, 1, 1), "A must be constant"),
        (lambda: control.stability(np.sin), "period"),
        (lambda: control.stability(np.sin, period=3), "does not repeat"),
        (lambda: control.rank_test([["t"]], [1], t), "Text is not read"),
        (lambda: control.rank_test([[0]], [abs(t)], t), "B must be a known, analytic"),
    ],
)
def test_other_mistakes(call, message):
    with pytest.raises(SimlabError, match=message):
        call()


def test_importing_loads_neither_scipy_nor_sympy():
    # numba imports the bare scipy package, for its version; the cost is in its parts.
    heavy = {"scipy.linalg", "scipy.optimize", "scipy.integrate", "sympy"}
    check = f"import sys, simlab.control; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
