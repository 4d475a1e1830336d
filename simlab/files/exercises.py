"""What an exercise says and asks, and each student's own values: a setup's [exercise] table."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import tomli_w

from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number, shown_unit
from simlab.core.values.parameters import Count, Numeric, Parameter
from simlab.core.values.reports import Table, heading
from simlab.files.document import Document, inline

MOST_LETTERS = {"title": 200, "instructions": 20_000, "student": 200, "answer": 200}

_UNCERTAINTY = re.compile(r"\s*(?:±|\+/?-)\s*[\d.,]+(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Tolerance:
    size: float
    relative: bool

    def admits(self, answer: float, truth: float) -> bool:
        allowed = self.size / 100 * abs(truth) if self.relative else self.size
        return abs(answer - truth) <= allowed * (1 + 1e-9)  # the edge is in, however it rounds


@dataclass(frozen=True)
class Exercise:
    """The mappings go by the names of hidden parameters. One with a tolerance is asked for."""

    title: str = ""
    instructions: str = ""
    tolerances: Mapping[str, Tolerance] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    student: str = ""
    answers: Mapping[str, str] = field(default_factory=dict)  # as they were typed

    def __bool__(self) -> bool:
        return bool(self.title or self.instructions or self.tolerances or self.ranges)

    @property
    def lacks_name(self) -> bool:
        return bool(self.ranges) and not self.student

    def own_values(self, system: System) -> dict[str, float]:
        """Those of this student; none until there is a name."""
        ranges = self.ranges.items() if self.student else ()
        return {name: _drawn(system.schema[name], ends, self.student) for name, ends in ranges}

    def for_student(self, name: Any) -> "Exercise":
        """Another student's answers go, since they were for other values."""
        student = read_student(name)
        is_same = _identity(student) == _identity(self.student)
        return replace(self, student=student, answers=self.answers if is_same else {})

    def answered(self, parameter: Parameter[Any], text: str) -> "Exercise":
        """With this answer, or without any if it is blank."""
        answers = {name: it for name, it in self.answers.items() if name != parameter.name}
        if text := read_words("answer", text):
            if self.lacks_name:
                raise SimlabError(tr("the value depends on your name. Type that first."))
            _read_answer(parameter, text)
            answers[parameter.name] = text
        return replace(self, answers=answers)

    def is_right(self, system: System, name: str) -> bool | None:
        """None while there is no answer. This is all that a student learns of the true system."""
        if name not in self.answers:
            return None
        answer, truth = _read_answer(system.schema[name], self.answers[name]), system.values[name]
        entries = truth if isinstance(truth, tuple) else (truth,)
        return all(self.tolerances[name].admits(answer, it) for it in entries)


def _identity(student: str) -> str:
    """A name without its capitals, spaces, punctuation and accents, which keyboards vary."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", student).upper().lower())
    return "".join(
        it
        for it in letters.casefold()
        if not unicodedata.category(it).startswith(("Z", "P", "Cc", "Cf"))
        and not 0x300 <= ord(it) <= 0x36F  # the accents of Latin letters
    )


def _drawn(parameter: Parameter[Any], ends: tuple[float, float], student: str) -> float:
    """Teachers keep lists of these, so the rule may never change."""
    low, high = ends
    seed = f"{_identity(student)}\n{parameter.name}\n{low:.9e}\n{high:.9e}"
    number = int.from_bytes(hashlib.sha256(seed.encode()).digest()[:6])
    if isinstance(parameter, Count):
        return int(low) + number % int(high - low + 1)
    decimals = 4 - int(f"{high - low:e}".partition("e")[2])  # short enough to copy
    return min(max(round(low + (high - low) * (number / 2**48), decimals), low), high)


def class_values(exercise: Exercise, system: System, students: Iterable[Any]) -> Table:
    """A row for each name, with its own values."""
    if not exercise.ranges:
        raise SimlabError(
            tr("this setup gives every student the same values. Give a hidden one a range.")
        )
    own = [exercise.for_student(it) for it in students]
    if not own:
        raise SimlabError(tr("there are no names. Give at least one."))
    header = (heading(it, _numeric(system.schema[it]).unit) for it in exercise.ranges)
    rows: list[tuple[float | str, ...]]
    rows = [(it.student, *it.own_values(system).values()) for it in own]
    return Table(("student", *header), tuple(rows))


def names_in_lines(text: str) -> list[str]:
    """A name to a line. The cells of a line, such as a first and a last name, are one name."""
    return [it.strip() for it in re.sub(r'[\t;,"]+', " ", text).splitlines() if it.strip()]


# What people type, in the file or in the window. There, plain angles are in `degrees`.


def can_be_asked(system: System, name: str) -> bool:
    """Whether it is one number, or a list of one value for all."""
    parameter = system.schema[name]
    return parameter.takes_one_number and np.size(parameter.compact(system.values[name])) == 1


def _numeric(parameter: Parameter[Any]) -> Numeric[Any]:
    assert isinstance(parameter, Numeric)
    return parameter


def read_words(key: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise SimlabError(tr("{key} must be text. Put it in quotes.", key=key))
    text = str(value).encode(errors="replace").decode().strip()
    if len(text) > (most := MOST_LETTERS[key]):
        raise SimlabError(tr("{key} may have {most} characters. Shorten it.", key=key, most=most))
    return text if key == "instructions" else " ".join(text.split())


def read_student(name: Any) -> str:
    if not _identity(student := read_words("student", name)):
        raise SimlabError(tr("{text} is no name. Give one with letters.", text=quoted(student)))
    return student


def read_tolerance(parameter: Parameter[Any], value: Any, degrees: bool = False) -> Tolerance:
    relative = isinstance(value, str) and value.rstrip().endswith("%")
    unit = _numeric(parameter).unit
    size = read_number(value.rstrip()[:-1]) if relative else read_number(value, unit, degrees)
    if size <= 0 or (relative and size >= 100):
        raise SimlabError(
            tr('a tolerance must be above 0, and below 100 %. Give one such as "2 %".')
        )
    return Tolerance(size, relative)


def read_range(system: System, name: str, ends: Any) -> tuple[float, float]:
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise SimlabError(tr("a range is two values. Write {name} = [least, most].", name=name))
    low, high = (_numeric(system.schema[name]).read_one(it) for it in ends)
    if low >= high:
        raise SimlabError(
            tr("the range of {name} must rise. Give the least value first.", name=name)
        )
    for end in (low, high):
        system.replace({name: end})
    return low, high


def _read_answer(parameter: Parameter[Any], text: str) -> float:
    """With no regard to limits or landmarks, and without any uncertainty that follows it."""
    unit = _numeric(parameter).unit
    return read_number(_UNCERTAINTY.sub("", text), unit, shown_unit(unit)[0] != unit)


# The table in a file.


def read_exercise(
    document: Document, table: Any, system: System, hidden: Collection[str]
) -> Exercise:
    table = document.table(table, (*MOST_LETTERS, "tolerance", "range"), "exercise")

    def entries(key: str) -> Iterable[tuple[str, Any]]:
        found = document.table(table.get(key, {}), system.schema, "exercise", key)
        for name in found:
            with document.at("exercise", key, name):
                _check_asked(system, name, hidden)
        return found.items()

    words, tolerances, ranges = {}, {}, {}
    for key in ("title", "instructions"):
        with document.at("exercise", key):
            words[key] = read_words(key, table.get(key, ""))
    for name, value in entries("tolerance"):
        with document.at("exercise", "tolerance", name):
            tolerances[name] = read_tolerance(system.schema[name], value)
    for name, value in entries("range"):
        with document.at("exercise", "range", name):
            ranges[name] = read_range(system, name, value)
    exercise = Exercise(words["title"], words["instructions"], tolerances, ranges)
    if table.get("student", "") != "":
        with document.at("exercise", "student"):
            exercise = exercise.for_student(table["student"])
    for name, value in entries("answer"):
        with document.at("exercise", "answer", name):
            if name not in tolerances:
                raise SimlabError(tr("{name} is not asked for. Give it a tolerance.", name=name))
            exercise = exercise.answered(system.schema[name], value)
    return exercise


def _check_asked(system: System, name: str, hidden: Collection[str]) -> None:
    if name not in hidden:
        raise SimlabError(
            tr('{name} is not hidden. Add hidden = ["{name}"] at the top.', name=name)
        )
    if not can_be_asked(system, name):
        raise SimlabError(
            tr("{name} is not one number, so it has no answer or range. Remove it.", name=name)
        )


def exercise_text(exercise: Exercise, for_export: bool) -> str:
    """An export has only the words: a range with a name, or a right answer, gives the value."""
    words = {it: getattr(exercise, it) for it in ("title", "instructions", "student")}
    text = tomli_w.dumps({key: it for key, it in words.items() if it}, multiline_strings=True)
    tolerances = {
        name: f"{it.size:.15g} %" if it.relative else it.size
        for name, it in exercise.tolerances.items()
    }
    tables = {"tolerance": tolerances, "range": exercise.ranges, "answer": exercise.answers}
    if not for_export:
        text += "".join(f"{key} = {inline(dict(it))}\n" for key, it in tables.items() if it)
    return f"\n[exercise]\n{text}" if text else ""
