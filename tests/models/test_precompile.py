import queue
import subprocess

import pytest

from simlab.models import precompile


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


def test_the_second_process_prepares_every_model(children):
    with precompile.precompiling():
        assert children.get(timeout=60).wait(300) == 0


def test_it_ends_with_the_start_even_if_that_fails(children):
    with pytest.raises(ZeroDivisionError), precompile.precompiling():
        child = children.get(timeout=60)
        _ = 1 / 0
    assert child.returncode not in (None, 0)


def test_a_quick_start_makes_none(children, monkeypatch):
    monkeypatch.setattr(precompile, "_WARM_START", 600)
    with precompile.precompiling():
        pass
    assert children.empty()
