"""What every model and its scene must do, the gallery's included."""

import copy
import pickle
import re
from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pygame
import pytest

from simlab import SimlabError
from simlab.app.studies import StudyView
from simlab.cli import main
from simlab.core.engine.cancelling import Cancelled
from simlab.core.engine.commands import Act, Experiment, Snapshot
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.hybrid import actions_of
from simlab.core.values.languages import speaking
from simlab.core.values.messages import translated
from simlab.core.values.parameters import Choice, Flag, Matrix, Number, Numeric
from simlab.core.values.reports import Report
from simlab.files.places import gallery
from simlab.files.setup_reading import open_setup, read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.files.typesetting import typeset
from simlab.models.catalogue import MODELS
from simlab.scenes.player import Player
from simlab.ui.keys import declared_keys
from tests.proofreading import faults, typed_names
from tests.test_words import abroad, english

SOURCES = [*MODELS, *gallery()]
UPSIDE_DOWN = ("acrobot", "weak-motor-pendulum")
NEEDS = {  # the preset without which a study has nothing to show
    ("damped", "poincare"): "chaotic",
    ("gantry-crane", "step"): "steadied",
    ("gantry-crane", "bode"): "steadied",
    **{(it, study): "balanced" for it in UPSIDE_DOWN for study in ("step", "bode")},
}
REFUSED = {("kapitza-pendulum", "resonance"): "no force on the system at rest"}
BRIEFLY = {
    "lyapunov": {"duration": 20},
    "fan": {"count": 20, "until": 1},
    "flips": {"resolution": 16},
    "poincare": {"orbits": 3, "crossings": 10, "cycles": 50},
    "resonance": {"points": 3},
    "bifurcation": {"points": 3, "duration": 20},
    "integrators": {"duration": 1},
    ("acrobot", "plan"): {"goal": "theta = 0"},
}
SHOWN = (*MODELS, "duffing-oscillator")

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
        taken = []
        for value in (-1e50, 0.0, 1.0, 99.0):
            simulation = Simulation(Experiment(model.build()))
            with suppress(SimlabError):
                simulation.apply(Act(name, (value,) * len(numbers)))
                taken.append(value)
            simulation.seek(2, seconds=0.1)
            assert reopened(model, simulation.present()).snapshot == simulation.present().snapshot
        assert taken, name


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
    for state in odd:
        try:
            edited = replace(setup.experiment, snapshot=Snapshot(150, state))
            simulation = Simulation(reopened(setup.model, edited))
        except SimlabError as error:
            refusals.append(state)
            assert "Delete [snapshot]" in str(error)
        else:
            simulation.seek(153, seconds=0.1)
            assert all(len(it) for it in simulation.trace().values())
    assert all(it in refusals for it in odd[::4])
    assert len(refusals) > len(good)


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
        shown = re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?", "".join([*capsys.readouterr(), *written]))
        rounded = {float(f"{abs(value):.{digits}g}") for digits in range(4, 18)}
        assert rounded.isdisjoint(map(float, shown)), name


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
def test_the_scene_fits_a_small_screen_and_drawing_leaves_the_run_alone(launch, source):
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


def remembered(thing):
    """A scene's attributes, and those of its parts."""
    if isinstance(thing, np.ndarray):
        return thing.tobytes()
    if not type(thing).__module__.startswith("simlab.scenes") or isinstance(thing, Player):
        return copy.copy(thing) if isinstance(thing, list | dict | set) else thing
    pictures = ("_scene", "frame", "_zones")  # the last two are what was last drawn, and where
    return {name: remembered(it) for name, it in vars(thing).items() if name not in pictures}


@pytest.mark.parametrize(
    ("source", "preset"),
    [*((it, None) for it in SOURCES), ("balance", "oscillator"), ("arm", "pick-and-place")],
)
def test_drawing_twice_gives_the_same_camera_and_picture(launch, source, preset):
    ui = launch(source, preset=preset)
    scene, canvas, pictures = ui.scene, ui.window.canvas, set()
    ui.play(0.2)
    # The motion jumps on and is not followed, so that whatever follows it has far to go.
    ui.player.choose_preset(preset or next(iter(ui.player.setup.model.presets), None))
    ui.simulation.seek(2000)
    before = scene.camera, remembered(scene)
    for _ in range(3):
        canvas.forget()
        canvas.fill(canvas.rect, canvas.theme.stage)
        scene.draw(ui.shell.gui)
        pictures.add(pygame.image.tobytes(canvas.surface, "RGB"))
    assert len(pictures) == 1 and (scene.camera, remembered(scene)) == before


def studies():
    for source in SOURCES:
        setup = open_setup(source)
        for name in setup.model.studies_for(setup.experiment.system):
            yield pytest.param(source, name, id=f"{source}-{name}")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("source", "name"), list(studies()))
def test_each_study_runs_to_its_end_wherever_it_applies(launch, source, name):
    setup = Setup.of(open_setup(source).model, NEEDS.get((source, name)))
    system, options = setup.experiment.system, BRIEFLY.get((source, name), BRIEFLY.get(name, {}))
    known = setup.model.study(name, system).schema
    study = setup.model.study(name, system, {k: v for k, v in options.items() if k in known})
    if cause := REFUSED.get((source, name)):
        with pytest.raises(SimlabError, match=cause):
            list(study.reports(system))
        return
    *_, report = reports = list(study.reports(system))
    assert english_in_study(system, study, reports) == set()
    assert report.progress == 1 and report.charts
    for index, chart in enumerate(report.charts):
        assert chart.x.label and chart.y.label
        points = [(x, y) for it in chart.series for x, y in zip(it.x, it.y, strict=True)]
        assert chart.field or np.isfinite(points).all(axis=1).any(), chart.title
        with suppress(SimlabError):  # a click may ask for a value beyond its limits
            if points and (pick := study.pick(system, index, *np.nanmedian(points, axis=0))):
                system.replace(pick.parameters).start(), study.replace(pick.options)
    if source in SHOWN:
        assert faults_in_french(launch, source, name, report) == set()


def texts_of(report):
    yield from (report.title, *report.notes)
    for chart in report.charts:
        yield from (chart.title, chart.x.caption, chart.y.caption)
        yield from (it.label for it in chart.series)
        if chart.field:
            yield from (chart.field.scale.caption, *(label for label, _ in chart.field.classes))
    for row in (report.table.header, *report.table.rows) if report.table else ():
        yield from (it for it in row if isinstance(it, str))


def english_in_study(system, study, reports):
    """All but the names that a user types, those that a model file gives, and those of methods."""
    texts = [study.title, study.help, study.hint]
    texts += [text for it in study.schema.values() for text in (it.label, it.help, it.group)]
    texts += [text for report in reports for text in texts_of(report)]
    names = english("rad Taylor DOP", *system.schema, *(it.name for it in system.variables))
    if system.name not in MODELS:
        names |= english(system.title)
    with abroad():
        return english(*map(translated, texts)) - names


def faults_in_french(launch, source, name, report):
    """Those of a study's view with this report in it, on a small screen."""
    with speaking("fr"), patch.object(StudyView, "update", lambda self: None):
        ui = launch(source, size=(1024, 600), preset=NEEDS.get((source, name)))
        ui.tab.open_study(name)
        ui.tab.view.report = report
        return faults(ui, typed_names(ui))


@pytest.mark.parametrize(("source", "name"), [it for it in studies() if it.values[0] in SHOWN])
def test_each_study_shows_a_report_in_the_window(launch, source, name):
    ui = launch(source, size=(1024, 600), preset=NEEDS.get((source, name)))
    ui.key("x")
    ui.click(f"do study {name}")
    view = ui.tab.view
    ui.wait(lambda: view.report or view.error)
    assert isinstance(view.report, Report), view.error
    assert view.title in ui.texts()


def test_leaving_a_study_ends_its_work(launch):
    ui = launch("pendulum")
    ui.key("x")
    ui.click("do study lyapunov")
    ui.enter("duration", "1e6")  # some minutes of work
    work = ui.tab.view.work
    ui.wait(lambda: (work._asked or ())[1:] == ui.tab.view.question and work.progress)
    assert ui.tab.view.study.duration == 1e6
    job = work._job
    ui.key("esc")
    assert ui.tab.view is None and job.wait(20)
    with pytest.raises(Cancelled):
        job.outcome()
