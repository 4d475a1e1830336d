"""Model files: TOML that describes a mechanical system. docs/models.md gives the format.

A file is data. Reading one checks all that can be checked without deriving its equations.
"""

from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from simlab.core.mechanics.description import ORIGIN, Link
from simlab.core.values.errors import located, quoted, unknown
from simlab.core.values.expressions import Literal, Name
from simlab.core.values.formulas import ZERO, Formula, names_in
from simlab.core.values.messages import joined, label_of, tr, worded
from simlab.files.models_restraints import read_constraint, read_contact, with_coefficients
from simlab.files.models_states import read_states
from simlab.files.models_values import ModelDocument, plain
from simlab.files.models_view import read_view
from simlab.files.repetition import written_out
from simlab.models.common import GRAVITY
from simlab.models.custom import model_of
from simlab.models.custom.checks import check
from simlab.models.custom.description import (
    LINKS,
    SHAPES,
    Declared,
    Description,
    Point,
    Quantity,
)
from simlab.models.custom.names import slug
from simlab.models.model import Model

MAX_CHARACTERS = 50_000
MOST = {
    "parameters": 200,
    "inputs": 12,
    "coordinates": 64,
    "states": 64,
    "points": 200,
    "quantities": 200,
    "presets": 20,
    "constraints": 24,
    "contacts": 24,
}

_WORDS = ("name", "help", "topic", "try")
_KEYS = ("format", *_WORDS, *MOST, "energy", "forces", "friction", "equilibrium", "view")
_POINT_KEYS = ("x", "y", "mass", "angle", "inertia", "shape", "size", "link", "from", "along")
_ENERGIES = ("kinetic", "potential", "dissipation")
_MOST_LINKS = 8


@lru_cache(maxsize=16)  # a loop of runs opens the same file each time
def read_model(text: str, origin: str, name: str = "") -> Model:
    """The model in `text`. `origin` is what messages call it: the file's name, as a rule.

    A model that has no name of its own takes `name`, or else that of the file.
    """
    if len(text) > MAX_CHARACTERS:
        line = text.count("\n", 0, MAX_CHARACTERS) + 1
        cause = tr("a model file may have {most} characters. Shorten it.", most=MAX_CHARACTERS)
        raise located(cause, origin, line)
    document = ModelDocument(text, origin)
    top = written_out(document, document.table(document.data, (*_KEYS, "repeat")))
    description = _with_gravity(_describe(document, top, name or PurePath(origin).stem))
    check(description)
    description = with_coefficients(_with_angles(description))
    description = replace(description, points=_linked(document, top, description))
    description = replace(description, view=read_view(document, top, description))
    model = model_of(description, text)
    return replace(model, presets=_presets(document, top, model))


def _describe(document: ModelDocument, top: dict[str, Any], name: str) -> Description:
    tables = {section: document.entries(top, section, most) for section, most in MOST.items()}
    parameters, inputs, coordinates = (
        tuple(document.declared(section, *entry) for entry in tables[section].items())
        for section in ("parameters", "inputs", "coordinates")
    )
    states, state_rates = read_states(document, tables["states"])
    if not (coordinates or states):
        cause = tr("the model has no coordinates. Add a [coordinates] table, with x = 0, say.")
        raise document.error(cause, "coordinates")
    points = tuple(_point(document, *entry) for entry in tables["points"].items())
    quantities = tuple(_quantity(document, *entry) for entry in tables["quantities"].items())
    energy = document.table(top.get("energy", {}), _ENERGIES, "energy")
    kinetic, potential, dissipation = (
        document.terms(energy[it], "energy", it) if it in energy else ZERO for it in _ENERGIES
    )
    resting = _formulas(document, top, "equilibrium", coordinates + states + inputs)
    description = Description(
        origin=document.origin,
        title=worded(document.words(top.get("name", ""), 60, "name")) or label_of(slug(name)),
        help=worded(document.words(top.get("help", ""), 200, "help")),
        topic=worded(document.words(top.get("topic", ""), 60, "topic")),
        suggestion=worded(document.words(top.get("try", ""), 200, "try")),
        parameters=parameters,
        inputs=inputs,
        coordinates=coordinates,
        points=points,
        quantities=quantities,
        kinetic=kinetic,
        potential=potential,
        dissipation=dissipation,
        gravity=ZERO,
        forces=_formulas(document, top, "forces", coordinates),
        equilibrium=resting if "equilibrium" in top else None,
        equilibrium_line=document.line("equilibrium"),
        constraints=tuple(read_constraint(document, *it) for it in tables["constraints"].items()),
        contacts=tuple(read_contact(document, *entry) for entry in tables["contacts"].items()),
        frictions=_formulas(document, top, "friction", coordinates),
        states=states,
        state_rates=state_rates,
    )
    _check_names_differ(description)
    return description


def _point(document: ModelDocument, key: str, given: Any) -> Point:
    path = ("points", key)
    entry = document.table(given, _POINT_KEYS, *path)
    name = document.name(*path)
    if "x" not in entry and "y" not in entry:
        raise document.error(
            tr("the point {name} has no place. Give its x and y.", name=name), *path
        )
    x, y, mass, angle, inertia = (
        document.formula(entry.get(it, 0), *path, it) for it in _POINT_KEYS[:5]
    )
    shape = document.words(entry.get("shape", ""), 40, *path, "shape").lower()
    if shape and shape not in SHAPES:
        cause = unknown(tr("no shape {shape}.", shape=quoted(shape)), shape, SHAPES)
        raise document.error(cause, *path, "shape")
    sizes = entry.get("size", [])
    sizes = sizes if isinstance(sizes, list) else [sizes]
    size = tuple(document.formula(it, *path, "size") for it in sizes)
    return Point(name, x, y, mass, (), angle, inertia, shape, size)


def _quantity(document: ModelDocument, key: str, given: Any) -> Quantity:
    path = ("quantities", key)
    entry = given if isinstance(given, dict) else {"value": given}
    entry = document.table(entry, ("value", "unit"), *path)
    name = document.name(*path)
    if "value" not in entry:
        raise document.error(tr('{name} has no value. Add value = "…".', name=name), *path)
    return Quantity(
        name, document.terms(entry["value"], *path, "value"), document.unit(entry, *path)
    )


def _formulas(
    document: ModelDocument, top: dict[str, Any], section: str, owners: tuple[Declared, ...]
) -> tuple[tuple[str, Formula], ...]:
    """A table with a formula for any of `owners`."""
    found, names = {}, [it.name for it in owners]
    for key, value in document.table(top.get(section, {}), None, section).items():
        name = plain(key.strip())
        if name not in names:
            cause = (
                tr("no coordinate {key}.", key=quoted(key))
                if section != "equilibrium"
                else tr("no coordinate or input {key}.", key=quoted(key))
            )
            raise document.error(unknown(cause, key, names), section, key)
        found[name] = document.terms(value, section, key)
    return tuple(found.items())


def _check_names_differ(model: Description) -> None:
    taken = {"t": tr("{name} is the time already.", name="t")}

    def claim(name: str, line: int, refusal: str) -> None:
        if name in taken:
            raise model.error(line, joined([taken[name], tr("Choose another name.")]))
        taken[name] = refusal

    for it in model.coordinates:
        claim(it.name, it.line, tr("{name} is a coordinate already.", name=it.name))
    for it in model.coordinates:
        rate = it.rate_name
        claim(rate, it.line, tr("{rate} is the rate of {name} already.", rate=rate, name=it.name))
    for it in model.states:
        claim(it.name, it.line, tr("{name} is a state already.", name=it.name))
    for it in model.parameters:
        claim(it.name, it.line, tr("{name} is a parameter already.", name=it.name))
    for it in model.inputs:
        claim(it.name, it.line, tr("{name} is an input already.", name=it.name))
    for name, line in ((it.name, it.formula.line) for it in model.quantities):
        claim(name, line, tr("{name} is a quantity already.", name=name))


def _with_gravity(model: Description) -> Description:
    """Gravity is `g`, which becomes a parameter if the file needs it and does not declare it."""
    weighed = [it.y for it in model.points if it.mass.tree != ZERO.tree and it.y.tree != ZERO.tree]
    if "g" in model.phase_names:
        return replace(model, gravity=Formula(Literal(GRAVITY["Earth"])))
    if weighed:
        model = replace(model, gravity=Formula(Name("g"), weighed[0].line))
    formulas = (*model.formulas(), *(formula for _, formula in model.equilibrium or ()))
    if "g" in model.declared or not any("g" in names_in(it.tree) for it in formulas):
        return model
    g = Declared("g", GRAVITY["Earth"], "m/s²", help=tr("Acceleration of gravity"))
    return replace(model, parameters=(*model.parameters, g))


def _with_angles(model: Description) -> Description:
    """A coordinate that occurs only within sines and cosines is in radians, unless it says."""
    coordinates, states = (
        tuple(replace(it, unit="rad") if it.name in model.turning else it for it in some)
        for some in (model.coordinates, model.states)
    )
    return replace(model, coordinates=coordinates, states=states)


def _linked(document: ModelDocument, top: dict[str, Any], model: Description) -> tuple[Point, ...]:
    """The points with their links. One that does not say where from hangs from the one before."""
    names = [ORIGIN, *(it.name for it in model.points)]
    points = []
    for index, (key, given) in enumerate(top.get("points", {}).items()):
        point, path, links = model.points[index], ("points", key), []
        entry = {word.strip().lower(): value for word, value in given.items()}
        kinds, ends = (_listed(document, entry, *path, it) for it in ("link", "from"))
        for kind in (it.lower() for it in kinds if it.lower() != "none"):
            if kind not in LINKS:
                raise document.error(
                    unknown(tr("no link {kind}.", kind=quoted(kind)), kind, LINKS),
                    *path,
                    "link",
                )
            if kind == "track":
                links.append(Link(kind, _along(document, entry, model.sliding(point), *path)))
            elif (end := ends.pop(0) if ends else names[index]) in names:
                links.append(Link(kind, end))
            else:
                raise document.error(
                    unknown(tr("no point {end}.", end=quoted(end)), end, names),
                    *path,
                    "from",
                )
        if ends and kinds != ["none"]:
            cause = tr(
                'nothing links {name} to {end}. Add a link, such as "rod".',
                name=point.name,
                end=quoted(ends[0]),
            )
            raise document.error(cause, *path, "from")
        points.append(replace(point, links=tuple(links)))
    return tuple(points)


def _listed(document: ModelDocument, entry: dict[str, Any], *path: str) -> list[str]:
    value = entry.get(path[-1], [])
    values = value if isinstance(value, list) else [value]
    if len(values) > _MOST_LINKS:
        raise document.error(
            tr("a point may have {most} links, not {given}.", most=_MOST_LINKS, given=len(values)),
            *path,
        )
    return [plain(document.words(it, 40, *path)) for it in values]


def _along(document: ModelDocument, entry: dict[str, Any], sliding: list[str], *path: str) -> str:
    if not sliding:
        raise document.error(
            tr("no coordinate moves this point, so it has no track."), *path, "link"
        )
    along = plain(document.words(entry.get("along", sliding[-1]), 40, *path, "along"))
    if along not in sliding:
        cause = unknown(
            tr("no coordinate {along} in this point's place.", along=quoted(along)), along, sliding
        )
        raise document.error(cause, *path, "along")
    return along


def _presets(document: ModelDocument, top: dict[str, Any], model: Model) -> dict[str, Any]:
    found = {}
    for key, given in top.get("presets", {}).items():
        values = {}
        for name, value in document.table(given, None, "presets", key).items():
            with document.at("presets", key, name):
                parameter = model.system.parameter(plain(name))
                checked = model.system({parameter.name: value})
                values[parameter.name] = checked.values[parameter.name]
        found[slug(key)] = values
    return found
