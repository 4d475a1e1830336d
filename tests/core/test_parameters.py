import pytest

from simlab import SimlabError
from simlab.core.values.parameters import Number
from simlab.models.pendulum.system import Pendulum


def test_the_middle_of_a_slider():
    assert Number(1, "", (0.7, 1), help="").at_fraction(0.5) == pytest.approx(0.85)
    assert Number(1, "", (0.01, 100), log=True, help="").at_fraction(0.75) == pytest.approx(10)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"length": [1, -1]}, "length must be above 0 m, but link 2 has -1."),
        ({"lenght": 1}, 'no parameter "lenght" in pendulum. Did you mean "length"?'),
        ({"order": 3, "mass": [1, 2]}, "mass has 2 entries, but order is 3."),
        ({"mass": [1, 2], "length": [1, 2, 3]}, "mass has 2 entries, but order is 3."),
        ({"order": 2.5}, "order must be a whole number"),
        ({"order": 2.0000001}, "but it is 2.0000001"),
        ({"order": 200.00001}, "from 1 to 200, but it is 200.00001"),
        ({"order": 201}, "order must be from 1 to 200"),
        ({"g": float("nan")}, 'g: "nan" is not a finite number'),
        ({"g": True}, "is not a number"),
        ({"length": []}, "length has 0 entries"),
        ({"method": "RK54"}, 'Did you mean "RK45"?'),
    ],
)
def test_a_bad_value_names_its_cause(values, message):
    with pytest.raises(SimlabError) as error:
        Pendulum(values)
    assert message in str(error.value)


def test_lists_follow_the_number_of_links():
    two = Pendulum({"length": "[1, 0.7]", "G": "moon"})
    assert (two.order, two.mass, two.g) == (2, (1, 1), 1.62)
    assert two.replace({"order": 4}).length == (1, 0.7, 0.7, 0.7)
    assert two.replace({"order": 1}).length == (1,)
