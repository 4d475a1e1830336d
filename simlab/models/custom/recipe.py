"""A model's mathematics with every name taken out, and the code that is derived from it.

Only a recipe reaches sympy, so no word of a user's can reach generated source. It is also the key
to the cache: renaming a symbol, or changing a value, derives nothing anew. sympy works in a child
process, because that can be stopped at a deadline and does not slow a window that is running.
"""

import faulthandler
import os
import pickle
import subprocess
import threading
import time
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter
from pathlib import Path

from simlab.core.compiler.cache import cache_folder, file_digest
from simlab.core.compiler.generated import Generated
from simlab.core.platform.processors import python_running
from simlab.core.values.expressions import Call, Name, Node, Operation
from simlab.core.values.formulas import ZERO, Formula, names_in
from simlab.core.values.messages import tr
from simlab.models.custom.description import Description
from simlab.models.custom.handles import handles_of

MAX_SECONDS = 20.0  # of processor time, so that a busy machine refuses no more than an idle one

_LONGEST_WAIT = 180.0  # s on the clock, for a child that is stuck where it cannot count its time
_OUT_OF_TIME = 124  # the child's exit status

_WRITERS = ("recipe.py", "derivation.py", "symbolic.py", "rows.py")


@dataclass(frozen=True)
class Recipe:
    """The names are t, q0, v0 (its rate), x0 (a state), p0 (a constant), d0 (a definition), ….

    Each wave is multiplied by `drive`, so that a study can leave the drive out.
    """

    coordinates: int
    parameters: int
    inputs: int  # numbered on from the parameters
    definitions: tuple[tuple[str, Node], ...]  # each uses only those before it; "d/dt" is a call
    points: tuple[tuple[Node, Node, Node], ...]  # x, y and mass
    quantities: tuple[Node, ...]
    kinetic: Node
    potential: Node
    dissipation: Node
    gravity: Node
    forces: tuple[Node, ...]
    bodies: tuple[tuple[Node, Node], ...]  # the angle and the inertia of each point
    handles: tuple[tuple[Node, Node], ...]  # x and y
    constraints: tuple[Node, ...]
    contacts: tuple[tuple[Node, ...], ...]  # gap, restitution, friction and slip
    frictions: tuple[tuple[int, Node], ...]  # a coordinate, and the size of its dry friction
    states: tuple[Node, ...]  # the rate of each
    slopes: bool  # whether the window may ask for them, and so cannot wait for a job of their own


class Refused(Exception):
    """No code comes of a recipe. The message says why."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


def recipe_of(model: Description) -> Recipe:
    aliases = {"t": "t"} | {it.name: f"p{i}" for i, it in enumerate(model.constants)}
    aliases |= {name: f"d{i}" for i, name in enumerate(model.definitions)}
    for i, it in enumerate(model.coordinates):
        aliases |= {it.name: f"q{i}", it.rate_name: f"v{i}"}
    aliases |= {it.name: f"x{i}" for i, it in enumerate(model.states)}

    def anonymous(node: Node) -> Node:
        match node:
            case Name(text):
                return Name(aliases[text]) if text in aliases else Call("pi", ())
            case Call(function, arguments):
                call = Call(function, tuple(map(anonymous, arguments)))
                return Operation("*", (Name("drive"), call)) if node in model.waves else call
            case Operation(operator, operands):
                return Operation(operator, tuple(map(anonymous, operands)))
        return node

    def tree(formula: Formula) -> Node:
        return anonymous(formula.tree)

    def definition(name: str) -> Node:
        body = tree(model.definitions[name])
        return Call("d/dt", (body,)) if name in model.velocities else body

    uses = {name: names_in(it.tree) for name, it in model.definitions.items()}
    needed = model.depends_on(*model.formulas()) | {it.name for it in model.quantities}
    order = [it for it in TopologicalSorter(uses).static_order() if it in uses and it in needed]
    forces, coordinates = dict(model.forces), [it.name for it in model.coordinates]
    return Recipe(
        coordinates=len(model.coordinates),
        parameters=len(model.parameters),
        inputs=len(model.inputs),
        definitions=tuple((aliases[it], definition(it)) for it in order),
        points=tuple((tree(it.x), tree(it.y), tree(it.mass)) for it in model.drawn),
        quantities=tuple(Name(aliases[it.name]) for it in model.quantities),
        kinetic=tree(model.kinetic),
        potential=tree(model.potential),
        dissipation=tree(model.dissipation),
        gravity=tree(model.gravity),
        forces=tuple(tree(forces.get(it.name, ZERO)) for it in model.coordinates),
        bodies=tuple((tree(it.angle), tree(it.inertia)) for it in model.drawn),
        handles=tuple((tree(it.x), tree(it.y)) for it in handles_of(model)),
        constraints=tuple(tree(it.formula) for it in model.constraints),
        contacts=tuple(tuple(map(tree, it.formulas)) for it in model.contacts),
        frictions=tuple((coordinates.index(name), tree(it)) for name, it in model.frictions),
        states=tuple(map(tree, model.state_rates)),
        slopes=model.equilibrium is not None,
    )


@lru_cache(maxsize=64)
def code_for(recipe: Recipe, job: str) -> Generated:
    """The module of one job of `derivation.py`. Its first use may raise `Refused`."""
    writers = (file_digest(str(Path(__file__).with_name(it))) for it in _WRITERS)
    return Generated(f"model_{job}", lambda: _derive(recipe, job), repr(recipe), *writers)


def limit_this_process(seconds: float) -> None:
    """The child ends itself after this much processor time, even if its parent has quit."""

    def watch() -> None:
        while time.process_time() < seconds:
            time.sleep(0.1)
        os._exit(_OUT_OF_TIME)

    threading.Thread(target=watch, daemon=True).start()
    # One endless operation in C would keep that thread from running, but not this timer.
    faulthandler.dump_traceback_later(_LONGEST_WAIT + 5, exit=True)


def _derive(recipe: Recipe, job: str) -> str:
    try:
        child = subprocess.run(
            **python_running("simlab.models.custom.derivation", cache_folder()),
            input=pickle.dumps((recipe, job, MAX_SECONDS)),
            capture_output=True,
            timeout=_LONGEST_WAIT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Refused(
            tr(
                "deriving the equations has not ended after {seconds:g} s. "
                "Close other programs, or use simpler formulas.",
                seconds=_LONGEST_WAIT,
            )
        ) from None
    except OSError as error:
        raise Refused(
            tr("cannot start Python to derive the equations: {cause}.", cause=error.strerror)
        ) from None
    if child.returncode == _OUT_OF_TIME:
        raise Refused(
            tr(
                "deriving the equations takes more than {seconds:g} s of processor time. "
                "Use fewer coordinates or simpler formulas.",
                seconds=MAX_SECONDS,
            )
        )
    if child.returncode:
        last_words = child.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2][:200]
        raise Refused(
            tr("sympy cannot derive the equations ({cause}). Simplify them.", cause=last_words)
        )
    if isinstance(answer := pickle.loads(child.stdout), Refused):
        raise answer
    return answer
