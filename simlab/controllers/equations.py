"""The loop in use, typeset. Parameters stay letters, as a setup may hide them."""

from functools import partial

from simlab.controllers.loop import Controlled
from simlab.core.mechanics.description import Equation
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr

_COST = r"x^T Q\,x + u^T R\,u"
_PLACED = Equation(tr("Placed poles"), r"\det(s I - A + B K) = \prod_i (s - p_i)")
_METHODS = {
    "plan": [
        Equation(
            tr("Time-varying LQR, with A and B along the plan, and P(T) that of LQR at its goal"),
            r"-\dot{P} = A^T P + P A - P B R^{-1} B^T P + Q",
        ),
        Equation("", r"K(t) = R^{-1} B^T P(t)"),
    ],
    "lqr": [
        Equation(tr("LQR: the least cost"), rf"J = \int_0^\infty ({_COST})\,dt"),
        Equation("", r"A^T P + P A - P B R^{-1} B^T P + Q = 0"),
        Equation("", r"K = R^{-1} B^T P"),
    ],
    "poles": [_PLACED],
    "gramian": [
        Equation(
            tr("Gramian feedback at the rate λ, over the modes that are slower"),
            r"W = \int_0^\infty e^{-2 \lambda t} e^{-A t} B B^T e^{-A^T t}\,dt",
        ),
        Equation("", r"K = B^T W^{-1}"),
    ],
    "riccati": [
        Equation(tr("Finite horizon"), rf"J = \int_0^T ({_COST})\,dt + x(T)^T P(T)\,x(T)"),
        Equation("", r"-\dot{P} = A^T P + P A - P B R^{-1} B^T P + Q"),
        Equation("", r"K(t) = R^{-1} B^T P(t)"),
    ],
}
_SAMPLED_METHODS = _METHODS | {
    "plan": [_METHODS["plan"][0], Equation("", r"K(t) = (h R + B_d^T P B_d)^{-1} B_d^T P A_d")],
    "lqr": [
        Equation(tr("Discrete LQR: the least cost"), r"J = \sum_k (x_k^T Q\,x_k + u_k^T R\,u_k)"),
        Equation("", r"P = A_d^T P (A_d - B_d K) + Q"),
        Equation("", r"K = (R + B_d^T P B_d)^{-1} B_d^T P A_d"),
    ],
    "poles": [Equation(_PLACED.caption, r"\det(z I - A_d + B_d K) = \prod_i (z - e^{p_i h})")],
    "riccati": [
        Equation(
            tr("Finite horizon"),
            r"J = h \sum_{k<N} (x_k^T Q\,x_k + u_k^T R\,u_k) + x_N^T P_N\,x_N",
        ),
        Equation("", r"P_k = A_d^T P_{k+1} (A_d - B_d K_k) + h Q"),
        Equation("", r"K_k = (h R + B_d^T P_{k+1} B_d)^{-1} B_d^T P_{k+1} A_d"),
    ],
}


def loop_equations(system: Controlled) -> list[Equation]:
    """A part whose presence would give a hidden value away is left out."""
    parts = _plant, _sensors, _sampling, _law, _actuator, _method, _observer
    return [it for part in parts for it in known(partial(part, system)) or ()]


def _plant(system: Controlled) -> list[Equation]:
    pushed = "(u + d)" if known(lambda: bool(system.setting("disturbance"))) else "u"
    if known(lambda: system.has_aperiodic_force):
        return [
            Equation(tr("Linear plant"), rf"\dot{{x}} = A(t)\,x + B(t)\,{pushed}"),
            Equation(tr("The design is for one moment"), r"A = A(t_0),\quad B = B(t_0)"),
        ]
    caption = tr("Linear plant, for the whole state x from its goal")
    return [Equation(caption, rf"\dot{{x}} = A x + B {pushed}")]


def _sensors(system: Controlled) -> list[Equation]:
    is_noisy = any(system.setting("noise"))
    if not (system.has_controller and (is_noisy or system.has_observer)):
        return []
    if is_noisy:
        return [Equation(tr("Sensors, with the noise n"), "y = C x + D u + n")]
    return [Equation(tr("Sensors"), "y = C x + D u")]


def _sampling(system: Controlled) -> list[Equation]:
    if not (system.has_controller and system.period):
        return []
    matrices = r"A_d = e^{A h},\quad B_d = \int_0^h e^{A s} B\,ds"
    return [Equation(tr("Sampled at the interval h, with the input held"), matrices)]


def _law(system: Controlled) -> list[Equation]:
    controller = system.setting("controller")
    if not system.has_controller:
        return [Equation(tr("No controller"), "u = 0")]
    if controller == "python":
        return [Equation(tr("Your own function of the time and the sensors"), "u_c = f(t, y)")]
    if controller == "plan":
        return [Equation(tr("Feedback along the plan"), r"u_c = u^*(t) - K(t)\,(x - x^*(t))")]
    if controller == "pid":
        law = r"u_c = \left(k_p + \frac{k_i}{s} + \frac{k_d\,s}{\tau s + 1}\right) e"
        return [Equation(tr("PID, on e = reference − output"), law)]
    state = r"\hat{x}" if known(lambda: system.has_observer) else "x"
    if known(lambda: system.setting("integral") and controller in ("lqr", "poles")):
        return [
            Equation(tr("Feedback with integral action"), rf"u_c = -K {state} - k_i\,\xi"),
            Equation(tr("ξ joins the state in the design"), r"\dot{\xi} = \mathrm{output} - r"),
        ]
    if known(lambda: bool(system.setting("reference"))):
        return [Equation(tr("Feedback, and the reference r scaled"), rf"u_c = -K {state} + N r")]
    return [Equation(tr("Feedback"), rf"u_c = -K {state}")]


def _actuator(system: Controlled) -> list[Equation]:
    if not system.has_controller:
        return []
    limited = r"\mathrm{{clip}}({},\ u_{{\min}},\ u_{{\max}})".format
    if known(lambda: bool(system.setting("delay"))):
        return [Equation(tr("Limit and delay"), "u(t) = " + limited("u_c(t - t_d)"))]
    return [Equation(tr("Limit"), "u = " + limited("u_c"))]


def _method(system: Controlled) -> list[Equation]:
    return (_SAMPLED_METHODS if system.period else _METHODS).get(system.setting("controller"), [])


def _observer(system: Controlled) -> list[Equation]:
    if not system.has_observer:
        return []
    is_kalman = system.setting("observer") == "kalman"
    caption = tr("Kalman filter") if is_kalman else tr("Observer with placed poles")
    if not system.period:
        return [Equation(caption, r"\dot{\hat{x}} = A \hat{x} + B u + L (y - C \hat{x} - D u)")]
    law = r"\hat{x}_{k+1} = A_d \hat{x}_k + B_d u_k + L (y_k - C \hat{x}_k - D u_k)"
    return [Equation(caption, law)]
