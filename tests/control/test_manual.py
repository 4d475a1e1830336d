"""The manual's examples run, and print what the comment lines under them say."""

import re
from pathlib import Path

from simlab import control

MANUAL = (Path(__file__).parents[2] / "docs" / "control.md").read_text(encoding="utf-8")


def test_the_examples_print_what_they_claim(capsys):
    blocks, names = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL), {}
    assert blocks
    for block in blocks:
        exec(block, names)
        assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", block, re.MULTILINE)


def test_every_function_is_in_the_manual():
    assert [name for name in control.__all__ if name.islower() and f"`{name}(" not in MANUAL] == []


def test_no_example_escapes_the_comparison():
    assert set(re.findall(r"^```(.*)", MANUAL, re.MULTILINE)[::2]) == {"python"}
    for block in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        assert block.count("print(") == len(re.findall(r"^print\(.*\n# ", block, re.MULTILINE)) > 0
