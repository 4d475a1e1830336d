"""The manual's examples run, its links lead somewhere, and its tables are those of the code."""

import math
import re
import runpy
import shlex
from pathlib import Path

import pytest

from simlab.cli import main
from simlab.files.setups import read_setup
from simlab.models.catalogue import MODELS
from simlab.scenes import SCENES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def pages_with(language):
    pages = [it for it in PAGES if blocks(it, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda it: it.stem)


def run_python(page):
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    return names


@pages_with("python")
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert len(run_python(page)) > 2


@pages_with("sh")
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        words = shlex.split(
            line.replace(" assets/", f" {shlex.quote(ROOT.as_posix())}/assets/"), comments=True
        )
        if words[:1] == ["simlab"] and words[1] in ("run", "sweep", "study", "list"):
            assert main(words[1:]) == 0, line


@pages_with("toml")
def test_the_whole_files_open(page):
    for block in blocks(page, "toml"):
        if re.search(r"^(scene|format) = ", block, re.MULTILINE):
            assert read_setup(block, page.name).experiment.system.start().size


def test_the_example_scene_needs_only_its_two_registrations(launch, monkeypatch):
    names = run_python(ROOT / "docs" / "architecture.md")
    monkeypatch.setitem(MODELS, "spring", names["SPRING"])
    monkeypatch.setitem(SCENES, "spring", names["SpringScene"])
    ui = launch()
    ui.key("6", "d")
    ui.play(1)
    t = ui.simulation.t
    assert ui.simulation.value("x") == pytest.approx(math.cos(2 * t) + math.sin(2 * t) / 2)
    assert main(["run", "spring", "--until", "0.1"]) == 0


def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["reference"]()
    kept = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert kept == written, "run: python docs/make_reference.py"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\(([^)#:]+)[)#]", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [it.name for it in PAGES[1:] if f"docs/{it.name}" not in readme] == []
