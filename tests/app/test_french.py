"""The window in French: how it is chosen, and that every view of it fits a small screen."""

import re
from pathlib import Path

import pygame
import pytest

from simlab.app.commands import MENUS
from simlab.cli import main
from simlab.core.values.languages import current_language, speaking
from simlab.core.values.messages import tr, translated, verbatim
from simlab.files.models import read_model
from simlab.files.places import gallery
from simlab.files.settings import Settings
from simlab.models.catalogue import MODELS
from tests.proofreading import faults, french_sentences, typed_names

SMALL = (1024, 600)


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
    for name in (*(f"menu {it}" for it in MENUS), "help", "language", "presets", "plot 1 menu"):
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
    ui.key("shift+w")
    yield ui.wait(lambda: translated(tr("Typesetting…")) not in ui.texts())
    ui.key("esc")
    yield ui.key("shift+x", "shift+e", "z")
    yield ui.key("i", "y")
    yield ui.click("sweep")
    yield ui.click("readings")
    ui.key("esc", "esc", "ctrl+e")
    yield ui.click("do export film")
    ui.key("esc")
    ui.click("presets")
    yield ui.click("do defaults")
    yield ui.key("ctrl+z", "ctrl+z")


@pytest.mark.parametrize("source", [*MODELS, "gantry-crane"])
def test_every_view_is_french_and_whole_and_behaves_the_same(launch, monkeypatch, tmp_path, source):
    bad_file, found = tmp_path / "qq.toml", set()
    bad_file.write_text('scene = "damped"\n[parameters]\ng = -1')
    monkeypatch.setattr(Path, "home", lambda: tmp_path)  # which keeps the paths on view short

    def visit(language, themes):
        monkeypatch.setenv("SIMLAB_HOME", str(tmp_path / language))
        with speaking(language):
            ui, outcomes = launch(source, size=SMALL), []
            for _ in tour(ui, bad_file):
                for theme in themes:
                    ui.shell.services.configure(theme=theme)
                    found.update(faults(ui, typed_names(ui)))
                popup, editor = ui.shell.services.popup, ui.shell.gui.editor
                state = ui.simulation.state.tolist()
                outcomes.append((type(popup), editor and editor.name, ui.system.values, state))
        return outcomes, (tmp_path / language / "qz.toml").read_text()

    assert visit("fr", ("light", "dark")) == visit("en", ())
    assert found == set()


def test_the_proofreader_sees_each_kind_of_fault(launch, french, monkeypatch):
    def draw(gui):
        gui.canvas.text(tr("Damping ratio"), (50, 100), room=40)
        gui.canvas.text(tr("Gravity"), (-20, 130))
        gui.canvas.text(tr("Mass"), (50, 160))
        gui.canvas.text(tr("Length"), (70, 165))
        gui.canvas.text(verbatim("0.5"), (50, 190))
        gui.canvas.text("Heavy", (50, 220))

    ui = launch("pendulum", size=SMALL)
    monkeypatch.setattr(ui.scene, "draw", draw)
    assert faults(ui) == {
        "cut: Amortissement ζ",
        "cut: Pesanteur",
        "overlaid: Masse | Longueur",
        "decimal point: 0.5",
        "not French: heavy, in Heavy",
    }


def test_the_top_bar_switches_the_language_at_once_and_for_good(launch):
    with speaking("en"):
        ui = launch("pendulum", remembers=True)
        ui.click("language")
        assert "The French was translated by an AI model" in ui.texts()
        ui.click("Français")
        assert ui.stale_part() is None
        assert {"Fichier ▾", "FR ▾", "9,81 m/s²"} <= set(ui.texts())
        ui.enter("g", "1,625")
        assert ui.system.g == 1.625
        ui.shell.finish()
        assert Settings.load().spoken == "fr"
        ui.key("ctrl+shift+l")
        ui.click("English")
        assert {"File ▾", "1.625 m/s²"} <= set(ui.texts())


def test_the_first_steps_in_french_go_as_their_page_says(launch, french):
    page = (Path(__file__).parents[2] / "docs" / "demarrage.md").read_text(encoding="utf-8")
    labels = {it.rstrip("… ▾") for it in french_sentences()}
    assert set(re.findall(r"\*\*(.+?)\*\*", page)) <= labels

    ui = launch("pendulum", size=SMALL)
    ui.click("Exemples")
    ui.click("Simple")
    ui.enter("Angle initial", "5")
    ui.play(4)
    assert {"Période mesurée", "2,007 s"} <= set(ui.texts()) and "2,007 s" in page
    ui.key("i")
    for length in ("0,5", "0,25"):
        ui.enter("Longueur", length)
        ui.key("backspace")
        ui.play(4)
        ui.key("i")
    ui.key("y")
    ui.enter("fit formula", "2*pi*sqrt(length/g)")
    ui.wait()
    assert any("g = 9,80" in it for it in ui.texts()) and "g = 9,80 m/s²" in page
    assert "length (longueur) [m]" in ui.texts()
    assert faults(ui, [*typed_names(ui), "sqrt"]) == set()


@pytest.mark.parametrize(
    ("system", "setting", "flags", "said"),
    [
        ("fr_FR.UTF-8", "system", "", "mais vaut -0,5"),
        ("French_France.1252", "system", "", "mais vaut -0,5"),
        ("fy_NL", "system", "", "but it is -0.5"),
        ("fr_FR", "en", "", "but it is -0.5"),
        ("en_GB", "fr", "", "mais vaut -0,5"),
        ("en_GB", "en", "--language fr", "mais vaut -0,5"),
        ("fr_FR", "fr", "--language en", "but it is -0.5"),
    ],
)
def test_the_flag_comes_before_the_setting_and_that_before_the_system(
    monkeypatch, capsys, system, setting, flags, said
):
    monkeypatch.setenv("SIMLAB_LANGUAGE", system)
    Settings({"language": setting}).save()
    assert main(f"run pendulum --set g=-0.5 {flags}".split()) == 2
    assert said in capsys.readouterr().err and current_language() == "en"


@pytest.mark.parametrize(("payload", "hue"), [(1, "green"), (5000, "red")])
def test_a_verdict_has_its_colour_in_any_language(launch, french, payload, hue):
    ui = launch("arm", preset="pick-and-place", payload=payload)
    ui.click("menu explore")
    ui.click("do study verdict")
    ui.wait()
    notes = ui.region("notes")
    line = {ui.pixel((x, notes.top + y)) for x in range(20, 200) for y in range(16)}
    assert ui.window.canvas.theme.rgb(hue) in line


def amend(ui, field, text):
    """Add to what a field holds, as one does who does not type it all again."""
    ui.click(field)
    ui.key("end")
    ui.post(pygame.TEXTINPUT, text=text)
    ui.key("enter")


def test_a_formula_of_a_matrix_keeps_its_points_when_it_is_amended(launch, french):
    ui = launch("balance", plant="linear", A=[[0, 1], ["-1.5*sin(t)", -0.5]])
    amend(ui, "A 2,1", "-2")
    amend(ui, "A", " ")
    assert ui.system.A == ((0, 1), ("-1.5*sin(t)-2", -0.5))


def test_a_matrix_of_one_cell_stays_one_number_when_it_is_amended(launch, french):
    ui = launch("balance", A=[[-0.5]], B=[[2.5]])
    amend(ui, "A", " ")
    amend(ui, "B", " ")
    assert (ui.system.A, ui.system.B, ui.shell.gui.editor) == (((-0.5,),), ((2.5,),), None)


def test_a_teacher_s_words_are_shown_as_written(launch, french, tmp_path, capsys):
    lines = ["Voir le chapitre 2.3", "Tapez a*length^0.5", "1, 2, 3"]
    text = "\n".join(lines)
    (path := tmp_path / "tp.toml").write_text(
        f'scene = "damped"\n[exercise]\ntitle = "TP 1.2"\ninstructions = """{text}"""'
    )
    assert {"TP 1.2", *lines} <= set(launch(path, (1600, 900)).texts())
    assert main(["list", str(path), "--language", "fr"]) == 0
    assert capsys.readouterr().out.startswith(f"TP 1.2\n\n{text}\n")


def test_formulas_lists_and_titles_keep_their_points_when_they_are_amended(launch, french):
    ui = launch("damped")
    ui.key("y")
    ui.click("sweep")
    ui.enter("sweep values", "1.2,3.4")
    amend(ui, "sweep values", ",5")
    ui.wait()
    assert ui.player.setup.notebook.numbers["length"].tolist() == [1.2, 3.4, 1.2, 3.4, 5]
    ui.enter("fit formula", "a*length^0.5")
    amend(ui, "fit formula", "+b")
    assert ui.player.setup.notebook.formula == "a*length^0.5+b"
    ui.key("ctrl+s")
    ui.click("do restricting")
    ui.enter("title", "TP 1.2")
    amend(ui, "title", "b")
    assert ui.tab.draft.title == "TP 1.2b"


def test_each_title_of_the_gallery_fits_its_tab(launch, french, monkeypatch):
    ui = launch("pendulum", size=SMALL)
    titles = [read_model(it.read_text("utf-8"), it.name).system.title for it in gallery().values()]
    tabs = ui.shell.tabs.titles | {"model": max(titles, key=ui.window.canvas.width_of)}
    monkeypatch.setattr(type(ui.shell.tabs), "titles", tabs)
    assert translated(tabs["model"]) in ui.texts() and faults(ui) == set()


@pytest.mark.parametrize("preset", ["dc-motor", "aircraft-pitch"])
def test_the_textbook_plants_are_french_and_whole(launch, french, preset):
    assert faults(launch("balance", size=SMALL, preset=preset)) == set()
