import numpy as np
import pytest

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.core.values.reports import Report
from simlab.models.pendulum.system import Pendulum
from simlab.studies.fan import Fan


def film(values, **options):
    return [it for it in Fan(options).run(Pendulum(values)) if isinstance(it, Report)]


def tips(report):
    dots = [it for it in report.charts[0].series if it.style != "faint" and it.hue != "ink"]
    return np.concatenate([it.x for it in dots]), np.concatenate([it.y for it in dots])


@pytest.mark.parametrize(("order", "count"), [(1, 10_000), (2, 10_000), (4, 5000), (200, 100)])
def test_longer_pendulums_are_fewer(order, count):
    assert len(tips(film({"order": order}, until=0.1)[-1])[0]) == count


def test_it_is_a_film_of_sixty_frames_a_second():
    reports = film({}, until=1, count=10)
    assert [it.moment for it in reports] == pytest.approx(np.arange(61) / 60)
    assert [it.progress == 1 for it in reports] == [False] * 60 + [True]


def test_its_edges_are_the_pendulums_that_start_there():
    values = {"length": [1, 0.5], "theta0": [2, 1], "omega0": [0, 1], "damping": 0.1}
    x, y = tips(film(values, until=2, count=50, spread=0.2)[-1])
    for index, angle in ((0, 1.9), (-1, 2.1)):
        alone = Pendulum({**values, "theta0": [angle, 1], "method": "DOP853"})
        trace = simulate(Experiment(alone), np.array([2.0]))
        assert (x[index], y[index]) == pytest.approx((trace["x2"][0], trace["y2"][0]), abs=1e-7)


def test_chaos_spreads_it_and_a_small_swing_does_not():
    def widths(angle):
        return film({"order": 2, "theta0": angle}, until=12, count=64)[-1].charts[1].series[0].y

    wild, gentle = widths("120deg"), widths("10deg")
    assert wild[0] == pytest.approx(1e-3 / 12**0.5, rel=0.02)  # of a uniform distribution
    assert wild[-1] > 0.3
    assert gentle.max() < 2 * gentle[0]


@pytest.mark.parametrize("options", [{"count": 2}, {"spread": 1e-12}, {"spread": "2*pi"}])
def test_the_limits_of_its_options(options):
    x, y = tips(film({"order": 5}, until=0.1, **options)[-1])
    assert len(x) >= 2
    assert (np.hypot(x, y) <= 5 + 1e-9).all()
