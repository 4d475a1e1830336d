"""A scene or a model file, fitted to a measurement."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from simlab.api.running import Source, by_name, prepared
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.core.values.parameters import Values
from simlab.files.measurements import measured
from simlab.files.setups import Setup
from simlab.studies.fitting import Fit, best_fit


def fit(
    scene_or_file: Source,
    data: Source | Mapping[str, Any],
    free: Sequence[str],
    columns: Mapping[str, str] | None = None,
    *,
    preset: str | None = None,
    parameters: Values | None = None,
    **values: Any,
) -> Fit:
    """The `values` of the `free` parameters that fit the data best, and their `errors`.

    The data are a file, or a mapping such as `{"t": ..., "theta1": ...}`. `columns` gives the
    heading of a signal's column. Other keywords set parameters, and so the first guesses. The
    starting state is always fitted. Read the result's `notes`.
    """
    found = fit_setup(prepared(scene_or_file, preset, parameters, values), data, free, columns)
    for names in found.inseparable:
        warn(tr("The data do not determine {names}, so NaN stands in.", names=", ".join(names)))
    return found


def fit_setup(setup: Setup, data: Any, free: Any, columns: Any = None) -> Fit:
    names = list(free) if isinstance(free, Iterable) and not isinstance(free, str) else [free]
    if not all(isinstance(it, str) for it in names):
        raise SimlabError(tr("{name} needs a list, not {value}.", name="free", value=quoted(free)))
    setup.check_fit(names)
    system = setup.experiment.system
    return best_fit(system, measured(data, system, by_name("columns", columns) or None), names)
