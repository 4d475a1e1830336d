"""Keyboards other than the American one, and the names that a Mac gives its keys."""

import ast
import re
from pathlib import Path

import pygame

import simlab
from simlab.ui import keys

SHIFT, CTRL, ALTGR, CMD = pygame.KMOD_LSHIFT, pygame.KMOD_LCTRL, pygame.KMOD_RALT, pygame.KMOD_LGUI
DEAD = 1 << 30

# Key code, scancode, modifiers and text, recorded from SDL 2.32 on X11 under `setxkbmap`.
STROKES = {
    "us 2": (50, 31, 0, "2"),
    "us -": (45, 45, 0, "-"),
    "us +": (61, 46, SHIFT, "+"),
    "us ctrl -": (45, 45, CTRL, "-"),
    "fr é": (50, 31, 0, "é"),
    "fr (": (53, 34, 0, "("),
    "fr -": (54, 35, 0, "-"),
    "fr 1": (49, 30, SHIFT, "1"),
    "fr 6": (54, 35, SHIFT, "6"),
    "fr à": (48, 39, 0, "à"),
    "fr 0": (48, 39, SHIFT, "0"),
    "fr +": (61, 46, SHIFT, "+"),
    "fr [": (53, 34, ALTGR, "["),
    "fr ]": (41, 45, ALTGR, "]"),
    "fr ?": (44, 16, SHIFT, "?"),
    "fr a": (97, 20, 0, "a"),
    "fr ctrl -": (54, 35, CTRL, "-"),
    "fr ctrl +": (61, 46, CTRL | SHIFT, "+"),
    "fr ctrl z": (122, 26, CTRL, "\x1a"),
    "fr dead ^": (DEAD, 47, 0, ""),
    "fr ^": (32, 44, 0, "^"),  # Space, after the dead key
    "de -": (45, 56, 0, "-"),
    "de +": (43, 48, 0, "+"),
    "de ?": (223, 45, SHIFT, "?"),
    "de [": (56, 37, ALTGR, "["),
    "de ]": (57, 38, ALTGR, "]"),
    "de ½": (53, 34, ALTGR, "½"),
    "de ctrl +": (43, 48, CTRL, "+"),
    "de ctrl z": (122, 28, CTRL, "\x1a"),
    "de ctrl y": (121, 29, CTRL, "\x19"),
    "de dead acute": (DEAD, 46, 0, ""),
    "ch +": (49, 30, SHIFT, "+"),
    "ch ctrl +": (49, 30, CTRL | SHIFT, "+"),
    "cz +": (49, 30, 0, "+"),
    "hu [": (102, 9, ALTGR, "["),
    "be đ": (102, 9, ALTGR, "đ"),
    "ru ф": (1092, 4, 0, "ф"),
    "ru ctrl я": (1103, 29, CTRL, "я"),
    # Inferred. Where a system sends no text, as with Ctrl or Cmd, pygame-ce makes one up.
    "ru ctrl ф": (1092, 4, CTRL, "ф"),
    "windows fr ctrl -": (54, 35, CTRL, "\x1e"),
    "windows fr ctrl alt [": (53, 34, CTRL | pygame.KMOD_LALT, "["),
    "mac de option [": (53, 34, pygame.KMOD_LALT, "["),
    "mac cmd z": (122, 29, CMD, "z"),
}
MEANINGS = {
    "slower": ["us -", "fr -", "de -"],
    "faster": ["us +", "fr +", "de +", "ch +", "cz +"],
    "previous_mark": ["fr [", "de [", "hu [", "windows fr ctrl alt [", "mac de option ["],
    "next_mark": ["fr ]", "de ]"],
    "smaller_text": ["us ctrl -", "fr ctrl -", "windows fr ctrl -"],
    "larger_text": ["fr ctrl +", "de ctrl +", "ch ctrl +"],
    "tab pendulum": ["fr 1"],
    "tab damped": ["us 2", "fr é"],
    "tab balance": ["fr ("],
    "fit_view": ["fr à", "fr 0"],
    "help": ["fr ?", "de ?"],
    "push_left": ["fr a", "ru ф"],
    "undo": ["fr ctrl z", "de ctrl z", "ru ctrl я", "mac cmd z"],
    "redo": ["de ctrl y"],
    None: ["fr dead ^", "de dead acute", "de ½", "be đ"],
}


def fields(stroke):
    return dict(zip(("key", "scancode", "mod", "unicode"), STROKES[stroke], strict=True))


def strike(ui, *strokes):
    for event in map(fields, strokes):
        ui.post(pygame.KEYDOWN, **event)
        if event["unicode"] and event["unicode"].isprintable():
            ui.post(pygame.TEXTINPUT, text=event["unicode"])
        ui.post(pygame.KEYUP, **event)


def test_a_key_does_what_is_printed_on_it(launch):
    shell = launch("pendulum").shell

    def meaning(stroke):
        binding = shell._binding(keys.key_names(pygame.event.Event(pygame.KEYDOWN, fields(stroke))))
        return binding and binding.name

    wanted = {stroke: name for name, strokes in MEANINGS.items() for stroke in strokes}
    assert {stroke: meaning(stroke) for stroke in wanted} == wanted


def test_azerty_reaches_its_signs_and_the_sixth_scene(launch):
    ui = launch("gantry-crane")
    strike(ui, "fr 1", "fr -", "fr ctrl -")
    assert (ui.shell.tabs.slot, ui.player.speed) == ("pendulum", 0.5)
    assert ui.shell.services.settings.text_size < 1
    ui.play(1)
    strike(ui, "fr [")
    assert (ui.shell.tabs.slot, ui.simulation.t) == ("pendulum", 0)
    ui.key("e")
    strike(ui, "fr -")  # it has nothing to slow here, and is still no 6
    assert ui.shell.tabs.slot == "pendulum"
    strike(ui, "fr 6")
    assert ui.shell.tabs.slot == "model"


def test_a_field_takes_dead_keys_and_a_shift_that_is_still_down(launch):
    ui = launch("pendulum")
    ui.click("g")
    strike(ui, "us 2", "fr dead ^", "fr ^", "fr 1", "fr 6")
    assert ui.shell.gui.editor.text == "2^16"
    ui.key("shift+backspace", "shift+enter")
    assert ui.system.g == 2


def test_a_field_is_selected_on_a_russian_keyboard(launch):
    ui = launch("pendulum")
    ui.click("g")
    ui.type("12")
    ui.post(pygame.KEYDOWN, **fields("ru ctrl ф"))
    assert ui.shell.gui.editor.selected


def test_a_field_opened_by_a_key_takes_text_from_an_input_method(launch):
    ui = launch("pendulum")
    ui.key("g")
    ui.post(pygame.TEXTINPUT, text="3")
    assert ui.shell.gui.editor.text == "3"


# The names of keys.


def test_a_mac_is_told_of_its_own_keys(launch, monkeypatch):
    monkeypatch.setattr(keys, "ON_MAC", True)
    ui = launch("pendulum")
    shown = {it.name: it.shown for group in ui.shell.commands.groups().values() for it in group}
    assert [shown[it] for it in ("save", "restart", "cut", "earliest", "full_screen")] == [
        *("Cmd+S", "Delete", "Fn+Delete", "Fn+←", "Cmd+F")
    ]
    texts = []
    for stroke in ("f1", "cmd+o", "cmd+g", "x"):
        ui.key(stroke)
        texts += ui.texts()
        ui.key("esc")
    assert {"Fn+↑ or [", "Cmd+S"} <= set(texts)
    assert [it for it in texts if re.search(r"Ctrl|Backspace|Pg|Enter|F11", it)] == []


def test_no_sentence_spells_out_a_key_that_differs_between_systems():
    """It takes a blank, filled by `shown_key`. Ctrl+C in a terminal is the same everywhere."""
    differs = re.compile(r"Ctrl\+(?!C\b)|Backspace|[+(]Delete|PgUp|PgDn|\bF1|\bEnter\b(?! an?\b)")
    root, found = Path(simlab.__file__).parent, set()
    for path in root.rglob("[!.]*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_sentence = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr"
            if is_sentence and differs.search(node.args[0].value):
                found.add(path.relative_to(root).as_posix())
    assert found == {"ui/keys.py"}
