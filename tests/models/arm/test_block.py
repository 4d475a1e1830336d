import numpy as np
import pytest
from pytest import approx

from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.simulation import Simulation
from simlab.models.arm import ARM

GRAB, RELEASE = Command(600, Set({"loaded": True})), Command(800, Set({"loaded": False}))


def at(simulation, tick):
    """The loose blocks, and the one in hand."""
    simulation.seek(tick)
    arm, now = simulation.system, (simulation.t, simulation.state)
    return arm.blocks(*now), arm.block_in_hand(*now)


@pytest.mark.parametrize("preset", [None, *ARM.presets])
def test_it_begins_on_the_floor_beside_the_base_and_within_reach(preset):
    arm = ARM.build(preset).replace({"waypoints": (), "loaded": False, "obstacles": ()})
    ((x, y),) = arm.blocks(0, arm.start())
    assert y == -arm.pedestal and abs(x) > arm.base_width / 2 and arm.linkage.solve((x, y)).reached


def test_it_comes_to_the_gripper_though_its_load_acts_at_once():
    simulation = Simulation(Experiment(ARM.build(), (GRAB,)))
    (floor,), _ = at(simulation, 599)
    loose, held = at(simulation, 601)
    assert not len(loose) and held == approx(floor, abs=0.02) and simulation.value("holding")
    assert at(simulation, 650)[1] == approx([6, 6])


@pytest.mark.parametrize(
    "design, rest", [({}, 0), ({"pedestal": 1}, -1), ({"obstacles": [(5, 1, 2, 0.5)]}, 1.5)]
)
def test_it_falls_freely_and_rests_whichever_way_time_goes(design, rest):
    simulation = Simulation(Experiment(ARM.system(design), (GRAB, RELEASE)))
    for tick, y in ((900, 6 - 9.81 / 8), (2000, rest), (900, 6 - 9.81 / 8)):
        loose, held = at(simulation, tick)
        assert held is None and loose == approx(np.array([[6, y]]))


@pytest.mark.parametrize("loaded", (False, True))
def test_a_job_that_is_stopped_loses_no_block(loaded):
    arm = ARM.build("pick-and-place").replace({"loaded": loaded})
    for tick in np.linspace(1, 200 * arm.job.duration, 9).astype(int).tolist():
        playing = Simulation(Experiment(arm))
        stopped = Simulation(Experiment(arm, (Command(tick, Act("halt", ())),)))
        before, after = (
            np.array([*loose, *([] if held is None else [held])])
            for loose, held in (at(playing, tick), at(stopped, tick))
        )
        assert after == approx(before, abs=1e-6) and len(after) == 1
        loose, held = at(stopped, tick + 600)
        assert (held is not None, loose[:, 1].tolist()) == (loaded, [] if loaded else [0])
