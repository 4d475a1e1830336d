"""The clipboard, through the window, gives what the same text gives on the command line."""

import math

import pygame
import pytest

from simlab.cli import main
from simlab.files.setup_reading import open_setup

SPRING = ((0, 1), (-1, 0))
TWO = ((2.5, 0, 1), (5, 3, -1))
JOINTS = ((-math.pi / 2, math.pi / 2),) * 3
GROUPS = {"waypoints": "Job", "limits": "Joints"}


@pytest.fixture
def paste(launch):
    def paste(scene, field, text):
        ui = launch(scene, **({"plant": "linear"} if scene == "balance" else {}))
        if field in GROUPS:
            ui.click("panels")
            ui.click(GROUPS[field])
        ui.click(field)
        pygame.scrap.put_text(text)
        ui.key("ctrl+v", "enter")
        return ui

    return paste


def command(scene, name, text, *more):
    return main(["run", scene, "--set", f"{name}={text}", "--until", "0", *more])


@pytest.mark.parametrize(
    ("scene", "name", "text", "value", "word"),
    [
        ("balance", "A", "0\t1\r\n-1\t0\r\n", SPRING, ""),
        ("balance", "A", "0,1\n-1,0", SPRING, ""),
        ("balance", "A", "0;1,0\n(1);0", SPRING, ""),
        ("balance", "A", "0, 1;\n-1, 0", SPRING, ""),
        ("balance", "A", "A = [0 1; -1 0];", SPRING, ""),
        ("balance", "A", "A =\n\n     0     1\n    -1     0\n", SPRING, ""),
        ("balance", "A", "array([[0, 1], [-1, 0]])", SPRING, ""),
        ("balance", "A", "A = np.array([[ 0.,  1.],\n  [-1.,  0.]], dtype=float)", SPRING, ""),
        ("balance", "A", "x\tv\n0\t1\n-1\t0", SPRING, "whatever their headings"),
        ("balance", "A", "\tx1\tx2\nx1\t0\t1\nx2\t-1\t0", SPRING, "left out column 1"),
        ("balance", "B", "B\n0,5\n1,5", ((0.5,), (1.5,)), ""),
        ("balance", "B", "0,5\n1", ((0.5,), (1,)), ""),
        ("balance", "B", "0, 5\n1, 5", ((0, 5), (1, 5)), ""),
        ("balance", "B", "0.5,1.5\n2,3", ((0.5, 1.5), (2, 3)), ""),
        ("balance", "B", "u [N]\n0.5\n1.5", ((0.5,), (1.5,)), 'without "N"'),
        ("pendulum", "length", "50 cm", (0.5,) * 3, ""),
        ("pendulum", "length", "0,5\n1,5\n2,5\n", (0.5, 1.5, 2.5), ""),
        ("pendulum", "length", "0,5\t1,5\t2", (0.5, 1.5, 2), ""),
        ("pendulum", "mass", "Mass (g)\n500\n1500\n2000", (0.5, 1.5, 2), ""),
        ("arm", "limits", "high [°]\tlow [°]\n" + "90\t-90\n" * 3, JOINTS, ""),
        ("arm", "waypoints", "x [cm]\ty\taction\n250\t0\tgrab\n500\t3\trelease", TWO, ""),
        ("arm", "waypoints", "x\ty\tdo\tMass (kg)\n2,5\t0\tpick\t1\n5\t3\tdrop", TWO, "Mass (kg)"),
        ("arm", "waypoints", "[250cm 0 GRAB; 5 3 release]", TWO, ""),
    ],
)
def test_pasted_text_is_read(paste, capsys, tmp_path, scene, name, text, value, word):
    ui = paste(scene, name, text)
    assert ui.system.values[name] == value and not ui.shell.gui.editor
    assert command(scene, name, text, "--out", str(tmp_path / "a.csv")) == 0
    assert open_setup(tmp_path / "a.toml").experiment.system.values[name] == value
    assert word in ui.message and word in capsys.readouterr().err


@pytest.mark.parametrize(
    ("scene", "name", "text", "cause"),
    [
        ("balance", "B", "0,5\n1,5", '"0,5" one number or two?'),
        ("balance", "B", "0,5; 1,5", '"0,5" one number or two?'),
        ("balance", "A", "0\t1\n\t0", "line 2: column 1 is empty"),
        ("balance", "A", "0\t1\n#REF!\t0", "is the error #REF!"),
        ("balance", "A", "1.0e+03 *\n0 1\n-1 0", "line 1"),
        ("pendulum", "length", "50, 70, 90 cm", "Write a unit after each"),
        ("pendulum", "length", "0,5, 1", "one number or two?"),
        ("pendulum", "length", "1\t2\n3\t4", "one row or one column"),
        ("pendulum", "mass", "1,500\n2\n3", "two ways"),
    ],
)
def test_pasted_text_in_doubt_is_refused_with_its_cause(paste, capsys, scene, name, text, cause):
    assert cause in paste(scene, name, text).shell.gui.editor.error
    assert command(scene, name, text) != 0 and cause in capsys.readouterr().err


def test_a_table_pasted_into_one_cell_is_the_whole_matrix(paste):
    assert paste("balance", "A 1,1", "0\t1\n-1\t0").system.A == SPRING


def test_a_paste_that_is_too_long_is_not_cut_short(paste):
    ui = paste("damped", "length", "2" + " " * 200_000 + "cm")
    assert ui.system.values["length"] == paste("damped", "length", "").system.values["length"]
