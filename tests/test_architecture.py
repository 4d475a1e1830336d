"""The architecture page's examples work, and no module imports itself by way of others."""

import ast
import math
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import simlab
from simlab.models.catalogue import MODELS
from simlab.scenes import SCENES
from simlab.studies.catalogue import SHARED_STUDIES

ROOT = Path(__file__).parents[1]


@pytest.fixture
def examples(monkeypatch):
    names, page = {"__name__": "example"}, (ROOT / "docs" / "architecture.md").read_text("utf-8")
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    monkeypatch.setitem(MODELS, "spring", names["SPRING"])
    monkeypatch.setitem(SCENES, "spring", names["SpringScene"])
    monkeypatch.setattr("simlab.models.model.SHARED_STUDIES", [*SHARED_STUDIES, names["Virial"]])


def test_the_example_system_gets_a_scene_and_the_studies(examples, launch):
    ui = launch()
    ui.key("6", "d")
    ui.play(1)
    t = ui.simulation.t
    assert ui.simulation.value("x") == pytest.approx(math.cos(2 * t) + math.sin(2 * t) / 2)
    assert abs(ui.simulation.value("drift")) < 1e-8
    assert simlab.study("spring", "modes").table.rows[0][2] == pytest.approx(math.pi)
    assert simlab.study("spring", "period").table.rows[0][1] == pytest.approx(math.pi)
    for name in MODELS["spring"].studies_for(ui.system):
        assert simlab.study("spring", name).charts


def test_the_example_study_reaches_old_systems_and_new(examples):
    def mean(source, **values):
        return simlab.study(source, "virial", **values).charts[0].series[0].y[-1]

    assert mean("spring") == pytest.approx(1, rel=0.01)  # half of the energy, ½·4·1²
    assert mean("kepler-orbit") == pytest.approx(4 / 1.6 - 0.5, rel=0.03)  # minus the energy
    with pytest.raises(simlab.SimlabError, match="no study"):
        mean("arm")


def test_there_is_no_circle_of_imports():
    paths = {
        ".".join(it.relative_to(ROOT).with_suffix("").parts): it
        for it in (ROOT / "simlab").rglob("*.py")
    }
    paths = {name.removesuffix(".__init__"): it for name, it in paths.items()}

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in paths else node.module

    graph = {name: set(imported(path)) & paths.keys() for name, path in paths.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(paths) > 200
