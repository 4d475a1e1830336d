"""For a teacher: the values that an exercise gives to a class."""

from collections.abc import Iterable

from simlab.api.running import Source
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.messages import tr
from simlab.files.exercises import class_values
from simlab.files.setup_reading import open_setup


def answers(file: Source, students: Iterable[str]) -> dict[str, dict[str, float]]:
    """For each name, the hidden values that are its own, in SI units and radians."""
    if not isinstance(students, Iterable):
        raise SimlabError(
            tr("{name} needs a list, not {value}.", name="students", value=quoted(students))
        )
    setup, names = open_setup(file), [students] if isinstance(students, str) else list(students)
    table = class_values(setup.exercise, setup.experiment.system, names)
    return {
        name: dict(zip(setup.exercise.ranges, map(float, row[1:]), strict=True))
        for name, row in zip(names, table.rows, strict=True)
    }
