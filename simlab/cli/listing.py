"""What `simlab list` prints."""

import textwrap
from collections.abc import Sequence
from typing import Any

from simlab.core.values.messages import tr, translated, verbatim
from simlab.core.values.parameters import Parameter
from simlab.core.values.reports import heading
from simlab.files.places import gallery
from simlab.files.setup_writing import written_value
from simlab.files.setups import Setup
from simlab.models.catalogue import MODELS


def _aligned(rows: Sequence[Sequence[str]], indent: int = 2) -> list[str]:
    rows = [[translated(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 30) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return [" " * indent + line.rstrip() for line in lines]


def parameter_row(parameter: Parameter[Any], value: Any) -> list[str]:
    """Its name, value, unit, what is allowed, and what it means."""
    unit = getattr(parameter, "unit", "")
    return [
        parameter.name,
        written_value(parameter, value),
        unit,
        parameter.allowed(),
        parameter.help,
    ]


def overview() -> str:
    rows = [(str(key), name, it.system.title) for key, (name, it) in enumerate(MODELS.items(), 1)]
    lines = [tr("Scenes"), *_aligned(rows), "", tr("Gallery"), *(f"  {it}" for it in gallery())]
    return "\n".join(map(translated, [*lines, "", tr('"simlab list NAME" says more of one.')]))


def describe(setup: Setup) -> str:
    model, system = setup.model, setup.system
    words = (setup.exercise.title, setup.exercise.instructions)
    lines = [
        *(verbatim(f"{it}\n") for it in words if it),
        tr("Parameters"),
        *_aligned([parameter_row(system.schema[name], it) for name, it in setup.values.items()]),
    ]
    signals = [heading(name, it.unit).replace(" ", "\u00a0") for name, it in system.signals.items()]
    wrapped = textwrap.wrap(", ".join(signals), 96, initial_indent="  ", subsequent_indent="  ")
    lines += ["", tr("Signals"), *(it.replace("\u00a0", " ") for it in wrapped)]
    measures = [(heading(name, it.unit), it.help) for name, it in setup.measures.items()]
    measures.append(
        (tr("SIGNAL, min_SIGNAL, max_SIGNAL"), tr("A signal at the end, at its least, at its most"))
    )
    lines += ["", tr("Measures"), *_aligned(measures)]
    studies = () if setup.hidden else [it.of(system) for it in model.studies_for(system).values()]
    if studies:
        lines += ["", tr("Studies, and their options")]
    for study in studies:
        options = [parameter_row(it, study.values[name]) for name, it in study.schema.items()]
        lines += [f"  {study.name}: {translated(study.help)}", *_aligned(options, 6)]
    if model.presets and not setup.fixed:
        lines += ["", tr("Presets"), f"  {', '.join(model.presets)}"]
    return "\n".join(map(translated, lines))
