import pytest

from simlab.models.catalogue import MODELS
from tests.monkey import Monkey


@pytest.mark.parametrize(("seed", "scene"), list(enumerate(MODELS)))
def test_a_careless_user_breaks_nothing(launch, tmp_path, seed, scene):
    ui = launch(scene, size=(1024, 600), remembers=True)
    Monkey(ui, seed, tmp_path).play(400)
    assert ui.shell.services.faults == []


def test_nor_on_the_control_bench(launch, tmp_path):
    loop = {"controller": "lqr", "sensors": "x, theta", "sample_time": 0.02}
    ui = launch("gantry-crane", size=(1024, 600), **loop)
    ui.tab.form.open_groups.update(ui.system.schema)
    Monkey(ui, 0, tmp_path).play(300)
    assert ui.shell.services.faults == []
