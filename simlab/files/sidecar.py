"""The setup beside a CSV gives that very table, or is not there.

Its first line holds a checksum of the rest. So Simlab knows a file that it wrote and that nobody
has edited since, and it replaces or removes no other.
"""

import glob
import os
import zlib
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import chain, count
from pathlib import Path

from simlab.core.platform.atomic import atomic_file, is_input
from simlab.core.values.messages import joined, tr
from simlab.core.values.notices import warn
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.files.tables import write_csv

_OPENING = b"# The setup of the CSV beside it."


def write_table(path: Path, csv: Iterable[str], setup: Setup | None = None) -> None:
    """With the setup that repeats it, if there is one."""
    numbered = path.parent.glob(f"{glob.escape(path.stem)}-setup*.toml")
    found = {it: _contents(it) for it in (path.with_suffix(".toml"), *sorted(numbered))}
    ours = [it for it, data in found.items() if _is_sealed(data, path) and not is_input(it)]
    text = setup_text(setup, for_export=True).encode() if setup else b""
    same = [it for it, data in found.items() if data == _sealed(text, path)]
    beside = next(iter(same or ours), _free_name(path)) if setup else None
    with ExitStack() as files:  # nested, so that neither is replaced unless both fit
        if beside and not same:
            file = files.enter_context(atomic_file(beside))
            file.write(_sealed(text, path))
            file.flush()
        write_csv(path, csv)
    for stale in set(ours) - {beside}:
        with suppress(OSError):
            stale.unlink()
    namesake = path.with_suffix(".toml")
    if namesake != beside and _contents(namesake).startswith(_OPENING):
        kept = tr("{setup} is kept, but it does not repeat {table}.", setup=namesake, table=path)
        warn(joined([kept, tr("{setup} does.", setup=beside) if beside else ""]))


def _sealed(text: bytes, table: Path) -> bytes:
    checksum = zlib.crc32(os.fsencode(table.stem) + text)
    return _OPENING + b" Unless you edit it, it is replaced with that CSV. %08x\n" % checksum + text


def _is_sealed(data: bytes, table: Path) -> bool:
    return data == _sealed(data.partition(b"\n")[2], table)


def _contents(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""


def _free_name(table: Path) -> Path:
    endings = chain(["", "-setup"], (f"-setup-{number}" for number in count(2)))
    names = (table.with_name(f"{table.stem}{it}.toml") for it in endings)
    return next(it for it in names if not os.path.lexists(it))
