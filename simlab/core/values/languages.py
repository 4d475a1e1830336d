"""The languages that Simlab speaks, and the change from one to another."""

import gettext
import locale
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from simlab.core.values.messages import ENGLISH, decimal_mark, language, use_catalogue

__all__ = ["current_language", "decimal_mark", "speaking", "system_language", "use_language"]

LANGUAGES = {"en": "English", "fr": "Français"}
CATALOGUES = Path(__file__).parents[2] / "translations"


def system_language() -> str:
    """That of SIMLAB_LANGUAGE or else of the user's locale, if Simlab speaks it; else English."""
    name = os.environ.get("SIMLAB_LANGUAGE") or locale.setlocale(locale.LC_CTYPE)
    return "fr" if re.match(r"fr(ench)?(?![a-z])", name.lower()) else "en"  # Windows: French_France


def current_language() -> str:
    return language().info().get("language", "en")


def use_language(code: str) -> None:
    """From now on, words and numbers are shown in the language with this key of `LANGUAGES`."""
    if code != current_language():
        use_catalogue(_catalogue(code), "," if code == "fr" else ".")


@contextmanager
def speaking(code: str) -> Iterator[None]:
    """A language for a while, after which a program that called Simlab has its own again."""
    before = current_language()
    use_language(code)
    try:
        yield
    finally:
        use_language(before)


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    if code == "en":
        return ENGLISH
    with (CATALOGUES / f"{code}.mo").open("rb") as file:
        return gettext.GNUTranslations(file)
