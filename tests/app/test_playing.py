"""A study that plays can be paused, stepped and scrubbed."""

import numpy as np
import pytest

from simlab.app import reel
from simlab.app.reel import Reel
from simlab.core.values.reports import Axis, Chart, Report, Series


@pytest.fixture
def fan(launch):
    ui = launch("pendulum", order=2)
    ui.tab.open_study("fan")
    ui.tab.view.set_options({"count": 20, "until": 2})
    ui.wait(lambda: ui.tab.view.report and ui.tab.view.report.length == 2)
    ui.key("space")
    return ui


def moment(ui):
    ui.wait()
    return ui.tab.view.report.moment


def test_it_is_paused_scrubbed_and_stepped(fan):
    track = fan.region("timeline").inflate(-16, 0)
    fan.click((track.left + 0.75 * track.width, track.centery))
    assert moment(fan) == pytest.approx(1.5, abs=0.02)
    fan.enter("time", "0,5")
    assert moment(fan) == pytest.approx(0.5)
    fan.key("right", "right", "left")
    assert moment(fan) == pytest.approx(0.5 + 1 / 60)
    fan.enter("time", "3")
    assert "from 0 to 2 s" in " ".join(fan.texts())


def test_it_stops_at_its_end_and_plays_again_from_its_start(fan):
    fan.key("+", "+", "+", "+", "space")
    assert moment(fan) == pytest.approx(2) and not fan.tab.view.reel.playing
    fan.key("-", "-", "-", "-", "-", "-", "space", "space")
    assert moment(fan) < 1


def test_a_change_while_paused_shows_the_same_moment_of_the_new_film(fan):
    fan.enter("time", "1")
    fan.wait()
    before = fan.tab.view.report.charts[0].series[-1].x
    fan.enter("g", "3")
    assert moment(fan) == pytest.approx(1)
    assert not np.allclose(fan.tab.view.report.charts[0].series[-1].x, before)


def test_a_long_film_keeps_frames_from_all_of_it_within_its_memory(monkeypatch):
    def frame(t):
        series = Series("", np.zeros(5000), np.zeros(5000))
        return Report("", (Chart("", Axis("x"), Axis("y"), (series,)),), moment=t, length=999)

    monkeypatch.setattr(reel, "_MOST_BYTES", 100 * 80_000)
    film = Reel(t=999)
    film.record(map(frame, range(1000)))
    moments = [it.moment for it in film.frames]
    assert len(moments) <= 100 and (moments[0], moments[-1]) == (0, 999)
    assert np.diff(moments).max() <= 32
