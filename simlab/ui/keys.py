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
    "ctrl": tr("Cmd") if sys.platform == "darwin" else tr("Ctrl"),
}
_COMMAND = pygame.KMOD_CTRL | pygame.KMOD_GUI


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
        return shown_key(self.keys.split()[0]) if self.keys else ""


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
    prefix = "ctrl+" if event.mod & _COMMAND and not event.mod & pygame.KMOD_ALT else ""
    scancode, typed = getattr(event, "scancode", 0), getattr(event, "unicode", "")
    names = [_NAMED.get(event.key, "")]
    if pygame.KSCAN_1 <= scancode <= pygame.KSCAN_9:  # by position: AZERTY has & there
        names.append(str(scancode - pygame.KSCAN_1 + 1))
    if typed.isprintable():
        names.append(typed.lower())
    if 32 < event.key < 127:
        names.append(chr(event.key))
    elif pygame.KSCAN_A <= scancode <= pygame.KSCAN_Z:  # a keyboard without Latin letters
        names.append(chr(ord("a") + scancode - pygame.KSCAN_A))
    shifted = [f"{prefix}shift+{it}" for it in names if it and event.mod & pygame.KMOD_SHIFT]
    return shifted + [prefix + it for it in names if it]


@cache
def shown_key(name: str) -> str:
    *modifiers, last = name[:-1].split("+")  # the key itself may be +
    return joined((_SHOWN.get(it, it.upper()) for it in (*modifiers, last + name[-1])), "+")
