"""The minimum-time oscillator."""

from simlab.core.values.messages import tr
from simlab.models.model import Model
from simlab.models.oscillator.cells import Cells
from simlab.models.oscillator.comparison import Adjoint, Methods
from simlab.models.oscillator.landscape import Sets, TimeMap
from simlab.models.oscillator.shots import Shooting
from simlab.models.oscillator.system import Oscillator
from simlab.studies.study import Measure

OSCILLATOR = Model(
    Oscillator,
    presets={
        "one-switch": {"x0": 1, "v0": 0},
        "far": {"x0": 12.5, "v0": -7},
        "weak": {"max_force": 0.3},
        "stiff": {"mass": 2, "stiffness": 5, "rest_length": 1, "max_force": 1.5, "x0": 2.5},
        "damped": {"damping": 0.3, "x0": 6, "v0": 3},
        "overdamped": {"damping": 3},
    },
    measures={
        "time": Measure("s", tr("Least time to rest"), lambda it: it.course.plan.time),
        "switches": Measure("", tr("Number of switches"), lambda it: it.course.plan.switch_count),
    },
    studies=(Methods, Adjoint, Cells, Shooting, Sets, TimeMap),
)
