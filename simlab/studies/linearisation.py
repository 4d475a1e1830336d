"""The linear model at the equilibrium, with its poles."""

from collections.abc import Iterator

import numpy as np

from simlab.control import controllability
from simlab.controllers.loop import Controlled
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.linear import minimal
from simlab.core.mechanics.system import System
from simlab.core.values.messages import labelled, tr, tr_count
from simlab.core.values.reports import Axis, Chart, Report, Series, Table
from simlab.studies.feedback.needs import has_poles
from simlab.studies.simplifying import SMOOTH_THEORY
from simlab.studies.study import Study


def _closed_poles(system: System) -> np.ndarray:
    """Those of the loop that runs, if a built-in controller closes it."""
    if isinstance(system, Controlled) and system.is_closed and has_poles(system):
        return np.array(() if system.design.refusal else system.design.poles, complex)
    return np.zeros(0)


class Linearisation(Study[System]):
    name = "linear"
    title = tr("A and B")
    help = tr("The linear model at the equilibrium: its matrices, poles and controllability")

    @staticmethod
    def applies_to(system: System) -> bool:
        return system.has_equilibrium

    def run(self, system: System) -> Iterator[Report]:
        linear = minimal(system)
        poles = np.asarray(np.linalg.eigvals(linear.A), complex)
        series = [Series(tr("Open loop"), poles.real, poles.imag, "orange", "crosses")]
        notes = [
            tr("Each row gives the rate of one state: A under the states, B under the inputs.")
        ]
        if system.has(Effect.ROUGHNESS):
            notes.append(SMOOTH_THEORY)
        if len(linear.states) < len(system.variables):
            notes.append(tr("The other coordinates follow from these, by the constraints."))
        if linear.inputs:
            rank = controllability(*linear).rank
            notes.append(
                tr_count(
                    "The inputs can steer {rank} of the {count} state.",
                    "The inputs can steer {rank} of the {count} states.",
                    len(poles),
                    rank=rank,
                )
            )
        if (closed := _closed_poles(system)).size:
            series.append(Series(tr("Closed loop"), closed.real, closed.imag, "blue", "marks"))
        labels = {it.name: it.label for it in system.variables}
        labels |= {it.name: it.label for it in system.input_variables}
        names = [labelled(it, labels[it]) for it in (*linear.states, *linear.inputs)]
        rows = zip(names, np.hstack([linear.A, linear.B]).tolist(), strict=False)
        header = (tr("rate of"), *names)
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
            Table(header, tuple((a, *b) for a, b in rows), legend=notes[0]),
            tuple(notes),
        )
