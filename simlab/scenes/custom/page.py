"""The page "What is this?" of a model file, from its own words, presets and parameters."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import arranged, joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Number
from simlab.models.custom.names import label
from simlab.models.custom.system import CustomSystem
from simlab.models.model import Model
from simlab.scenes.about import About, Trial, preset_label

_MOST_CHANGES = 4  # that a card lists


def page_of(model: Model) -> About:
    assert issubclass(model.system, CustomSystem)
    words = model.system.description
    idea = words.help or tr("This model comes from a file, which gives its equations")
    stop = "" if idea.endswith((".", "!", "?")) else "."
    idea = joined([arranged("{idea}{stop}", idea=idea, stop=stop), words.suggestion])
    return About(idea, list(islice(_trials(model), 3)))


def _trials(model: Model) -> Iterator[Trial]:
    """Its presets, then its energy, its parameters and a twin, as far as they are needed."""
    usual = model.build()
    assert isinstance(usual, CustomSystem)
    for name in model.presets:
        with suppress(SimlabError):
            yield Trial(preset_label(name), _changes(usual, model.build(name)), name)
    if usual.has_energy:
        text = tr("Bars show how the energy is shared between motion and position.")
        yield Trial(tr("Follow the energy"), text, shows=("shows_energy",))
    for declared in (*usual.description.parameters, *usual.description.principals):
        parameter, value = usual.schema[declared.name], usual.values[declared.name]
        if not (isinstance(parameter, Number) and value):
            continue
        low, high = parameter.span or parameter.limits
        doubles, name = low <= 2 * value <= high and not parameter.starts, label(declared.name)
        title = tr("Double {name}", name=name) if doubles else tr("Halve {name}", name=name)
        values = {declared.name: value * (2 if doubles else 0.5)}
        with suppress(SimlabError):
            (changed := usual.replace(values)).start()
            yield Trial(title, _changes(usual, changed), values=values)
    text = tr("A copy starts a hair away. If the two part quickly, the motion is chaotic.")
    yield Trial(tr("Run a twin"), text, values={usual.own("twin"): True})


def _changes(usual: System, changed: System) -> str:
    parts = []
    for name, value in changed.values.items():
        if value != usual.values[name]:
            parameter = changed.schema[name]
            if isinstance(parameter, Number):
                shown = format_quantity(value, parameter.unit)
                parts.append(arranged("{name} = {value}", name=parameter.label, value=shown))
            else:
                parts.append(tr("“{name}” changed", name=parameter.label))
    if not parts:
        return tr("A new run with the file's own values.")
    listed = [*parts[:_MOST_CHANGES], *["…"] * (len(parts) > _MOST_CHANGES)]
    return tr("A new run with {changes}.", changes=joined(listed, "; "))
