"""Where derived equations and machine code are kept between starts."""

import atexit
import hashlib
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import platformdirs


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


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:20]


@cache
def file_digest(path: str) -> str:
    return digest(Path(path).read_text(encoding="utf-8"))
