"""Where each named entry of a state lies."""

from collections.abc import Mapping, Sequence
from typing import Any


class Layout:
    """`state[layout.heat]`: each name is an attribute, whose value is an index or a slice.

    A state begins with its `phase`, which is q₁, q̇₁, q₂, q̇₂, … and then the `first_order`
    states, if there are any. The `totals` are integrated along with it. What is `held`, singly or
    in `blocks` of a given size, changes only at a command or an event. Snapshots save entries by
    name, so the names are part of the file format and their order is not.
    """

    def __init__(
        self,
        phase: int,
        totals: Sequence[str] = (),
        held: Sequence[str] = (),
        blocks: Mapping[str, int] = {},
        first_order: int = 0,
    ) -> None:
        self.phase_size, self.moving = phase, phase + len(totals)
        self.phase = slice(0, phase)
        paired = phase - first_order
        self.positions, self.rates = slice(0, paired, 2), slice(1, paired, 2)
        self.first_order = slice(paired, phase)
        self.entries: dict[str, int | slice] = {"phase": self.phase}
        self.entries |= {name: index for index, name in enumerate((*totals, *held), phase)}
        self.size = self.moving + len(held)
        for name, count in blocks.items():
            self.entries[name] = slice(self.size, self.size + count)
            self.size += count
        vars(self).update(self.entries)

    def extended(self, moving: Mapping[str, int], held: Mapping[str, int]) -> "Layout":
        """With more blocks: after the totals, and at the end. A size of 0 is a single entry."""
        whole = Layout(self.phase_size, first_order=self.phase_size - self.first_order.start)

        def add(sizes: Mapping[str, int]) -> None:
            for name, count in sizes.items():
                whole.entries[name] = slice(whole.size, whole.size + count) if count else whole.size
                whole.size += count or 1

        own = [
            (name, it.stop - it.start if isinstance(it, slice) else 0)
            for name, it in self.entries.items()
        ]
        first_held = 1 + self.moving - self.phase_size
        add(dict(own[1:first_held]) | dict(moving))
        whole.moving = whole.size
        add(dict(own[first_held:]) | dict(held))
        vars(whole).update(whole.entries)
        return whole

    @staticmethod
    def position_of(coordinate: int) -> int:
        """The index of a coordinate, counted from 0."""
        return 2 * coordinate

    @staticmethod
    def rate_of(coordinate: int) -> int:
        return 2 * coordinate + 1

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"this state has no {name}")

    def __contains__(self, name: str) -> bool:
        return name in self.entries
