import math
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import simlab
from simlab import SimlabError
from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.simulation import Simulation
from simlab.core.platform.atomic import write_text
from simlab.files.places import file_stem
from simlab.files.setup_reading import open_setup, read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.models.pendulum import PENDULUM

PLAIN = """\
format = 1
scene = "pendulum"  # café

[parameters]
order = 2
length = [1, 0.7]
theta0 = "90°"
"""


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.replace(" ", "\xa0").encode(),
        PLAIN.upper().encode(),
        PLAIN.replace("= 1", '= "1"').replace("2", '"2"').replace("0.7", '"0,7"').encode(),
    ],
)
def test_a_file_loads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "lab.toml").write_bytes(data)
    system = open_setup(tmp_path / "lab.toml").experiment.system
    assert (system.length, system.theta0) == ((1, 0.7), (math.pi / 2,) * 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("length", "lenght", 'line 6: no key "lenght" in [parameters]. Did you mean "length"?'),
        ("0.7", "-1", "line 6: length must be above 0 m, but link 2 has -1."),
        ("order = 2", "order = 3", "line 6: length has 2 entries"),
        ("format = 1", "format = 3", "update Simlab"),
        ('"90°"', "90deg", "line 7: "),
        ('"90°"', "“90°”", "straight quotes"),
        ("order = 2", "order = 2\nOrder = 2", "line 6: order is given twice"),
        ('"pendulum"', '"pendulm"', 'line 2: no scene "pendulm". Did you mean "pendulum"?'),
        ('scene = "pendulum"', "", "no scene is named"),
        ("\n\n", '\nhidden = ["gee"]\n', 'line 3: no parameter "gee"'),
        ("\n\n", "\nuntil = 1e99\n", "line 3: a time must be from 0"),
        ("\n\n", '\nchanges = [{t = 1, do = "start"}]\n', "line 3: in change 1, no action"),
        ("\n\n", "\nchanges = [{t = 1, set = {g = -1}}]\n", "line 3: in change 1, g must be"),
        ("\n\n", "\n[snapshot]\nstate = [1]\n", "line 3: the snapshot does not fit"),
        ("\n\n", '\nchanges = [{t = 1, do = "hold", with = [1]}]\n', "hold takes [bob, x, y]"),
        ("\n\n", '\nchanges = [{t = 1, do = "push", with = [nan]}]\n', "not a finite number"),
        ("\n\n", '\nchanges = [{t = 1, do = "release"}, {t = -1, do = "release"}]\n', "change 2"),
        ("\n\n", "\nchanges = [{t = 1, set = 3}]\n", '"3" is not a table'),
        ("[1, 0.7]", "[" * 3000, "nested too deep"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_cause(old, new, message):
    with pytest.raises(SimlabError) as error:
        read_setup(PLAIN.replace(old, new), "lab.toml")
    assert message in str(error.value)


@pytest.mark.parametrize(
    "data", [b"", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"#" * 20_000_001], ids=len
)
def test_what_is_no_setup_is_refused(tmp_path, data):
    (tmp_path / "odd.toml").write_bytes(data)
    with pytest.raises(SimlabError, match=r"odd\.toml"):
        open_setup(tmp_path / "odd.toml")


@given(st.integers(0, len(PLAIN)), st.integers(0, 8), st.text('[]{}="\n.,1-a', max_size=5))
def test_any_damage_gives_a_setup_or_a_simlab_error(start, length, insert):
    try:
        setup = read_setup(PLAIN[:start] + insert + PLAIN[start + length :], "lab.toml")
    except SimlabError as error:
        assert str(error).startswith("lab.toml")
    else:
        assert setup.model is PENDULUM


@pytest.mark.parametrize("whole", [True, False])
def test_a_saved_run_replays_to_the_same_numbers(tmp_path, whole):
    simulation = Simulation(Setup.of(PENDULUM).experiment)
    for tick, change in [
        (90, Act("hold", (2, 0.1, 1 / 3))),
        (200, Act("release")),
        (333, Set({"order": 4})),
    ]:
        simulation.seek(tick)
        simulation.apply(change)
    experiment = simulation.experiment() if whole else simulation.present()
    simulation.seek(4000)
    write_text(tmp_path / "run.toml", setup_text(Setup(PENDULUM, experiment, until=20)))
    assert simlab.run(tmp_path / "run.toml")["theta4"][-1] == simulation.value("theta4")


def test_locked_and_hidden_parameters(tmp_path):
    setup = Setup.of(PENDULUM).with_values({"g": 3.456})
    setup = replace(setup, locked=("length",), hidden=("g",))
    write_text(path := tmp_path / "planet.toml", setup_text(setup))
    assert {"theta1", "x1"} <= set(simlab.run(path)) and "potential" not in simlab.run(path)
    assert "3.456" not in setup_text(setup, for_export=True)
    for forbidden in ({"length": 2}, {"G": 2}, {"preset": "moon"}):
        with pytest.raises(SimlabError, match="lock"):
            simlab.run(path, **forbidden)
    with pytest.raises(SimlabError, match="hides"):
        simlab.study(path, "modes")


def test_a_list_cannot_move_a_locked_count():
    setup = replace(Setup.of(PENDULUM), locked=("order",))
    assert setup.with_values({"length": [1, 2, 3]}).experiment.system.length == (1, 2, 3)
    with pytest.raises(SimlabError, match="would change order"):
        setup.with_values({"length": [1, 2]})


def test_the_record_beside_an_export_never_runs_with_a_default_for_a_hidden_value():
    for source, culprit in (("damped", "g"), ("spring-pendulum", "model")):
        record = setup_text(replace(open_setup(source), hidden=("g",)), for_export=True)
        with pytest.raises(SimlabError, match=f"leaves out the hidden {culprit}"):
            read_setup(record, "record.toml")


def test_typed_changes_are_sorted_checked_and_saved_again():
    changes = """
changes = [
    { t = "2", SET = { Length = [2, 2, 2] } },
    { t = 1, set = { mass = 3, theta0 = "45deg" } },
    { t = 1, do = "Push", with = "-1" },
]
"""
    setup = read_setup(PLAIN.replace("\n\n", changes), "lab.toml")
    expected = [
        Command(200, Set({"mass": (3,), "theta0": (math.pi / 4,)})),
        Command(200, Act("push", (-1,))),
        Command(400, Set({"length": (2, 2, 2)})),  # which adds a link, so it stays a list
    ]
    assert list(setup.experiment.commands) == expected
    assert list(read_setup(setup_text(setup), "again").experiment.commands) == expected


def test_a_saved_setup_cut_off_in_its_snapshot_is_refused():
    saved = Path(__file__).parents[1] / "fixtures" / "format-1" / "state" / "last-pendulum.toml"
    text = saved.read_text(encoding="utf-8").rstrip()
    for end in range(text.index("[snapshot]") + 1, len(text)):
        with pytest.raises(SimlabError, match=r"^cut\.toml, line \d+: [^\n]*$"):
            read_setup(text[:end], "cut.toml")


def test_a_model_without_a_name_keeps_that_of_its_file():
    text = '[coordinates]\nx = 1\n[energy]\nkinetic = "x_dot^2"'
    saved = setup_text(read_setup(text, "free body.toml"))
    assert read_setup(saved, "lab 3.toml").model.system.title == "Free body"


def test_nothing_is_saved_that_is_too_large_to_open():
    change = Set({"length": tuple(1 + it / 7 for it in range(200))})
    commands = tuple(Command(tick, change) for tick in range(7000))
    with pytest.raises(SimlabError, match="20 MB"):
        setup_text(Setup(PENDULUM, Experiment(PENDULUM.build(), commands)))


@given(st.floats(-1e4, 1e4) | st.integers(-9000, 9000).map(lambda it: math.radians(it / 10)))
def test_an_angle_is_saved_exactly(angle):
    saved = setup_text(Setup.of(PENDULUM).with_values({"theta0": angle}))
    assert read_setup(saved, "lab.toml").experiment.system.theta0 == (angle,) * 3


@given(st.text() | st.sampled_from(["../x", "CON", "a:b", "..", "nul.txt"]))
def test_any_text_makes_a_harmless_file_name(text):
    stem = file_stem(text)
    assert stem.strip(". ") == stem != ""
    assert not set(stem) & set('/\\:*?"<>|\0')
    assert stem.split(".")[0].upper() not in ("CON", "NUL")
