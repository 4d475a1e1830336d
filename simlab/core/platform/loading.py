"""Loading numba and machine code makes many objects, and next to no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def few_collections() -> Iterator[None]:
    """Spares a tenth of a start. Not `gc.disable`, as compiling does leave garbage."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def importing() -> Iterator[None]:
    """What a program imports is there to stay, so it skips the collections of young objects."""
    with few_collections():
        yield
        gc.freeze()
        gc.unfreeze()  # into the oldest generation
