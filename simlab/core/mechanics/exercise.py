"""The one view through which drawing, read-outs, measures and exports see an exercise."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from simlab.core.mechanics.signals import Rows, Signal, Stored
from simlab.core.mechanics.system import Companion, System
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import Unknown, known

S = TypeVar("S", bound=System)


def view(system: S, hidden: Collection[str]) -> S:
    """The same system with an `Unknown` for each hidden value, and the signals that need none."""
    if not hidden:
        return system
    views, key = vars(system).setdefault("_views", {}), frozenset(hidden)
    if key not in views:
        secret = {it for it in key if not system.is_evident(system.schema[it])}
        views[key] = _lacking(system, secret) if secret else system
    return views[key]


def _lacking(system: S, secret: set[str]) -> S:
    seen: Any = object.__new__(type(system))  # with nothing that was worked out from the values
    seen.values = system.values | {name: Unknown(name) for name in secret}
    seen.omitted = system.omitted
    # What there is can be seen, though not how it was made.
    unknown: Any = Unknown(min(secret))
    seen.layout = system.layout
    seen.companion = system.companion and Companion(unknown, unknown)
    seen.input_variables = tuple(
        it if secret.isdisjoint(it.reveals) else replace(it, limits=unknown)
        for it in system.input_variables
    )
    seen.signals = _signals(system, known(lambda: seen.signals, {}), secret)
    return seen


def _signals(system: System, own: dict[str, Signal], secret: set[str]) -> dict[str, Signal]:
    """Those that are observed come from the true system, and the others are the view's `own`."""
    state = np.zeros(system.whole_size)
    with suppress(SimlabError):  # values that suit a run under way may not suit its start
        state[: system.layout.size] = system.start()
    rows, found = Rows.of(0.0, state), {}

    def can_be_computed(signal: Signal) -> bool:
        if isinstance(signal.compute, Stored):  # the true values went into it
            return False
        with np.errstate(all="ignore"):
            return known(lambda: signal.compute(rows)) is not None

    for name, signal in system.signals.items():
        if signal.reveals is not None:
            if secret.isdisjoint(signal.reveals):
                found[name] = signal
        elif name in own and can_be_computed(own[name]):
            found[name] = own[name]
    return found
