"""Whichever parameter an exercise hides, the scene works, and nothing gives its value away.

The proof needs no list of what theory derives from what. Two exercises that differ only in the
hidden value, seen in the same state, must say the same.
"""

import re
from contextlib import suppress

import numpy as np
import pygame
import pytest

import simlab
from simlab import SimlabError
from simlab.api.running import prepared, run_setup
from simlab.cli.listing import describe
from simlab.core.mechanics.exercise import view
from simlab.core.mechanics.signals import Rows, Signal, stored
from simlab.core.values.hidden import Hidden, Unknown
from simlab.core.values.numbers import format_number
from simlab.core.values.parameters import Matrix, Number, Numbers
from simlab.files.results import parameter_note
from simlab.files.setup_writing import setup_text
from simlab.models.pendulum.damped import DampedPendulum
from simlab.scenes.damped import DampedScene
from simlab.ui.keys import bindings_of, declared_keys

JOB = [[2.5, 2], [2.5, 0, "grab"], [5, 3, "release"]]
CASES = {
    "pendulum": ("pendulum", {"order": 2, "twin": True}),
    "damped": ("damped", {"drive": 1}),
    "oscillator": ("oscillator", {"damping": 0.3}),
    "arm": ("arm", {"loaded": True, "counterweight": 90}),
    "job": ("arm", {"waypoints": JOB}),
    "cart": ("balance", {}),
    "plant": ("balance", {"A": [[0, 1], [-1, -1]], "x0": [3, 1]}),
    "crane": ("gantry-crane", {}),
}
# These are where the system is put, so the read-outs of its place show them.
PLACES = {
    "twin_offset",
    "theta0",
    "omega0",
    "x0",
    "v0",
    "target",
    "x",
    "x_dot",
    "theta",
    "theta_dot",
}
# The motor's force is measured, like the motion. So are these, by watching a whole run.
MEASURED = {"u", "F", "passed", "fall_time", "lyapunov", "decrement", "damping_ratio", "quality"}
MEASURED |= {"rise_time", "overshoot", "settling_time", "steady_error"}


def usual(case):
    source, values = CASES[case]
    return prepared(source, None, values)


def exercise(case, name, factor=1.0):
    """With a value that can be recognised, where the parameter is made of numbers."""
    setup = usual(case)
    parameter, value = setup.system.schema[name], setup.system.values[name]
    if isinstance(parameter, Number | Numbers | Matrix) and name != "waypoints":
        odd = (np.array(value) if np.any(value) else np.array(value) + 0.1) * 0.87654 * factor
        odd *= 2 if name == "safety_factor" else 1  # which is at least 1
        setup = setup.with_values({name: odd.tolist()})
    return setup.restricted((), (name,))


def each_parameter():
    for case in CASES:
        system = usual(case).system
        for name in system.schema:
            if case not in ("cart", "plant") or system.uses(name):
                yield pytest.param(case, name, id=f"{case}-{name}")


every_parameter = pytest.mark.parametrize(("case", "name"), list(each_parameter()))


def spellings(setup, name):
    value = setup.experiment.system.values[name]
    numbers = np.ravel(value) if not isinstance(value, str | int) else ()
    odd = [abs(it) for it in numbers if len(f"{it:.12g}".strip("-0.")) > 3]
    return {format_number(it, digits) for it in odd for digits in (4, 5)} | {
        f"{it:g}" for it in odd
    }


def show(ui, setup):
    """Paused at the start, with all that can be switched on."""
    ui.shell.tabs.put(setup)
    ui.player.playing, ui.scene.patience = False, 60
    ui.tab.shows_panels = ui.tab.shows_forces = ui.tab.shows_velocities = True
    ui.tab.form.open_groups.update(ui.system.schema)
    for it in bindings_of(ui.scene):
        if it.state is False and "shows_" in declared_keys(type(ui.scene))[it.name].state:
            it.run()
    ui.shell.services.dismiss()
    ui.frames(1, elapsed=0)


def figures(ui):
    """Every number on view that is finer than the ticks of a scale."""
    measured = [it.text for it in (ui.scene.readout("u", 3, 4), ui.scene.readout("F")) if it]
    texts = " ".join(it for it in ui.texts() if it not in measured)
    found = re.findall(r"\d[\d.]*", texts)
    return sorted(it for it in found if len(it.replace(".", "").strip("0")) > 2)


def stage(ui):
    """The scene's own drawing, where a `Hidden` that it lets out would fail the test."""
    canvas = ui.window.canvas
    canvas.fill(canvas.rect, canvas.theme.stage)
    ui.scene.draw(ui.shell.gui)
    return hash(pygame.image.tobytes(canvas.surface, "RGB"))


@every_parameter
def test_the_window_moves_and_tells_nothing(launch, case, name):
    ui, seen = launch(CASES[case][0], size=(1200, 1000)), []
    for factor in (1.03, 1):
        show(ui, setup := exercise(case, name, factor))
        seen.append(figures(ui))
    # A following arm sets off at a pace that suits its limit, so those two states are not the same.
    assert name in PLACES or (case, name) == ("arm", "speed_limit") or seen[0] == seen[1]
    assert name not in (it.name for it in ui.shell.gui.regions)

    before, ui.player.playing = stage(ui), True
    ui.move(ui.scene.stage.center)
    ui.player.speed = 4  # a job begins with a pause
    ui.play(0.3)
    assert not ui.message
    assert stage(ui) != before or (case, name) == ("arm", "target")  # which holds the arm still
    assert ui.scene.hint and ui.scene.plots
    ui.scene.readouts(), ui.scene.bodies(), ui.scene.arrow_scales()  # none lets a `Hidden` out

    said = ui.texts()
    for it in bindings_of(ui.scene):  # a key works, or says why not
        with suppress(SimlabError):
            it.run(*[True] * it.held)
        ui.frames(1)
        said += [ui.message, setup_text(ui.player.whole_run(), for_export=True)]
    for key in "xe":
        ui.key(key, "esc")
    setup.check_kept(setup.experiment.system, ui.system)
    text = " ".join([*said, *ui.texts()])
    assert name in PLACES or not [it for it in spellings(setup, name) if it in text]


@every_parameter
def test_listings_signals_measures_and_exports_tell_nothing(case, name):
    first, second = (exercise(case, name, it) for it in (1, 1.03))
    assert describe(first) == describe(second)
    assert parameter_note(first) == parameter_note(second)
    assert setup_text(first, for_export=True) == setup_text(second, for_export=True)

    # What is not withheld is true, and comes out the same with the other value.
    trace = run_setup(first, 0.05, None)
    truth = run_setup(first.restricted((), ()), 0.05, None)
    assert {it.name for it in first.system.variables} <= set(trace)
    (piece,) = trace.pieces(100)
    for signal in set(trace) - {"t"}:
        np.testing.assert_array_equal(trace[signal], truth[signal])
        other = second.experiment.system.signals[signal].compute(
            Rows(piece.rows.t, piece.rows.states)
        )
        assert signal in MEASURED or np.array_equal(other, trace[signal], equal_nan=True), signal
    for key, measure in first.measures.items():
        if key not in MEASURED and not key.startswith("period"):
            values = [measure.compute(it.experiment.system) for it in (first, second)]
            assert np.array_equal(*values, equal_nan=True), key


@pytest.mark.parametrize(
    ("case", "name", "withheld", "kept"),
    [
        ("damped", "damping", {"heat", "drift"}, {"energy", "x1", "exact_period", "decrement"}),
        ("damped", "g", {"potential", "small_period"}, {"x1", "ghost_theta1", "period"}),
        ("oscillator", "max_force", {"u", "work", "time"}, {"x", "energy"}),
        ("arm", "base_width", {"margin", "least_margin"}, {"torque1", "peak_torque", "tipping"}),
        ("arm", "torque_limit", {"capacity", "greatest_payload"}, {"torque1", "overloaded"}),
        ("job", "payload", {"torque1", "peak_torque"}, {"x", "holding", "duration"}),
        ("cart", "max_force", {"u", "effort"}, {"x", "decay", "fall_time"}),
        ("cart", "mass", {"decay"}, {"u", "fall_time"}),
        ("crane", "l", {"load_y", "energy"}, {"trolley_x", "period"}),
    ],
)
def test_only_what_tells_is_withheld(case, name, withheld, kept):
    setup = exercise(case, name)
    offered = {*setup.system.signals, *setup.measures}
    assert kept <= offered and withheld.isdisjoint(offered)
    assert withheld <= {*usual(case).system.signals, *usual(case).measures}


def test_a_sweep_refuses_a_withheld_measure(tmp_path):
    (path := tmp_path / "base.toml").write_text('scene = "arm"\nhidden = ["base_width"]')
    with pytest.raises(SimlabError, match="no measure"):
        simlab.sweep(path, {"payload": [0]}, ["least_margin"])


@pytest.mark.parametrize(
    "use",
    [
        *(float, bool, str, sum, hash, np.sin, np.array, format_number, "{:g}".format),
        *(lambda it: 2 * it, lambda it: np.ones(2) * it, lambda it: np.array([1, it], float)),
        *(lambda it: it == 0, lambda it: it > 0, lambda it: it[0], lambda it: it.real),
    ],
)
def test_a_hidden_value_cannot_be_used(use):
    with pytest.raises(Hidden, match="give away g"):
        use(Unknown("g"))


def test_a_signal_that_declares_nothing_is_withheld_if_it_is_stored():
    class Forgetful(DampedPendulum):
        def outputs(self):
            return {"loss": Signal("Loss", "J", stored(self.layout.heat))}

    assert "loss" in Forgetful().signals and "loss" not in view(Forgetful(), ["damping"]).signals


def test_a_scene_that_forgets_the_rule_neither_tells_nor_fails(launch, monkeypatch):
    def tell(scene, gui):
        draw(scene, gui)
        gui.canvas.text(f"weight {scene.system.g * scene.system.mass[0]}", (50, 90))

    draw = DampedScene.draw
    monkeypatch.setattr(DampedScene, "draw", tell)
    ui = launch("damped")
    assert "weight 9.81" in ui.texts()
    show(ui, exercise("damped", "g"))
    assert "weight" not in " ".join(ui.texts()) and ui.tab.hint in ui.texts() and not ui.message
