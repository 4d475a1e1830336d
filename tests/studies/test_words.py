"""Whatever a model or a study says is whole, and so can be said in another language."""

import pytest

from simlab import SimlabError
from simlab.core.values.messages import sentence
from simlab.core.values.parameters import ITEMS, Listed
from simlab.files.setup_reading import open_setup
from simlab.models.catalogue import MODELS
from tests.test_contract import SOURCES, english_in_study
from tests.test_words import abroad, english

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
    study = model.study(name, system := model.system(values))
    assert english_in_study(system, study, study.reports(system)) == set()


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
