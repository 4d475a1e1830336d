import importlib
import os
import subprocess
import sys
from functools import partial

import pytest

from simlab.core.engine.cancelling import Cancelled, Task
from simlab.models.precompile import loads, precompiling

STEP = """
import os
from simlab.core.compiler.cache import note_miss

def step(cached):
    if not cached.exists():
        note_miss()
        cached.write_text(str(os.getpid()))
"""


@pytest.fixture
def cached(tmp_path):
    return tmp_path / "compiled by"


@pytest.fixture
def step(tmp_path, monkeypatch, cached):
    """Stands for compiling: it notes which process did the work."""
    (tmp_path / "slow_step.py").write_text(STEP)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "slow_step", raising=False)
    return partial(importlib.import_module("slow_step").step, cached)


@pytest.fixture
def children(monkeypatch):
    started, popen = [], subprocess.Popen

    def noted(**options):
        started.append(popen(**options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noted)
    return started


def test_another_process_compiles_and_only_once(step, cached, children):
    assert not loads(step)
    for _ in range(2):
        with precompiling(step):
            pass
    assert len(children) == 1
    assert int(cached.read_text()) != os.getpid()
    assert loads(step)


def test_the_other_process_ends_with_a_failure_or_a_cancel(step, children):
    with pytest.raises(ZeroDivisionError), precompiling(step):
        _ = 1 / 0
    with pytest.raises(Cancelled), (task := Task()).active(), precompiling(step):
        task.cancel()
    assert [it.returncode not in (None, 0) for it in children] == [True, True]


def test_without_another_process_this_one_compiles(step, cached, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(cached.with_name("no python")))
    with precompiling(step):
        pass
    assert int(cached.read_text()) == os.getpid()
