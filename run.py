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
import tempfile
import time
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


def stage(said: str) -> str:
    """How far pip has come, from what it has `said` and from what it has put in place."""
    if listed := re.search(r"^Installing collected packages: (.+)\n", said, re.MULTILINE):
        names = listed[1].split(", ")
        folders = [*VENV.glob("[Ll]ib/site-packages"), *VENV.glob("lib/*/site-packages")]
        there = {plain(it.name.split("-")[0]) for top in folders for it in top.glob("*.dist-info")}
        done = max(sum(plain(it) in there for it in names), 1)  # pip takes them in this order
        return f"installing {done} of {len(names)}: {names[done - 1]}"
    fetched = re.findall(r"Downloading (?:\S*/)?(\w+)-\S+\.whl (\(.+\))", said)
    return f"downloading {' '.join(fetched[-1])}" if fetched else "finding the packages"


def plain(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def install(needed: list[str]) -> None:
    """pip itself is silent for the longest part. A terminal gets one line, with a clock."""
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", "--prefer-binary"]
    begun, shown = time.monotonic(), ""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "pip.txt")
        with log.open("wb") as file:
            child = subprocess.Popen([*pip, "--no-input", *needed], stdout=file, stderr=file)
        with child:
            while child.poll() is None:
                now = stage(log.read_text(errors="replace"))
                if sys.stderr.isatty():
                    line = f"simlab: {time.monotonic() - begun:3.0f} s, {now}"
                    print(f"\r{line:<70.70}", end="", file=sys.stderr, flush=True)
                elif now != shown:
                    say(shown := now)
                time.sleep(0.2)
        print(end="\n" if sys.stderr.isatty() else "", file=sys.stderr)
        if child.returncode:
            print(log.read_text(errors="replace"), file=sys.stderr)
            raise SetupError("the install failed. Check the network, and run this command again.")
    say(f"installed in {time.monotonic() - begun:.0f} s")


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
    say("installing what Simlab needs. This happens once, and takes a minute or two")
    install(needed)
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
