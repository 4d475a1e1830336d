"""Start Simlab, first setting up what it needs.

python run.py [ARGS]    the same as `simlab [ARGS]`
python run.py --test    run the tests

This file uses the standard library alone, and no syntax that an old Python would trip over.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Written last, so an environment without it was interrupted. It lists what is installed.
RECEIPT = VENV / "simlab-ready.txt"


class SetupError(Exception):
    pass


def say(message: str) -> None:
    print(f"simlab: {message}", file=sys.stderr, flush=True)


def requirements(testing: bool) -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return project["dependencies"] + (project["optional-dependencies"]["test"] if testing else [])


def installed(name: str) -> list[int]:
    """The numbers of a package's version; none if it is missing."""
    try:
        return [int(it) for it in re.findall(r"\d+", metadata.version(name) or "")]
    except metadata.PackageNotFoundError:
        return []


def satisfied(needed: list[str]) -> bool:
    for requirement in needed:
        if ";" in requirement:  # for some platforms only, so Simlab runs without it
            continue
        name, _, least = requirement.partition(">=")
        if installed(name) < [int(it) for it in least.split(".")]:
            return False
    return not installed("pygame")  # the older pygame, which overwrites pygame-ce


@contextmanager
def alone() -> Iterator[None]:
    """Wait for any other set-up in this folder. The lock goes with the process, however it ends."""
    with (ROOT / ".venv.lock").open("w") as lock:
        if sys.platform == "win32":
            import msvcrt

            while True:
                try:
                    msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
                    break
                except OSError:  # it gives up after ten seconds
                    continue
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def in_venv() -> set[str]:
    """What the environment is known to hold, whole."""
    whole = RECEIPT.exists() and PYTHON.exists()
    return set(RECEIPT.read_text(encoding="utf-8").splitlines()) if whole else set()


def set_up(needed: list[str]) -> None:
    present = in_venv()
    if present.issuperset(needed):
        return
    if not present:
        if VENV.exists():
            say("the last set-up did not finish; starting it again")
            shutil.rmtree(VENV)
        say(f"making an environment in {VENV}")
        if subprocess.call([sys.executable, "-m", "venv", str(VENV)], stdout=sys.stderr):
            raise SetupError("cannot make the environment. On Debian, install python3-venv.")
    RECEIPT.unlink(missing_ok=True)
    names = ", ".join(it.partition(">=")[0] for it in needed if it not in present)
    say(f"installing {names}. This happens once, and takes a minute or two")
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", "--prefer-binary"]
    if subprocess.call([*pip, *needed], stdout=sys.stderr):
        raise SetupError("the install failed. Check the network, and run the same command again.")
    RECEIPT.write_text("\n".join(sorted(present.union(needed))), encoding="utf-8")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        raise SetupError(f"Python 3.11 or later is needed, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["--test"]
    needed, python = requirements(testing), sys.executable
    if not satisfied(needed):
        if Path(sys.prefix).resolve() == VENV and not in_venv():
            raise SetupError(f"{VENV} is incomplete. Run this with a Python outside it.")
        if not in_venv().issuperset(needed):
            with alone():
                set_up(needed)
        python = str(PYTHON)
    elif not testing:
        from simlab.cli import main as simlab

        return simlab(arguments)
    if testing:
        return subprocess.call([python, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    command = [python, "-P", "-m", "simlab", *arguments]
    with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": paths}) as child:
        try:
            return child.wait()
        except KeyboardInterrupt:  # the child has had it too, and is tidying up
            return child.wait()


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except SetupError as error:
        say(str(error))
    except OSError as error:
        say(f"cannot set up: {error}. Copy this folder to a place you can write to.")
    except KeyboardInterrupt:
        say("interrupted. Run the same command again to go on.")
    sys.exit(2)
