"""A derivation is limited in processor time, and can never run for ever."""

import pickle
import subprocess

import pytest

from simlab.core.platform.processors import python_running
from simlab.files.setup_reading import open_setup
from simlab.models.custom import recipe


@pytest.fixture
def ingredients():
    return open_setup("duffing-oscillator").model.system.recipe


@pytest.fixture
def before_answering(monkeypatch, tmp_path):
    """Makes the child do something more, once its time is being counted."""

    def add(statement):
        (tmp_path / "sitecustomize.py").write_text(
            "import pickle, time\n"
            "def dump(*arguments, dump=pickle.dump):\n"
            f"    {statement}\n"
            "    dump(*arguments)\n"
            "pickle.dump = dump\n"
        )
        monkeypatch.syspath_prepend(tmp_path)

    return add


def test_waiting_for_a_busy_machine_does_not_count(monkeypatch, ingredients, before_answering):
    monkeypatch.setattr(recipe, "MAX_SECONDS", 8)
    before_answering("time.sleep(8.5)")
    assert "EQUATIONS" in recipe._derive(ingredients, "equations")


def test_a_child_that_hangs_is_ended(monkeypatch, ingredients, before_answering):
    monkeypatch.setattr(recipe, "_LONGEST_WAIT", 1)
    before_answering("time.sleep(60)")
    with pytest.raises(recipe.Refused, match="has not ended after 1 s"):
        recipe._derive(ingredients, "equations")


def test_a_child_that_no_parent_ends_ends_itself(tmp_path, ingredients, before_answering):
    before_answering("while True: pass")
    child = subprocess.run(
        **python_running("simlab.models.custom.derivation", tmp_path),
        input=pickle.dumps((ingredients, "equations", 3)),
        timeout=120,
        check=False,
    )
    assert child.returncode == recipe._OUT_OF_TIME
