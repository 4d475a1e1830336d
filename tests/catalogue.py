"""Keeps the French catalogue in step with the source: `python -m tests.catalogue`.

That adds each new sentence to fr.po, drops the stale ones, compiles fr.mo, and lists what is still
to be translated. Fill those in, with any editor, and run it again.
"""

import ast
import re
from collections import defaultdict
from functools import cache
from operator import attrgetter
from pathlib import Path

from babel.messages import mofile, pofile

import simlab
from simlab.core.values.languages import CATALOGUES
from simlab.core.values.messages import Message, label_of, worded
from simlab.files.models import read_model
from simlab.files.places import gallery
from simlab.models.catalogue import MODELS
from simlab.models.custom.names import label
from simlab.studies.catalogue import SHARED_STUDIES

ROOT = Path(simlab.__file__).parent
SOURCE, COMPILED = CATALOGUES / "fr.po", CATALOGUES / "fr.mo"


def sentences():
    """Each template, or pair of singular and plural, with the places that it comes from."""
    found = defaultdict(dict)
    for template, place in (*_in_code(), *_in_data()):
        found[template][place] = None
    return found


@cache
def calls():
    """Every call in the source, in order, with the path of its file."""
    found = []
    for path in sorted(ROOT.rglob("*.py"), key=Path.as_posix):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        place, own = path.relative_to(ROOT).as_posix(), (it for it in nodes if type(it) is ast.Call)
        found += ((place, it) for it in sorted(own, key=attrgetter("lineno", "col_offset")))
    return found


def _in_code():
    for place, call in calls():
        if (name := getattr(call.func, "id", "")) in ("tr", "tr_count"):
            first = call.args[0].value
            yield (first if name == "tr" else (first, call.args[1].value)), place


def _in_data():
    """Words that no `tr` holds: labels made from names, and the gallery's files."""
    files = {
        name: read_model(path.read_text(encoding="utf-8"), path.name)
        for name, path in sorted(gallery().items())
    }
    yield label_of("stopwatch").id, "app/recording.py"  # a column of the notebook
    for name, model in (MODELS | files).items():
        words = [*map(label_of, model.presets)]
        words += (it.label or label_of(key) for key, it in model.measures.items())
        for owner in (model.system, *model.studies, *SHARED_STUDIES):
            words += (word for it in owner.schema.values() for word in _words_of(it))
        if file := getattr(model.system, "description", None):
            words += [file.title, file.help, file.topic, file.suggestion]
            named = (*file.principals, *file.quantities, *file.drawn, *file.contacts)
            words += map(label, (it.name for it in (*named, *file.constraints) if it.name))
        yield from ((it, name) for word in words for it in _templates(word))


def _words_of(parameter):
    labelled = getattr(parameter, "labels", {})
    names = [it for it in getattr(parameter, "options", ()) if it not in labelled]
    names += (it for key in ("landmarks", "parts", "columns") for it in getattr(parameter, key, ()))
    return [parameter.label, parameter.help, *map(worded, names)]


def _templates(text):
    if type(text) is Message and not text.blanks:
        yield text.id
    for blank in getattr(text, "blanks", {}).values():
        yield from _templates(blank)


def read():
    with SOURCE.open("rb") as file:
        return pofile.read_po(file)


def update(catalogue):
    known = {it.id: it.string for it in catalogue if it.id}
    for template in known:
        del catalogue[template]
    for template, places in sentences().items():
        empty = "" if isinstance(template, str) else ("", "")
        entry = catalogue.add(template, known.get(template, empty), [(next(iter(places)), None)])
        entry.flags.clear()  # Babel takes "5 % of" for a format of Python's


def typeset(text):
    """With French's apostrophe and no-break spaces, which few keyboards have."""
    return re.sub(r" (?=[:;?!»%])|(?<=«) ", "\u00a0", text.replace("'", "’"))


def write(catalogue):
    for it in catalogue:
        if it.id:
            it.string = tuple(map(typeset, it.string)) if it.pluralizable else typeset(it.string)
    with SOURCE.open("wb") as file:
        pofile.write_po(file, catalogue, width=100)
    with COMPILED.open("wb") as file:
        mofile.write_mo(file, catalogue)


def untranslated(catalogue):
    return [it for it in catalogue if not all(it.string if it.pluralizable else [it.string])]


if __name__ == "__main__":
    french = read()
    update(french)
    write(french)
    for entry in untranslated(french):
        print(f"{entry.locations[0][0]}: {entry.id}")
