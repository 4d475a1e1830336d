"""A model close to its equilibrium: ẋ = A·x + B·u, for the distances x and u from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.control import controllability, lqr
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Number
from simlab.core.values.reports import Axis, Chart, Report, Series, Table
from simlab.models.custom import diagnosis
from simlab.models.custom.forces import TAIL
from simlab.models.custom.mechanism import Mechanism
from simlab.studies.study import Study

_TIMES = (0.0, 0.3719, 2.1133, 47.123)  # s: no drive has the same phase at them all
_BALANCED = 1e-6  # how far, in the coordinates' units, the true equilibrium may lie


@dataclass(frozen=True, eq=False)
class Linear:
    """It unpacks as `A, B`. `states` and `inputs` name the entries of x and u."""

    A: Array
    B: Array
    states: tuple[str, ...]
    inputs: tuple[str, ...]

    def __iter__(self) -> Iterator[Array]:
        return iter((self.A, self.B))


def linearised(system: Mechanism) -> Linear:
    """A and B from sympy's derivatives, with any feedback left out."""
    model, (phase, inputs) = system.description, system.equilibrium
    n, line = len(model.coordinates), model.equilibrium_line
    diagnosis.check_state(system, 0.0, np.pad(phase, (0, TAIL)), tr("at the equilibrium"))
    arguments = [*phase, *system.constants[: len(model.parameters)], *inputs]

    def slopes(t: float) -> Array:
        """The rows of [q̈ | ∂q̈/∂x | ∂q̈/∂u]. Where q̈ = 0, the slopes of M play no part."""
        with np.errstate(all="ignore"):
            cells = system.code().slopes(np.float64(t), *arguments)[:-1]
        whole = np.array(cells, dtype=float).reshape(n, -1)
        if not np.isfinite(whole).all() or not np.linalg.slogdet(whole[:, :n])[0]:
            raise model.error(
                line, tr("the forces have no slope at the equilibrium. Choose another.")
            )
        return np.linalg.solve(whole[:, :n], whole[:, n:])

    first, *later = map(slopes, _TIMES)
    if not np.allclose(later, first, rtol=1e-9, atol=1e-12 * np.abs(first).max()):
        cause = tr("A and B would change with time, as the model is driven. Set the drive to 0.")
        raise model.error(line, cause)
    sizes = 1 + np.abs([*phase, *inputs])
    for it, row in zip(model.coordinates, first, strict=True):
        if abs(row[0]) > _BALANCED * (np.abs(row[1:]) @ sizes) + 1e-12:
            cause = tr(
                "this is no equilibrium: {name} accelerates there, at {row:.3g}.",
                name=it.name,
                row=row[0],
            )
            raise model.error(line, tr("{cause} Change its values.", cause=cause))
    both = np.zeros((2 * n, 2 * n + len(inputs)))
    both[::2, 1 : 2 * n : 2] = np.eye(n)
    both[1::2] = first[:, 1:] + 0.0  # no −0
    names = tuple(it.name for it in model.inputs)
    return Linear(both[:, : 2 * n], both[:, 2 * n :], model.phase_names, names)


def regulator_gain(system: Mechanism) -> Array:
    """LQR by Bryson's rule: an error of 1 in any state costs as much as half an input's range."""
    linear, sliders = (
        linearised(system),
        [system.schema[it.name] for it in system.description.inputs],
    )
    ranges = np.array([np.ptp(it.span) for it in sliders if isinstance(it, Number) and it.span])
    return lqr(linear.A, linear.B, np.eye(len(linear.A)), np.diag((2 / ranges) ** 2))[0]


class Linearisation(Study):
    name = "linear"
    title = tr("A and B")
    help = tr("The linear model at the equilibrium: its matrices, poles and controllability")

    def run(self, system: Mechanism) -> Iterator[Report]:
        linear = linearised(system)
        poles = np.asarray(np.linalg.eigvals(linear.A), complex)
        series = [Series(tr("Open loop"), poles.real, poles.imag, "orange", "crosses")]
        notes = [
            tr("Each row gives the rate of one state: A under the states, B under the inputs.")
        ]
        if linear.inputs:
            rank = controllability(*linear).rank
            notes.append(
                tr(
                    "The inputs can steer {rank} of the {count} states.",
                    rank=rank,
                    count=len(poles),
                )
            )
        if system.feedback is not None:
            closed = np.linalg.eigvals(linear.A - linear.B @ system.setting("gain"))
            series.append(Series(tr("With the gain"), closed.real, closed.imag, "blue", "marks"))
        rows = zip(linear.states, np.hstack([linear.A, linear.B]).tolist(), strict=True)
        yield Report(
            tr("{title} at its equilibrium", title=system.title),
            (
                Chart(
                    tr("Poles"),
                    Axis(tr("Real"), "1/s"),
                    Axis(tr("Imaginary"), "1/s"),
                    tuple(series),
                    equal=True,
                ),
            ),
            Table((tr("rate of"), *linear.states, *linear.inputs), tuple((a, *b) for a, b in rows)),
            tuple(notes),
        )
