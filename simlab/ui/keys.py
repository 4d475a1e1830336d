"""Key bindings. Each also makes its own button, menu entry and line of help."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

import pygame

from simlab.core.values.messages import joined, tr

F = TypeVar("F", bound=Callable[..., Any])

ON_MAC = sys.platform == "darwin"

_NAMED = {
    pygame.K_SPACE: "space",
    pygame.K_TAB: "tab",
    pygame.K_ESCAPE: "esc",
    pygame.K_RETURN: "enter",
    pygame.K_KP_ENTER: "enter",
    pygame.K_BACKSPACE: "backspace",
    pygame.K_DELETE: "delete",
    pygame.K_HOME: "home",
    pygame.K_END: "end",
    pygame.K_PAGEUP: "pgup",
    pygame.K_PAGEDOWN: "pgdn",
    pygame.K_LEFT: "left",
    pygame.K_RIGHT: "right",
    pygame.K_UP: "up",
    pygame.K_DOWN: "down",
    pygame.K_F1: "f1",
    pygame.K_F11: "f11",
    pygame.K_KP_PLUS: "+",
    pygame.K_KP_MINUS: "-",
}
_SHOWN = {
    "left": "←",
    "right": "→",
    "up": "↑",
    "down": "↓",
    "-": "−",
    "pgup": tr("PgUp"),
    "pgdn": tr("PgDn"),
    "space": tr("Space"),
    "tab": tr("Tab"),
    "esc": tr("Esc"),
    "enter": tr("Enter"),
    "backspace": tr("Backspace"),
    "delete": tr("Delete"),
    "home": tr("Home"),
    "end": tr("End"),
    "shift": tr("Shift"),
    "ctrl": tr("Ctrl"),
}
_SHOWN_ON_MAC = _SHOWN | {
    "ctrl": tr("Cmd"),
    "enter": tr("Return"),
    "backspace": tr("Delete"),
    "delete": tr("Fn+Delete"),
    "pgup": "Fn+↑",
    "pgdn": "Fn+↓",
    "home": "Fn+←",
    "end": "Fn+→",
    "f1": "Fn+F1",
}
_TAKEN_BY_MAC = {"f11"}  # it shows the desktop
_COMMAND = pygame.KMOD_CTRL | pygame.KMOD_GUI
_THIRD_LEVEL = pygame.KMOD_ALT | pygame.KMOD_MODE  # AltGr, which Windows may send with Ctrl; Option
_SIGNS = set("+-=[]?")  # a key that types one means that, wherever it sits
_OTHER_ALPHABETS = range(0x370, 0x10000)  # key codes, from Greek on; a dead key's lies beyond


@dataclass(frozen=True)
class Binding:
    """`keys` is one name, such as "w" or "ctrl+s", or several with spaces between them."""

    name: str  # an identifier, never a label
    keys: str
    label: str
    run: Callable[..., None]
    state: bool | None = None  # for a switch: whether it is on
    held: bool = False  # `run(True)` on the press and `run(False)` on the release
    repeats: bool = False
    group: str = ""  # the name of the menu, or of the part of the help, that lists it
    about: str = ""  # a few more words, shown where there is room

    def answers_to(self, names: Sequence[str]) -> bool:
        return not set(names).isdisjoint(self.keys.split())

    @property
    def shown(self) -> str:
        return next(iter(shown_keys(self.keys)), "")


@dataclass(frozen=True)
class key:  # named for the way it reads as a decorator
    """Bind a method, under its name.

    `state` names the attribute that shows a switch; `when`, one that enables.
    """

    keys: str
    label: str
    state: str | None = None
    held: bool = False
    repeats: bool = False
    group: str = ""
    when: str | None = None

    def __call__(self, method: F) -> F:
        method.binding = self  # type: ignore[attr-defined]
        return method


def bindings_of(owner: object, *names: str) -> list[Binding]:
    """Those that apply just now: of the methods with these names, or else of all."""
    found, declared = [], declared_keys(type(owner))  # type: ignore[arg-type]
    for name in names or declared:
        it = declared[name]
        if it.when is None or attrgetter(it.when)(owner):
            on = bool(attrgetter(it.state)(owner)) if it.state else None
            run = getattr(owner, name)
            found.append(Binding(name, it.keys, it.label, run, on, it.held, it.repeats, it.group))
    return found


@cache
def declared_keys(owner: type) -> dict[str, key]:
    """A class's own bindings, then those that it inherits."""
    found: dict[str, key] = {}
    for base in owner.__mro__:
        for name, member in vars(base).items():
            if hasattr(member, "binding"):
                found.setdefault(name, member.binding)
    return found


def key_names(event: pygame.event.Event) -> list[str]:
    """The names that a key press answers to, the most telling first."""
    typed, third_level = getattr(event, "unicode", "").lower(), event.mod & _THIRD_LEVEL
    names = [_NAMED.get(event.key, ""), typed if typed.isascii() and typed.isprintable() else ""]
    if typed not in _SIGNS and not third_level:
        names.append(_plain_name(event.key, getattr(event, "scancode", 0)))
    prefix = "ctrl+" if event.mod & _COMMAND and not third_level else ""
    shifted = [f"{prefix}shift+{it}" for it in names if it and event.mod & pygame.KMOD_SHIFT]
    return shifted + [prefix + it for it in names if it]


def _plain_name(code: int, scancode: int) -> str:
    """The key, whatever it typed. Digits go by place, as do letters where there is no Latin."""
    if pygame.KSCAN_1 <= scancode <= pygame.KSCAN_0:
        return "1234567890"[scancode - pygame.KSCAN_1]
    if code in _OTHER_ALPHABETS and pygame.KSCAN_A <= scancode <= pygame.KSCAN_Z:
        return chr(ord("a") + scancode - pygame.KSCAN_A)
    return chr(code) if 32 < code < 127 else ""


def shown_key(name: str) -> str:
    """A name such as "ctrl+s", as this keyboard has it. Every text that names a key asks here."""
    return _spelled(name, ON_MAC)


def shown_keys(keys: str) -> list[str]:
    """Those of a binding's keys that reach the window on this system."""
    return [shown_key(it) for it in keys.split() if not (ON_MAC and it in _TAKEN_BY_MAC)]


@cache
def _spelled(name: str, on_mac: bool) -> str:
    *modifiers, last = name[:-1].split("+")  # the key itself may be +
    shown = _SHOWN_ON_MAC if on_mac else _SHOWN
    return joined((shown.get(it, it.upper()) for it in (*modifiers, last + name[-1])), "+")
