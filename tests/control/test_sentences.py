"""Results and refusals can be translated whole, and told apart without reading them."""

import gettext
import pickle
import re

import numpy as np
import pytest
import sympy

from simlab import control
from simlab.control.errors import (
    InputTooWeak,
    ModeError,
    Uncontrollable,
    Undetectable,
    Unobservable,
)
from simlab.core.engine.cancelling import Cancelled, Task
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import translated, use_catalogue
from tests.control.systems import CART, OSCILLATOR, TWIN_PENDULUMS, chain

A, B = OSCILLATOR
t = sympy.Symbol("t")


class Capitals(gettext.NullTranslations):
    """A language in which any small letter is English that slipped through."""

    def gettext(self, message):
        return re.sub(r"(\{.*?\})|[a-z]", lambda it: it[1] or it[0].upper(), message)

    def ngettext(self, singular, plural, count):
        return self.gettext(singular if count == 1 else plural)


@pytest.fixture
def english_in():
    use_catalogue(Capitals())
    yield lambda text: set(re.findall("[a-z]{2,}", translated(text))) - {"shooting", "poles"}
    use_catalogue(gettext.NullTranslations())


@pytest.mark.parametrize(
    "call",
    [
        lambda: control.controllability(A, B),
        lambda: control.controllability(*TWIN_PENDULUMS),
        lambda: control.controllability(-np.eye(4), [1, 0, 0, 0]),
        lambda: control.null_controllability(*CART, [0, 0, 9, 0]),
        lambda: control.null_controllability(*TWIN_PENDULUMS, [0, 0, 0, 0]),
        lambda: control.gramian_test(A, B, 1),
        lambda: control.gramian_test(*TWIN_PENDULUMS, 1),
        lambda: control.rank_test(A, B, t),
        lambda: control.hum(A, B, [1, 0], [0, 0], 1),
        lambda: control.lqr(*CART, 1, 1),
        lambda: control.discretize(*CART, 0.1),
        lambda: control.observability(A, [1, 0]),
        lambda: control.observability(CART[0], [0, 0, 1, 0]),
        lambda: control.observability(-np.eye(2), [1, 0]),
        lambda: control.kalman_gain(A, [1, 0], 1, 1),
        lambda: control.riccati(A, B, 1, 1, 1),
        lambda: control.stability(A),
        lambda: control.stability(CART[0]),
        lambda: control.stability(lambda t: chain(2)[0], period=1),
        lambda: control.stability(lambda t: 1, T=1),
        lambda: control.stability(lambda t: -1, T=1),
        lambda: control.min_time(*CART, [30, 0, 0, 0]),
        lambda: control.reachable_set(A, B, 1),
    ],
)
def test_a_summary_is_translated_whole(call, english_in):
    result = call()
    assert str(result) == result.summary
    assert not english_in(result.summary)


@pytest.mark.parametrize(
    ("call", "kind", "about", "modes"),
    [
        (lambda: control.place(*TWIN_PENDULUMS, [-1, -2, -4, -3]), Uncontrollable, "poles", [3]),
        (lambda: control.gramian_feedback(-1, 0, 2), Uncontrollable, "rate", [-1]),
        (lambda: control.lqr(*TWIN_PENDULUMS, 1, 1), Uncontrollable, "B", [3]),
        (lambda: control.lqr(A, B, 0, 1), Undetectable, "Q", [1j, -1j]),
        (lambda: control.dlqr(-2, 0, 1, 1), Uncontrollable, "B", [-2]),
        (lambda: control.dlqr(A, B, 0, 1), Undetectable, "Q", [1j, -1j]),
        (lambda: control.observer_gain(3, 0, -1), Unobservable, "poles", [3]),
        (lambda: control.observer_gain(3, 0, 0, discrete=True), Unobservable, "poles", [3]),
        (lambda: control.kalman_gain(3, 0, 1, 1), Unobservable, "C", [3]),
        (lambda: control.kalman_gain(A, [1, 0], 0, 1), ModeError, "W", [1j, -1j]),
        (lambda: control.hum(-1, 0, 1, 0, 1), Uncontrollable, "x1", [-1]),
        (lambda: control.min_time(*TWIN_PENDULUMS, [1, 0, 0, 0]), Uncontrollable, "x0", [3, -3]),
        (lambda: control.min_time(2, 1, 5), InputTooWeak, "x0", [2]),
    ],
)
def test_a_refusal_carries_its_facts(call, kind, about, modes, english_in):
    with pytest.raises(kind) as caught:
        call()
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.about, list(error.modes)) == (about, pytest.approx(modes))
    assert not english_in(error)


@pytest.mark.parametrize("bad", [[1, 2, 3], np.ones((3, 3)), "1", 1])
def test_bad_input_is_refused_in_whole_sentences(bad, english_in):
    with pytest.raises(SimlabError) as caught:
        control.controllability(A, bad)
    assert not english_in(caught.value)


@pytest.mark.parametrize(
    "call",
    [
        lambda: control.min_time(A, B, [3, 1]),
        lambda: control.min_time_map(A, B, [[3, 1]]),
        lambda: control.null_controllability(2, 1, 0.4),
        lambda: control.riccati(A, B, 1, 1, 1),
        lambda: control.place(A, B, [-1, -2]),
        lambda: control.rank_test(A, B, t),
    ],
)
def test_slow_work_can_be_cancelled(call):
    task = Task()
    task.cancel()
    with pytest.raises(Cancelled):
        task.run(call)
