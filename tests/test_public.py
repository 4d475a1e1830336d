"""What programs and files may rely on. Each line of public.txt must stay true; more may be added.

python -m tests.test_public    appends whatever is new, before a release
"""

import argparse
import inspect
import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pytest
import sympy

import simlab
from simlab import control
from simlab.cli.arguments import parser_for
from simlab.cli.commands import COMMANDS
from simlab.core.mechanics.hybrid import actions_of
from simlab.core.values.parameters import Choice, Numeric
from simlab.files.places import gallery
from simlab.files.setup_reading import open_setup
from simlab.files.setup_writing import written_value
from simlab.models.catalogue import MODELS

PINNED = Path(__file__).with_name("public.txt")
MANUAL = Path(__file__).parents[1] / "docs" / "scripting.md"
UNPACKED = ("control.lqr", "control.dlqr", "control.kalman_gain", "control.discretize", "linearize")
RANGE = re.compile(r"(.* takes) (\S+) to (\S+)")


@cache
def results():
    """One of each, under the name that the manual gives it."""
    A, B = [[0, 1], [-1, 0]], [0, 1]
    arm, crane = simlab.Arm(), simlab.load_model("gantry-crane")
    trace = simlab.run("oscillator")
    report = simlab.study("oscillator", "map", {"cells": 21})
    modes = simlab.study("pendulum", "modes")
    return {
        "run": trace,
        "mark": trace.marks[0],
        "study": report,
        "table": modes.table,
        "chart": report.charts[0],
        "axis": report.charts[0].x,
        "series": modes.charts[0].series[0],
        "field": report.charts[0].field,
        "fit": simlab.fit("damped", simlab.run("damped", every=0.05), ["length"]),
        "plan": simlab.plan("oscillator", {"x": 0}),
        "load_model": crane,
        "linearize": crane.linearize(),
        "Pendulum": simlab.Pendulum(),
        "pendulum_solver": simlab.Pendulum(1).pendulum_solver([1, 0], end=1),
        "Oscillator": simlab.Oscillator(),
        "Oscillator.min_time": simlab.Oscillator().min_time(1, 0),
        "Arm": arm,
        "solve": arm.solve((6, 2)),
        "statics": arm.statics([0, 0, 0]),
        "verdict": arm.verdict([(3, 3)]),
        "control.controllability": control.controllability(A, B),
        "control.null_controllability": control.null_controllability(A, B),
        "control.gramian_test": control.gramian_test(A, B, 1),
        "control.rank_test": control.rank_test(A, B, sympy.Symbol("t")),
        "control.hum": control.hum(A, B, [1, 0], [0, 0], 1),
        "control.lqr": control.lqr(A, B, 1, 1),
        "control.dlqr": control.dlqr(A, B, 1, 1),
        "control.observability": control.observability(A, [1, 0]),
        "control.kalman_gain": control.kalman_gain(A, [1, 0], 1, 1),
        "control.discretize": control.discretize(A, B, 0.1),
        "control.riccati": control.riccati(A, B, 1, 1, 1),
        "control.stability": control.stability(A),
        "control.min_time": control.min_time(A, B, [1, 0]),
        "region": control.reachable_set(A, B, 1),
    }


def documented_attributes():
    section = MANUAL.read_text(encoding="utf-8").partition("## What is public")[2]
    rows = re.findall(r"^\|[^|`]*?`?([\w.]+)`? \| `([\w ]+)`", section, re.MULTILINE)
    return {name: attributes.split() for name, attributes in rows}


def call_facts(name, function):
    arguments = inspect.signature(function).parameters.values()
    needed = [it.name for it in arguments if it.default is it.empty and it.kind != it.VAR_KEYWORD]
    yield f"{name}() needs {', '.join(needed) or 'nothing'}"
    for place, it in enumerate(arguments, 1):
        if it.kind == it.VAR_KEYWORD:
            yield f"{name}() takes any keyword"
            continue
        if it.kind != it.KEYWORD_ONLY:
            yield f"{name}() argument {place} is {it.name}"
        if it.kind != it.POSITIONAL_ONLY:
            yield f"{name}({it.name}={'' if it.default is it.empty else repr(it.default)})"


def python_facts():
    yield f"simlab.__version__ is a {type(simlab.__version__).__name__}"
    yield f"simlab.SimlabError is a {simlab.SimlabError.__base__.__name__}"
    yield f"simlab.SimlabWarning is a {simlab.SimlabWarning.__base__.__name__}"
    for module in (simlab, control):
        for name in module.__all__:
            it = getattr(module, name)
            if callable(it) and it not in (simlab.SimlabError, simlab.SimlabWarning):
                yield from call_facts(f"{module.__name__}.{name}", it)
    for name, attributes in documented_attributes().items():
        result = results()[name]
        for attribute in attributes:
            if callable(it := getattr(result, attribute)):
                yield from call_facts(f"<{name}>.{attribute}", it)
            else:
                yield f"<{name}>.{attribute}"
    for name in UNPACKED:
        result = results()[name]
        attributes = {id(getattr(result, it)): it for it in documented_attributes()[name]}
        yield f"<{name}> unpacks as {', '.join(attributes[id(it)] for it in result)}"
    yield f"<run> is a mapping: {isinstance(results()['run'], Mapping)}"


def command_facts():
    for command in COMMANDS:
        parser = parser_for(command)
        flags = [it for it in parser._actions if not isinstance(it, argparse._HelpAction)]
        needed = [it.option_strings or [it.metavar] for it in flags if it.required]
        yield f"{parser.prog} needs {', '.join(it[0] for it in needed) or 'nothing'}"
        for it in flags:
            many = " ..." if it.nargs == "+" else ""
            for flag in it.option_strings or [""]:
                yield " ".join(f"{parser.prog} {flag} {it.metavar or ''}{many}".split())


def parameter_facts(place, owner):
    for name, it in owner.schema.items():
        unit = getattr(it, "unit", "")
        yield f"{place} {name} [{unit}] = {written_value(it, owner.values[name])}"
        if isinstance(it, Numeric):
            yield f"{place} {name} takes {float(it.limits[0])!r} to {float(it.limits[1])!r}"
        words = it.options if isinstance(it, Choice) else getattr(it, "landmarks", ())
        yield from (f"{place} {name} may be {word}" for word in words)


def scene_facts():
    for scene in (*MODELS, *gallery()):
        model = open_setup(scene).model
        yield from parameter_facts(f"{scene} parameter", model.build())
        systems = [model.build(it) for it in (None, *model.presets)]
        systems += [systems[0].replace({"twin": True})] if "twin" in model.system.schema else []
        for name, it in (item for system in systems for item in system.signals.items()):
            if not re.search(r"[3-9]|\d\d", name):  # two links stand for any number
                yield f"{scene} signal {name} [{it.unit}]"
        for name, values in model.presets.items():
            yield f"{scene} preset {name} = {json.dumps(values, sort_keys=True)}"
        yield from (f"{scene} measure {name} [{it.unit}]" for name, it in model.measures.items())
        for name, numbers in actions_of(model.system).items():
            yield f"{scene} action {name}({', '.join(numbers)})"
        for study in model.studies_for(systems[0]).values():
            yield f"{scene} study {study.name}"
            yield from parameter_facts(f"{scene} study {study.name} option", study.of(systems[0]))


def facts():
    return list(dict.fromkeys([*python_facts(), *command_facts(), *scene_facts()]))


def broken(pinned, now):
    """A range may widen. Any other line must be there as it was."""
    ranges = {it[1]: (float(it[2]), float(it[3])) for it in map(RANGE.fullmatch, now) if it}

    def holds(line):
        if (was := RANGE.fullmatch(line)) and was[1] in ranges:
            low, high = ranges[was[1]]
            return low <= float(was[2]) and float(was[3]) <= high
        return line in now

    return [it for it in pinned if not holds(it)]


def pinned_lines():
    return PINNED.read_text(encoding="utf-8").splitlines()


def test_nothing_public_has_gone_or_changed():
    assert len(pinned_lines()) > 1000
    assert broken(pinned_lines(), set(facts())) == []


@pytest.mark.parametrize(
    ("now", "count"),
    [({"f", "g", "x takes 0 to 9"}, 0), ({"g", "x takes 1 to 2"}, 1), ({"f", "x takes 1 to 1"}, 1)],
)
def test_an_addition_passes_and_a_loss_fails(now, count):
    assert len(broken(["f", "x takes 1 to 2"], now)) == count


def test_the_manual_gives_the_attributes_of_every_result():
    assert documented_attributes().keys() == results().keys()


if __name__ == "__main__":
    kept = pinned_lines() if PINNED.exists() else []
    lines = dict.fromkeys([*kept, *facts()])
    PINNED.write_text("".join(f"{it}\n" for it in lines), encoding="utf-8", newline="\n")
