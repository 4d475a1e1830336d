"""What every model and its scene must do, the gallery's included."""

import pickle

import numpy as np
import pytest

from simlab import SimlabError
from simlab.core.charts import Report
from simlab.core.parameters import Choice, Flag, Matrix, Numeric
from simlab.core.simulation import Simulation
from simlab.files.formulas import typeset
from simlab.files.places import assets
from simlab.files.setups import Setup, open_setup, read_setup, setup_text
from simlab.models.catalogue import MODELS
from simlab.ui.keys import declared_keys

SOURCES = [*MODELS, *sorted((assets() / "models").glob("*.toml"))]
NEEDS = {("damped", "poincare"): "chaotic"}  # the preset without which a study has nothing to show

every_model = pytest.mark.parametrize("source", SOURCES, ids=lambda it: getattr(it, "stem", it))


@every_model
def test_each_preset_runs_and_its_setup_replays(source):
    model = open_setup(source).model
    for preset in (None, *model.presets):
        simulation = Simulation(Setup.of(model, preset).experiment)
        simulation.seek(60)
        assert simulation.tick == 60
        for experiment in (simulation.experiment(), simulation.present()):
            again = Simulation(read_setup(setup_text(Setup(model, experiment)), "saved").experiment)
            again.seek(60)
            np.testing.assert_array_equal(again.state, simulation.state)
        assert pickle.loads(pickle.dumps(simulation.system)).values == simulation.system.values
    for name, values in simulation.trace().items():
        assert values.shape == (61,), name


def extremes(parameter, value):
    if isinstance(parameter, Choice):
        return parameter.options
    if isinstance(parameter, Flag):
        return True, False
    if not isinstance(parameter, Numeric):
        return [parameter.default]
    shape = (
        np.shape(value) if isinstance(parameter, Matrix) or getattr(parameter, "parts", ()) else ()
    )
    return [np.full(shape, it).tolist() for it in parameter.limits]


@every_model
def test_each_parameter_at_each_limit_runs_or_is_refused_in_words(launch, source):
    ui, refused = launch(source, size=(800, 500)), []
    default = ui.system
    for name, parameter in default.schema.items():
        assert parameter.help and parameter.label
        for value in extremes(parameter, default.values[name]):
            ui.bench.choose_preset(None)
            ui.bench.playing = True
            ui.bench.simulation.seek(1)
            try:
                ui.bench.set({name: value})
            except SimlabError:
                refused.append(parameter)
            ui.shell.frame([], 0.05)
            assert not ui.shell.host.faults, f"{name} = {value}\n{ui.shell.host.faults[0]}"
            assert not any(word in ("nan", "inf") for it in ui.texts() for word in it.split())
    # Only a table can be wrong as a whole, as with every entry the same.
    assert ui.bench.setup.model.source or all(isinstance(it, Matrix) for it in refused), refused


@every_model
def test_the_equations_are_typeset(source):
    equations = open_setup(source).experiment.system.equations()
    failed = typeset(r"\nonsense", 12)[0]
    assert equations
    for equation in equations:
        assert not any(np.array_equal(it, failed) for it in typeset(equation.latex, 12)), equation


@every_model
def test_the_scene_fits_a_small_screen_and_drawing_changes_nothing(launch, source):
    ui = launch(source, size=(1024, 600))
    ui.play(0.3)
    ui.key("space")
    before = ui.simulation.state.copy(), ui.simulation.experiment()
    assert ui.scene.hint in ui.texts()
    assert ui.window.canvas.width_of(ui.scene.hint, 12) < ui.scene.stage.width - 20
    ui.key("tab")
    np.testing.assert_array_equal(ui.simulation.state, before[0])
    assert ui.simulation.experiment() == before[1]
    for plot in ui.scene.plots:
        assert len({ui.system.signals[it].unit for it in plot.y if it in ui.system.signals}) == 1

    keys = [
        key
        for it in ui.shell.commands.groups().values()
        for binding in it
        for key in binding.keys.split()
    ]
    assert len(keys) == len(set(keys))
    assert not {it.keys for it in declared_keys(type(ui.scene)).values()} & set("cefgkoprvx")


@pytest.mark.parametrize(
    ("model", "study"),
    [
        pytest.param(model, it, id=f"{name}-{it.name}")
        for name, model in MODELS.items()
        for it in model.studies
    ],
)
def test_each_study_shows_a_report_and_leaving_cancels_it(launch, model, study):
    ui = launch(model.name, size=(1024, 600), preset=NEEDS.get((model.name, study.name)))
    ui.key("x")
    ui.click(study.title)
    view = ui.desk.view
    ui.wait(lambda: view.report or view.error)
    assert isinstance(view.report, Report), view.error
    assert all(chart.x.label and chart.y.label for chart in view.report.charts)
    job = view._job
    ui.key("esc")
    assert ui.desk.view is None and (job is None or job.wait(60))
