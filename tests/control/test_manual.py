"""The manual covers every function. tests/test_docs.py compares what its examples print."""

from pathlib import Path

from simlab import control

MANUAL = (Path(__file__).parents[2] / "docs" / "control.md").read_text(encoding="utf-8")


def test_every_function_is_in_the_manual():
    assert [name for name in control.__all__ if name.islower() and f"`{name}(" not in MANUAL] == []
