"""The least-time problem and the maximum principle, for the equations page."""

from simlab.core.mechanics.description import Equation
from simlab.core.values.messages import tr


def principle(damped: bool) -> list[Equation]:
    corner, drag, growth = ("-c/m", " - c z_2", r" + \frac{c}{m} p_2") if damped else ("0", "", "")
    return [
        Equation(
            tr("The state, to be brought to 0 in the least time"),
            r"z = \begin{bmatrix}x-l\\\dot{x}\end{bmatrix},\quad \dot{z} = A z + B u",
        ),
        Equation(
            "",
            rf"A=\begin{{bmatrix}}0&1\\-k/m&{corner}\end{{bmatrix}},\quad "
            r"B=\begin{bmatrix}0\\1/m\end{bmatrix}",
        ),
        Equation(tr("The bound on the force"), r"|u| \leq u_{\max}"),
        Equation(
            tr("Hamiltonian, with the adjoint p and a constant p₀ ≤ 0"),
            rf"H = p_0 + p^T (A z + B u) = p_0 + p_1 z_2 + \frac{{p_2}}{{m}} (u - k z_1{drag})",
        ),
        Equation(tr("The adjoint, which is never 0"), r"\dot{p} = -\partial H/\partial z = -A^T p"),
        Equation("", rf"\dot{{p}}_1 = \frac{{k}}{{m}} p_2,\quad \dot{{p}}_2 = -p_1{growth}"),
        Equation(
            tr("Maximum principle: at each moment, the best force makes H greatest"),
            r"u = u_{\max}\,\mathrm{sign}(B^T p) = u_{\max}\,\mathrm{sign}(p_2)",
        ),
        Equation(tr("The time of arrival is free, so along the best path"), "H = 0"),
    ]
