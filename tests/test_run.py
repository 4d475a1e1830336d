"""What run.py decides. `.ci/run` does the real install; here a stand-in plays pip."""

import importlib.util
import shutil
import subprocess
import sys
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
        return 0

    def pip(command, **options):
        module.calls.append(command[2])
        code = "pass" if module.network else "raise SystemExit('no route to the index')"
        return popen([sys.executable, "-c", code], **options)

    popen = subprocess.Popen
    monkeypatch.setattr(subprocess, "call", call)
    monkeypatch.setattr(subprocess, "Popen", pip)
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
    said = capsys.readouterr().err
    assert "no route to the index" in said
    assert "did not finish" in said


def test_the_progress_names_what_pip_is_busy_with(launcher):
    said = "Collecting numpy>=1.26\n"
    assert launcher.stage(said) == "finding the packages"
    said += "  Downloading numpy-2.1.0-cp311-none-any.whl.metadata (60 kB)\n"
    said += "Downloading https://example.org/a-b/pygame_ce-2.5.2-cp311-none-any.whl (12.1 MB)\n"
    assert launcher.stage(said) == "downloading pygame_ce (12.1 MB)"
    said += "Installing collected packages: numpy, pygame-ce, scipy\n"
    assert launcher.stage(said) == "installing 1 of 3: numpy"
    for name in ("pip-23.2", "numpy-2.1.0", "pygame_ce-2.5.2"):
        (launcher.VENV / f"lib/python3.11/site-packages/{name}.dist-info").mkdir(parents=True)
    assert launcher.stage(said) == "installing 2 of 3: pygame-ce"


def test_a_package_that_some_platforms_lack_is_not_waited_for(launcher):
    real = launcher.installed
    launcher.installed = lambda name: [] if name == "casadi" else real(name)
    assert launcher.main(["--test"]) == 0
    assert launcher.calls == ["pytest"]
