"""The rules that every dialog, menu and view keeps."""

import pytest

from simlab.ui.popups import Menu

LONG = "A message of several lines, which is no reason to hide a button. " * 4


@pytest.mark.parametrize("size", [(1024, 600), (640, 400)])
def test_a_message_never_covers_a_dialog(launch, size):
    ui = launch("damped", size=size)
    ui.play(0.2)
    for keys in ("ctrl+o", "ctrl+s", "ctrl+g", "ctrl+m", "f1", "shift+w", "ctrl+e m"):
        ui.shell.services.say("Said before.")
        ui.key(*keys.split())
        assert "Said before." in ui.texts()
        assert not ui.region("message").colliderect(ui.region("popup"))
        ui.shell.services.warn(LONG)
        ui.redraw()
        dialog, message = ui.region("popup"), ui.region("message")
        assert not message.colliderect(dialog) and ui.window.canvas.rect.contains(message)
        ui.click("message")
        assert not ui.message and ui.region("popup") == dialog  # it stays, and stays put
        ui.key("esc")
        assert not ui.shell.services.popup


def test_nor_the_controls_of_a_view(launch):
    ui = launch("damped", size=(1024, 600))
    ui.key("y")
    ui.shell.services.warn(LONG)
    ui.redraw()
    assert ui.region("message").left > ui.region("sweep").right


def test_a_message_stays_behind_with_its_scene_or_view(launch):
    ui = launch("damped")
    for key, is_kept in (("r", True), ("y", False), ("y", False), ("1", False)):
        ui.shell.services.say("Said before.")
        ui.key(key)
        assert bool(ui.message) == is_kept


def test_each_esc_closes_the_topmost_even_from_a_field(launch):
    ui = launch("damped")
    services = ui.shell.services
    ui.key("r", "y", "ctrl+s")
    dialog = services.popup
    services.show(Menu((300, 300), lambda: ["over the dialog"]))
    ui.key("esc")
    assert services.popup is dialog
    ui.click("file name")
    ui.key("x", "esc")
    assert not services.popup and not ui.shell.gui.editor and ui.tab.view

    ui.click("length")  # in the panel, which is no part of the view
    ui.key("7", "esc")
    assert ui.tab.view and not ui.shell.gui.editor and ui.system.length != (7,)
    ui.enter("seed", "many")
    ui.key("esc")  # the refusal
    assert ui.tab.view and not ui.shell.gui.editor
    ui.click("seed")
    ui.key("7")
    ui.key_down("esc")
    ui.key_down("esc")  # held down, so that it repeats
    assert not ui.tab.view and ui.tab.instrument and ui.player.setup.notebook.seed != 7
