"""Sentences for people. Each is written whole, in English, and translated only when it is shown.

    tr("there is no folder {folder}. Make it, or choose another.", folder=path.parent)

A `Message` is that English text, so Python, files and CSV headings get English. It also keeps its
template and its blanks, from which `translated` says it in the user's language. Joining, slicing or
formatting one gives a plain string that stays English: use a blank, or `joined`.

Numbers are written with points everywhere, and `translated` gives them the language's decimal mark,
in blanks and in plain strings. What a user wrote is kept from that by `verbatim`.
"""

import gettext
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from numbers import Number
from string import Formatter
from typing import Any, Self

from simlab.core.values.commas import punctuated, with_commas

ENGLISH = gettext.NullTranslations()

_catalogue, _decimal_mark = ENGLISH, "."


class _Verbatim(str):
    """Text that is ready to be shown."""

    __slots__ = ()


class Message(str):
    id: str  # the template: the same in every language, and whatever fills its blanks
    blanks: Mapping[str, Any]
    plural: str = ""  # the template for a `count` other than 1
    _said: tuple[object, str] = (None, "")  # its last translation, and from which catalogue

    def __new__(cls, id: str, blanks: Mapping[str, Any], plural: str = "") -> Self:
        template = plural if plural and blanks["count"] != 1 else id
        self = super().__new__(cls, _formatted(template, blanks))
        self.id, self.blanks, self.plural = id, blanks, plural
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.id, self.blanks, self.plural)

    def template(self) -> str:
        """In the user's language."""
        if self.plural:
            return _catalogue.ngettext(self.id, self.plural, self.blanks["count"])
        return _catalogue.gettext(self.id)

    def in_language(self) -> str:
        if _catalogue is ENGLISH:
            return self
        if self._said[0] is not _catalogue:  # a label is drawn in every frame
            self._said = _catalogue, _Verbatim(_filled(self.template(), self.blanks))
        return self._said[1]


class _Arrangement(Message):
    """Its template has no words, so it is in no catalogue."""

    def template(self) -> str:
        if _decimal_mark == ".":
            return self.id
        return punctuated(self.id, _filled(self.id, self.blanks))


class _Glossed(Message):
    def template(self) -> str:
        label = self.blanks["label"]
        said = translated(label)
        return self.id if said == label else f"{self.id} ({said[0].lower()}{said[1:]})"


class _Labelled(Message):
    def template(self) -> str:
        return self.id if _catalogue is ENGLISH else "{label}"


def tr(template: str, /, **blanks: Any) -> str:
    """A sentence or a label. The template is a literal, so that the catalogue can collect it."""
    return Message(template, blanks)


def tr_count(singular: str, plural: str, count: int, /, **blanks: Any) -> str:
    """A sentence whose form depends on a number, which fills the blank `count`."""
    return Message(singular, {"count": count, **blanks}, plural)


def arranged(form: str, /, **blanks: Any) -> str:
    """Messages and values set out with signs alone, as in "{name} [{unit}]"."""
    return _Arrangement(form, blanks)


def joined(parts: Iterable[object], separator: str = " ") -> str:
    """Whole sentences, or the items of a list, in a row. Empty ones are left out."""
    blanks = {f"part{i}": it for i, it in enumerate(parts) if it != ""}
    return _Arrangement(separator.join(f"{{{name}}}" for name in blanks), blanks)


def worded(text: str) -> str:
    """Words that come from data, such as a choice's option, for a catalogue that may have them."""
    return Message(text.replace("{", "{{").replace("}", "}}"), {}) if text else ""


def label_of(name: str) -> str:
    """The label of something that has only a name: "Max force" for `max_force`."""
    return worded(name.replace("_", " ").replace("-", " ").capitalize())


def equated(label: str, value: str) -> str:
    """A label and its value, which no line break parts."""
    return arranged("{label}\u00a0=\u00a0{value}", label=label, value=value)


def glossed(name: str, label: str = "") -> str:
    """A name that is typed, and so stays. Its meaning is added in a language that has one."""
    return _Glossed(name, {"label": label or label_of(name)}) if name.isidentifier() else name


def labelled(name: str, label: str) -> str:
    """A name that heads data. Scripts and CSVs get the name, and other languages its label."""
    return _Labelled(name.replace("{", "{{").replace("}", "}}"), {"label": label})


def verbatim(text: str) -> str:
    """A name, a formula or a user's own words, whose points are no decimal marks to change."""
    return text if isinstance(text, Message) else _Verbatim(text)


def translated(text: object) -> str:
    """A message, or an error that has one, in the user's language; other text with its numbers so.

    To translate the result again changes nothing.
    """
    if type(text) is str:
        return text if _decimal_mark == "." else _with_commas(text)
    text = getattr(text, "message", text)
    if isinstance(text, Message):
        return text.in_language()
    return text if isinstance(text, _Verbatim) else str(text)


@lru_cache(maxsize=4096)  # the same ticks and values, frame after frame
def _with_commas(text: str) -> str:
    return _Verbatim(with_commas(text))


def sentence(text: object) -> str:
    """`translated`, with a capital. A name, a value or a file that opens it keeps its letters."""
    text = getattr(text, "message", text)
    if not isinstance(text, Message) or not (template := text.template()):
        return translated(text)
    words, blank, *_ = next(iter(Formatter().parse(template)))
    if words or not blank or not isinstance(first := text.blanks[blank], str | Exception):
        return _Verbatim(_filled(template[0].upper() + template[1:], text.blanks))
    return _Verbatim(_filled(template, {**text.blanks, blank: sentence(first)}))


def language() -> gettext.NullTranslations:
    """The catalogue in use, for whatever keeps a picture of words."""
    return _catalogue


def decimal_mark() -> str:
    return _decimal_mark


def use_catalogue(catalogue: gettext.NullTranslations, decimal_mark: str = ".") -> None:
    global _catalogue, _decimal_mark
    _catalogue, _decimal_mark = catalogue, decimal_mark


class _Commas(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        text = format(value, format_spec)
        if isinstance(value, Number):  # its commas part the thousands
            return text.replace(",", "\u00a0").replace(".", ",").replace("%", "\u00a0%")
        return with_commas(text) if isinstance(value, list | tuple) else text


def _filled(template: str, blanks: Mapping[str, Any]) -> str:
    texts = {name: translated(it) for name, it in blanks.items() if isinstance(it, str | Exception)}
    return _formatted(template, {**blanks, **texts}, _decimal_mark)


def _formatted(template: str, blanks: Mapping[str, Any], mark: str = ".") -> str:
    """No sentence may say "at most 1e+06, but it is 1e+06"."""
    if template.count(":g}") > 1:
        numbers = [
            blanks[it] for _, it, form, _ in Formatter().parse(template) if it and form == "g"
        ]
        template = template.replace(":g}", f":.{telling_digits(numbers)}g}}")
    return template.format_map(blanks) if mark == "." else _Commas().vformat(template, (), blanks)


def telling_digits(numbers: Collection[float]) -> int:
    """Six, or as many more as show that these differ."""
    distinct = len(set(numbers))
    return next((n for n in range(6, 17) if len({f"{it:.{n}g}" for it in numbers}) >= distinct), 17)
