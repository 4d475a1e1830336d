"""A parameter is declared once. Sliders, fields, `--set`, files and the manual all read it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, overload

from simlab.core.values.errors import SimlabError, folded, quoted, unknown
from simlab.core.values.limits import beyond_limits, limits_in_words
from simlab.core.values.messages import joined, label_of, tr, tr_count, worded
from simlab.core.values.numbers import read_number, told_apart
from simlab.core.values.pasting import list_in, matrix_in
from simlab.core.values.sheets import Width

T = TypeVar("T")
Values = Mapping[str, Any]


class Item(NamedTuple):
    """What the entries of a list are called: one of them by its number, and all together."""

    one: Callable[[int], str]
    all: str


ITEMS = {
    "entry": Item(lambda number: tr("entry {number}", number=number), tr("all entries")),
    "input": Item(lambda number: tr("input {number}", number=number), tr("all inputs")),
    "joint": Item(lambda number: tr("joint {number}", number=number), tr("all joints")),
    "link": Item(lambda number: tr("link {number}", number=number), tr("all links")),
    "row": Item(lambda number: tr("row {number}", number=number), tr("all rows")),
    "state": Item(lambda number: tr("state {number}", number=number), tr("all states")),
    "waypoint": Item(lambda number: tr("waypoint {number}", number=number), tr("all waypoints")),
}


@dataclass(eq=False)
class Parameter(Generic[T]):
    """Declared on a `Configurable`; read from an instance, it is that instance's value."""

    default: Any
    _: KW_ONLY
    help: str
    label: str = ""
    group: str = ""  # the title of a section of the panel that opens on demand
    starts: bool = False  # a starting value: changing it starts the run again
    name: str = field(default="", init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.label = self.label or label_of(name)

    def named(self, name: str) -> Self:
        """For a parameter that no class declares."""
        self.__set_name__(object, name)
        return self

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: "Configurable", owner: type) -> T: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Self: ...
    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else instance.values[self.name]

    def read(self, value: Any, degrees: bool = False) -> T:
        """The checked value of whatever a user gave. With `degrees`, plain text is in degrees."""
        raise NotImplementedError

    def allowed(self) -> str:
        """What may be given, in words."""
        raise NotImplementedError

    @property
    def takes_one_number(self) -> bool:
        """Whether a single number sets all of it, so that it can be swept."""
        return False

    def compact(self, value: T) -> T:
        """The shortest value that stands for this one."""
        return value

    def spoken(self, written: str) -> str:
        """What the window calls a value that a file writes as a word."""
        return written

    def error(self, message: str) -> SimlabError:
        return SimlabError(message, self.name)


@dataclass(eq=False)
class Flag(Parameter[bool]):
    _WORDS: ClassVar = {
        **dict.fromkeys(("true", "yes", "on", "1"), True),
        **dict.fromkeys(("false", "no", "off", "0", "0.0"), False),
        "1.0": True,
    }

    def read(self, value: Any, degrees: bool = False) -> bool:
        if (word := folded(value)) not in self._WORDS:
            raise self.error(
                tr(
                    "{name} must be true or false, not {value}.",
                    name=self.name,
                    value=quoted(value),
                )
            )
        return self._WORDS[word]

    def spoken(self, written: str) -> str:
        return {"true": tr("yes"), "false": tr("no")}.get(written, written)

    def allowed(self) -> str:
        return tr("true or false")


@dataclass(eq=False)
class Choice(Parameter[str]):
    options: tuple[str, ...]
    _: KW_ONLY
    labels: Mapping[str, str] = field(default_factory=dict)  # what a menu calls the options

    def read(self, value: Any, degrees: bool = False) -> str:
        for option in sorted(self.options, key=lambda it: it != str(value)):  # M before m
            if folded(option) == folded(value):
                return option
        cause = tr("no {name} {value}.", name=self.name, value=quoted(value))
        raise unknown(cause, value, self.options, self.name)

    def spoken(self, written: str) -> str:
        return self.labels.get(written) or worded(written)

    def allowed(self) -> str:
        return ", ".join(self.options)

    def among(self, things: Iterable[Any], default: str = "") -> "Choice":
        """The same choice, of things that have a `name` and a `label`. The first is the default."""
        labels = {it.name: it.label for it in things}
        options = tuple(labels)
        return replace(self, default=default or options[0], options=options, labels=labels)


@dataclass(eq=False)
class Numeric(Parameter[T]):
    """Numbers within hard `limits`. A slider covers `span`, the part of them in everyday use."""

    unit: str
    limits: tuple[float, float]
    _: KW_ONLY
    span: tuple[float, float] | None = None
    log: bool = False
    landmarks: Mapping[str, float] = field(default_factory=dict)  # named values, such as "Moon"

    def read_one(self, value: Any, degrees: bool = False, place: str = "") -> float:
        """`place` says which entry of a list it is."""
        for name, landmark in self.landmarks.items():
            if isinstance(value, str) and folded(value) == folded(name):
                return landmark
        try:
            number = read_number(value, self.unit, degrees)
        except SimlabError as error:
            raise self.error(tr("{name}: {error}", name=self.name, error=error)) from None
        if not self.limits[0] <= number <= self.limits[1]:
            cause = beyond_limits(self.name, number, self.limits, self.unit, degrees, place)
            raise self.error(cause)
        return number

    def allowed(self) -> str:
        return limits_in_words(*self.limits)

    def at_fraction(self, fraction: float) -> float:
        """The value of a slider at `fraction` of its travel."""
        low, high = self.span or self.limits
        fraction = min(max(fraction, 0.0), 1.0)
        value = low * (high / low) ** fraction if self.log else low + (high - low) * fraction
        return min(max(value, low), high)

    def fraction_of(self, value: float) -> float:
        low, high = self.span or self.limits
        if low == high:
            return 0.0
        value = min(max(value, low), high)
        if self.log:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)


@dataclass(eq=False)
class Number(Numeric[float]):
    takes_one_number = True

    def read(self, value: Any, degrees: bool = False) -> float:
        return self.read_one(value, degrees)


@dataclass(eq=False)
class Count(Numeric[int]):
    takes_one_number = True

    def read(self, value: Any, degrees: bool = False) -> int:
        number = self.read_one(value)
        if abs(number - round(number)) > 1e-9:
            raise self.error(
                tr(
                    "{name} must be a whole number, but it is {value}.",
                    name=self.name,
                    value=told_apart(number, round(number))[0],
                )
            )
        return round(number)


@dataclass(eq=False)
class Listed(Numeric[T]):
    """Several entries. With `per`, one for each of that count, and a single one stands for all."""

    _: KW_ONLY
    per: str = ""
    item: str = "link"  # a key of `ITEMS`; with any other, they are plain entries
    most: int = 1000

    @property
    def called(self) -> Item:
        return ITEMS.get(self.item, ITEMS["entry"])

    def entries(self, value: Any) -> list[Any]:
        if hasattr(value, "tolist"):  # numpy, sympy or pandas
            value = value.tolist()
        entries = value if isinstance(value, list | tuple | range) else [value]
        if len(entries) > self.most:
            raise self.error(
                tr(
                    "{name} may have {most} entries, not {given}.",
                    name=self.name,
                    most=self.most,
                    given=len(entries),
                )
            )
        return list(entries)

    def compact(self, value: Any) -> Any:
        return value[:1] if self.per and len(set(value)) == 1 else value


@dataclass(eq=False)
class Numbers(Listed[tuple[float, ...]]):
    """A list of numbers. With `parts`, such as ("x", "y"), exactly one for each of them."""

    _: KW_ONLY
    parts: tuple[str, ...] = ()

    def read(self, value: Any, degrees: bool = False) -> tuple[float, ...]:
        if isinstance(value, str):
            value = list_in(value, self.name, self.unit, degrees)
        items = self.entries(value)
        if self.parts and len(items) != len(self.parts):
            raise self.error(
                tr_count(
                    "{name} must be [{parts}], but it has {count} entry.",
                    "{name} must be [{parts}], but it has {count} entries.",
                    len(items),
                    name=self.name,
                    parts=joined(map(worded, self.parts), ", "),
                )
            )
        low, high = self.limits
        if not degrees and all(type(it) is float and low < it < high for it in items):
            return tuple(items)  # as programs give them, in loops of thousands of runs
        return tuple(
            self.read_one(item, degrees, self.place(index) if len(items) > 1 else "")
            for index, item in enumerate(items)
        )

    @property
    def takes_one_number(self) -> bool:
        return bool(self.per)

    def place(self, index: int) -> str:
        return worded(self.parts[index]) if self.parts else self.called.one(index + 1)


@dataclass(eq=False)
class Matrix(Listed[tuple[tuple[float, ...], ...]]):
    """Rows of equal length. With `columns`, each row has exactly those; else a list is a column."""

    _: KW_ONLY
    columns: tuple[str, ...] = ()
    item: str = "row"
    new_row: tuple[float, ...] = ()  # with one, the grid has buttons to add and remove rows

    def cells(self, row: tuple[float, ...]) -> tuple[float | str, ...]:
        """A row as the grid shows it. A text is a word that `read` takes."""
        return row

    def read(self, value: Any, degrees: bool = False) -> tuple[tuple[float, ...], ...]:
        if isinstance(value, str):
            # Like its default, a matrix such as A has several columns, so `0,1` is two numbers.
            is_wide = self.columns or any(
                len(self.entries(it)) > 1 for it in self.entries(self.default)
            )
            known = Width.SEVERAL if is_wide else Width.ANY
            value = matrix_in(value, self.name, self.unit, degrees, known, self.columns)
        rows = [self.entries(row) for row in self.entries(value)]
        if len(rows) == len(self.columns) > 1 and all(len(row) == 1 for row in rows):
            rows = [[cell for (cell,) in rows]]
        for index, row in enumerate(rows):
            width = len(self.columns or rows[0]) or 1
            if len(row) != width:
                columns = joined(map(worded, self.columns), ", ")
                cause = tr_count(
                    "each row of {name} must have {count} entry, but {place} has {given}.",
                    "each row of {name} must have {count} entries, but {place} has {given}.",
                    width,
                    name=self.name,
                    place=self.called.one(index + 1),
                    given=len(row),
                )
                remedy = tr("Give {columns}.", columns=columns) if columns else ""
                raise self.error(joined([cause, remedy]))
        places = map(self.called.one, range(1, len(rows) + 1))
        return tuple(
            tuple(self.read_one(cell, degrees, place) for cell in row)
            for place, row in zip(places, rows, strict=True)
        )


class Configurable:
    """Something with declared parameters, and one checked value for each. It never changes."""

    name: ClassVar[str]
    schema: ClassVar[dict[str, Parameter[Any]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        declared = {name: it for name, it in vars(cls).items() if isinstance(it, Parameter)}
        cls.schema = {**cls.schema, **declared}

    def __init__(self, given: Values | None = None, base: Values | None = None) -> None:
        """`given` is checked, and takes the place of `base` or else of the defaults."""
        base = base or {name: it.read(it.default) for name, it in self.schema.items()}
        changes = {}
        for name, value in (given or {}).items():
            parameter = self.parameter(name)
            try:
                changes[parameter.name] = parameter.read(value)
            except SimlabError as error:  # whatever kind of parameter raised it
                raise parameter.error(error.message) from None
        self.values: dict[str, Any] = {**base, **changes}
        self._fit_lists(changes)
        self.check()

    def replace(self, changes: Values) -> Self:
        return type(self)(changes, self.values)

    def check(self) -> None:
        """Raise `SimlabError` if the values, each valid alone, do not go together.

        Its `about` is the parameter to change, by which a file's line is found.
        """

    @classmethod
    def parameter(cls, name: str) -> Parameter[Any]:
        """The parameter of this name, in any letter case where that leaves no doubt."""
        if name in cls.schema:
            return cls.schema[name]
        alike = [it for key, it in cls.schema.items() if folded(key) == folded(name)]
        if len(alike) != 1:
            cause = tr("no parameter {name} in {owner}.", name=quoted(name), owner=cls.name)
            raise unknown(cause, name, cls.schema, str(name))
        return alike[0]

    def _fit_lists(self, changes: dict[str, Any]) -> None:
        """Give each per-link list its count. A list sets a count that was not itself given."""
        lists = [it for it in self.schema.values() if isinstance(it, Listed) and it.per]
        for it in lists:
            if len(changes.get(it.name, ())) > 1 and it.per not in changes:
                try:
                    count = self.schema[it.per].read(len(changes[it.name]))
                except SimlabError as error:
                    raise it.error(error.message) from None
                changes[it.per] = self.values[it.per] = count
        for it in lists:
            entries, count = self.values[it.name], self.values[it.per]
            if it.name in changes and len(entries) not in (1, count):
                raise it.error(
                    tr_count(
                        "{name} has {count} entry, but {per} is {wanted}. "
                        "Give that many, or one for all.",
                        "{name} has {count} entries, but {per} is {wanted}. "
                        "Give that many, or one for all.",
                        len(entries),
                        name=it.name,
                        per=it.per,
                        wanted=count,
                    )
                )
            self.values[it.name] = (entries + entries[-1:] * count)[:count]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, self.values)
