"""What run.py decides. `.ci/run` does the real install; here a stand-in plays pip."""

import importlib.util
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    spec = importlib.util.spec_from_file_location("launcher", tmp_path / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.calls, module.network = [], True

    def call(command, **options):
        module.calls.append(command[2])
        if command[2] == "venv":
            module.PYTHON.parent.mkdir(parents=True)
            module.PYTHON.touch()
        return int(command[2] == "pip" and not module.network)

    monkeypatch.setattr(subprocess, "call", call)
    return module


def test_an_environment_that_has_everything_is_used_as_it_is(launcher):
    assert launcher.main(["--test"]) == 0
    assert launcher.calls == ["pytest"] and not launcher.VENV.exists()


@pytest.mark.parametrize("odd", [{"numba": []}, {"numba": [0, 57]}, {"pygame": [2, 6]}])
def test_otherwise_it_makes_its_own_once(launcher, odd):
    real = launcher.installed
    launcher.installed = lambda name: odd.get(name, real(name))
    launcher.main(["--test"])
    launcher.main(["--test"])
    assert launcher.calls == ["venv", "pip", "pytest", "pytest"]


def test_an_interrupted_install_starts_again(launcher, capsys):
    launcher.installed, launcher.network = lambda name: [], False
    with pytest.raises(launcher.SetupError, match="Check the network"):
        launcher.main(["--test"])
    (launcher.VENV / "half-installed").touch()
    launcher.network = True
    launcher.main(["--test"])
    assert launcher.calls == ["venv", "pip", "venv", "pip", "pytest"]
    assert not (launcher.VENV / "half-installed").exists()
    assert "did not finish" in capsys.readouterr().err


def test_a_package_that_some_platforms_lack_is_not_waited_for(launcher):
    real = launcher.installed
    launcher.installed = lambda name: [] if name == "casadi" else real(name)
    assert launcher.main(["--test"]) == 0
    assert launcher.calls == ["pytest"]
