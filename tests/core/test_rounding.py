import math

import pytest

from simlab.core.values.rounding import with_uncertainty


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (9.8123, 0.0312, "9.81 ± 0.03"),
        (9.8123, 0.0143, "9.812 ± 0.014"),
        (9.8123, 0.0298, "9.81 ± 0.03"),
        (9.8123, 0.097, "9.81 ± 0.10"),
        (9.9996, 0.004, "10.000 ± 0.004"),
        (1234.5, 67, "1230 ± 70"),
        (-0.0004, 0.05, "0.00 ± 0.05"),
        (-2.5, -0.5, "-2.5 ± 0.5"),
        (6.6743e-11, 1.4e-12, "(6.67 ± 0.14)×10⁻¹¹"),
        (299792458, 4e5, "(2.998 ± 0.004)×10⁸"),
        (1, 1e-300, "1.00000000000000 ± 0.00000000000001"),
        (0.5, 0, "0.5"),
        (0.5, math.nan, "0.5"),
        (0.5, math.inf, "0.5 ± ∞"),
        (math.nan, 1, "nan"),
    ],
)
def test_the_value_ends_where_its_error_does(value, error, text):
    assert with_uncertainty(value, error) == text
    assert with_uncertainty(value, error, "m/s²") == f"{text} m/s²"
