"""Finding one's way among folders: typed paths, what a folder holds, and places to start from."""

import ctypes
import os
import re
import string
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import NamedTuple
from urllib.parse import urlsplit

import platformdirs

from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, verbatim
from simlab.files.places import LITTER, documents, shown_path, user_path

_HIDDEN = 2  # among a file's attributes on Windows
_UNSEEN = "\u202a\u202c\ufeff"  # Windows puts these around a path copied from Properties

Wanted = Callable[[Path], bool]


class Item(NamedTuple):
    path: Path
    is_folder: bool
    modified: float


def typed_path(text: str, folder: Path) -> Path:
    """As people type or paste one: relative to `folder`, in quotes, with ~, or as a file: link."""
    text = text.strip(string.whitespace + _UNSEEN)
    if quoted := re.fullmatch(r"""(["'])(.*)\1""", text):
        text = quoted[2]
    if text.startswith("file://"):
        from urllib.request import url2pathname  # slow to import

        with suppress(ValueError, OSError):
            link = urlsplit(text)
            server = "" if link.netloc in ("", "localhost") else f"//{link.netloc}"
            text = url2pathname(server + link.path)
    if re.search(r"[\0-\x1f↵⇥]", text):
        raise SimlabError(tr("a path is one line of text. Paste one at a time."))
    path = user_path(os.path.expandvars(text))
    # Windows takes a bare D: for wherever the program last was on that drive.
    return absolute(folder / (f"{path.drive}/" if str(path) == path.drive else path))


def absolute(path: Path) -> Path:
    """Without any `..`, and with links left as the user knows them."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def items(paths: Iterable[Path], wanted: Wanted) -> list[Item]:
    """The folders and the wanted files among these, without what is hidden or out of reach."""
    found = []
    for path in paths:
        checkpoint()
        with suppress(OSError, ValueError):
            status = path.stat()
            if path.name.startswith(LITTER) or getattr(status, "st_file_attributes", 0) & _HIDDEN:
                continue
            if S_ISDIR(status.st_mode) or (S_ISREG(status.st_mode) and wanted(path)):
                found.append(Item(path, S_ISDIR(status.st_mode), status.st_mtime))
    return found


def contents(folder: Path, wanted: Wanted) -> list[Item]:
    """Folders by name, then files, newest first."""
    try:
        found = items(folder.iterdir(), wanted)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise SimlabError(
            tr(
                "cannot read {folder}: {cause}. Choose another folder.",
                folder=shown_path(folder),
                cause=error.strerror,
            )
        ) from None
    return sorted(
        found,
        key=lambda it: (
            not it.is_folder,
            0 if it.is_folder else -it.modified,
            it.path.name.lower(),
        ),
    )


def usual_places() -> dict[Path, str]:
    """With their names. Drives come last."""
    places = {documents(): verbatim("Simlab")}
    usual = [
        (user_path("~"), tr("Home folder")),
        (platformdirs.user_desktop_path(), tr("Desktop")),
        (platformdirs.user_documents_path(), tr("Documents")),
        (platformdirs.user_downloads_path(), tr("Downloads")),
        (Path(), tr("Working folder")),
    ]
    for path, name in usual:
        with suppress(OSError):
            if path.is_dir():
                places.setdefault(absolute(path), name)
    return places | {it: verbatim(it.name or it.drive) or tr("Computer") for it in drives()}


def drives() -> list[Path]:
    """None is touched: one that sleeps, or is on a lost network, would hold up the window."""
    if sys.platform == "win32":
        present = ctypes.windll.kernel32.GetLogicalDrives()
        return [Path(f"{it}:\\") for i, it in enumerate(string.ascii_uppercase) if present >> i & 1]
    found, user = [Path("/")], user_path("~").name
    for mounts in (Path("/Volumes"), Path("/media", user), Path("/run/media", user)):
        with suppress(OSError):
            found += sorted(it for it in mounts.iterdir() if not it.name.startswith(LITTER))
    return found
