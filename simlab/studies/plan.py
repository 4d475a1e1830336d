"""The input that takes a system to a goal in least time, or with least effort."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simlab.controllers.planning import posing
from simlab.controllers.planning.plan import Plan
from simlab.controllers.poles import AUTO
from simlab.core.mechanics.system import System
from simlab.core.values.errors import folded, quoted
from simlab.core.values.messages import labelled, tr
from simlab.core.values.parameters import Parameter
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.studies.study import Study

_NEXT_ENTRY = re.compile(r"[,;]\s*(?=[^,;=:]+[=:])")  # and not a decimal comma
_ENTRY = re.compile(r"""\s*['"]?(\w+)['"]?\s*[=:]\s*['"]?([^=:'"]+?)['"]?\s*""")


@dataclass(eq=False)
class Goal(Parameter[str]):
    """Its value is text, such as "x = 1, theta = 90deg", or "auto"."""

    def read(self, value: Any, degrees: bool = False) -> str:
        if isinstance(value, Mapping):
            value = ", ".join(f"{name} = {it}" for name, it in value.items())
        return ", ".join(f"{name} = {it}" for name, it in self.entries(str(value)).items()) or AUTO

    def entries(self, text: str) -> dict[str, str]:
        body, found = text.strip().strip("{}"), {}
        for part in () if folded(body) in (AUTO, "") else _NEXT_ENTRY.split(body):
            if len(part) > 200 or not (entry := _ENTRY.fullmatch(part)) or entry[1] in found:
                raise self.error(
                    tr(
                        "goal must give each name once, as in x = 1, theta = 90deg, not {value}.",
                        value=quoted(text),
                    )
                )
            found[entry[1]] = entry[2]
        return found

    def allowed(self) -> str:
        return tr("{auto}, or names and values such as x = 1, theta = 90deg", auto=AUTO)


class Planning(Study[System]):
    name = "plan"
    title = tr("Plan")
    help = tr("The input that reaches a goal in least time, or with least effort")

    goal = Goal(AUTO, help=tr("Where to come to rest. What it leaves out is as at the equilibrium"))
    minimize = posing.minimize_option()
    duration = posing.duration_option()
    reserve = posing.reserve_option()

    @staticmethod
    def applies_to(system: System) -> bool:
        return bool(system.input_variables)

    def run(self, system: System) -> Iterator[Report]:
        from simlab.controllers.planning.search import plans

        goal = Planning.goal.entries(self.goal)
        duration = self.duration if self.minimize == "effort" else None
        unused = duration is None and self.duration != Planning.duration.default
        found = plans(system, system.start_phase, goal, self.minimize, duration, self.reserve)
        for count, plan in enumerate(found, 1):
            report = _report(system, plan)
            if unused:
                note = tr("The duration is not used, since least time finds its own.")
                report = replace(report, notes=(*report.notes, note))
            yield replace(report, progress=count / (count + 2))
        yield report


def _report(system: System, plan: Plan) -> Report:
    time, inputs = Axis(tr("Time"), "s", (0, plan.time)), system.input_variables
    edges, steps = np.repeat(plan.times, 2)[1:-1], np.repeat(plan.inputs, 2, axis=0)
    groups: dict[tuple[str, str], list[Series]] = defaultdict(list)
    for each, values in zip(inputs, steps.T, strict=True):
        groups[tr("Input"), each.unit].append(Series(each.label, edges, values, each.hue))
    for it in system.principal_variables:
        values = plan.phases[:, system.variables.index(it)]
        groups[tr("Motion"), it.unit].append(Series(it.label, plan.times, values, it.hue))
    charts = []
    for (kind, unit), series in groups.items():
        name = series[0].label if len(series) == 1 else kind
        charts.append(Chart(kind, time, Axis(name, unit), tuple(series)))
    columns = (it for some in (inputs, system.variables) for it in some)
    header = [heading(labelled(it.name, it.label), it.unit) for it in columns]
    rows = np.column_stack([plan.times, np.vstack([plan.inputs, plan.inputs[-1]]), plan.phases])
    legend = tr("Each row's input is held until the next row.")
    return Report(
        tr("Plan for {title}", title=system.title),
        tuple(charts),
        Table(("t [s]", *header), tuple(map(tuple, rows.tolist())), legend=legend),
        (plan.summary, legend),
    )
