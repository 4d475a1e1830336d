"""numba's cache of one function's machine code, in a folder of our choice and quick to load."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

from simlab.core.compiler.cache import note_miss


class Storage(FunctionCache):
    """Make one only while holding numba's compiler lock: it borrows a global setting."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        users_own, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = users_own

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first readies its whole compiler, which is a third of a start."""
        found = None
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(signature, context)
        if found is None:
            note_miss()
        return found
