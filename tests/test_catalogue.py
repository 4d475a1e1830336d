"""The French catalogue is whole and in step: `python -m tests.catalogue` mends it."""

import gettext
import re
from string import Formatter

import pytest

from tests import catalogue


@pytest.fixture(scope="module")
def entries():
    return [it for it in catalogue.read() if it.id]


def forms(entry):
    """Pairs of English and French: two for a sentence with a plural."""
    if entry.pluralizable:
        return list(zip(entry.id, entry.string, strict=True))
    return [(entry.id, entry.string)]


def blanks(template):
    return {(name, form) for _, name, form, _ in Formatter().parse(template) if name is not None}


def test_the_catalogue_has_every_sentence_and_no_other(entries):
    assert set(catalogue.sentences()) ^ {it.id for it in entries} == set()


def test_every_sentence_is_translated(entries):
    assert [it.id for it in catalogue.untranslated(entries)] == []


def test_a_translation_has_the_blanks_of_its_sentence(entries):
    pairs = [pair for it in entries for pair in forms(it)]
    assert [fr for en, fr in pairs if fr and blanks(en) != blanks(fr)] == []


def test_the_typography_is_french(entries):
    wrong = re.compile(r"'| [:;?!»%]|« |[^\W\d]{4}[:;?!](?: |$)")
    assert [fr for it in entries for _, fr in forms(it) if wrong.search(fr)] == []


def test_the_compiled_catalogue_is_that_of_the_source(entries):
    with catalogue.COMPILED.open("rb") as file:
        compiled = gettext.GNUTranslations(file)

    def said(entry):
        if entry.pluralizable:
            return tuple(compiled.ngettext(*entry.id, count) for count in (1, 2))
        return compiled.gettext(entry.id)

    assert [it.id for it in entries if said(it) != (it.string or it.id)] == []
