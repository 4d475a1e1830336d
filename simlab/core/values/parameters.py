"""A parameter is declared once. Sliders, fields, `--set`, files and the manual all read it."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from simlab.core.values.errors import SimlabError, folded, quoted, unknown
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number, split_list, split_matrix, with_unit

T = TypeVar("T")
Values = Mapping[str, Any]

LARGEST = 1e50  # as a limit it stands for none; a product of six such is still a number


@dataclass(eq=False)
class Parameter(Generic[T]):
    """Declared on a `Configurable`; read from an instance, it is that instance's value."""

    default: Any
    _: KW_ONLY
    help: str
    label: str = ""
    group: str = ""  # a section of the panel that opens on demand; "" is always in view
    starts: bool = False  # a starting value: changing it starts the run again
    name: str = field(default="", init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.label = self.label or name.replace("_", " ").capitalize()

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

    def compact(self, value: T) -> T:
        """The shortest value that stands for this one."""
        return value


@dataclass(eq=False)
class Flag(Parameter[bool]):
    _WORDS: ClassVar = {
        **dict.fromkeys(("true", "yes", "on", "1"), True),
        **dict.fromkeys(("false", "no", "off", "0", "0.0"), False),
        "1.0": True,
    }

    def read(self, value: Any, degrees: bool = False) -> bool:
        if (word := folded(value)) not in self._WORDS:
            raise SimlabError(
                tr(
                    "{name} must be true or false, not {value}.",
                    name=self.name,
                    value=quoted(value),
                )
            )
        return self._WORDS[word]

    def allowed(self) -> str:
        return tr("true or false")


@dataclass(eq=False)
class Choice(Parameter[str]):
    options: tuple[str, ...]

    def read(self, value: Any, degrees: bool = False) -> str:
        for option in sorted(self.options, key=lambda it: it != str(value)):  # M before m
            if folded(option) == folded(value):
                return option
        raise unknown(
            tr("no {name} {value}.", name=self.name, value=quoted(value)), value, self.options
        )

    def allowed(self) -> str:
        return ", ".join(self.options)


@dataclass(eq=False)
class Numeric(Parameter[T]):
    """Numbers within hard `limits`. A slider covers `span`, the part of them in everyday use."""

    unit: str
    limits: tuple[float, float]
    _: KW_ONLY
    span: tuple[float, float] | None = None
    log: bool = False
    landmarks: Mapping[str, float] = field(default_factory=dict)  # named values, such as "Moon"

    def read_one(self, value: Any, degrees: bool = False, place: str = "it") -> float:
        for name, landmark in self.landmarks.items():
            if isinstance(value, str) and folded(value) == folded(name):
                return landmark
        try:
            number = read_number(value, self.unit, degrees)
        except SimlabError as error:
            raise SimlabError(f"{self.name}: {error}") from None
        low, high = self.limits
        if low <= number <= high:
            return number
        unit, factor = self.unit, 1.0
        if degrees:
            unit, factor = unit.replace("rad", "°"), 180 / math.pi
        if number <= 0 < low:
            need = tr("above {value}", value=with_unit("0", unit))
        elif number < low and high == LARGEST:
            need = with_unit(tr("at least {low:g}", low=low * factor), unit)
        elif low == -LARGEST and number > high:
            need = with_unit(tr("at most {high:g}", high=high * factor), unit)
        else:
            need = with_unit(
                tr("from {low:g} to {high:g}", low=low * factor, high=high * factor), unit
            )
        verb = "is" if place == "it" else "has"
        raise SimlabError(
            tr(
                "{name} must be {need}, but {place} {verb} {number:g}.",
                name=self.name,
                need=need,
                place=place,
                verb=verb,
                number=number * factor,
            )
        )

    def allowed(self) -> str:
        low, high = self.limits
        if high == LARGEST:
            return "any" if low == -LARGEST else tr("{low:g} or more", low=low)
        return (
            tr("{high:g} or less", high=high)
            if low == -LARGEST
            else tr("{low:g} to {high:g}", low=low, high=high)
        )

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
    def read(self, value: Any, degrees: bool = False) -> float:
        return self.read_one(value, degrees)


@dataclass(eq=False)
class Count(Numeric[int]):
    def read(self, value: Any, degrees: bool = False) -> int:
        number = self.read_one(value)
        if abs(number - round(number)) > 1e-9:
            raise SimlabError(
                tr(
                    "{name} must be a whole number, but it is {number:g}.",
                    name=self.name,
                    number=number,
                )
            )
        return round(number)


@dataclass(eq=False)
class Listed(Numeric[T]):
    """Several entries. With `per`, one for each of that count, and a single one stands for all."""

    _: KW_ONLY
    per: str = ""
    item: str = "link"
    most: int = 1000

    def entries(self, value: Any) -> list[Any]:
        if hasattr(value, "tolist"):  # numpy, sympy or pandas
            value = value.tolist()
        entries = value if isinstance(value, list | tuple | range) else [value]
        if len(entries) > self.most:
            raise SimlabError(
                tr(
                    "{name} may have {most} entries, not {count}.",
                    name=self.name,
                    most=self.most,
                    count=len(entries),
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
        items = self.entries(split_list(value) if isinstance(value, str) else value)
        if self.parts and len(items) != len(self.parts):
            form = f"[{', '.join(self.parts)}]"
            raise SimlabError(
                tr(
                    "{name} must be {form}, but it has {count} entries.",
                    name=self.name,
                    form=form,
                    count=len(items),
                )
            )
        return tuple(
            self.read_one(item, degrees, self.place(index) if len(items) > 1 else "it")
            for index, item in enumerate(items)
        )

    def place(self, index: int) -> str:
        return self.parts[index] if self.parts else f"{self.item} {index + 1}"


@dataclass(eq=False)
class Matrix(Listed[tuple[tuple[float, ...], ...]]):
    """Rows of equal length. With `columns`, each row has exactly those; else a list is a column."""

    _: KW_ONLY
    columns: tuple[str, ...] = ()
    item: str = "row"

    def read(self, value: Any, degrees: bool = False) -> tuple[tuple[float, ...], ...]:
        given = split_matrix(value) if isinstance(value, str) else value
        rows = [self.entries(row) for row in self.entries(given)]
        if len(rows) == len(self.columns) > 1 and all(len(row) == 1 for row in rows):
            rows = [[cell for (cell,) in rows]]
        for index, row in enumerate(rows):
            width = len(self.columns or rows[0]) or 1
            if len(row) != width:
                form = f" ({', '.join(self.columns)})" if self.columns else ""
                raise SimlabError(
                    tr(
                        "each {item} of {name} must have {width} entries{form}, but {item} "
                        "{index} has {count}.",
                        item=self.item,
                        name=self.name,
                        width=width,
                        form=form,
                        index=index + 1,
                        count=len(row),
                    )
                )
        return tuple(
            tuple(self.read_one(cell, degrees, f"{self.item} {index + 1}") for cell in row)
            for index, row in enumerate(rows)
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
            changes[parameter.name] = parameter.read(value)
        self.values: dict[str, Any] = {**base, **changes}
        self._fit_lists(changes)
        self.check()

    def replace(self, changes: Values) -> Self:
        return type(self)(changes, self.values)

    def check(self) -> None:
        """Raise `SimlabError` if the values, each valid alone, do not go together."""

    @classmethod
    def parameter(cls, name: str) -> Parameter[Any]:
        """The parameter of this name, in any letter case where that leaves no doubt."""
        if name in cls.schema:
            return cls.schema[name]
        alike = [it for key, it in cls.schema.items() if folded(key) == folded(name)]
        if len(alike) != 1:
            raise unknown(
                tr("no parameter {name} in {name2}.", name=quoted(name), name2=cls.name),
                name,
                cls.schema,
            )
        return alike[0]

    def _fit_lists(self, changes: dict[str, Any]) -> None:
        """Give each per-link list its count. A list sets a count that was not itself given."""
        lists = [it for it in self.schema.values() if isinstance(it, Listed) and it.per]
        for it in lists:
            if len(changes.get(it.name, ())) > 1 and it.per not in changes:
                count = self.schema[it.per].read(len(changes[it.name]))
                changes[it.per] = self.values[it.per] = count
        for it in lists:
            entries, count = self.values[it.name], self.values[it.per]
            if it.name in changes and len(entries) not in (1, count):
                raise SimlabError(
                    tr(
                        "{name} has {count} entries, but {per} is {count2}. "
                        "Give one for each {item}, or one for all.",
                        name=it.name,
                        count=len(entries),
                        per=it.per,
                        count2=count,
                        item=it.item,
                    )
                )
            self.values[it.name] = (entries + entries[-1:] * count)[:count]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, self.values)
