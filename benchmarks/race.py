"""Time against error: how contenders are timed, and compared at one error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import process_time
from typing import Any

import numpy as np

_ROUNDS = 12
_PATIENCE = 0.4  # s: a run is not repeated once it has had this much


@dataclass
class Run:
    """One contender at one tolerance. `share` is the part of the whole job that `work` does."""

    work: Callable[[], Any]
    share: float = 1.0
    error: float = math.nan
    times: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return min(self.times) / self.share


Field = dict[str, list[Run]]


def race(
    contenders: Field, error: Callable[[Any], float], clock: Callable[[], float] = process_time
) -> Field:
    """Time every run in turn, round after round, so that a busy moment hits them all alike."""
    for _ in range(_ROUNDS):
        for run in (it for runs in contenders.values() for it in runs):
            if sum(run.times) < _PATIENCE:
                begun = clock()
                result = run.work()
                run.times.append(clock() - begun)
                run.error = error(result)
    return contenders


def seconds_at(runs: Sequence[Run], error: float) -> float:
    """From a straight line through log time against log error, which evens out chaos's luck."""
    errors, seconds = np.log([(it.error, it.seconds) for it in runs]).T
    return float(np.exp(np.polyval(np.polyfit(errors, seconds, 1), math.log(error))))


def cell(runs: Sequence[Run], error: float) -> str:
    """That time as text, with a star where the line had to be carried beyond the runs."""
    seconds, errors = seconds_at(runs, error), [it.error for it in runs]
    text = f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
    return text if min(errors) <= error <= max(errors) else f"{text}*"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * it for it in widths], *rows):
        print("|", " | ".join(it.ljust(width) for it, width in zip(row, widths, strict=True)), "|")
    print(flush=True)
