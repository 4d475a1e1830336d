"""Where things are kept, and how new files are named. `SIMLAB_HOME` moves all of the user's."""

import os
import re
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, verbatim

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
LITTER = (".", "~$")  # how hidden files, macOS's ._ twins and Excel's locks begin


def documents() -> Path:
    """The visible folder for setups, models and exports."""
    home = os.environ.get("SIMLAB_HOME")
    return user_path(home) if home else platformdirs.user_documents_path() / "Simlab"


def state_folder() -> Path:
    """Settings, the last state of each scene, and the log."""
    home = os.environ.get("SIMLAB_HOME")
    return user_path(home) / ".state" if home else platformdirs.user_state_path("simlab", False)


def notebooks_folder() -> Path:
    """Where the window keeps every notebook, as a setup."""
    return state_folder() / "notebooks"


def assets() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "assets" if (package / "assets").is_dir() else package.parent / "assets"


def gallery() -> dict[str, Path]:
    """The model files that come with Simlab, by name."""
    return {it.stem: it for it in sorted(files_in(assets() / "models", [".toml"]))}


def files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """Newest first, without what systems leave lying about and what cannot be reached."""
    times = {}
    with suppress(OSError):
        for path in folder.iterdir():
            if path.suffix.lower() in suffixes and not path.name.startswith(LITTER):
                with suppress(OSError):
                    if path.is_file():
                        times[path] = path.stat().st_mtime
    return sorted(times, key=lambda it: -times[it])


def stamp(path: Path | None) -> tuple[int, int] | None:
    """What changes when a file is saved."""
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if status else None


def user_path(name: str) -> Path:
    """A typed path, with ~ for the home folder: no shell on Windows expands that."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises for an unknown user


def made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SimlabError(
            tr(
                "cannot make {folder}: {cause}. Choose another folder, or set SIMLAB_HOME to one.",
                folder=folder,
                cause=error.strerror,
            )
        ) from None
    return folder


def file_stem(text: str) -> str:
    """Any text as a name that every system takes for one ordinary file."""
    stem = re.sub(r"[^\w .,+=()-]+", "-", text)[:60].strip(" .-") or "untitled"
    return f"_{stem}" if _WINDOWS_DEVICES.fullmatch(stem) else stem


def file_name(typed: str, suffix: str) -> str:
    """A typed name with this ending. Only one that some system would refuse or hide is changed."""
    has_suffix = typed.lower().endswith(suffix)
    stem, end = (typed[: -len(suffix)], typed[-len(suffix) :]) if has_suffix else (typed, suffix)
    is_fit = re.fullmatch(r'[^<>:"/\\|?*]{1,120}', stem) and not stem.startswith(LITTER)
    return (stem if is_fit and not _WINDOWS_DEVICES.fullmatch(stem) else file_stem(stem)) + end


def free_path(
    folder: Path, name: str, suffixes: Sequence[str], promised: Container[Path] = ()
) -> Path:
    """`name`, numbered if need be so that it overwrites nothing with any of these endings."""
    stem, number = file_stem(name), 1
    while any(
        os.path.lexists(it) or it in promised for it in (folder / (stem + end) for end in suffixes)
    ):
        number += 1
        stem = f"{file_stem(name)}-{number}"
    return folder / f"{stem}{suffixes[0]}"


def shown_path(path: Path) -> str:
    """A path as short as it can be said."""
    try:
        return verbatim(str(Path("~") / path.relative_to(Path.home())))
    except (ValueError, RuntimeError):
        return verbatim(str(path))
