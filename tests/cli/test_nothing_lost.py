"""No output replaces an input, or anything that the user has edited."""

import pytest

from simlab.cli import main

JOB = "x,y,action\n2.5,0,grab\n5,3,release\n"
SWEEP = "sweep damped --vary length=1:2:2 --measure period"


@pytest.fixture
def simlab(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line):
        return main(line.split()), *capsys.readouterr()

    return call


def names(folder):
    return sorted(it.name for it in folder.iterdir())


@pytest.mark.parametrize("out", ["job.csv", "./job.csv", "sub/../job.csv", "link.csv"])
@pytest.mark.parametrize(
    "command",
    ["study arm verdict", "run arm", "sweep arm --vary payload=1:2:2 --measure least_margin"],
)
def test_the_waypoints_are_not_overwritten(simlab, tmp_path, command, out):
    (tmp_path / "job.csv").write_text(JOB)
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.csv").hardlink_to(tmp_path / "job.csv")
    status, _, error = simlab(f"{command} --set waypoints=job.csv --out {out}")
    assert status == 2 and "is an input" in error and error.count("\n") == 1
    assert (tmp_path / "job.csv").read_text() == JOB


@pytest.mark.parametrize("source", ["a.toml", "damped"])
def test_an_edited_setup_is_kept(simlab, tmp_path, source):
    simlab("run damped --until 1 --out a.csv")
    edited = (tmp_path / "a.toml").read_text().replace("until = 1", "until = 2")
    (tmp_path / "a.toml").write_text(edited)
    status, _, note = simlab(f"run {source} --set g=3 --out a.csv")
    assert status == 0 and "a.toml is kept" in note and "a-setup.toml does" in note
    assert (tmp_path / "a.toml").read_text() == edited
    assert simlab("run a-setup.toml")[1] == (tmp_path / "a.csv").read_text()


def test_the_setup_that_is_run_is_kept_though_unedited(simlab, tmp_path):
    simlab("run damped --until 1 --out a.csv")
    before = (tmp_path / "a.toml").read_text()
    assert simlab("run a.toml --out a.csv") == (0, "", "")
    assert names(tmp_path) == ["a.csv", "a.toml"]
    simlab("run a.toml --set g=3 --out a.csv")
    assert (tmp_path / "a.toml").read_text() == before


def test_running_again_leaves_one_setup(simlab, tmp_path):
    for g in (1, 2, 3):
        assert simlab(f"run damped --until 1 --set g={g} --out a.csv") == (0, "", "")
    assert names(tmp_path) == ["a.csv", "a.toml"]
    assert simlab("run a.toml")[1] == (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize("command", [SWEEP, "study pendulum modes"])
def test_another_kind_of_table_takes_the_old_setup_away(simlab, tmp_path, command):
    simlab("run damped --until 1 --out a.csv")
    simlab("run damped --until 1 --out a-setup.csv")
    assert simlab(f"{command} --out a.csv")[0] == 0
    assert names(tmp_path) == ["a-setup.csv", "a-setup.toml", "a.csv"]


def test_the_setup_gives_the_table_at_its_spacing(simlab, tmp_path):
    simlab("run damped --until 1 --every 0.3 --out a.csv")
    table = (tmp_path / "a.csv").read_text()
    assert table.count("\n") == 6 and simlab("run a.toml")[1] == table
    assert simlab("run a.toml --every 0.5")[1].count("\n") == 4


def test_a_time_just_past_the_limit_shows_why(simlab):
    assert "to 1000000 s, but it is 1000001." in simlab("run damped --until 1000001")[2]
