"""A value that an exercise hides. It can be passed around, but whatever uses it raises `Hidden`.

So no read-out, label or signal has to know which parameters it gives away. It is computed, or else
left out:

    with optional():
        canvas.text(format_quantity(system.mass, "kg"), at)
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, TypeVar, overload

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

T = TypeVar("T")
U = TypeVar("U")


class Hidden(SimlabError):
    """Something needed a hidden value."""


def given_away(name: str) -> Hidden:
    cause = tr(
        "that would give away {name}, which this setup hides. Measure it instead.", name=name
    )
    return Hidden(cause, name)


class Unknown:
    """It holds the parameter's name, and nothing of its value."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise given_away(self._name)


_ARITHMETIC = "add sub mul truediv floordiv mod divmod pow matmul and or xor"
_USES = (
    "bool int float complex index round floor ceil abs neg pos eq ne lt le gt ge hash "
    "str format len iter contains getitem getattr call array"
)
for _use in (*_USES.split(), *(side + it for it in _ARITHMETIC.split() for side in ("", "r"))):
    setattr(Unknown, f"__{_use}__", Unknown._refuse)


def optional() -> suppress:
    """A part that ends where it needs a hidden value. It should compute first, and then draw."""
    return suppress(Hidden)


@overload
def known(compute: Callable[[], T]) -> T | None: ...
@overload
def known(compute: Callable[[], T], otherwise: U) -> T | U: ...
def known(compute: Callable[[], Any], otherwise: Any = None) -> Any:
    """`compute()`, unless that is a hidden value or needs one."""
    try:
        result = compute()
    except Hidden:
        return otherwise
    return otherwise if isinstance(result, Unknown) else result
