import math

import pytest
from scipy.integrate import solve_ivp

from simlab import Oscillator, SimlabError
from tests.models.oscillator.proof import REFERENCE

ERRORS = {"exact": 1e-12, "shooting": 1e-6, "direct": 1e-3}
each_method = pytest.mark.parametrize("method", ERRORS)


@each_method
@pytest.mark.parametrize(("constants", "x0", "v0", "time", "switches", "sign"), REFERENCE)
def test_reference_plans(method, constants, x0, v0, time, switches, sign):
    plan = Oscillator(**constants).min_time(x0, v0, method=method)
    assert plan.time == pytest.approx(time, abs=ERRORS[method])
    assert plan.switches == pytest.approx(tuple(switches), abs=ERRORS[method])
    assert plan.first_sign == sign


@each_method
def test_the_damped_reference(method):
    plan = Oscillator(damping=0.3).min_time(3, 1, method)
    assert plan.time == pytest.approx(4.3442267, abs=max(ERRORS[method], 1e-7))


@each_method
def test_a_plan_brings_the_real_system_to_rest(method):
    plan = Oscillator(2, 5, 1, 1.5, damping=0.4).min_time(4, -3, method)
    state, edges = [4, -3], [0, *plan.switches, plan.time]
    for arc in range(len(edges) - 1):
        u = 1.5 * plan.first_sign * (-1) ** arc

        def rates(t, y, u=u):
            return y[1], (u - 5 * (y[0] - 1) - 0.4 * y[1]) / 2

        state = solve_ivp(rates, edges[arc : arc + 2], state, rtol=1e-11, atol=1e-12).y[:, -1]
    assert state == pytest.approx([1, 0], abs=1e-7)


@each_method
def test_a_start_at_rest(method):
    plan = Oscillator(rest_length=2).min_time(2, 0, method)
    assert (plan.time, plan.switches, plan.first_sign) == (0, (), 0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Oscillator(mass=-1), "mass must be above 0"),
        (lambda: Oscillator(max_force=0), "max_force must be above 0"),
        (lambda: Oscillator(damping=-1), "damping"),
        (lambda: Oscillator(stiffness=[1, 2]), "stiffness"),
        (lambda: Oscillator().min_time(math.nan, 0), "x0"),
        (lambda: Oscillator().min_time(1, None), "v0"),
        (lambda: Oscillator().min_time(1, 0, "shoting"), "shooting"),
        (lambda: Oscillator(max_force=1e-3).min_time(1e4, 0), "switches"),
        (lambda: Oscillator(max_force=1e-3).min_time(100, 0, "direct"), "switches"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(SimlabError, match=cause):
        call()
