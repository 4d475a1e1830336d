"""The events that a `switch` handles inside the integrator, kept until Python comes to read them.

A journal is `SIZE` numbers among the constants: a count, then each entry's time, kind and index.
"""

from simlab.core.compiler.kernels import Pointer, helper
from simlab.core.values.arrays import Array

IMPACT, LANDED, LIFTED, STUCK, SLIPPED = range(5)
KINDS = ("impact", "landed", "lifted", "stuck", "slipped")  # of their marks

STEPS = 64  # between two readings
_ENTRIES = 8 * STEPS
SIZE = 1 + 3 * _ENTRIES


@helper
def note(journal: Pointer, t: float, kind: int, index: int) -> None:
    """`index` says where it happened. A full journal loses the entry, which costs only a mark."""
    count = int(journal[0])
    if count < _ENTRIES:
        journal[3 * count + 1], journal[3 * count + 2], journal[3 * count + 3] = t, kind, index
        journal[0] = count + 1


def take(journal: Array) -> list[tuple[float, int, int]]:
    """The entries, which leave the journal."""
    if not (count := int(journal[0])):
        return []
    journal[0], entries = 0, journal[1 : 1 + 3 * count].reshape(count, 3).tolist()
    return [(t, int(kind), int(index)) for t, kind, index in entries]
