"""The log of errors that nobody expected."""

import logging
from contextlib import closing, suppress
from pathlib import Path

from simlab.core.values.errors import SimlabError
from simlab.files.places import made, state_folder

_MOST_BYTES = 1_000_000


def log_path() -> Path:
    return state_folder() / "simlab.log"


def log(report: str) -> None:
    """The file is open only meanwhile: Windows could not rotate one that another window holds."""
    from logging.handlers import RotatingFileHandler

    with suppress(OSError, SimlabError):
        made(state_folder())
        with closing(RotatingFileHandler(log_path(), "a", _MOST_BYTES, 1, "utf-8")) as handler:
            handler.setFormatter(logging.Formatter("%(asctime)s\n%(message)s"))
            handler.handle(logging.makeLogRecord({"msg": report}))
