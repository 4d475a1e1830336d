"""Whatever a model or a study says is whole, and so can be said in another language."""

import pytest

from simlab import SimlabError
from simlab.core.engine.commands import Experiment
from simlab.core.values.messages import sentence, translated
from simlab.core.values.parameters import ITEMS, Listed
from simlab.files.setup_reading import open_setup
from simlab.files.setups import Setup
from simlab.models.catalogue import MODELS
from tests.test_contract import BRIEFLY, NEEDS, REFUSED, SOURCES, studies
from tests.test_words import abroad, english

SYMBOLS = english("rad Taylor DOP")  # a unit, and the names of methods


def texts_of(report):
    yield from (report.title, *report.notes)
    for chart in report.charts:
        yield from (chart.title, chart.x.caption, chart.y.caption)
        yield from (it.label for it in chart.series)
        if chart.field:
            yield from (chart.field.scale.caption, *(label for label, _ in chart.field.classes))
    for row in (report.table.header, *report.table.rows) if report.table else ():
        yield from (it for it in row if isinstance(it, str))


def english_in_study(setup, name):
    """All but the names that a user types, and those that a model file gives."""
    system = setup.experiment.system
    known = setup.model.study(name, system).schema
    options = {key: it for key, it in BRIEFLY.get(name, {}).items() if key in known}
    study = setup.model.study(name, system, options)
    texts = [study.title, study.help, study.hint]
    texts += [text for it in study.schema.values() for text in (it.label, it.help, it.group)]
    texts += [text for report in study.reports(system) for text in texts_of(report)]
    names = english(*system.schema, *(it.name for it in system.variables))
    if system.name not in MODELS:
        names |= english(system.title)
    with abroad():
        return english(*map(translated, texts)) - names - SYMBOLS


@pytest.mark.parametrize(("source", "name"), [it for it in studies() if it.values not in REFUSED])
def test_no_english_is_left_in_a_study(source, name):
    setup = Setup.of(open_setup(source).model, NEEDS.get((source, name)))
    assert english_in_study(setup, name) == set()


FAULTY_JOB = [(2.5, 0, "release"), (50, 0, "grab"), (2.5, 0, "grab"), (9, 1, "grab")]


@pytest.mark.parametrize(
    ("scene", "name", "values"),
    [
        ("arm", "verdict", {"payload": 900, "counterweight": 5}),
        ("arm", "verdict", {"payload": 900, "waypoints": FAULTY_JOB}),
        ("arm", "verdict", {"waypoints": [(50, 0, "move")] * 12}),
        ("balance", "compare", {"A": [[1, 0], [0, 1]], "B": [1, 0]}),
        ("balance", "compare", {"max_force": 0.5, "theta0": "30deg"}),
        ("oscillator", "methods", {"damping": 0.3}),
    ],
)
def test_no_english_is_left_in_bad_news(scene, name, values):
    model = MODELS[scene]
    setup = Setup(model, Experiment(model.system(values)))
    assert english_in_study(setup, name) == set()


@pytest.mark.parametrize(
    ("scene", "study", "values", "about"),
    [
        ("arm", "", {"limits": [[1, -1]]}, "limits"),
        ("balance", "", {"x0": [1, 2, 3]}, "x0"),
        ("balance", "", {"poles": "-1"}, "poles"),
        ("balance", "", {"poles": "-1e9"}, "poles"),
        ("balance", "", {"A": [[1, 2]]}, "A"),
        ("balance", "", {"A": []}, "A"),
        ("balance", "", {"B": [1, 2, 3]}, "B"),
        ("balance", "", {"B": [[1] * 4] * 2}, "B"),
        ("gantry-crane", "", {"gain": [[0] * 4] * 2}, "gain"),
        ("pendulum", "flips", {"theta2": [1, 0]}, "theta2"),
        ("damped", "period", {"amplitudes": []}, "amplitudes"),
        ("damped", "resonance", {"lowest": 2}, "lowest"),
    ],
)
def test_values_that_clash_name_their_parameter_as_it_is_typed(scene, study, values, about):
    model = open_setup(scene).model
    with pytest.raises(SimlabError) as caught:
        model.study(study, model.system(), values) if study else model.system(values)
    assert caught.value.about == about
    with abroad():
        said = sentence(caught.value)
    assert said.startswith(about + " ") and english(said) <= {*english(about), "rad"}


@pytest.mark.parametrize("source", SOURCES)
def test_the_entries_of_every_list_have_a_name(source):
    model = open_setup(source).model
    system = model.system()
    owners = [system, *(model.study(it, system) for it in model.studies_for(system))]
    lists = [it for owner in owners for it in owner.schema.values() if isinstance(it, Listed)]
    assert {it.item for it in lists} <= ITEMS.keys()
