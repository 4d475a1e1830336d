import os
from pathlib import Path

import pytest

from simlab import SimlabError
from simlab.core.platform.atomic import write_text


@pytest.fixture
def old(tmp_path):
    write_text(tmp_path / "lab.toml", "old")
    return tmp_path / "lab.toml"


def assert_refused(path, cause):
    with pytest.raises(SimlabError, match=cause):
        write_text(path, "new")
    assert [(it, it.read_text()) for it in path.parent.iterdir()] == [(path, "old")]


def test_a_full_disk_leaves_the_old_file_whole(old, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert_refused(old, "No space left")


def test_a_read_only_file_is_not_replaced(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != old.name)  # even for root
    assert_refused(old, "read-only")


def held_open(monkeypatch, times):
    """As on Windows."""
    replace, refusals = Path.replace, iter(range(times))

    def refuse_at_first(draft, target):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", refuse_at_first)


def test_a_file_that_is_held_open_for_a_moment_is_waited_for(old, monkeypatch):
    held_open(monkeypatch, 2)
    write_text(old, "new")
    assert old.read_text() == "new"


def test_a_file_that_stays_open_is_left_as_it_is(old, monkeypatch):
    held_open(monkeypatch, 99)
    assert_refused(old, "Close it")


@pytest.mark.skipif(os.name == "nt", reason="it has no such modes")
def test_a_private_file_stays_private(old):
    old.chmod(0o600)
    write_text(old, "new")
    assert old.stat().st_mode & 0o777 == 0o600
