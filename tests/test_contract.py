"""What every model and its scene must do, the gallery's included."""

import pickle
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from simlab import SimlabError
from simlab.cli import main
from simlab.core.engine.commands import Act, Experiment, Snapshot
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.hybrid import actions_of
from simlab.core.values.parameters import Choice, Flag, Matrix, Number, Numeric
from simlab.core.values.reports import Report
from simlab.files.places import gallery
from simlab.files.setups import Setup, open_setup, read_setup, setup_text
from simlab.files.typesetting import typeset
from simlab.models.catalogue import MODELS
from simlab.ui.keys import declared_keys

SOURCES = [*MODELS, *gallery()]
NEEDS = {("damped", "poincare"): "chaotic"}  # the preset without which a study has nothing to show

every_model = pytest.mark.parametrize("source", SOURCES)


@every_model
def test_each_preset_runs_and_its_setup_replays(source):
    model = open_setup(source).model
    for preset in (None, *model.presets):
        simulation = Simulation(Setup.of(model, preset).experiment)
        simulation.seek(60)
        assert simulation.tick == 60
        for experiment in (simulation.experiment(), simulation.present()):
            again = Simulation(reopened(model, experiment))
            again.seek(60)
            np.testing.assert_array_equal(again.state, simulation.state)
        assert pickle.loads(pickle.dumps(simulation.system)).values == simulation.system.values
    for name, values in simulation.trace().items():
        assert values.shape == (61,), name


def reopened(model, experiment):
    return read_setup(setup_text(Setup(model, experiment)), "saved").experiment


@every_model
def test_any_action_leaves_a_state_that_can_be_saved(source):
    model = open_setup(source).model
    for name, numbers in actions_of(model.system).items():
        for value in (-1e50, 0.0, 99.0):
            simulation = Simulation(Experiment(model.build()))
            with suppress(SimlabError):
                simulation.apply(Act(name, (value,) * len(numbers)))
            simulation.seek(2, seconds=0.1)
            assert reopened(model, simulation.present()).snapshot == simulation.present().snapshot


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("source", "preset"),
    [*((it, None) for it in MODELS), ("arm", "pick-and-place"), ("gantry-crane", None)],
)
def test_an_edited_snapshot_runs_or_is_refused_in_words(source, preset):
    setup = Setup.of(open_setup(source).model, preset)
    simulation = Simulation(setup.experiment)
    simulation.seek(150)
    good, refusals = simulation.present().snapshot.state, []
    odd = [
        (*good[:i], value, *good[i + 1 :])
        for i in range(len(good))
        for value in (np.nan, -300.0, 0.5, 1e300)
    ]
    for state in (good[1:], (*good, 0.0), *odd):
        try:
            edited = replace(setup.experiment, snapshot=Snapshot(150, state))
            simulation = Simulation(reopened(setup.model, edited))
        except SimlabError as error:
            refusals.append(state)
            assert "Delete [snapshot]" in str(error)
        else:
            simulation.seek(153, seconds=0.1)
            assert all(len(it) for it in simulation.trace().values())
    assert all(it in refusals for it in (good[1:], (*good, 0.0), *odd[::4]))
    assert len(refusals) > len(good) + 2


@every_model
def test_a_hidden_value_is_in_no_listing_or_export(source, tmp_path, capsys):
    setup, path, out = open_setup(source), tmp_path / "exercise.toml", tmp_path / "run.csv"
    system = setup.experiment.system
    for name, it in system.schema.items():
        if not isinstance(it, Number) or it.starts or name == "tol":
            continue
        value = it.at_fraction(0.4567891)
        text = setup_text(replace(setup.with_values({name: value}), hidden=(name,)))
        path.write_text(text, encoding="utf-8")
        assert main(["list", str(path)]) == 0
        assert main(["run", str(path), "--until", "0.02", "--out", str(out)]) == 0
        written = (it.read_text(encoding="utf-8") for it in tmp_path.glob("run.*"))
        assert repr(value)[:9] not in "".join([*capsys.readouterr(), *written]), name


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
            ui.player.choose_preset(None)
            ui.player.playing = True
            ui.player.simulation.seek(1)
            try:
                ui.player.set({name: value})
            except SimlabError:
                refused.append(parameter)
            ui.shell.frame([], 0.05)
            assert not ui.shell.services.faults, f"{name} = {value}\n{ui.shell.services.faults[0]}"
            assert reopened(ui.player.setup.model, ui.simulation.present()).snapshot
            assert not any(word in ("nan", "inf") for it in ui.texts() for word in it.split())
    # Only a table can be wrong as a whole, as with every entry the same.
    assert ui.player.setup.model.source or all(isinstance(it, Matrix) for it in refused), refused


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
    assert ui.tab.hint in ui.texts()
    assert ui.window.canvas.width_of(ui.tab.hint, 12) < ui.scene.stage.width - 20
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
    view = ui.tab.view
    ui.wait(lambda: view.report or view.error)
    assert isinstance(view.report, Report), view.error
    assert all(chart.x.label and chart.y.label for chart in view.report.charts)
    job = view.work._job
    ui.key("esc")
    assert ui.tab.view is None
    assert job is None or (job.cancelled and job.wait(60))
