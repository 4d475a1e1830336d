"""Writing a file so that it is either whole or as it was."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_PAUSES = (0.01, 0.04, 0.15, 0.3)  # s

_inputs: ContextVar[list[Path]] = ContextVar("inputs")


@contextmanager
def keeping_inputs() -> Iterator[None]:
    """In here, no file that was read can be written."""
    token = _inputs.set([])
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(path: Path) -> None:
    _inputs.get([]).append(path)


def is_input(path: Path) -> bool:
    """Under whichever name: by a link, or in other capitals."""
    return path.exists() and any(it.exists() and path.samefile(it) for it in _inputs.get([]))


def check_writable(path: Path) -> None:
    """Refuse now what can be foreseen, and not after the work is done."""
    target = Path(os.path.realpath(path))
    with _explained(path):
        if not target.parent.is_dir():
            raise SimlabError(
                tr("there is no folder {folder}. Make it, or choose another.", folder=path.parent)
            )
        if is_input(target):
            raise SimlabError(
                tr("{path} is an input, and would be lost. Choose another name.", path=path)
            )
        if target.exists() and not target.is_file():
            raise SimlabError(tr("{path} is not a file. Choose another name.", path=path))
        for it in (target.parent, target):
            if it.exists() and not os.access(it, os.W_OK):
                raise SimlabError(
                    tr(
                        "cannot write {path}: {place} is read-only. Choose another place.",
                        path=path,
                        place=it,
                    )
                )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise SimlabError(
            tr("cannot write {path}: {cause}. Choose another place.", path=path, cause=cause)
        ) from None


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete and on disk."""
    check_writable(path)
    target = Path(os.path.realpath(path))  # through a link, not over it
    draft = target.with_name(f".simlab-{secrets.token_hex(6)}.part")
    try:
        with _explained(path):
            with draft.open("xb") as file:
                with suppress(OSError):
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(target, draft)
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(target: Path, draft: Path) -> None:
    """Windows refuses while a program has the file open, as a virus scanner does for a moment."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    raise SimlabError(
        tr(
            "cannot replace {target}. Close it if another program has it open, or choose another "
            "name.",
            target=target,
        )
    )


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode("utf-8"))
