"""An exercise's instructions, answers and values by name, as a teacher and as a student."""

import hashlib
import unicodedata

import numpy as np
import pygame
import pytest

import simlab
from simlab import SimlabError
from simlab.cli import main
from simlab.files.setup_reading import open_setup, read_setup
from simlab.files.setup_writing import setup_text

PLANET = '''scene = "damped"
hidden = ["g"]
[exercise]
title = "Which planet?"
instructions = """
Time the swing.

Then find g."""
tolerance = { g = "2 %" }
range = { g = [3, 12] }
'''


@pytest.fixture
def path(tmp_path):
    (tmp_path / "planet.toml").write_text(PLANET)
    return tmp_path / "planet.toml"


def g_of(letters):
    """The rule as the manual states it."""
    digest = hashlib.sha256(f"{letters}\ng\n3.000000000e+00\n1.200000000e+01".encode()).hexdigest()
    return round(3 + 9 * int(digest[:12], 16) / 2**48, 4)


ZOE = g_of("zoestrauss")


def test_a_name_gives_one_value_however_it_is_typed(path):
    name = "Zoé Strauß"
    forms = [name, unicodedata.normalize("NFD", name), " ZOE\xa0 STRAUSS", "Ｚoé-strauß\u200b"]
    assert list(simlab.answers(path, forms).values()) == [{"g": ZOE}] * 4
    values = [it["g"] for it in simlab.answers(path, [f"学生 {n}" for n in range(300)]).values()]
    assert len(set(values)) > 295 and min(np.histogram(values, 3, (3, 12))[0]) > 75
    assert min(values) >= 3 and max(values) <= 12


def test_the_value_holds_from_the_start_without_a_window(path, capsys):
    path.write_text(f"changes = [{{ t = 0.5, set = {{ g = 5 }} }}]\n{PLANET}")
    expected = simlab.run("damped", 1, g=ZOE)["theta1"]
    np.testing.assert_array_equal(simlab.run(path, 1, student="Zoé Strauß")["theta1"], expected)
    flags = "--set damping=0 --set theta0=1e-4 --vary length=1 --measure 4*pi^2/period^2"
    line = flags.split()
    assert main(["sweep", str(path), *line, "--student", "zoe strauss"]) == 0
    assert float(capsys.readouterr().out.split(",")[-1]) == pytest.approx(ZOE)
    assert main(["sweep", str(path), *line]) == 2 and "--student" in capsys.readouterr().err
    with pytest.raises(SimlabError, match="same values"):
        simlab.run("damped", student="Zoé")


def test_the_teacher_lists_a_class(path, capsys):
    (names := path.with_name("class.csv")).write_text("Zoé;Strauß\r\n\r\n", encoding="cp1252")
    assert main(["answers", str(path), "Ada", "--names", str(names)]) == 0
    assert capsys.readouterr().out == f"student,g [m/s²]\nAda,{g_of('ada')}\nZoé Strauß,{ZOE}\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("title", "titel", 'line 4.*mean "title"'),
        ('"Which planet?"', "[1]", "line 4.*must be text"),
        ('"2 %"', '"2 kg"', "line 9.*cannot be turned into"),
        ('"2 %"', "0", "line 9.*above 0"),
        ('{ g = "2 %" }', '"2 %"', "line 9.*must be a table"),
        ('g = "2 %"', 'mass = "2 %"', "line 9.*mass is not hidden"),
        ("[3, 12]", "[12, 3]", "line 10.*must rise"),
        ("[3, 12]", "[3,5, 12]", "line 10.*two values"),
        ("[3, 12]", "[-3, 12]", "line 10.*g must be"),
        ("12] }", '12] }\nstudent = " - "', "line 11.*no name"),
        ("12] }", '12] }\nstudent = "A"\nanswer.g = "x"', "line 12.*not a number"),
    ],
)
def test_a_mistake_has_its_line_and_cause(old, new, cause):
    with pytest.raises(SimlabError, match=cause):
        read_setup(PLANET.replace(old, new), "planet.toml")


@pytest.mark.parametrize(
    ("answer", "right"),
    [("31", True), ("29,0°", True), ("0.52 rad", True), ("30 ± 2", True), ("31.01", False)],
)
def test_an_angle_is_answered_in_degrees(answer, right):
    text = 'scene="damped"\nhidden=["theta0"]\nparameters.theta0="30deg"\n[exercise]\n'
    setup = read_setup(f'{text}tolerance.theta0="1deg"\nanswer.theta0="{answer}"', "a")
    again = read_setup(setup_text(setup), "b")
    assert again.exercise == setup.exercise
    assert again.exercise.is_right(again.experiment.system, "theta0") is right


def test_a_student_from_name_to_answer(launch, path, home):
    ui = launch(path, (1024, 600), remembers=True)
    assert {"Which planet?", "Time the swing.", "Then find g."} <= set(ui.texts())
    ui.enter("answer g", "9.81")
    assert "name" in ui.shell.gui.editor.error
    ui.key("esc")
    ui.key("i")
    assert "Give your name" in ui.message and not ui.player.setup.notebook.rows
    ui.enter("length", "2")
    ui.play(0.2)
    ui.enter("student", "Zoé Strauß")
    assert (ui.simulation.t, ui.system.g) == (0, ZOE)
    ui.play(0.2)
    screens = []
    for factor in (0.979, 1.021, 50):
        ui.enter("answer g", typed := f"{factor * ZOE:.4f}")
        screens.append([it for it in ui.texts() if it != typed])
    assert "Not yet" in screens[0] and screens[0] == screens[1] == screens[2]
    ui.enter("answer g", f"{101.9 * ZOE:.1f} cm/s²".replace(".", ","))
    ui.enter("student", "ZOE STRAUSS")
    assert ui.simulation.t > 0
    for key in ("home", "backspace", "ctrl+z"):
        ui.key(key)
        assert ui.system.g == ZOE and "✓ Right" in ui.texts()
    ui.play(0.2)
    ui.key("ctrl+e", "c", "ctrl+s", *"mine", "enter")
    ui.wait()
    export = (home / "damped.toml").read_text()
    assert not any(it in export for it in (str(ZOE), "range", "answer", "tolerance"))
    for source in (None, home / "mine.toml"):
        ui = launch(source, remembers=True)
        assert ui.system.g == ZOE and {"✓ Right", "ZOE STRAUSS"} <= set(ui.texts())
    ui.enter("student", "Ada")
    assert ui.system.g == g_of("ada") and "✓ Right" not in ui.texts()


def test_long_instructions_scroll_and_fold_beside_the_stage(launch, path):
    path.write_text(PLANET.replace("Time the swing.", "Swing it again. " * 300))
    ui = launch(path, (1024, 600))
    card, stage = ui.region("exercise"), ui.scene.stage
    assert not card.colliderect(stage) and card.contains(ui.region("answer g"))
    assert "Then find g." not in ui.texts()
    for _ in range(4):
        ui.wheel("instructions", -20)
    assert "Then find g." in ui.texts()
    ui.click("fold exercise")
    assert "Which planet?" not in ui.texts() and ui.scene.stage.width > stage.width + 200
    ui.key("ctrl+i")
    assert ui.scene.stage == stage


def test_a_teacher_writes_it_in_the_dialog(launch, home):
    ui = launch("damped", (1024, 600))
    ui.key("ctrl+s")
    ui.click("do restricting")
    ui.enter("title", "Which planet?")
    ui.click("text")
    ui.post(pygame.TEXTINPUT, text="Time the swing")
    ui.key("enter", "enter")
    ui.post(pygame.TEXTINPUT, text="Then find g.")
    ui.key("up", "up", "end", ".", "esc", "ctrl+s", *"quiz")  # closing loses nothing
    ui.click("hide g")
    ui.enter("tolerance g", "2%")
    ui.enter("least g", "3,0")
    ui.click("confirm save")
    assert "one end" in ui.message
    ui.enter("most g", "1200 cm/s²")
    ui.click("class")
    ui.key(*"ada", "enter")
    ui.click("confirm save")
    ui.wait()
    assert open_setup(home / "quiz.toml").exercise == read_setup(PLANET, "a").exercise
    assert (home / "quiz-answers.csv").read_text("utf-8").endswith(f"\nada,{g_of('ada')}\n")
    ui.key("ctrl+s", *"plain")
    ui.click("do restricting")
    ui.key("enter")
    ui.wait()
    plain = open_setup(home / "plain.toml")
    assert not plain.hidden and not plain.exercise
