"""Opening and saving anywhere."""

import os
import sys
import threading
import unicodedata
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pygame
import pytest

from simlab.app import browser
from simlab.files import folders
from simlab.files.places import file_name
from simlab.files.recent import last_folder, note_recent, recent_files

SETUP = 'scene = "damped"\n[parameters]\nlength = {}\n'


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A folder of the user's own, away from Simlab's."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(browser, "_PATIENCE", 30)
    folder = tmp_path / "Mes cours" / "Mécanique"
    folder.mkdir(parents=True)
    (folder / "l'été 1.5.toml").write_text(SETUP.format(0.7))
    (folder / "autre.toml").write_text(SETUP.format(0.4))
    (folder / "photo.jpg").touch()
    return folder


def listed(ui, kind="do file "):
    return [it.name[len(kind) :] for it in ui.shell.gui.regions if it.name.startswith(kind)]


def paste(ui, text):
    ui.key("ctrl+a")
    ui.post(pygame.TEXTINPUT, text=str(text))
    ui.key("enter")
    ui.wait()


def test_a_path_is_read_however_it_was_copied(course, tmp_path):
    file = course / "l'été 1.5.toml"
    relative = "Mes cours/Mécanique/l'été 1.5.toml"
    for text in (
        f' "{file}"\r\n',
        f"'{file}'",
        f"\u202a{file}",
        file.as_uri(),
        f"~/{relative}",
        f"$HOME/{relative}",
        f"../{relative}",
    ):
        assert folders.typed_path(text, tmp_path / "home") == file


def test_windows_offers_the_drives_that_it_reports(monkeypatch):
    kernel = SimpleNamespace(GetLogicalDrives=lambda: 0b10100 | 1 << 25)
    with monkeypatch.context() as patch:
        patch.setattr(folders.ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
        patch.setattr(folders, "Path", PureWindowsPath)
        patch.setattr(sys, "platform", "win32")
        found = folders.drives()
    assert list(map(str, found)) == ["C:\\", "E:\\", "Z:\\"]


def test_a_name_is_changed_only_if_some_system_would_refuse_or_hide_it():
    typed = ["l'été 1.5", "A.TOML", "a:b?", "con", ".hidden", ".toml", "x" * 300]
    stems = ["l'été 1.5", None, "a-b", "_con", "hidden", "untitled", "x" * 60]
    names = [f"{it}.toml" if it else "A.TOML" for it in stems]
    assert [file_name(it, ".toml") for it in typed] == names


def test_open_goes_anywhere_by_mouse_keys_or_path_and_remembers(launch, course):
    ui = launch("damped")
    ui.key("ctrl+o")
    ui.click("Home folder")
    ui.click("do folder Mes cours")
    ui.click(ui.shell.gui.pointer)  # the second half of a double click
    assert listed(ui, "do folder ") == ["Mécanique"]
    ui.key("down", "enter")
    assert sorted(listed(ui)) == ["autre.toml", "l'été 1.5.toml"]
    ui.key("ctrl+up", *"meca", "enter", *"ete")
    assert listed(ui) == ["l'été 1.5.toml"]
    ui.key("enter")
    ui.wait()
    assert ui.system.length == (0.7,) and not ui.shell.services.popup

    ui.key("ctrl+o")
    for wrong in (course / "gone.toml", "x" * 5000, "a\0b"):
        paste(ui, wrong)
        assert ui.shell.services.message.alarm and ui.shell.services.popup
    ui.enter("folder", f'"{course / "autre.toml"}"')
    ui.wait()
    assert ui.system.length == (0.4,)

    ui = launch("damped")
    ui.key("ctrl+o")
    assert [Path(it).name for it in listed(ui, "recent ")] == ["autre.toml", "l'été 1.5.toml"]
    (course / "autre.toml").unlink()
    ui.key("down", "enter")
    assert "no file" in ui.message
    ui.click("place recent")
    assert [Path(it).name for it in listed(ui, "recent ")] == ["l'été 1.5.toml", "autre.toml"]
    assert "MOVED, DELETED OR UNPLUGGED" in ui.texts()
    ui.key("down", "enter")
    ui.wait()
    assert ui.system.length == (0.7,)


def test_save_goes_anywhere_asks_first_and_comes_back_there(launch, course, home):
    ui = launch("pendulum")
    ui.key("ctrl+s", *"a:b")
    assert "Not every computer takes that name. It becomes a-b.toml." in ui.texts()
    ui.key("ctrl+a")
    ui.post(pygame.TEXTINPUT, text=f'"{course / "autre"}"')
    ui.key_down("enter")
    ui.key_down("enter")  # held down, which is no answer
    ui.key_up("enter")
    assert "Replace" in ui.texts()
    paste(ui, course / "TP 2" / "essai")
    assert "This folder is new. Saving makes it." in ui.texts() and not (course / "TP 2").exists()
    ui.key("enter")
    ui.wait()
    assert "pendulum" in (course / "TP 2" / "essai.toml").read_text()

    ui = launch("oscillator")
    ui.key("ctrl+s")
    ui.click("do file essai.toml")
    ui.click("folder up")
    ui.click("do file autre.toml")
    ui.click("confirm save")
    ui.click("confirm save")  # nor is a double click
    ui.wait()
    assert (course / "autre.toml").read_text() == SETUP.format(0.4)
    ui.key("enter")
    ui.wait()
    assert "oscillator" in (course / "autre.toml").read_text()
    assert last_folder() == course
    course.rename(course.with_name("unplugged"))
    assert last_folder() == home


def test_a_huge_slow_or_forbidden_folder_never_holds_the_window(launch, course, monkeypatch):
    odd = [unicodedata.normalize("NFD", "é.toml"), os.fsdecode(b"\xe9\xff.toml"), "two\nlines.toml"]
    names = [*odd, *(f"run {it}.toml" for it in range(50_000))]
    huge, answered = [folders.Item(course / it, False, 1e18) for it in names], threading.Event()
    ui = launch("damped")
    ui.key("ctrl+o")
    with monkeypatch.context() as patch:
        patch.setattr(browser, "_PATIENCE", 0)
        patch.setattr(browser, "contents", lambda *_: answered.wait(30) and huge)
        paste(ui, course)
        assert "Reading the folder…" in ui.texts()
        answered.set()
        ui.wait(lambda: listed(ui))
    assert "é.toml" in ui.texts() and len(listed(ui)) < 20
    ui.wheel("choices", -13)  # of 48 px, which makes 24 rows
    assert listed(ui)[0] == "run 21.toml"
    ui.key(*"49999")
    assert listed(ui) == ["run 49999.toml"]

    def refuse(path):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(type(course), "iterdir", refuse)
    ui.click("folder up")
    assert "Permission denied" in " ".join(ui.texts()) and ui.shell.services.popup


@pytest.mark.parametrize("damage", [b"", b"[1]", b"\xff{", b"3", b'{"\\u0000": 1}'])
def test_a_damaged_list_of_recent_files_is_begun_again(home, tmp_path, damage):
    (home / ".state").mkdir(parents=True)
    (home / ".state" / "recent.json").write_bytes(damage)
    note_recent(tmp_path / "a.toml")
    assert recent_files()[0] == tmp_path / "a.toml" and last_folder() == home
