"""The page "What is this?" of each built-in scene."""

from collections.abc import Callable

from simlab.core.mechanics.description import Equation
from simlab.core.values.messages import tr
from simlab.scenes.about import About, Trial

PENDULUM = About(
    tr(
        "A pendulum trades height for speed and back, while its total energy stays the same. "
        "One link keeps a steady period. Hang more links from it and the motion turns chaotic: "
        "the law is exact, yet the smallest change at the start soon changes everything."
    ),
    (
        Trial(
            tr("Time one pendulum"),
            tr("Time ten swings with the stopwatch. Make the length 0.25 m: the period is halved."),
            "simple",
            is_timed=True,
        ),
        Trial(
            tr("See forces and energy"),
            tr("The tension is greatest at the bottom, where all the energy is kinetic."),
            "simple",
            {"theta0": "60deg"},
            ("shows_energy", "shows_tensions"),
        ),
        Trial(
            tr("Watch chaos"),
            tr("Two double pendulums start a hair apart. Within seconds they part for good."),
            "butterfly",
        ),
    ),
    (
        Equation(
            tr("One link of length l, at an angle θ from the vertical"),
            r"\ddot{\theta} = -\frac{g}{l}\,\sin\theta",
        ),
        Equation(tr("Its period in small swings, whatever its mass"), r"T_0 = 2\pi\sqrt{l/g}"),
    ),
)

DAMPED = About(
    tr(
        "Friction turns a pendulum's energy into heat, so each swing is smaller than the last. "
        "The hollow ghost has no friction, for comparison. A periodic push makes up for the "
        "loss, and does most when it comes at the pendulum's own frequency: that is resonance."
    ),
    (
        Trial(
            tr("Follow the energy"),
            tr("What the swing loses, the heat gains: their sum stays the same."),
            shows=("shows_energy",),
        ),
        Trial(
            tr("Damp it critically"),
            tr("With just this much damping it comes to rest without swinging past the bottom."),
            "critical",
        ),
        Trial(
            tr("Make it resonate"),
            tr("A weak push, in time with the swing, builds a wide one from rest."),
            "resonant",
        ),
    ),
    (
        Equation(
            tr("One link, with a damping c and a drive of torque Γ and frequency f"),
            r"m l^2\,\ddot{\theta} + c\,\dot{\theta} + m g l\,\sin\theta = \Gamma\,\sin(2\pi f t)",
        ),
        Equation(tr("The damping is critical at"), r"c = 2\,m\,l\,\sqrt{g\,l}"),
    ),
)

BALANCE = About(
    tr(
        "An upright pendulum falls unless its cart keeps moving under it. A controller measures "
        "the state x and sets the motor's force u from it: that is feedback. The card shows the "
        "poles. The loop is stable when all of its poles lie to the left of 0."
    ),
    (
        Trial(
            tr("Switch the feedback off"),
            tr("One pole lies to the right of 0, so the pendulum falls."),
            values={"controller": "none"},
        ),
        Trial(
            tr("Weaken the motor"),
            tr("The poles are stable, but 2 N is too little force to catch it."),
            "weak-motor",
        ),
        Trial(
            tr("Balance two links"),
            tr("One motor holds both upright. Drag a bob gently to disturb them."),
            "two-links",
        ),
    ),
    (
        Equation(tr("Near upright, the motion is linear"), r"\dot{x} = A\,x + B\,u"),
        Equation(
            tr("With a gain K, the poles are the eigenvalues of A − BK"),
            r"u = -K\,x \quad \Rightarrow \quad \dot{x} = (A - B K)\,x",
        ),
    ),
)


def oscillator(begin: Callable[[], None]) -> About:
    return About(
        tr(
            "How soon can a limited force bring a mass on a spring to rest? The quickest way "
            "always pushes as hard as it can, and reverses at just the right moments. The large "
            "chart has position across and velocity up: the force reverses on the curve W."
        ),
        (
            Trial(
                tr("Stop it with one switch"),
                tr("From close by, one push and one reversal are enough."),
                "one-switch",
                then=begin,
            ),
            Trial(
                tr("Weaken the force"),
                tr("Each swing now loses less, so it takes longer and switches more often."),
                "weak",
                then=begin,
            ),
            Trial(
                tr("Try it by hand"),
                tr("Hold A or D to push. Can you come close to the least time?"),
                values={"manual": True},
                then=begin,
            ),
        ),
        (
            Equation(
                tr("A mass m, a damping c, a spring of stiffness k and length l, and a force u"),
                r"m\,\ddot{x} + c\,\dot{x} + k\,(x - l) = u",
            ),
            Equation(tr("The force is limited"), r"|u| \leq u_{\max}"),
        ),
    )


def arm(begin: Callable[[], None]) -> About:
    return About(
        tr(
            "A robot arm reaches for your mouse. The farther out it holds a load, the more torque "
            "its motors need, and the nearer it comes to tipping over. Use it to size an arm: "
            "can it lift this block, there, and stay standing?"
        ),
        (
            Trial(
                tr("Reach too far"),
                tr(
                    "The block is too far out, and the arm would tip. Right-click to move it again."
                ),
                values={"loaded": True, "target": (9, 2)},
                shows=("shows_loads",),
                then=begin,
            ),
            Trial(
                tr("Add a counterweight"),
                tr("At the same reach it now stands. The map shows where the block is safe."),
                "counterweight",
                {"target": (9, 2)},
                ("shows_map",),
                begin,
            ),
            Trial(
                tr("Play a job"),
                tr("The arm picks and places a block. Its card says where this job would tip it."),
                "pick-and-place",
                then=begin,
            ),
        ),
        (
            Equation(
                tr("At rest, joint j bears the moment of each mass mᵢ beyond it"),
                r"\tau_j = g\,{\Sigma}_i\, m_i\,(x_i - x_j)",
            ),
            Equation(
                tr("It stands while its centre of gravity is above its base, of width b"),
                r"|x_G| \leq b/2",
            ),
        ),
    )
