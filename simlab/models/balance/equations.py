"""The plant and its feedback, typeset. Parameters stay letters, as a setup may hide them."""

from simlab.core.mechanics.description import Equation
from simlab.core.values.messages import tr

_COST = r"x^T Q\,x + u^T R\,u"
_METHODS = {
    "lqr": [
        Equation(tr("LQR: the least cost"), rf"J = \int_0^\infty ({_COST})\,dt"),
        Equation("", r"A^T P + P A - P B R^{-1} B^T P + Q = 0"),
        Equation("", r"K = R^{-1} B^T P"),
    ],
    "poles": [Equation(tr("Placed poles"), r"\det(s I - A + B K) = \prod_i (s - p_i)")],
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


def loop_equations(controller: str) -> list[Equation]:
    plant = Equation(
        tr("Linear plant, for the whole state x from its goal"), r"\dot{x} = A x + B u"
    )
    if controller not in _METHODS:
        return [plant, Equation(tr("No controller"), "u = 0")]
    law = Equation(tr("Feedback"), r"u = \mathrm{clip}(-K x,\ -u_{\max},\ u_{\max})")
    return [plant, law, *_METHODS[controller]]
