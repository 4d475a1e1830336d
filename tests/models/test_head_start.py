import queue
import subprocess

import pytest

from simlab.models import head_start as module


@pytest.fixture
def children(monkeypatch):
    started, popen = queue.Queue(), subprocess.Popen

    def noted(**options):
        started.put(child := popen(**options))
        return child

    monkeypatch.setattr(subprocess, "Popen", noted)
    monkeypatch.setattr(module, "cores", lambda: 2)
    monkeypatch.setattr(module, "_WARM_START", 0)
    return started


def test_the_second_process_prepares_every_model(children):
    with module.head_start():
        assert children.get(timeout=60).wait(300) == 0


def test_it_ends_with_the_start_even_if_that_fails(children):
    with pytest.raises(ZeroDivisionError), module.head_start():
        child = children.get(timeout=60)
        _ = 1 / 0
    assert child.returncode not in (None, 0)


def test_a_quick_start_makes_none(children, monkeypatch):
    monkeypatch.setattr(module, "_WARM_START", 600)
    with module.head_start():
        pass
    assert children.empty()
