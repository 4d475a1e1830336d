import pytest

from simlab.models.catalogue import MODELS
from tests.monkey import Monkey


@pytest.mark.parametrize(("seed", "scene"), list(enumerate(MODELS)))
def test_a_careless_user_breaks_nothing(launch, tmp_path, seed, scene):
    ui = launch(scene, size=(1024, 600), remembers=True)
    Monkey(ui, seed, tmp_path).play(400)
    assert ui.shell.services.faults == []
