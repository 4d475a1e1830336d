"""The machine's other cores: how many there are, and how to start a Python on one."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def python_running(module: str, cache: Path) -> dict[str, Any]:
    """Arguments for `subprocess` that run a module of Simlab, with this cache folder.

    multiprocessing would run the user's script again, unless that guards against it.
    """
    search = os.pathsep.join([str(Path(__file__).parents[3]), *filter(None, sys.path)])
    settings = {"PYTHONPATH": search, "PYTHONHASHSEED": "0", "SIMLAB_CACHE": str(cache)}
    return {
        # -P keeps the working folder, which may hold a stranger's files, off the child's path.
        "args": [sys.executable, "-P", "-m", module],
        "env": os.environ | settings,
        "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0),
    }
