import queue
import runpy
import subprocess

import pytest

from simlab.models import precompile
from simlab.models.catalogue import MODELS


@pytest.fixture
def children(monkeypatch):
    started, popen = queue.Queue(), subprocess.Popen

    def noted(**options):
        started.put(child := popen(**options))
        return child

    monkeypatch.setattr(subprocess, "Popen", noted)
    monkeypatch.setattr(precompile, "cores", lambda: 2)
    monkeypatch.setattr(precompile, "_WARM_START", 0)
    return started


def test_the_second_process_prepares_every_model(children, monkeypatch):
    with precompile.precompiling():
        assert children.get(timeout=60).wait(300) == 0
    prepared = []
    for it in MODELS.values():
        monkeypatch.setattr(type(it), "prepare", lambda model: prepared.append(model.name))
    runpy.run_path(precompile.__file__, run_name="__main__")
    assert prepared == list(MODELS)[::-1]


def test_it_ends_with_the_start_even_if_that_fails(children):
    with pytest.raises(ZeroDivisionError), precompile.precompiling():
        child = children.get(timeout=60)
        _ = 1 / 0
    assert child.returncode not in (None, 0)


def test_a_quick_start_makes_none(children, monkeypatch):
    monkeypatch.setattr(precompile, "_WARM_START", 600)
    with precompile.precompiling(), pytest.raises(queue.Empty):
        children.get(timeout=0.5)
    assert children.empty()
