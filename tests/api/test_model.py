from dataclasses import replace

import pytest

import simlab
from simlab.api.model import load_model
from simlab.core.values.errors import SimlabError
from simlab.files.places import assets
from simlab.files.setup_reading import open_setup
from simlab.files.setup_writing import setup_text

CRANE = assets() / "models" / "gantry-crane.toml"


def test_a_loaded_model_never_changes():
    crane = load_model(CRANE, m=5)
    heavier = crane.replace(M=9)
    crane.run(until=0.1, l=2)
    assert [crane.parameters[it] for it in ("m", "M", "l")] == [5, 4, 1.5]
    assert [heavier.parameters[it] for it in ("m", "M", "l")] == [5, 9, 1.5]


def test_a_run_starts_where_it_is_told_and_is_sampled_as_asked():
    trace = load_model("gantry-crane").run(until=1, every=0.25, x=2, theta=0, x_dot=0)
    assert trace["t"].tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert trace["load_x"].tolist() == [2] * 5


def test_a_saved_setup_holds_its_model(tmp_path):
    saved = tmp_path / "saved.toml"
    saved.write_text(setup_text(open_setup(CRANE).with_values({"l": 3})), encoding="utf-8")
    assert (load_model(saved).run(1)["x"] == load_model(CRANE, l=3).run(1)["x"]).all()


def test_locks_and_hidden_values_hold_in_python_too(tmp_path):
    exercise = replace(open_setup(CRANE), locked=("M",), hidden=("l",))
    (tmp_path / "quiz.toml").write_text(setup_text(exercise), encoding="utf-8")
    crane = load_model(tmp_path / "quiz.toml")
    assert "l" not in crane.parameters and {"energy", "load_y"}.isdisjoint(crane.run(0.1))
    for forbidden in (lambda: crane.replace(M=1), lambda: crane.run(l=1), crane.linearize):
        with pytest.raises(SimlabError, match=r"locked|hides"):
            forbidden()


def test_the_linear_model_names_its_states_and_inputs():
    linear = load_model(CRANE).linearize()
    assert (linear.states, linear.inputs) == (("x", "x_dot", "theta", "theta_dot"), ("F",))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: load_model("gantry-crain"), 'Did you mean "gantry-crane"'),
        (lambda: load_model("missing.toml"), "cannot read"),
        (lambda: load_model(CRANE, mm=1), 'Did you mean "M" or "m"'),
        (lambda: load_model(3), "no scene or file"),
        (lambda: load_model(CRANE, theta0=1), 'Did you mean "theta"'),
        (lambda: load_model(CRANE, gain=[1, 2]), "must have 4 entries"),
        (lambda: load_model(CRANE, gain=[[1, 2, 3, 4]] * 2), "a row for each input"),
        (lambda: load_model(CRANE).run(until=-1), "until must be"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(SimlabError, match=message):
        call()


def test_a_parameter_may_be_called_student(tmp_path):
    path = tmp_path / "ride.toml"
    path.write_text(
        "[parameters]\nstudent = 60\n[coordinates]\nx = 0\n[energy]\nkinetic = "
        '"student*x_dot^2/2"\n'
        'potential = "-100*x"'
    )
    for trace in (
        simlab.run(path, 1, student=50),
        simlab.load_model(path, student=50).run(until=1),
    ):
        assert trace["x"][-1] == pytest.approx(1)
