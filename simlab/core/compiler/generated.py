"""Modules that sympy writes, kept on disk so that later starts need no sympy."""

import importlib.util
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from simlab.core.compiler.cache import cache_entry, digest, file_digest, note_miss
from simlab.core.platform.atomic import write_text
from simlab.core.values.errors import SimlabError

# Whatever these files write depends on them, too.
_WRITERS = (
    *(f"compiler/{it}.py" for it in ("generated", "codegen", "recurrences", "taylor", "simd")),
    "compiler/elimination.py",
    "mechanics/lagrange.py",
)
_LOCK = threading.RLock()


class Generated(ModuleType):
    """A module that is written, or read from the cache, when it is first used.

    `write` returns its source. `inputs` is everything that this source depends on.
    """

    def __init__(self, name: str, write: Callable[[], str], *inputs: str) -> None:
        writers = (file_digest(str(Path(__file__).parents[1] / file)) for file in _WRITERS)
        self.fingerprint = digest(*writers, *inputs)
        super().__init__(f"simlab_{name}_{self.fingerprint}")
        self._write = write
        self._loaded = False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        self.prepare()
        return object.__getattribute__(self, name)

    def prepare(self) -> None:
        with _LOCK:
            if not self._loaded:
                self._load()

    def _load(self) -> None:
        path = cache_entry(f"{self.__name__}.py")
        source = _read_whole(path)
        if source is None:
            note_miss()
            body = self._write()
            source = _read_whole(path)  # another start may have written it meanwhile
            if source is None:
                source = f"# {digest(body)}\n{body}"
                with suppress(SimlabError):  # a full disk only costs the cache
                    write_text(path, source)
        # numba caches only the functions of a module that it can import.
        self.__file__ = str(path)
        sys.modules[self.__name__] = self
        exec(compile(source, path, "exec"), vars(self))  # noqa: S102 - sympy's text, no user's
        self._loaded = True


def _read_whole(path: Path) -> str | None:
    """The cached source, unless it is missing or no longer matches the digest on its first line."""
    try:
        source = path.read_text(encoding="utf-8")
    except (OSError, UnicodeError):
        return None
    head, _, body = source.partition("\n")
    return source if head == f"# {digest(body)}" else None


def derived(module: str, *also: str) -> Generated:
    """The code that `module.source()` writes. `also` names other modules that it depends on."""
    files = (str(getattr(importlib.util.find_spec(it), "origin", "")) for it in (module, *also))
    return Generated(
        "_".join(module.split(".")[-2:]),
        lambda: importlib.import_module(module).source(),
        *map(file_digest, files),
    )
