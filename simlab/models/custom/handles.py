"""The places on a turning body where a hand can take it: its ends, its corners or its rim."""

from typing import NamedTuple

from simlab.core.values.expressions import Call, Literal, Node, Operation
from simlab.core.values.formulas import Formula
from simlab.models.custom.description import Description, Point

# Along the body and across it, in units of its first size and of its last.
OFFSETS = {
    "bar": (0.5, -0.5),
    "box": (0.5 + 0.5j, -0.5 + 0.5j, -0.5 - 0.5j, 0.5 - 0.5j),
    "disc": (1, 1j, -1, -1j),
}


class Handle(NamedTuple):
    point: int
    x: Formula
    y: Formula


def handles_of(model: Description) -> tuple[Handle, ...]:
    """The hand numbers them on from the points."""
    coordinates = {it.name for it in model.coordinates}
    return tuple(
        Handle(index, *_place(point, offset))
        for index, point in enumerate(model.drawn)
        if point.size and coordinates & model.depends_on(point.angle)
        for offset in OFFSETS.get(point.shape, ())
    )


def _place(point: Point, offset: complex) -> tuple[Formula, Formula]:
    def term(share: float, size: Formula, function: str) -> Node:
        turned = Call(function, (point.angle.tree,))
        return Operation("*", (Literal(float(share)), size.tree, turned))

    length, height = point.size[0], point.size[-1]
    x = point.x.tree, term(offset.real, length, "cos"), term(-offset.imag, height, "sin")
    y = point.y.tree, term(offset.real, length, "sin"), term(offset.imag, height, "cos")
    return Formula(Operation("+", x), point.x.line), Formula(Operation("+", y), point.y.line)
