import pytest

from simlab.core.platform.atomic import write_text
from simlab.models.catalogue import MODELS
from tests.monkey import Monkey
from tests.monkey_watch import fenced


@pytest.mark.parametrize(("seed", "scene"), list(enumerate(MODELS)))
def test_a_careless_user_breaks_nothing(launch, tmp_path, seed, scene):
    ui = launch(scene, size=(1024, 600), remembers=True)
    Monkey(ui, seed, tmp_path).play(300, with_errands=False)


def test_nor_in_a_closed_loop(launch, tmp_path):
    loop = {"controller": "lqr", "sensors": "x, theta", "sample_time": 0.02}
    ui = launch("gantry-crane", size=(1024, 600), **loop)
    ui.tab.form.open_groups.update(ui.system.schema)
    Monkey(ui, 0, tmp_path).play(250, with_errands=False)


def test_its_errands_reach_what_chance_would_not(launch, tmp_path):
    monkey = Monkey(launch("damped", size=(1024, 600)), 0, tmp_path, patience=120)
    monkey.play(errands=[Monkey.fit, Monkey.fill_a_notebook, Monkey.plan, Monkey.save_and_open])
    reached = {"result a fit to data", "result a notebook's fit", "result a plan played"}
    assert {*reached, "dialog Open", "file .toml"} <= set(monkey.tally)
    assert "study lyapunov" in monkey.tally.missed


def test_it_stays_in_its_folder(launch, tmp_path, monkeypatch):
    (folder := tmp_path / "monkey").mkdir()
    monkeypatch.setenv("SIMLAB_HOME", str(folder / "home"))
    ui = launch("damped", size=(640, 400))
    with fenced(folder):
        ui.key("ctrl+s", "ctrl+up", "ctrl+up", *"../x", "enter")
        assert ui.shell.services.popup.folder == folder and "outside" in ui.message
        with pytest.raises(AssertionError, match="strayed"):
            write_text(tmp_path / "x", "")
    assert list(tmp_path.iterdir()) == [folder]
