import math

import numpy as np
import pytest

import simlab.api.arm
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.files.figures import write_figure
from simlab.models.arm import ARM
from simlab.models.arm.workspace import Workspace


def played(arm):
    return simulate(Experiment(arm), np.linspace(0, arm.job.duration, 5003))


def hard_job(seed):
    rng = np.random.default_rng(seed)
    places = rng.uniform((-7, 0), (7, 5), (3, 2))
    return ARM.system(
        {
            "links": 2 + seed % 7,
            "masses": 1.5,
            "waypoints": np.column_stack([places, (1, 0, -1)]),
            "payload": rng.uniform(150, 300),
            "torque_limit": rng.uniform(2000, 6000),
            "base_mass": 100,
            "counterweight_x": rng.uniform(-1, 1),
            "speed": 4,
        }
    )


def test_remedies_for_the_level_arm_in_closed_form():
    verdict = ARM.system({"target": (11.4, 0)}).trial.verdict
    moment = 98.5 + 40 * 11.4  # kg·m, of 115 kg in all
    assert verdict.peak_torques == pytest.approx((5439.645, 2864.52, 1000.62))
    assert verdict.least_margin == pytest.approx(1.5 - moment / 115)
    assert verdict.least_base_width == pytest.approx(2 * moment / 115, rel=1e-3)
    assert verdict.least_counterweight == pytest.approx((moment - 1.5 * 115) / 2.5, rel=1e-3)
    assert verdict.greatest_payload == pytest.approx((1.5 * 75 - 98.5) / 9.9, rel=1e-3)
    assert verdict.first_violation == 0 and "Shoulder overloaded" in verdict.problems[0]


@pytest.mark.parametrize("seed", range(7))
def test_each_remedy_clears_its_violation_and_one_per_cent_less_does_not(seed):
    arm = hard_job(seed)
    verdict = arm.trial.verdict
    for name, value, worse, alerts in (
        ("counterweight", verdict.least_counterweight, 0.99, ["tipping"]),
        ("base_width", verdict.least_base_width, 0.99, ["tipping"]),
        ("payload", verdict.greatest_payload, 1.01, ["tipping", "overloaded"]),
    ):
        for factor, violated in ((1, False), (worse, True)):
            trace = played(arm.replace({name: value * factor}))
            assert any(trace[it].any() for it in alerts) == violated, (name, factor)


def test_no_remedy_is_offered_that_is_not_needed_or_cannot_help():
    assert ARM.system({"target": (2, 5)}).trial.verdict.remedies == ()
    unbalanced = ARM.build("massless-base").replace({"target": (9, 2), "counterweight_x": 5})
    verdict = unbalanced.trial.verdict
    assert verdict.greatest_payload is verdict.least_counterweight is None
    assert math.isnan(ARM.measures["greatest_payload"].compute(unbalanced))
    assert unbalanced.replace({"base_width": verdict.least_base_width}).trial.passed


def test_the_verdict_is_what_playing_the_job_shows():
    arm = ARM.build("pick-and-place")
    verdict, trace = arm.trial.verdict, played(arm)
    peaks = [np.abs([trace[f"torque{i}"], trace[f"dynamic_torque{i}"]]).max() for i in (1, 2, 3)]
    assert verdict.peak_torques == pytest.approx(peaks, rel=1e-4)
    assert verdict.least_margin == pytest.approx(1.5 - np.abs(trace["zmp"]).max(), abs=1e-4)
    assert verdict.first_violation == pytest.approx(trace["t"][trace["tipping"].argmax()], abs=0.03)
    assert verdict.worst_time == pytest.approx(trace["t"][np.abs(trace["zmp"]).argmax()], abs=0.03)
    assert next(it.t for it in trace.marks if it.label == "Tipping") == verdict.first_violation


def test_haste_alone_can_fail_a_job():
    arm, places = simlab.api.arm.Arm(), [(1, 9), (3, 9)]
    assert arm.verdict(places).passed and not arm.verdict(places, speed=9, acceleration=9).passed


def test_the_map_and_the_load_chart_agree_with_solving_each_place():
    design = {"lengths": (5, 3), "torque_limit": 2000, "counterweight": 60}
    workspace, arm = Workspace(ARM.system(design), 12), simlab.api.arm.Arm(**design)
    capacities = np.full(workspace.zones.shape, np.nan)
    for cell in np.ndindex(workspace.zones.shape):
        pose = arm.solve(workspace.cells[cell])
        loads = arm.statics(pose.angles, payload=40)
        zone = loads.overloaded + 2 * (not loads.is_stable) if pose.reached else 4
        assert workspace.zones[cell] == zone
        capacities[cell] = loads.capacity if pose.reached else np.nan
    assert set(workspace.zones.ravel()) == {0, 1, 2, 3, 4}
    assert workspace.ratings() == pytest.approx(np.nanmin(capacities, axis=0))


@pytest.mark.parametrize("preset", ARM.presets)
def test_every_preset_has_its_reports(preset):
    arm = ARM.build(preset)
    *_, verdict = ARM.study("verdict", arm).run(arm)
    *_, workspace = ARM.study("workspace", arm, {"rows": 30}).run(arm)
    assert verdict.notes[0].startswith("PASS" if arm.trial.passed else "FAIL")
    assert len(verdict.table.rows) == arm.links and "planar" in verdict.notes[-1]
    assert workspace.progress == 1 and (workspace.charts[0].field.values == 0).any()


def test_the_verdict_of_a_hopeless_job_is_still_one_page(tmp_path):
    arm = ARM.build("snake").replace({"waypoints": [(20 + k, 5, 0) for k in range(30)]})
    *_, report = ARM.study("verdict", arm).run(arm)
    write_figure(tmp_path / "verdict.pdf", report)
    assert b"/Count 1 " in (tmp_path / "verdict.pdf").read_bytes() and len(report.notes) < 20


def test_the_equations_can_be_typeset():
    from matplotlib.mathtext import MathTextParser

    widths = [MathTextParser("path").parse(f"${it.latex}$").width for it in ARM.build().equations()]
    assert min(widths) > 0
