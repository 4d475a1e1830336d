"""Files of controllers in Python: finding them without running them, and writing a first one."""

import re
import textwrap
from contextlib import suppress
from pathlib import Path

from simlab.controllers.settings import LoopSettings
from simlab.core.values.messages import tr, translated

_DEFINES_CONTROL = re.compile(rb"^(\xef\xbb\xbf)?(def +|from .* )?control\b", re.MULTILINE)
_SEARCHED_BYTES = 200_000


def is_controller(path: Path) -> bool:
    """Whether it seems to define `control`, so that no stray click runs some other script."""
    if path.suffix.lower() == ".py":
        with suppress(OSError), path.open("rb") as file:
            return bool(_DEFINES_CONTROL.search(file.read(_SEARCHED_BYTES)))
    return False


def starter_text(system: LoopSettings) -> str:
    """Only names and units go in, as quoted text, so that a model file cannot plant code here."""
    units = {name: it.unit for name, it in system.signals.items()}

    def line(name: str, form: str) -> str:
        return f"    #   {form.format(repr(name)):<20} {repr(units.get(name, ''))[1:-1]}".rstrip()

    def comment(text: str) -> str:
        return textwrap.indent(textwrap.fill(translated(text), 82), "    # ")

    inputs = [it.name for it in system.input_variables]
    zeros = ", ".join(["0.0"] * len(inputs))
    lines = [
        "def control(t, y):",
        comment(tr("Called at each sample. t is the time in s, and y holds the sensors:")),
        *(line(name, "y[{}]") for name in system.sensor_names),
        comment(tr("The wanted value of the output is {entry}.", entry="y['reference']")),
        comment(
            tr(
                "Variables outside the function last from one call to the next. They begin anew "
                "when you save, restart, or rewind and change something."
            )
        ),
        comment(tr("Return the inputs, in this order. Simlab applies their limits.")),
        *(line(name, "{}") for name in inputs),
        f"    return {zeros}",
    ]
    return "\n".join(lines) + "\n"
