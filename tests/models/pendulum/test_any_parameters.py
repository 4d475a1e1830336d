"""Whatever the pendulum, a study can be cancelled, and ends in no error but its own."""

import threading

import pytest

from simlab.core.engine.cancelling import Cancelled, Task
from simlab.core.values.errors import SimlabError
from simlab.models.pendulum import DAMPED, PENDULUM

STUDIES = [(PENDULUM, "poincare"), (PENDULUM, "flips")]
STUDIES += [(DAMPED, name) for name in DAMPED.studies_for(DAMPED.build())]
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
def test_a_study_reports_or_explains_or_is_cancelled(model, name, changes):
    system, fractions = model.system(changes), []
    task = Task(fractions.append)
    timer = threading.Timer(0.3, task.cancel)
    timer.start()
    try:
        reports = task.run(list, model.study(name, system).reports(system))
    except SimlabError as error:
        assert str(error).count(". ") >= 1  # a cause, then a remedy
    except Cancelled:
        assert task.cancelled
    else:
        assert reports[-1].progress == 1
    timer.cancel()
    assert all(0 <= it <= 1 for it in fractions)


@pytest.mark.parametrize(("model", "name"), STUDIES, ids=lambda it: getattr(it, "name", it))
def test_a_study_goes_no_further_once_it_is_cancelled(model, name):
    values = {"order": 2} if model is PENDULUM else {"drive": float(name != "linear")}
    system, task = model.system(values), Task()
    task.cancel()
    with pytest.raises(Cancelled):
        task.run(list, model.study(name, system).reports(system))
