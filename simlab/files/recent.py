"""The files that were opened or saved lately. Read anew each time, since windows share them."""

import json
import os
from contextlib import suppress
from pathlib import Path

from simlab.core.platform.atomic import write_text
from simlab.core.values.errors import SimlabError
from simlab.files.folders import absolute
from simlab.files.places import documents, made, state_folder

_MOST = 50


def _read() -> dict[str, bool]:
    """For each path, newest first, whether Simlab saved it."""
    with suppress(OSError, ValueError, TypeError):
        saved = json.loads((state_folder() / "recent.json").read_bytes())
        return {path: bool(it) for path, it in dict(saved).items() if Path(path).is_absolute()}
    return {}


def recent_files() -> list[Path]:
    """Newest first. Those that are gone stay, since a stick may be plugged in again."""
    return [Path(it) for it in _read()]


def last_folder() -> Path:
    """Where the last file was saved, if that folder is still there."""
    folder = next((Path(path).parent for path, saved in _read().items() if saved), documents())
    return folder if os.path.isdir(folder) else documents()  # noqa: PTH112 - it never raises


def note_recent(path: Path, saved: bool = False) -> None:
    name, older = str(absolute(path)), _read()
    files = [(name, older.pop(name, False) or saved), *older.items()][:_MOST]
    with suppress(SimlabError):  # the list is not worth an alarm
        write_text(made(state_folder()) / "recent.json", json.dumps(dict(files), indent=0))
