"""Words are output: every sentence can be translated whole, and nothing depends on one."""

import ast
import gettext
import re
import string
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import simlab
from simlab import SimlabError
from simlab.app.commands import MENUS
from simlab.cli import main
from simlab.core.mechanics.system import Equation
from simlab.core.values.messages import ENGLISH, joined, sentence, tr, translated, use_catalogue
from simlab.core.values.reports import Axis, Chart, Field, Report, Series, Table, heading
from simlab.files.figures import _page
from simlab.files.places import gallery
from simlab.files.setup_reading import open_setup
from simlab.files.tables import table_csv
from simlab.files.typesetting import latex_document
from simlab.models.catalogue import MODELS
from simlab.ui import fonts

ROOT = Path(simlab.__file__).parent


# The source.


def calls_of(*names):
    for path in sorted(ROOT.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names:
                yield f"{path.relative_to(ROOT)}:{node.lineno}", node


def is_sound(call):
    plural = call.func.id == "tr_count"
    given = {it.arg for it in call.keywords}
    for template in call.args[: 1 + plural]:
        if not isinstance(template, ast.Constant):
            return False
        blanks = {it for _, it, _, _ in string.Formatter().parse(template.value) if it is not None}
        if (blanks - {"count"} if plural else blanks) != given:
            return False
    return True


def is_bare(node):
    if isinstance(node, ast.IfExp):
        return is_bare(node.body) or is_bare(node.orelse)
    return isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp)


def test_every_template_is_a_literal_whose_blanks_are_its_keywords():
    calls = list(calls_of("tr", "tr_count", "arranged"))
    assert len(calls) > 500
    assert [place for place, call in calls if not is_sound(call)] == []


def test_no_error_has_a_sentence_that_cannot_be_translated():
    calls = list(calls_of("SimlabError", "unknown", "located"))
    assert len(calls) > 100
    assert [place for place, call in calls if is_bare(call.args[0])] == []


# A made-up language. It has other letters, so English stands out even in a line that is cut.


class Cyrillic(gettext.NullTranslations):
    LETTERS = str.maketrans(
        string.ascii_letters, "абцдефгхийклмнопщрстувшжызАБЦДЕФГХИЙКЛМНОПЩРСТУВШЖЫЗ"
    )

    def gettext(self, template):
        parts = re.split(r"(\{\{|\{[^}]*\})", template)
        return "".join(it if it.startswith("{") else it.translate(self.LETTERS) for it in parts)

    def ngettext(self, singular, plural, count):
        return self.gettext(singular if count == 1 else plural)


@contextmanager
def abroad():
    use_catalogue(Cyrillic())
    try:
        yield
    finally:
        use_catalogue(ENGLISH)


def english(*texts):
    """Shorter runs of letters are symbols and units, and a word with an ellipsis is a stump."""
    return {word for it in texts for word in re.findall(r"[A-Za-z]{3,}(?![A-Za-z…])", it)}


def test_a_capital_goes_to_a_word_and_never_to_a_name():
    assert sentence(joined([tr("no file."), tr("Try again.")])) == "No file. Try again."
    assert sentence(tr("{name} is wrong.", name="mass")) == "mass is wrong."
    with abroad():
        assert sentence(SimlabError(tr("no {name}.", name="mass"))) == "Но mass."


@pytest.mark.parametrize(
    ("scene", "values", "about"),
    [
        ("pendulum", {"G": -1}, "g"),
        ("pendulum", {"length": [1, "x"]}, "length"),
        ("pendulum", {"order": 3, "mass": [1, 2]}, "mass"),
        ("pendulum", {"mass": [1] * 201}, "mass"),
        ("pendulum", {"order": 2.5}, "order"),
        ("pendulum", {"twin": 7}, "twin"),
        ("pendulum", {"method": "?"}, "method"),
        ("arm", {"limits": [[1, 2, 3]]}, "limits"),
        ("arm", {"target": [1]}, "target"),
        ("arm", {"waypoints": [[1, 2, 7]]}, "waypoints"),
        ("balance", {"poles": "?"}, "poles"),
    ],
)
def test_a_bad_value_is_known_by_its_parameter_in_any_language(scene, values, about):
    with abroad(), pytest.raises(SimlabError) as caught:
        MODELS[scene].system(values)
    assert caught.value.about == about and english(str(caught.value))
    with abroad():
        assert english(translated(caught.value)) <= {about, "order", "rad", "Taylor", "DOP"}


# The window.


def tour(ui, bad_file):
    """Every menu, dialog and tool, by identifier or by key. Yields at each thing to look at."""
    yield ui.play(0.3)
    ui.key("space")
    if not ui.tab.shows_panels:
        yield ui.click("panels")
    if ui.system.input_variables and ui.scene.section:
        yield ui.click(f"group {ui.scene.section.name}")
    firsts = {it.group: it.name for it in reversed(ui.system.schema.values()) if it.group}
    for group in {
        it.group: 0 for it in ui.system.schema.values() if it.group and ui.scene.shows(it)
    }:
        yield ui.click(f"group {firsts[group]}")
    for _ in range(3):
        yield ui.wheel("panel", -8)
    for name in (*(f"menu {it}" for it in MENUS), "help", "presets", "plot 1 menu"):
        if name == "plot 1 menu":
            ui.key("ctrl+l")
        yield ui.click(name)
        ui.key("esc")
    for name in ("plot 1 menu", "do against", "do against t"):
        yield ui.click(name)
    yield ui.move("plot 1")
    yield ui.key("k", "c")
    for shift in (-300, 0):
        yield ui.click(ui.region("plot 1").move(shift, 0))
    ui.key("esc", "esc")
    for tool in "rp":
        yield ui.key(tool)
    ui.key("esc")
    for name in ("playback restart", "playback step_on", "panels"):
        ui.move(name)
        yield ui.frames(1, 0.6)  # its tip
    for field, text in (
        ("time", "-1"),
        (next(it.name for it in ui.shell.gui.regions if it.edit), "1e99"),
    ):
        yield ui.enter(field, text)
        ui.key("esc")
    for entry in ("do open", "do export", "do save"):
        ui.key("esc")
        ui.click("menu file")
        yield ui.click(entry)
    ui.key(*"qz")
    for name in ("do restricting", "do with_changes", "confirm save"):
        yield ui.click(name)
    yield ui.wait()
    yield ui.key("ctrl+s", *"qz", "enter")  # that file exists
    yield ui.key("esc", "ctrl+g")
    ui.key("esc")
    yield ui.drop(bad_file)
    ui.click("menu explore")
    ui.click("do equations")
    yield ui.wait()
    yield ui.click("export")
    ui.key("esc", "esc")
    ui.click("presets")
    yield ui.click("do defaults")
    yield ui.key("ctrl+z", "ctrl+z")


def watch(monkeypatch, ui, steps):
    """What each step led to, and the English that was drawn on the way."""
    render, drawn, outcomes = fonts.render, set(), []

    def record(text, *rest):
        drawn.add(text)
        return render(text, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(fonts, "render", record)
        for _ in steps:
            ui.redraw()
            popup, editor = ui.shell.services.popup, ui.shell.gui.editor
            state = ui.simulation.state.tolist()
            outcomes.append((type(popup), editor and editor.name, ui.system.values, state))
    return outcomes, english(*drawn)


@pytest.mark.parametrize("source", [*MODELS, "gantry-crane"])
def test_the_window_shows_no_english_and_behaves_the_same(launch, monkeypatch, tmp_path, source):
    bad_file = tmp_path / "qq.toml"
    bad_file.write_text('scene = "damped"\n[parameters]\ng = -1')

    def visit(folder):
        monkeypatch.setenv("SIMLAB_HOME", str(tmp_path / folder))
        ui = launch(source)
        return *watch(monkeypatch, ui, tour(ui, bad_file)), (
            tmp_path / folder / "qz.toml"
        ).read_text()

    monkeypatch.setattr(Path, "home", lambda: tmp_path)  # which keeps the paths on view short
    at_home, words, saved = visit("a")
    assert {"Explore", "PARAMETERS", "Replace", "Backspace"} <= words
    with abroad():
        outcomes, words, saved_abroad = visit("b")
    assert (outcomes, saved_abroad) == (at_home, saved)
    system = open_setup(source).model.system
    names = english(system.name, *system.schema, "rad toml PNG SVG PDF")  # as they are typed
    if model := getattr(system, "description", None):  # a file's words are its author's
        names |= english(
            model.title, *(it.help for it in model.constants), *(it.name for it in model.drawn)
        )
    assert words - names == set()


@pytest.mark.parametrize(
    ("scene", "study"), [("pendulum", "modes"), ("arm", "verdict"), ("oscillator", "methods")]
)
def test_a_study_shows_no_english(launch, monkeypatch, scene, study):
    def steps():
        ui.click("menu explore")
        ui.click(f"do study {study}")
        ui.wait(lambda: ui.tab.view.report)
        yield ui.move("chart 1")
        yield ui.click("export")

    with abroad():
        ui = launch(scene)
        _, words = watch(monkeypatch, ui, steps())
    assert words <= {"rad", "PNG", "SVG", "PDF"}


@pytest.mark.parametrize(("payload", "hue"), [(1, "green"), (5000, "red")])
def test_a_verdict_has_its_colour_in_any_language(launch, payload, hue):
    with abroad():
        ui = launch("arm", preset="pick-and-place", payload=payload)
        ui.click("menu explore")
        ui.click("do study verdict")
        ui.wait()
        notes = ui.region("notes")
    line = {ui.pixel((x, notes.top + y)) for x in range(20, 200) for y in range(16)}
    assert ui.window.canvas.theme.rgb(hue) in line


def test_a_change_of_language_reaches_what_is_kept_as_a_picture(launch):
    ui = launch("pendulum")
    before = ui.region("menu explore")
    with abroad():
        ui.frames(1)
        assert ui.region("menu explore") != before


# Exports and the command line.


def test_figures_are_translated_and_csv_is_not():
    from matplotlib.text import Text

    axis, one = Axis(tr("Angle"), "rad"), [1.0]
    table = Table((heading(tr("angle"), "rad"), tr("state")), ((1.0, tr("resting")),))
    charts = (
        Chart(tr("Curves"), axis, axis, (Series(tr("Theory"), one, one),)),
        Chart(tr("Map"), axis, axis, field=Field(np.ones((1, 1)), (0, 1), (0, 1), axis)),
        Chart(
            tr("Kinds"),
            axis,
            axis,
            field=Field(np.zeros((1, 1)), (0, 1), (0, 1), axis, ((tr("Safe"), "red"),)),
        ),
    )
    with abroad():
        page = _page(Report(tr("Title"), charts, table, (tr("A note."),)))
        latex = latex_document(tr("Title"), [Equation(tr("Energy"), "E")])
        assert "".join(table_csv(table)) == "angle [rad],state\n1.0,resting\n"
    texts = {it.get_text() for it in page.findobj(Text)}
    assert english(*texts) == set() and {"Англе [°]", "Тхеоры", "Сафе"} <= texts
    assert "Титле" in latex and "Енергы" in latex


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("run pendulum --set mass=-1", "mass"),
        ("run pendulum --set qq", "argument set run"),  # the first is argparse's word
        ("run pendulum --zz", "run"),
        ("sweep damped --vary g=1:2 --measure period", ""),
        ("run pendulum --out a.zz", "csv png svg pdf mp4 gif"),
        ("list", " ".join([*MODELS, *gallery()])),
    ],
)
def test_the_command_line_shows_no_english(capsys, line, names):
    with abroad():
        main(line.split())
    shown = "".join(capsys.readouterr())
    assert re.search("[а-я]", shown) and english(shown) <= english("simlab", names)


@pytest.mark.parametrize("command", ["", "run", "sweep", "study", "list"])
def test_the_help_shows_no_english(capsys, command):
    with abroad(), pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    usage, _, rest = capsys.readouterr().out.partition("\n\n")
    typed = english(usage, *MODELS, "help run sweep study fit answers list csv png svg pdf mp4 gif")
    assert english(rest) - typed <= {"positional", "arguments", "options"}  # argparse's headings
