"""Writes reference.md from the declarations in the code. A test checks that it is up to date.

python docs/make_reference.py
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from simlab.core.mechanics.system import System
from simlab.studies.catalogue import SHARED_STUDIES
from simlab.studies.study import Study

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from simlab.app.commands import Commands
from simlab.app.timeline import Playback
from simlab.cli.listing import parameter_row
from simlab.core.values.parameters import Configurable
from simlab.core.values.reports import heading
from simlab.models.catalogue import MODELS
from simlab.models.model import Model
from simlab.scenes import scene_for
from simlab.scenes.custom import CustomScene
from simlab.ui.keys import declared_keys, shown_key

INTRODUCTION = """\
# Reference

Written from the code by `python docs/make_reference.py`. Values are in SI units and radians; the
window shows degrees. On macOS, Cmd takes the place of Ctrl.
"""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(it.replace('|', '∣') for it in line)} |\n" for line in lines)


def key_rows(*owners: type) -> list[list[str]]:
    keys = (it for owner in owners for it in declared_keys(owner).values())
    rows = [[" or ".join(map(shown_key, it.keys.split())), it.label.rstrip("…")] for it in keys]
    return [[names.replace("Cmd", "Ctrl"), label] for names, label in rows]


def parameters(owner: Configurable, kind: str) -> str:
    rows = (parameter_row(it, owner.values[name]) for name, it in owner.schema.items())
    header = [kind, "Default", "Unit", "Allowed", "Meaning"]
    return table(header, ([f"`{name}`", f"`{value}`", *rest] for name, value, *rest in rows))


def scene_parts(model: Model) -> Iterator[str]:
    system = model.build()
    yield f"## {system.title}: `{model.name}`\n"
    yield table(["Key", "Does"], key_rows(scene_for(model)))
    yield parameters(system, "Parameter")
    signals = (f"`{heading(name, it.unit)}`" for name, it in system.signals.items())
    yield f"**Signals,** at the defaults: {', '.join(signals)}.\n"
    yield f"**Presets:** {', '.join(f'`{it}`' for it in model.presets)}.\n"
    measures = ([f"`{name}`", it.unit, it.help] for name, it in model.measures.items())
    yield table(["Measure", "Unit", "Meaning"], measures)
    studies = model.studies_for(system)
    yield f"**Studies:** {', '.join(f'`{it}`' for it in studies)}.\n"
    for study in studies.values():
        if not issubclass(study, tuple(SHARED_STUDIES)):
            yield from study_parts(study, system)


def study_parts(study: type[Study[Any]], system: System) -> Iterator[str]:
    yield f"**Study `{study.name}`.** {study.help.rstrip('.')}.\n"
    if study.schema:
        yield parameters(study.of(system), "Option")


def reference() -> str:
    scenes = ["1 to 6", "Scene, by the key's position; 6 is the model from a file"]
    parts = [INTRODUCTION, "## Keys of every scene\n"]
    parts.append(table(["Key", "Does"], [scenes, *key_rows(Playback, Commands)]))
    for model in MODELS.values():
        parts += scene_parts(model)
    parts += ["## A model from a file\n", table(["Key", "Does"], key_rows(CustomScene))]
    parts += [
        "## Shared studies\n",
        "Options are as they stand in the first scene that has them.\n",
    ]
    systems = [it.build() for it in MODELS.values()]
    for study in SHARED_STUDIES:
        parts += study_parts(study, next(filter(study.applies_to, systems)))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8", newline="\n")
