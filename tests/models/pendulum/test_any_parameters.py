"""Whatever the pendulum, a study makes headway in small pieces or says what is wrong."""

from itertools import islice

import pytest

from simlab.core.values.errors import SimlabError
from simlab.models.pendulum import DAMPED, PENDULUM

STUDIES = [(PENDULUM, name) for name in ("lyapunov", "poincare", "modes", "integrators")]
STUDIES += [(DAMPED, study.name) for study in DAMPED.studies]
EXTREMES = [
    {"g": 0},
    {"order": 1, "theta0": 0, "damping": 0},
    {"order": 200},
    {"damping": 30},
    {"damping": 1e6, "mass": 1e-6, "length": 1e-4},
    {"theta0": 1e4, "omega0": 1e3, "tol": 1e-2},
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("changes", EXTREMES, ids=str)
@pytest.mark.parametrize(("model", "name"), STUDIES, ids=lambda it: getattr(it, "name", it))
def test_a_study_yields_or_explains(model, name, changes):
    try:
        results = list(islice(model.study(name, model.system()).run(model.system(changes)), 12))
    except SimlabError as error:
        assert str(error).count(". ") >= 1  # a cause, then a remedy
    else:
        progress = [getattr(it, "progress", it) for it in results]
        assert progress
        assert all(0 <= it <= 1 for it in progress)
