"""Lines of code that solve M·x = b for a symmetric positive definite M, and skip its zeros."""

from collections.abc import Iterable, Sequence
from itertools import combinations

_MOST_IN_ORDER = 12  # unknowns: too few for the order to save much, and it decides the rounding


class Elimination:
    """L·D·Lᵀ, unrolled. `cells` are the (i, j) with j < i where M is not 0: by default, all."""

    def __init__(self, n: int, cells: Iterable[tuple[int, int]] | None = None) -> None:
        coupled: dict[int, set[int]] = {i: set() for i in range(n)}
        for i, j in combinations(range(n), 2) if cells is None else cells:
            coupled[i].add(j)
            coupled[j].add(i)
        self._given = {(i, j) for i in coupled for j in (i, *coupled[i])}
        self._below: dict[int, list[int]] = {}  # each pivot in turn, and the rows that it changes
        while coupled:
            # Least coupled first: a cart taken before its 60 pendulums would couple them all.
            pivot = min(coupled, key=lambda it: len(coupled[it]) if n > _MOST_IN_ORDER else it)
            self._below[pivot] = rows = sorted(coupled.pop(pivot))
            for i in rows:
                coupled[i] = coupled[i].union(rows) - {i, pivot}

    def factoring(self) -> list[str]:
        """From the lower triangle `m`, the factors `l` and the inverse pivots `d`."""
        lines, filled = [], set(self._given)
        for j, rows in self._below.items():
            lines.append(f"d{j} = 1 / m{j}_{j} if m{j}_{j} > 0 else math.nan")
            for count, i in enumerate(rows, 1):
                lines.append(f"l{i}_{j} = {_cell(i, j)} * d{j}")
                for k in rows[:count]:
                    change = "-= " if (i, k) in filled else "= -"
                    lines.append(f"m{i}_{k} {change}l{i}_{j} * {_cell(k, j)}")
                    filled.add((i, k))
        return lines

    def solving(self, x: Sequence[str]) -> list[str]:
        """After `factoring`, turn the right-hand side in the variables `x` into the answer."""
        below = self._below
        lines = [f"{x[i]} -= l{i}_{j} * {x[j]}" for j, rows in below.items() for i in rows]
        for j in reversed(below):
            known = "".join(f" - l{i}_{j} * {x[i]}" for i in below[j])
            lines.append(f"{x[j]} = {x[j]} * d{j}{known}")
        return lines


def _cell(i: int, j: int) -> str:
    return f"m{max(i, j)}_{min(i, j)}"
