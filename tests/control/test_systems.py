"""Other libraries' systems and sparse matrices stand for arrays, in every public function."""

import inspect

import control as python_control
import numpy as np
import pytest
from scipy import signal, sparse

from simlab import control
from simlab.core.values.errors import SimlabError
from tests.control.test_arguments import FUNCTIONS, good_arguments

MATRICES = [[0, 1], [-1, 0]], [[0], [1]], [[1, 0]], [[0]]
OF_EITHER_TIME = [control.observability, control.observer_gain, control.kalman_gain]
CONTINUOUS = [it for it in FUNCTIONS if it is not control.dlqr]


def others(function):
    return {name: it for name, it in good_arguments(function).items() if name not in set("ABC")}


def with_arrays(function):
    return str(function(**good_arguments(function)))


@pytest.mark.parametrize("function", CONTINUOUS)
@pytest.mark.parametrize("kind", [python_control.ss, signal.StateSpace, signal.lti])
def test_a_system_stands_for_its_matrices(function, kind):
    system, named = kind(*MATRICES), others(function)
    assert str(function(A=system, **named)) == with_arrays(function)
    parameters = inspect.signature(function).parameters
    in_order = [named.pop(it) for it in list(named) if parameters[it].kind.name != "KEYWORD_ONLY"]
    assert str(function(system, *in_order, **named)) == with_arrays(function)


def test_a_system_is_not_taken_for_a_function_of_time():
    assert control.stability(python_control.ss(-1, 1, 1, 0), T=10).verdict == "asymptotic"
    with pytest.raises(SimlabError, match="B is a system"):
        control.gramian(-1, python_control.ss(-1, 1, 1, 0), 1)


@pytest.mark.parametrize("function", [it for it in CONTINUOUS if it not in OF_EITHER_TIME])
@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (python_control.ss(*MATRICES, 0.1), "discrete-time"),
        (python_control.ss(*MATRICES, True), "discrete-time"),
        (signal.dlti(*MATRICES), "discrete-time"),
        (python_control.tf(1, [1, 1], 0.1), "discrete-time"),
        (python_control.tf(1, [1, 1]), "no state matrices"),
        (python_control.nlsys(lambda t, x, u, p: -x, states=1, inputs=1), "no state matrices"),
        (signal.TransferFunction(1, [1, 1]), "no state matrices"),
        (signal.ZerosPolesGain([], [-1], 1), "no state matrices"),
    ],
)
def test_other_kinds_of_system_are_refused(function, system, cause):
    with pytest.raises(SimlabError, match=cause):
        function(system, **others(function))


@pytest.mark.parametrize("function", [*OF_EITHER_TIME, control.dlqr])
@pytest.mark.parametrize("system", [python_control.ss(*MATRICES, 0.1), signal.dlti(*MATRICES)])
def test_a_discrete_system_is_designed_for_in_discrete_time(function, system):
    flag = {"discrete": True} if function in OF_EITHER_TIME else {}
    expected = function(**good_arguments(function), **flag)
    assert repr(function(system, **others(function))) == repr(expected)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: control.dlqr(signal.lti(*MATRICES), 1, 1), "Sample it with discretize"),
        (lambda: control.lqr(control.discretize(1, 1, 1), 1, 1), "discrete-time"),
        (lambda: control.observability(signal.lti(*MATRICES), discrete=True), "continuous-time"),
        (lambda: control.observability(signal.dlti(*MATRICES), discrete=False), "discrete-time"),
        (lambda: control.observability(python_control.tf(1, [1, 1])), "no state matrices"),
        (lambda: control.kalman_gain(control.discretize(1, 1, 1), 1, 1), "no C"),
    ],
)
def test_a_system_that_does_not_suit_the_function_is_refused(call, cause):
    with pytest.raises(SimlabError, match=cause):
        call()


def test_a_system_with_a_b_of_its_own_is_refused():
    with pytest.raises(SimlabError, match=r"Call lqr\(system, Q, R\)"):
        control.lqr(signal.lti(*MATRICES), [0, 1], 1, 1)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_matrices(function, kind):
    given = good_arguments(function)
    matrices = {"A": MATRICES[0], "B": MATRICES[1], "Q": np.eye(2), "R": np.eye(1)}
    given |= {name: kind(it) for name, it in matrices.items() if name in given}
    assert str(function(**given)) == with_arrays(function)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("A", [np.eye(501), sparse.eye(10**6)])
def test_too_many_states_are_refused(function, A):
    with pytest.raises(SimlabError, match=r"^A is .* the limit here is"):
        function(**good_arguments(function) | {"A": A})


@pytest.mark.parametrize(
    "call",
    [
        lambda A: control.place(A, A, -np.ones(101)),
        lambda A: control.riccati(A, A, 1, 1, 1),
        lambda A: control.stability(lambda t: A, T=1),
        lambda A: control.transition(lambda t: A, 1),
        lambda A: control.gramian(A, lambda t: A, 1),
    ],
)
def test_costlier_work_has_a_lower_limit(call):
    with pytest.raises(SimlabError, match="the limit here is 100"):
        call(np.eye(101))
