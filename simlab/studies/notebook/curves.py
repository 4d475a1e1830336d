"""Least squares through the notebook's points, with the uncertainty of each fitted value."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.expressions import Name, Node, parse
from simlab.core.values.formulas import CONSTANTS, names_in, parse_formula
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number
from simlab.studies.notebook.book import Column, Notebook, Numbers, down_rows, spread
from simlab.studies.notebook.dimensions import units_of

FITS = {
    "none": tr("No fit"),
    "line": tr("Line"),
    "proportional": tr("Line through the origin"),
    "power": tr("Power law"),
    "formula": tr("Formula"),
}
_FORMULAS = {"line": "slope*x + intercept", "proportional": "slope*x", "power": "factor*x^exponent"}
_STARTS = (1.0, 10.0, 0.1, -1.0, 100.0, 0.01, 1e4, 1e-4)
_MOST_UNKNOWNS = 8
_UNLIKELY = 0.01  # the chance of a χ² below which the error bars are not believed


@dataclass(frozen=True, eq=False)
class Curve:
    """`residuals` and `bars` have an entry for each row, which is NaN if the row was left out."""

    equation: str
    values: dict[str, float]
    errors: dict[str, float]  # one standard deviation; NaN with no point to spare
    units: dict[str, str]
    residuals: Array
    bars: Array
    notes: tuple[str, ...]
    along: Callable[[Array], Array] | None  # y for any x, unless other columns go into it too
    fitted: Array


def read_formula(text: str) -> tuple[str, Node, dict[str, float]]:
    """The two sides of `y = a*sin(w*x); w = 3`, and its first guesses. The left is optional."""
    equation, *rest = text.split(";")
    left, _, right = equation.rpartition("=")
    tree, guesses = parse_formula(right.strip()), {}
    for guess in filter(str.strip, rest):
        name, _, value = (it.strip() for it in guess.partition("="))
        if name not in names_in(tree):
            raise SimlabError(
                tr("{text} is no first guess. Write one as in a*x; a = 2.", text=quoted(guess))
            )
        guesses[name] = read_number(value)
    return left.strip(), tree, guesses


def fit_curve(book: Notebook, x: Column, y: Column) -> Curve:
    is_typed = book.fit == "formula"
    text = book.formula if is_typed else _FORMULAS[book.fit]
    left, tree, guesses = read_formula(text)
    if left and left not in ("y", y.name) and parse(left) != parse(y.formula or "y"):
        raise SimlabError(
            tr("the plot shows {y}, not {left}. Plot that first.", y=y.name, left=quoted(left))
        )
    columns = {"x": x.name} | {it: it for it in book.named if is_typed}
    columns = {name: columns[name] for name in names_in(tree) if name in columns}
    unknowns = [it for it in names_in(tree) if it not in columns and it not in CONSTANTS]
    if not unknowns:  # g has a column once the Moon is chosen, and is still what is sought
        unknowns = [it for it in columns if it != "x" and book.is_held(it)]
        columns = {name: it for name, it in columns.items() if name not in unknowns}
    if not 0 < len(unknowns) <= _MOST_UNKNOWNS:
        raise SimlabError(
            tr(
                "the formula needs 1 to {most} names to fit. Use names that no column has.",
                most=_MOST_UNKNOWNS,
            )
        )
    used = np.isfinite([book.numbers[it] for it in (x.name, y.name, *columns.values())]).all(axis=0)
    xs, ys, count = book.numbers[x.name][used], book.numbers[y.name][used], int(used.sum())
    if count < len(unknowns):
        raise SimlabError(
            tr("this fit needs at least {least} points. Add rows.", least=len(unknowns) + 1)
        )

    def misses(values: Array, numbers: Numbers = book.numbers) -> Array:
        checkpoint()
        given = {name: numbers[it][used] for name, it in columns.items()}
        model = down_rows(tree, given | dict(zip(unknowns, values, strict=True)), count)
        return numbers[y.name][used] - model

    tried = dict.fromkeys(tuple(guesses.get(it, start) for it in unknowns) for start in _STARTS)
    starts = [np.array(it) for it in tried]
    if book.fit == "power":
        starts = [_power_law(xs, ys)]
    size = np.full(count, np.abs(ys).max() or 1.0)
    values = _best(misses, size, starts if is_typed else starts[:1])
    for _ in range(20):  # the bars of x count by the slope, so they and the fit settle together
        bars = spread(misses(values), (misses(values, it) for it in book.nudged))
        if not (weighted := bool(bars.all())):
            break
        values, before = _best(misses, bars, [values]), values
        if np.allclose(values, before, rtol=1e-8, atol=0):
            break
    scales = bars if weighted else size
    errors = _deviations(lambda it: misses(it) / scales, values, ys / scales, unknowns)
    factor, note = _scatter(misses(values) / scales, count - len(unknowns), weighted)
    notes = [note]
    if bars.any() and not weighted:
        notes.append(tr("Some points have no error bar, so all count alike."))
    if is_typed and x.name not in columns.values():
        notes.append(tr("The formula does not use {name}.", name=x.name))
    found = dict(zip(unknowns, values.tolist(), strict=True))

    def along(places: Array) -> Array:
        return down_rows(tree, {**dict.fromkeys(columns, places), **found}, len(places))

    def by_row(numbers: Array) -> Array:
        whole = np.full(len(book.rows), math.nan)
        whole[used] = numbers
        return whole

    known = {name: book.units[it] for name, it in columns.items()} | {"": book.units[y.name]}
    right = text.split(";")[0].rpartition("=")[2].strip()
    if not is_typed:
        right = right.replace("*x", f"*{x.name if x.name.isidentifier() else f'({x.name})'}")
    return Curve(
        f"{y.name} = {right}",
        found,
        dict(zip(unknowns, (factor * errors).tolist(), strict=True)),
        units_of(Name(""), tree, known, unknowns),
        by_row(misses(values)),
        by_row(bars),
        tuple(notes),
        along if set(columns.values()) <= {x.name} else None,
        by_row(ys - misses(values)),
    )


def _power_law(xs: Array, ys: Array) -> Array:
    """A first guess, from the line through the logarithms."""
    if (xs < 0).any():
        raise SimlabError(tr("a power law needs x of 0 or more. Delete the other rows."))
    kept = (xs > 0) & (ys != 0)
    lines = np.column_stack([np.ones(kept.sum()), np.log(xs[kept])])
    level, exponent = np.linalg.lstsq(lines, np.log(np.abs(ys[kept])), rcond=None)[0]
    return np.array([math.copysign(math.exp(min(level, 700)), ys.sum()), exponent])


def _best(misses: Callable[[Array], Array], scales: Array, starts: list[Array]) -> Array:
    """The least of the minima that these starts lead to. Of equal ones, the first."""
    from scipy.optimize import least_squares

    def scaled(values: Array) -> Array:  # where the formula has no value, it is far off
        return np.nan_to_num(misses(values) / scales, nan=1e50).clip(-1e50, 1e50)

    best, least = None, math.inf
    with np.errstate(all="ignore"):
        for start in (it for it in starts if np.isfinite(misses(it)).all()):
            for _ in range(2):  # again, with steps that suit the size of what was found
                unit = np.where(start == 0, 1, np.abs(start))
                start = (
                    unit
                    * least_squares(
                        lambda it, unit=unit: scaled(it * unit),
                        start / unit,
                        "3-point",
                        x_scale="jac",
                        ftol=1e-14,
                        xtol=1e-14,
                        gtol=None,
                        max_nfev=100,
                    ).x
                )
            if (cost := np.sum(scaled(start) ** 2)) < least * (1 - 1e-6) - 1e-24:
                best, least = start, cost
    if best is None or not np.isfinite(misses(best)).all():
        raise SimlabError(
            tr("the formula has no value in some rows. Give first guesses, as in a*x; a = 2.")
        )
    return best


def _deviations(
    misses: Callable[[Array], Array], values: Array, ys: Array, names: list[str]
) -> Array:
    """The roots of the diagonal of (JᵀJ)⁻¹."""
    slopes = []
    for index, value in enumerate(values):
        step = np.eye(len(values))[index] * 1e-5 * (abs(value) or 1)
        for _ in range(12):  # a value near 0 needs a larger step than its own size suggests
            change = np.nan_to_num(misses(values + step) - misses(values - step))
            if np.abs(change).max() > 1e-8 * np.abs(ys).max():
                break
            step = 100 * step
        slopes.append(change / (2 * step[index]))
    sizes = np.linalg.norm(slopes, axis=1)
    _, singular, turns = np.linalg.svd(np.transpose(slopes) / np.where(sizes, sizes, 1), False)
    if singular[-1] < 1e-7:
        tied = [name for name, it in zip(names, turns[-1], strict=True) if abs(it) > 0.01]
        raise SimlabError(
            tr(
                "these points cannot determine {names}. Vary more, or fit fewer names.",
                names=", ".join(tied),
            )
        )
    return np.linalg.norm(turns.T / singular, axis=1) / sizes


def _scatter(misses: Array, spare: int, weighted: bool) -> tuple[float, str]:
    """The factor on the uncertainties, and a sentence on where they come from."""
    from scipy.special import chdtrc

    if not spare:
        return 1 if weighted else math.nan, tr("No point is left to check the fit. Add rows.")
    square = float(misses @ misses)
    ratio = square / spare
    if not weighted:
        return math.sqrt(ratio), tr("± is one standard deviation, from the points' scatter.")
    if chdtrc(spare, square) > _UNLIKELY:
        return 1, tr(
            "± is one standard deviation, from the error bars. χ²/ν = {ratio:.2g}.", ratio=ratio
        )
    return math.sqrt(ratio), tr(
        "χ²/ν = {ratio:.3g}: the points miss by more than their bars, so ± is widened to match.",
        ratio=ratio,
    )
