"""The finite-horizon regulator's P(t) and K(t), beside their values for an endless horizon."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simlab import control
from simlab.controllers.design import CONTROLLERS, designed
from simlab.controllers.loop import Controlled
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import arranged, joined, tr
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Flag
from simlab.core.values.reports import Axis, Chart, Report, Series, Table
from simlab.studies.feedback.needs import has_linear_plant, require_plant
from simlab.studies.study import Study


class _Entry(NamedTuple):
    label: str
    values: Array  # at rising times to go
    endless: float


class Riccati(Study[Controlled]):
    name = "riccati"
    title = tr("Riccati P(t) and K(t)")
    help = tr("The cost to go and the gain of finite-horizon LQR, over its horizon")

    whole = Flag(False, label=tr("All of P"), help=tr("Also the entries off the diagonal"))

    applies_to = staticmethod(has_linear_plant)

    def run(self, system: Controlled) -> Iterator[Report]:
        require_plant(system)
        request = replace(system.request, controller="riccati", integral=False)
        # P and K do not depend on the sensors, so no observer need be possible.
        design = designed(replace(system.linear, sensors=system.linear.states), request)
        if design.costs is None:
            raise SimlabError(design.refusal)
        P, K = design.costs, design.gains
        try:
            (last_P, last_K), no_lqr = _endless(system), ""
        except SimlabError as error:
            last_P, last_K = math.nan * P[0], math.nan * K[0]
            no_lqr = tr("There is no LQR to compare with: {cause}", cause=error.message)
        states, inputs = (
            [it.label for it in some] for some in (system.variables, system.input_variables)
        )
        costs = [
            _Entry(_named("P", states[i], states[j]), P[:, i, j], float(last_P[i, j]))
            for i, j in zip(*np.triu_indices(len(states)), strict=True)
            if self.whole or i == j
        ]
        gains = [
            _Entry(
                _named("K", inputs[i] if inputs[1:] else "", states[j]),
                K[:, i, j],
                float(last_K[i, j]),
            )
            for i, j in np.ndindex(last_K.shape)
        ]
        t = design.times_to_go[-1] - design.times_to_go
        rows = ((it.label, it.values[-1], it.values[0], it.endless) for it in (*gains, *costs))
        yield Report(
            tr("Riccati equation of {title}", title=system.title),
            (_chart(tr("Cost to go"), "P", t, costs), _chart(tr("Gain"), "K", t, gains)),
            Table((tr("entry"), tr("at the start"), tr("at the horizon"), tr("LQR")), tuple(rows)),
            tuple(filter(None, _notes(system, no_lqr))),
        )


def _endless(system: Controlled) -> tuple[Array, Array]:
    """P and K of the LQR. A sample's cost counts for the time that it lasts."""
    period, weights = system.period, system.request.costs(len(system.input_variables))
    found = (control.dlqr if period else control.lqr)(*system.linear.stepped(period), *weights)
    return (period or 1) * found.P, found.K


def _named(matrix: str, *places: str) -> str:
    return arranged("{matrix}({places})", matrix=matrix, places=joined(places, ", "))


def _chart(title: str, symbol: str, t: Array, entries: Sequence[_Entry]) -> Chart:
    series = []
    for index, it in enumerate(entries):
        series.append(Series(it.label, t[::-1], it.values[::-1], nth_hue(index)))
        series.append(Series("", t[[-1, 0]], np.full(2, it.endless), nth_hue(index), "faint"))
    return Chart(title, Axis(tr("Time"), "s", (0, t[0])), Axis(symbol), tuple(series))


def _notes(system: Controlled, no_lqr: str) -> Iterator[str]:
    yield system.caveat
    yield tr(
        "xᵀP(t)x is the least cost from t to the horizon at {horizon:g} s, where P is {final:g}·Q, "
        "and u = −K(t)·x. Units are SI.",
        horizon=system.setting("horizon"),
        final=system.setting("final_weight"),
    )
    yield no_lqr or tr("The thin lines are the LQR's, which a long horizon begins at.")
    if system.period:
        yield tr("The loop is sampled, so these solve the Riccati difference equation.")
    if system.setting("controller") != "riccati":
        yield tr(
            "To run this gain, or to change its horizon, choose the controller “{name}”.",
            name=CONTROLLERS["riccati"],
        )
