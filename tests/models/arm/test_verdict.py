import math
import re
from datetime import date

import numpy as np
import pytest

import simlab.api.arm
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.files.figures import _draw_chart, matplotlib_turn, write_figure
from simlab.files.printout import pages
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


def test_the_verdict_of_a_hopeless_job_is_on_the_first_page_and_its_waypoints_run_on(tmp_path):
    arm = ARM.build("snake").replace({"waypoints": [(20 + k, 5, 0) for k in range(30)]})
    *_, report = ARM.study("verdict", arm).run(arm)
    write_figure(tmp_path / "verdict.pdf", report)
    assert b"/Count 2 " in (tmp_path / "verdict.pdf").read_bytes()
    with matplotlib_turn():
        first, second = (
            [it.get_text() for it in page.texts] for page in pages(report, _draw_chart)
        )
    assert any("out of reach" in it for it in first) and "Joint 8" in first
    assert {str(20 + k) for k in range(30)} <= set(second)


def test_the_equations_can_be_typeset():
    from matplotlib.mathtext import MathTextParser

    widths = [MathTextParser("path").parse(f"${it.latex}$").width for it in ARM.build().equations()]
    assert min(widths) > 0


def test_a_margin_of_five_millimetres_is_no_pass_with_a_safety_factor():
    level = {"target": (11.4, 0), "torque_limit": 9000, "base_width": 2 * (554.5 / 115 + 0.005)}
    assert ARM.system(level).trial.passed
    arm = ARM.system({**level, "safety_factor": 1.5})
    verdict = arm.trial.verdict
    assert verdict.least_margin == pytest.approx(0.005) and not verdict.passed
    assert len(verdict.problems) == 1 and "too near to tipping" in verdict.problems[0]
    for name, value in (
        ("counterweight", verdict.least_counterweight),
        ("base_width", verdict.least_base_width),
        ("payload", verdict.greatest_payload),
    ):
        mended = arm.replace({name: value}).trial.verdict
        assert mended.passed and mended.least_safety == pytest.approx(1.5, rel=3e-3)


def test_the_safety_factor_applies_to_the_ratings():
    arm = simlab.api.arm.Arm(bolted=True, torque_limit=6000)
    assert arm.verdict([(11.4, 0)]).passed
    verdict = arm.verdict([(11.4, 0)], safety_factor=1.5)
    assert "needs a rating of 8162 N·m" in verdict.problems[0]  # 1.5 × 5439.6, rounded up
    assert verdict.greatest_payload == pytest.approx((4000 / 9.81 - 98.5) / 11.4, rel=1e-3)
    assert verdict.anchor_moment == pytest.approx(5439.645) and "anchor moment" in str(verdict)


@pytest.mark.parametrize("preset", ["pick-and-place", "cobot"])
def test_the_motor_table_is_what_playing_the_job_shows(preset):
    arm = ARM.build(preset)
    verdict, trace = arm.trial.verdict, played(arm)
    torques, speeds = (
        np.array([trace[f"{name}{i}"] for i in (1, 2, 3)]) for name in ("dynamic_torque", "omega")
    )
    assert verdict.rms_torques == pytest.approx(np.sqrt((torques**2).mean(axis=1)), rel=5e-3)
    assert verdict.peak_speeds == pytest.approx(np.abs(speeds).max(axis=1), rel=5e-3)
    assert verdict.peak_powers == pytest.approx(np.abs(torques * speeds).max(axis=1), rel=2e-2)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"speed": 9, "acceleration": 9}, "It tips"),
        ({"speed": 9, "acceleration": 30, "bolted": True}, "overloaded"),
        ({"speed": 9, "acceleration": 9, "safety_factor": 1.2, "counterweight": 10}, "tip"),
    ],
)
@pytest.mark.parametrize("action", ["move", "pass"])
def test_slowing_down_mends_what_only_the_motion_causes(changes, problem, action):
    arm = ARM.system({"waypoints": [(1, 9), (3, 9, action), (2, 6)], **changes})
    verdict = arm.trial.verdict
    assert problem in verdict.problems[-1] and verdict.remedies[-1].startswith("Slow down to")
    assert arm.replace({"speed": verdict.greatest_speed}).trial.passed
    assert not arm.replace({"speed": 1.03 * verdict.greatest_speed}).trial.passed


def test_a_joint_over_its_speed_rating_fails_whatever_planned_the_motion():
    free = ARM.system({"waypoints": [(1, 9), (3, 9)]})
    arm = free.replace({"speed_limit": (0, 0.9 * free.trial.verdict.peak_speeds[1], 0)})
    vars(arm)["job"] = free.job
    (problem,) = arm.trial.problems
    assert not arm.trial.passed and problem.startswith("Elbow too fast")


def test_slowing_down_is_no_remedy_for_a_job_that_fails_at_rest():
    assert ARM.build("pick-and-place").trial.verdict.greatest_speed is None


def test_remedies_hold_when_the_motion_depends_on_the_masses():
    job = [(3, 0.8, "grab"), (7, 2, "release")]
    arm = ARM.system({"waypoints": job, "timing": "fastest", "safety_factor": 1.2})
    verdict = arm.trial.verdict
    for name, value, worse in (
        ("counterweight", verdict.least_counterweight, 0.97),
        ("base_width", verdict.least_base_width, 0.97),
        ("payload", verdict.greatest_payload, 1.03),
    ):
        assert arm.replace({name: value}).trial.passed
        assert not arm.replace({name: value * worse}).trial.passed


def test_the_verdict_names_the_limits_that_bind():
    arm = simlab.api.arm.Arm(bolted=True, torque_limit=1e5, speed_limit=(0.1, 9, 9))
    verdict = arm.verdict([(9, 1), (4, 8)], timing="fastest")
    (label, share), *_ = verdict.binding
    assert verdict.passed and label == "Speed of joint 1" and 0.95 < share <= 1
    assert arm.verdict([(9, 1), (4, 8)]).binding == ()


def test_links_that_cannot_but_cross_are_told():
    knot = simlab.api.arm.Arm((3, 1, 2), limits=[(0, 0), (2, 2), (2, 2)], bolted=True)
    verdict = knot.verdict([knot.solve((0, 0)).joints[-1]], payload=1)
    assert verdict.passed and "a link crosses another" in str(verdict)
    assert "crosses" not in str(ARM.build("cobot").trial.verdict)


def test_the_machines_among_the_presets():
    assert ARM.build("cobot").trial.passed
    digger = ARM.build("excavator")
    assert digger.trial.passed and played(digger)["y"].min() < digger.footing - 0.5
    assert set(ARM.build("bolted").trial.alerts) == {1}  # overloaded, and not tipping


def test_the_map_reaches_down_to_the_ground():
    zones = Workspace(ARM.system({"pedestal": 2.85, "bolted": True}), 20).map().field
    assert zones.y == pytest.approx((-2.85, 11.4)) and set(zones.values[0]) == {0, 1, 4}


def test_the_pdf_is_an_a4_page_with_its_margins_clear(tmp_path):
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    arm = ARM.build("cobot")
    *_, report = ARM.study("verdict", arm).run(arm)
    write_figure(tmp_path / "verdict.pdf", report)
    box = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "verdict.pdf").read_bytes())
    assert [float(it) * 25.4 / 72 for it in box.groups()] == pytest.approx([210, 297])
    with matplotlib_turn():
        (page,) = pages(report, _draw_chart)
        pixels, size = FigureCanvasAgg(page).print_to_buffer()
    ink = np.argwhere(np.frombuffer(pixels, np.uint8).reshape(*size[::-1], 4).min(axis=2) < 250)
    margins = np.append(ink.min(axis=0), size[::-1] - ink.max(axis=0)) * 25.4 / page.dpi
    assert margins.min() > 19
    texts = {it.get_text() for it in page.texts}
    assert {"N·m", "RMS torque", "grab", "0.85", "obstacle"} <= texts
    assert any(date.today().isoformat() in it for it in texts)
