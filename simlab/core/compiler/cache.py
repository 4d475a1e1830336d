"""Where derived equations and machine code are kept between starts."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import platformdirs

_ENTRY = re.compile(r"simlab_\w+_[0-9a-f]{20}(\.py)?")  # the folder may hold other things too
_KEPT_UNUSED = 180 * 86400  # s: longer than the break between two terms

_may_compile = ContextVar("may_compile", default=True)


class Miss(Exception):
    """Under `loading_only`, something is not in the cache."""


@contextmanager
def loading_only() -> Iterator[None]:
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


def note_miss() -> None:
    """Call it before deriving or compiling anything."""
    if not _may_compile.get():
        raise Miss


@cache
def cache_folder() -> Path:
    """The user's cache folder or, if that is read-only, one that lasts as long as this process."""
    folder = Path(os.environ.get("SIMLAB_CACHE") or platformdirs.user_cache_dir("simlab", False))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        # Never a shared, predictable folder: what lies in the cache gets executed.
        folder = Path(tempfile.mkdtemp(prefix="simlab-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def cache_entry(name: str) -> Path:
    """The file or folder of this name, which is noted as being in use."""
    path = cache_folder() / name
    try:
        # Only the time of access: numba compiles anew if a source's time of change moves.
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
    except OSError:
        _make_room()
    return path


@cache
def _make_room() -> None:
    """Every upgrade and every edit of a model's formulas leaves entries behind."""
    with suppress(OSError):
        for path in cache_folder().iterdir():
            if _ENTRY.fullmatch(path.name) and time.time() - path.stat().st_atime > _KEPT_UNUSED:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:20]


@cache
def file_digest(path: str) -> str:
    return digest(Path(path).read_text(encoding="utf-8"))
